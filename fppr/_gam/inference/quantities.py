"""The functions of a fit that tables and figures show, each with its derivatives by beta."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..._base.blocks import blocks
from ..._base.hints import ContrastScale
from ..._numerics.standardising import Scaling
from ..families.links import Link
from ..fit.quadrature import normal_nodes
from ..terms.linear import Linear
from ..terms.predictor import LinearPredictor
from ..terms.random import RandomIntercept
from ..terms.spline_term import SplineTerm

if TYPE_CHECKING:
    from scipy.sparse import csr_array


_NODES = 41  # Of Gauss and Hermite. They suffice for a logit with a standard deviation of 4.

# For each scale of a contrast: what is done to an average, and the slope of that.
_SCALES: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "difference": (np.asarray, np.ones_like),
    "ratio": (np.log, np.reciprocal),
    "odds": (lambda mean: np.log(mean / (1 - mean)), lambda mean: 1 / (mean * (1 - mean))),
}


class Gradients(NamedTuple):
    """The derivatives of a table of numbers, (c, n)."""

    dense: Floats  # (c, parameters, n)
    levels: csr_array | None = None  # By the absorbed levels: (c * n, levels).
    by_sd: Floats | None = None  # By each random intercept's standard deviation: (c, terms, n).


class Quantity(ABC):
    # Whether it finds a term by its place, which differs from one fit to another.
    is_of_one_term: ClassVar[bool] = False

    @abstractmethod
    def value(self, predictor: LinearPredictor) -> Floats:
        """Return a table of numbers, (c, n)."""

    @abstractmethod
    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        """Yield their derivatives, for consecutive blocks of the n."""


@dataclass(frozen=True, eq=False)
class Means(Quantity):
    """Each row's mean, on the scale of the link's intervals."""

    x: Floats
    offset: Floats
    link: Link

    def value(self, predictor: LinearPredictor) -> Floats:
        eta = predictor.eta(self.x) + self.offset
        by_block = [self.link.unbounded(eta[:, rows])[0] for rows in blocks(eta.shape[1])]
        return np.hstack(by_block)

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        eta = predictor.eta(self.x) + self.offset
        for rows in blocks(eta.shape[1]):
            x = self.x[:, rows]
            slopes = self.link.unbounded(eta[:, rows])[1]
            dense = np.array(list(map(predictor.jacobian(x).times, slopes)))
            yield Gradients(dense, _by_levels(predictor, x, slopes[:, 0], is_summed=False))


@dataclass(frozen=True, eq=False)
class Average(Quantity):
    """The weighted average of the rows' means: (q, 1)."""

    x: Floats
    offset: Floats
    link: Link
    weights: Floats
    # The random intercepts over whose distribution it averages too. Each row has a new level.
    integrated: Collection[str] = ()

    def value(self, predictor: LinearPredictor) -> Floats:
        eta = predictor.eta(self.x) + self.offset
        nodes, shares = self._nodes(predictor)
        means = [self.link.mean(eta + node[:, None]) @ self.weights for node in nodes]
        return (shares @ means)[:, None]

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        yield self.scaled_gradients(predictor, np.ones((1, 1)))

    def scaled_gradients(self, predictor: LinearPredictor, factors: Floats) -> Gradients:
        """Return the gradients times `factors`, which is (q, 1) or (1, 1)."""
        eta = predictor.eta(self.x) + self.offset
        slopes = by_spread = np.zeros(1)
        for node, share in zip(*self._nodes(predictor), strict=True):
            by_row = (
                self.link.slopes(eta + node[:, None]) * (share * self.weights) * factors[:, None]
            )
            slopes = slopes + by_row
            by_spread = by_spread + by_row.sum(axis=2) @ node  # By the log of the whole sd.
        total = np.zeros((len(slopes), predictor.dense_size))
        for rows in blocks(self.weights.size):
            jacobian = predictor.jacobian(self.x[:, rows])
            total += list(map(jacobian.gradient, slopes[:, :, rows]))
        levels = _by_levels(predictor, self.x, slopes[:, 0], is_summed=True)
        sds = self._sds(predictor)
        by_sd = np.outer(by_spread, sds / (sds @ sds))[:, :, None] if sds.any() else None
        return Gradients(total[:, :, None], levels, by_sd)

    def _sds(self, predictor: LinearPredictor) -> Floats:
        randoms = predictor.of_kind(RandomIntercept).values()
        return np.array([random.sd * (random.name in self.integrated) for random in randoms])

    def _nodes(self, predictor: LinearPredictor) -> tuple[Floats, Floats]:
        """Return values of the intercepts' sum, (nodes, nlp), and the share of each."""
        sd = np.linalg.norm(self._sds(predictor))
        if sd == 0:
            return np.zeros((1, predictor.nlp)), np.ones(1)
        points, shares = normal_nodes(_NODES, predictor.nlp)
        return sd * points, shares


@dataclass(frozen=True, eq=False)
class Contrast(Quantity):
    """The difference between two averages, their logarithms or their log odds: (q, 1)."""

    before: Average
    after: Average
    scale: ContrastScale

    def value(self, predictor: LinearPredictor) -> Floats:
        transform = _SCALES[self.scale][0]
        return transform(self.after.value(predictor)) - transform(self.before.value(predictor))

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        slope = _SCALES[self.scale][1]
        before, after = (
            average.scaled_gradients(predictor, slope(average.value(predictor)))
            for average in (self.before, self.after)
        )
        levels = None if after.levels is None else after.levels - before.levels
        by_sd = None if after.by_sd is None or before.by_sd is None else after.by_sd - before.by_sd
        yield Gradients(after.dense - before.dense, levels, by_sd)

    @property
    def moved_columns(self) -> list[int]:
        return np.flatnonzero((self.before.x != self.after.x).any(axis=1)).tolist()


@dataclass(frozen=True, eq=False)
class Hypothesis(Quantity):
    """Some combinations of the coefficients of several terms: (1, combinations)."""

    places: list[int]
    matrix: Floats  # (their coefficients, combinations)

    is_of_one_term = True

    def value(self, predictor: LinearPredictor) -> Floats:
        by_term = [predictor.terms[place].coefficients.ravel() for place in self.places]
        return np.concatenate(by_term)[None] @ self.matrix

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        yield Gradients(self.slopes(predictor)[None])

    def slopes(self, predictor: LinearPredictor) -> Floats:
        parameters = np.arange(predictor.dense_size)
        selected = np.hstack(
            [parameters[predictor.coefficient_span(place)] for place in self.places]
        )
        slopes = np.zeros((parameters.size, self.matrix.shape[1]))
        slopes[selected] = self.matrix
        return slopes


@dataclass(frozen=True, eq=False)
class CurveValues(Quantity):
    """One term's curve at projections u, less its training mean."""

    place: int  # Among the terms.
    u: Floats
    shown: Floats  # The combinations of eta's rows.

    is_of_one_term = True

    def value(self, predictor: LinearPredictor) -> Floats:
        return self._at(predictor, slice(None)).value(predictor)

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        for rows in blocks(self.u.size):
            yield from self._at(predictor, rows).gradients(predictor)

    def _at(self, predictor: LinearPredictor, rows: slice) -> Combinations:
        curve = predictor.terms[self.place]
        assert isinstance(curve, (Linear, SplineTerm))
        return Combinations(self.place, curve.centred_basis(self.u[rows]), self.shown)


@dataclass(frozen=True, eq=False)
class Combinations(Quantity):
    """Some combinations of one term's coefficients."""

    place: int
    design: Floats  # (its coefficients, n)
    shown: Floats

    is_of_one_term = True

    def value(self, predictor: LinearPredictor) -> Floats:
        return self.shown @ predictor.terms[self.place].coefficients @ self.design

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        of_term = np.kron(self.shown[:, :, None], self.design)
        dense = np.zeros((len(self.shown), predictor.dense_size, self.design.shape[1]))
        dense[:, predictor.coefficient_span(self.place)] = of_term
        yield Gradients(dense)


@dataclass(frozen=True, eq=False)
class TermCoefficients(Quantity):
    """One term's own coefficients, which may be those of absorbed levels."""

    place: int
    shown: Floats

    is_of_one_term = True

    def value(self, predictor: LinearPredictor) -> Floats:
        return self.shown @ predictor.terms[self.place].coefficients

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        term = predictor.terms[self.place]
        if not term.is_absorbed:
            identity = np.eye(term.coefficients.shape[1])
            yield from Combinations(self.place, identity, self.shown).gradients(predictor)
            return
        each = scipy.sparse.eye_array(term.size, format="csr")
        levels = scipy.sparse.kron(self.shown, each, format="csr")
        yield Gradients(np.zeros((len(self.shown), predictor.dense_size, term.size)), levels)


@dataclass(frozen=True, eq=False)
class LinearCoefficients(Quantity):
    """The intercept, and the slope of each linear column, in the columns' own units."""

    scaling: Scaling
    shown: Floats

    def value(self, predictor: LinearPredictor) -> Floats:
        return np.sum([each.value(predictor) for each in self._by_term(predictor)], axis=0)

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        pieces = [next(each.gradients(predictor)).dense for each in self._by_term(predictor)]
        yield Gradients(sum(pieces[1:], pieces[0]))

    def _by_term(self, predictor: LinearPredictor) -> Iterator[Combinations]:
        linear = predictor.of_kind(Linear)
        columns = [column for term in linear.values() for column in term.columns]
        first = np.eye(1, 1 + len(columns))
        yield Combinations(0, first, self.shown)
        for place, ridge in predictor.ridges.items():  # Curves are shown less their means.
            yield Combinations(place, ridge.centres[:, None] * first, self.shown)
        for place, term in linear.items():
            centre, scale = (values[term.columns, None] for values in self.scaling)
            slopes = np.eye(scale.size, first.size, 1 + columns.index(term.columns[0]))
            yield Combinations(place, (slopes - centre * first) / scale, self.shown)


@dataclass(frozen=True, eq=False)
class IndexCoefficients(Quantity):
    """One ridge's direction, per standard deviation of its columns and of its projection."""

    place: int
    covariance: Floats  # The columns' covariance.

    is_of_one_term = True

    def value(self, predictor: LinearPredictor) -> Floats:
        return self._with_slopes(predictor)[0][None]

    def gradients(self, predictor: LinearPredictor) -> Iterator[Gradients]:
        slopes = self._with_slopes(predictor)[1]
        start = predictor.spans[self.place].start
        yield Gradients(np.eye(predictor.dense_size, len(slopes), -start)[None] @ slopes)

    def _with_slopes(self, predictor: LinearPredictor) -> tuple[Floats, Floats]:
        ridge = predictor.ridges[self.place]
        direction = ridge.direction
        covariance = self.covariance[np.ix_(ridge.columns, ridge.columns)]
        variance = direction @ covariance @ direction
        if variance == 0:
            return direction, np.eye(direction.size)
        factors = np.sqrt(covariance.diagonal() / variance)
        standardised = direction * factors
        by_variance = np.outer(covariance @ direction / variance, standardised)
        return standardised, np.diag(factors) - by_variance


def _by_levels(
    predictor: LinearPredictor, x: Floats, slopes: Floats, is_summed: bool
) -> csr_array | None:
    """Return the derivatives by the absorbed levels, from those by each row's eta, (c, n)."""
    if not predictor.absorbed:
        return None
    levels = predictor.absorbed.levels
    c, n = slopes.shape
    rows = np.arange(c).repeat(n) if is_summed else np.arange(c * n)
    codes = np.tile(predictor.absorbed.codes(x), c)
    shape = (c if is_summed else c * n, levels + 1)  # The last is for new levels.
    return scipy.sparse.csr_array((slopes.ravel(), (rows, codes)), shape)[:, :levels]
