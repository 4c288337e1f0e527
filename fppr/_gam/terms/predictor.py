"""The linear predictor, eta: a sum of terms."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..._base.arrays import Floats, Mask
from ..._base.blocks import LONG_BLOCK, blocks
from ..._storage.checks import require_that
from ..._storage.records import register
from ..data.sample import Sample
from .basis import Basis
from .index import Index
from .intercept import Intercept
from .jacobian import Jacobian
from .linear import Linear
from .random import RandomIntercept
from .ridge import Ridge
from .spline_term import SplineTerm
from .term import Term

Tested = Linear | SplineTerm

_Kind = TypeVar("_Kind", bound=Term)


class LinearPredictor(NamedTuple):
    """The intercept comes first. The terms' parameters, end to end, are beta.

    Some of the terms are given as a dict, by their *place* among all.
    """

    terms: Sequence[Term]

    @classmethod
    def of(cls, terms: Sequence[Term]) -> LinearPredictor:
        """Put any absorbed term last."""
        return cls(sorted(terms, key=lambda term: term.is_absorbed))

    @property
    def nlp(self) -> int:
        return self.terms[0].nlp

    @property
    def beta(self) -> Floats:
        return np.concatenate([term.beta for term in self.terms])

    @property
    def smoothing(self) -> Floats:
        return np.concatenate([term.smoothing for term in self.terms])

    @property
    def is_coefficient(self) -> Mask:
        return np.concatenate([term.is_coefficient for term in self.terms])

    @property
    def n_constraints(self) -> int:
        return sum([term.n_constraints for term in self.terms])

    @property
    def spans(self) -> list[slice]:
        """Where each term's parameters stand in beta."""
        edges = itertools.accumulate([term.size for term in self.terms], initial=0)
        return list(itertools.starmap(slice, itertools.pairwise(edges)))

    @property
    def absorbed(self) -> RandomIntercept | None:
        last = self.terms[-1]
        return last if last.is_absorbed and isinstance(last, RandomIntercept) else None

    @property
    def dense_size(self) -> int:
        """The number of parameters that are not absorbed."""
        return sum([term.size for term in self.terms if not term.is_absorbed])

    @property
    def pursuit(self) -> dict[int, Ridge]:
        """The ridge terms that the search found."""
        return {place: term for place, term in enumerate(self.terms) if type(term) is Ridge}

    @property
    def ridges(self) -> dict[int, Ridge]:
        """Those, and then the indices."""
        return {**self.pursuit, **self.of_kind(Index)}

    @property
    def tested(self) -> dict[int, Tested]:
        """The named terms that have a test."""
        terms = enumerate(self.terms)
        return {place: term for place, term in terms if isinstance(term, Tested) and term.name}

    @property
    def labels(self) -> dict[int, str]:
        """The name of each term but the intercept. The ridges come first."""
        pursuit = list(self.pursuit.values())
        places = [*self.ridges, *range(1, len(self.terms))]
        return {place: self.terms[place].label(pursuit) for place in places}

    def of_kind(self, kind: type[_Kind]) -> dict[int, _Kind]:
        return {place: term for place, term in enumerate(self.terms) if isinstance(term, kind)}

    def coefficient_span(self, place: int) -> slice:
        """Return where a term's coefficients stand in beta: after any direction."""
        end = self.spans[place].stop
        return slice(end - self.terms[place].coefficients.size, end)

    def by_term(self, values: Floats) -> list[tuple[Term, Floats]]:
        """Pair each term with its own part of a vector that is laid out as beta is."""
        return [(term, values[span]) for term, span in zip(self.terms, self.spans, strict=True)]

    def with_terms(self, changed: Mapping[int, Term]) -> LinearPredictor:
        return LinearPredictor([changed.get(place, term) for place, term in enumerate(self.terms)])

    def for_prediction(self, fitted: Sample, whole: Sample) -> LinearPredictor:
        """Finish each term, and keep only what predicts."""
        return LinearPredictor([term.finished(fitted, whole).collapsed() for term in self.terms])

    def directions(self, p: int) -> Floats:
        """Return the ridges' directions over all p columns: (ridges, p)."""
        ridges = self.ridges.values()
        directions = np.zeros((len(ridges), p))
        for direction, ridge in zip(directions, ridges, strict=True):
            direction[ridge.columns] = ridge.direction
        return directions

    def eta(self, x: Floats) -> Floats:
        eta = np.zeros((self.nlp, x.shape[1]))
        for rows in blocks(x.shape[1], LONG_BLOCK):
            block = x[:, rows]
            total = eta[:, rows]
            for term in self.terms:
                total += term.values(block)
        return eta

    def jacobian(self, x: Floats) -> Jacobian:
        """Return the derivatives by the parameters that are not absorbed."""
        return Jacobian([term.derivatives(x) for term in self.terms if not term.is_absorbed])

    def check(self, nlp: int, p: int) -> None:
        require_that(isinstance(self.terms[0], Intercept), "it has no intercept")
        for term in self.terms:
            term.check(nlp, p)


register("predictor", LinearPredictor, renamed={"summands": "terms"})
register("basis", Basis)
