"""The ensemble's one way into the fitter: fits that only predict, on any weighting of the rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.threads import one_blas_thread
from .._base.warnings import collect_warnings
from .._inputs.task import Task
from .._numerics.standardising import Scaling
from .arguments import checked_family
from .data.formula_terms import FormulaTerms
from .data.sample import Sample
from .families import FAMILIES
from .fit.setup import Request, set_up
from .pursuit.search import find_model
from .terms.predictor import LinearPredictor


class MemberRows(NamedTuple):
    sample: Sample  # Neither merged nor standardised.
    family: str
    formula_terms: FormulaTerms

    @classmethod
    def of(cls, task: Task, family: str | None) -> MemberRows:
        data = task.data
        name = checked_family(task, family)
        chosen = FAMILIES[name]()
        are_trials = chosen.has_classes and bool((data.y % 1).any())
        sample = Sample.as_given(data, chosen, are_trials, np.zeros(len(data.x)), task.groups)
        formula_terms = FormulaTerms.of(data.predictors)
        if formula_terms.named:  # What is wrong with all the rows is not a fold's fault.
            with collect_warnings():
                set_up(sample, formula_terms, chosen, Request(None, 0, only_predicts=True))
        return cls(sample, name, formula_terms)

    @property
    def x(self) -> Floats:
        """(n, p)"""
        return self.sample.x.T

    def with_x(self, x: Floats) -> MemberRows:
        return self._replace(sample=self.sample._replace(x=x.T))

    def reweighted(self, factors: Floats) -> MemberRows:
        """Multiply the weights by factors, and leave out the rows whose factor is 0."""
        return self._replace(sample=self.sample.subsample(factors, FAMILIES[self.family]()))

    def fit(
        self, nterms: int | None, max_terms: int, is_additive: bool
    ) -> tuple[Scaling, LinearPredictor]:
        """Return the scaling of x, and the predictor that takes the result."""
        nterms = nterms if self.formula_terms.pursuit else None
        request = Request(nterms, max_terms, only_predicts=True, is_additive=is_additive)
        with one_blas_thread():
            try:
                sample, setup = set_up(
                    self.sample, self.formula_terms, FAMILIES[self.family](), request
                )
            except ValueError as error:
                raise ValueError(f"in the training rows of one fold, {error}") from error
            predictor = find_model(sample, setup).result.predictor.for_prediction(sample, sample)
            return setup.standardisation.scaling, setup.reported(predictor)
