"""A model, and what a fit says of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..families import Family, Fitted
from ..terms.penalty import UNPENALISED
from ..terms.predictor import LinearPredictor
from ..terms.term import Term
from ..tuning import TUNING
from .compiled.workspace import Quadratic
from .hessian import Cholesky

MIN_DAMPING = 1e-10


class Model(NamedTuple):
    """Where a fit starts."""

    predictor: LinearPredictor
    family: Family
    damping: float = TUNING.first_damping  # Of its next step.

    @classmethod
    def of(
        cls, terms: Sequence[Term], family: Family, damping: float = TUNING.first_damping
    ) -> Model:
        return cls(LinearPredictor.of(terms), family, damping)


class FitResult(NamedTuple):
    predictor: LinearPredictor
    family: Family
    damping: float
    eta: Floats  # With the offset.
    hessian: Cholesky  # Of the objective: J'WJ and the penalties.
    edf: Floats  # Of each parameter.
    gain: float  # In log likelihood, of the last step.
    reml_score: float = math.nan  # Minus the log marginal likelihood. Only the search needs it.

    @property
    def model(self) -> Model:
        return Model(self.predictor, self.family, self.damping)

    @property
    def terms(self) -> Sequence[Term]:
        return self.predictor.terms

    @property
    def total_edf(self) -> float:
        return float(self.edf.sum()) - self.predictor.n_constraints

    @property
    def unpenalised_edf(self) -> float:
        return float(self.edf @ (self.predictor.smoothing == UNPENALISED))

    def with_term(self, term: Term) -> Model:
        return Model.of([*self.terms, term], self.family)

    def with_hessian_of(self, quadratic: Quadratic) -> FitResult:
        return self._replace(hessian=Cholesky.of_hessian(quadratic, self.predictor.smoothing))

    def derivatives(self, sample: Sample) -> tuple[Floats, Floats]:
        """Return the score and W."""
        return self.family.derivatives(sample.observed, self.eta)

    def fitted(self, sample: Sample) -> Fitted:
        return Fitted.using(sample.observed, self.eta, self.total_edf, self.unpenalised_edf)
