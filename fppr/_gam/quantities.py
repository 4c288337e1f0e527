"""The functions of a fit that tables and figures show, each with its derivatives by theta."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import scipy

from .._base.arrays import Floats
from .._base.hints import ContrastScale
from .._numerics.standardising import Scaling
from .blocks import blocks
from .families.links import Link
from .stored.predictor import Predictor
from .stored.summands import Linear, Ridge, Smooth

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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


class Quantity(ABC):
    # Whether it finds a summand by its place, which differs from one fit to another.
    is_of_one_summand: ClassVar[bool] = False

    @abstractmethod
    def value(self, predictor: Predictor) -> Floats:
        """Return a table of numbers, (c, n)."""

    @abstractmethod
    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        """Yield their derivatives, for consecutive blocks of the n."""


@dataclass(frozen=True, eq=False)
class Means(Quantity):
    """Each row's mean, on the scale of the link's intervals."""

    x: Floats
    offset: Floats
    link: Link

    def value(self, predictor: Predictor) -> Floats:
        eta = predictor.eta(self.x) + self.offset
        by_block = [self.link.unbounded(eta[:, rows])[0] for rows in blocks(eta.shape[1])]
        return np.hstack(by_block)

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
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

    def value(self, predictor: Predictor) -> Floats:
        return self.link.mean(predictor.eta(self.x) + self.offset) @ self.weights[:, None]

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        yield self.scaled_gradients(predictor, np.ones((1, 1)))

    def scaled_gradients(self, predictor: Predictor, factors: Floats) -> Gradients:
        """`factors` is (q, 1), or (1, 1)."""
        eta = predictor.eta(self.x) + self.offset
        slopes = self.link.slopes(eta) * self.weights * factors[:, None]
        total = np.zeros((len(slopes), predictor.dense_size))
        for rows in blocks(self.weights.size):
            jacobian = predictor.jacobian(self.x[:, rows])
            total += list(map(jacobian.gradient, slopes[:, :, rows]))
        levels = _by_levels(predictor, self.x, slopes[:, 0], is_summed=True)
        return Gradients(total[:, :, None], levels)


@dataclass(frozen=True, eq=False)
class Change(Quantity):
    """The difference between two averages, their logarithms or their log odds: (q, 1)."""

    before: Average
    after: Average
    scale: ContrastScale

    def value(self, predictor: Predictor) -> Floats:
        transform = _SCALES[self.scale][0]
        return transform(self.after.value(predictor)) - transform(self.before.value(predictor))

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        slope = _SCALES[self.scale][1]
        before, after = (
            average.scaled_gradients(predictor, slope(average.value(predictor)))
            for average in (self.before, self.after)
        )
        levels = None if after.levels is None else after.levels - before.levels
        yield Gradients(after.dense - before.dense, levels)


@dataclass(frozen=True, eq=False)
class Hypothesis(Quantity):
    """Some combinations of the coefficients of several summands: (1, combinations)."""

    places: list[int]
    matrix: Floats  # (their coefficients, combinations)

    is_of_one_summand = True

    def value(self, predictor: Predictor) -> Floats:
        own = [predictor.summands[place].coefficients.ravel() for place in self.places]
        return np.concatenate(own)[None] @ self.matrix

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        yield Gradients(self.slopes(predictor)[None])

    def slopes(self, predictor: Predictor) -> Floats:
        ends = [predictor.spans[place].stop for place in self.places]
        sizes = [predictor.summands[place].coefficients.size for place in self.places]
        rows = [
            row for end, size in zip(ends, sizes, strict=True) for row in range(end - size, end)
        ]
        slopes = np.zeros((predictor.dense_size, self.matrix.shape[1]))
        slopes[rows] = self.matrix
        return slopes


@dataclass(frozen=True, eq=False)
class CurveValues(Quantity):
    """One summand's curve at projections u, less its training mean."""

    place: int  # Among the summands.
    u: Floats
    shown: Floats  # The combinations of eta's rows.

    is_of_one_summand = True

    def value(self, predictor: Predictor) -> Floats:
        return self._at(predictor, slice(None)).value(predictor)

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        for rows in blocks(self.u.size):
            yield from self._at(predictor, rows).gradients(predictor)

    def _at(self, predictor: Predictor, rows: slice) -> Combinations:
        curve = predictor.summands[self.place]
        assert isinstance(curve, (Ridge, Smooth))
        return Combinations(self.place, curve.centred_basis(self.u[rows]), self.shown)


@dataclass(frozen=True, eq=False)
class Combinations(Quantity):
    """Some combinations of one summand's coefficients."""

    place: int
    design: Floats  # (its coefficients, n)
    shown: Floats

    is_of_one_summand = True

    def value(self, predictor: Predictor) -> Floats:
        return self.shown @ predictor.summands[self.place].coefficients @ self.design

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        own = np.kron(self.shown[:, :, None], self.design)
        end = predictor.spans[self.place].stop
        dense = np.zeros((len(self.shown), predictor.dense_size, self.design.shape[1]))
        dense[:, end - own.shape[1] : end] = own
        yield Gradients(dense)


@dataclass(frozen=True, eq=False)
class LevelEffects(Quantity):
    """The intercept of each level of a random part."""

    place: int
    shown: Floats

    is_of_one_summand = True

    def value(self, predictor: Predictor) -> Floats:
        return self.shown @ predictor.summands[self.place].coefficients

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        random = predictor.summands[self.place]
        if not random.is_absorbed:
            identity = np.eye(random.coefficients.shape[1])
            yield from Combinations(self.place, identity, self.shown).gradients(predictor)
            return
        each = scipy.sparse.eye_array(random.size, format="csr")
        levels = scipy.sparse.kron(self.shown, each, format="csr")
        yield Gradients(np.zeros((len(self.shown), predictor.dense_size, random.size)), levels)


@dataclass(frozen=True, eq=False)
class LinearCoefficients(Quantity):
    """The intercept, and the slope of each linear column, in the columns' own units."""

    scaling: Scaling
    shown: Floats

    def value(self, predictor: Predictor) -> Floats:
        return np.sum([each.value(predictor) for each in self._by_summand(predictor)], axis=0)

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        pieces = [next(each.gradients(predictor)).dense for each in self._by_summand(predictor)]
        yield Gradients(sum(pieces[1:], pieces[0]))

    def _by_summand(self, predictor: Predictor) -> Iterator[Combinations]:
        linear = predictor.of_kind(Linear)
        columns = [column for summand in linear.values() for column in summand.columns]
        first = np.eye(1, 1 + len(columns))
        yield Combinations(0, first, self.shown)
        for place, ridge in predictor.ridges.items():  # Curves are shown less their means.
            yield Combinations(place, ridge.centres[:, None] * first, self.shown)
        for place, summand in linear.items():
            centre, scale = (values[summand.columns, None] for values in self.scaling)
            slopes = np.eye(scale.size, first.size, 1 + columns.index(summand.columns[0]))
            yield Combinations(place, (slopes - centre * first) / scale, self.shown)


@dataclass(frozen=True, eq=False)
class Entries(Quantity):
    """One ridge's direction, per standard deviation of its columns and of its projection."""

    place: int
    spread: Floats  # The columns' covariance.

    is_of_one_summand = True

    def value(self, predictor: Predictor) -> Floats:
        return self._with_slopes(predictor)[0][None]

    def gradients(self, predictor: Predictor) -> Iterator[Gradients]:
        slopes = self._with_slopes(predictor)[1]
        start = predictor.spans[self.place].start
        yield Gradients(np.eye(predictor.dense_size, len(slopes), -start)[None] @ slopes)

    def _with_slopes(self, predictor: Predictor) -> tuple[Floats, Floats]:
        ridge = predictor.ridges[self.place]
        direction = ridge.direction
        spread = self.spread[np.ix_(ridge.columns, ridge.columns)]
        variance = direction @ spread @ direction
        if variance == 0:
            return direction, np.eye(direction.size)
        factors = np.sqrt(spread.diagonal() / variance)
        entries = direction * factors
        return entries, np.diag(factors) - np.outer(spread @ direction / variance, entries)


def _by_levels(
    predictor: Predictor, x: Floats, slopes: Floats, is_summed: bool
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
