"""Adds ridge terms one at a time, and keeps the model with the best REML score that predicts."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..fit.irls import penalised_irls
from ..fit.result import FitResult, Model
from ..fit.setup import Setup
from ..fit.solver import Solver
from ..terms.ridge import Ridge
from ..tuning import TUNING
from .directions import Start, best_start
from .held_out import held_out_gains, predicts_better
from .knots import needing_knots, with_new_knots
from .named_terms import curve_variance
from .plain_slopes import slope_directions


class Pursuit:
    """The search on one sample."""

    def __init__(self, sample: Sample, setup: Setup, tick: Callable[[], object]) -> None:
        self._sample = sample
        self._setup = setup
        self._tick = tick
        self._tried: list[Floats] = []  # Starting directions.
        self.was_refused = False

    def run(self, base: FitResult) -> FitResult:
        """Add ridge terms to `base`, which has the named terms alone, and return the best fit."""
        latest = self._from_subsample(base) if self._sample.size > TUNING.long_table else base
        nterms = self._setup.request.nterms
        if nterms is not None:
            for _ in range(nterms - _nterms(latest)):
                latest = self._with_term(latest, self._best_start(latest))
            return self._converged(latest)
        if latest is not base:  # The subsample's terms passed the test, and had their retries.
            best = self._grow(latest, max_failures=1, min_strength=TUNING.strong_start)[-1]
            return self._with_enough_knots(best, True) if best is latest else self._converged(best)

        promising = [fit for fit in self._grow(base) if _gain(fit, base) > TUNING.gain_to_continue]
        for fit in reversed(promising):
            if self._is_exact(fit) or predicts_better(self._sample, fit, base):
                best = self._converged(fit)
                return best if _gain(best, base) > TUNING.gain_to_keep else base
        self.was_refused = any(_gain(fit, base) > TUNING.gain_to_keep for fit in promising)
        return base

    def run_briefly(self, base: FitResult) -> FitResult:
        """Stop at the first term that fails, and at once if no start is promising."""
        best = self._grow(base, max_failures=1, min_strength=TUNING.weakest_start)[-1]
        if best is base:
            return base
        is_kept = self._setup.request.is_lenient or (
            _gain(best, base) > TUNING.gain_to_keep and predicts_better(self._sample, best, base)
        )
        return self._converged(best) if is_kept else base

    def _from_subsample(self, base: FitResult) -> FitResult:
        """Add the terms that every few rows reveal."""
        sample = self._sample
        fewer = sample.at(sample.by_response()[TUNING.thinning // 2 :: TUNING.thinning])
        start = penalised_irls(fewer, Model(base.predictor, base.family), TUNING.new_term)
        thinned = Pursuit(fewer, self._setup, self._tick).run(start)
        if not _nterms(thinned):
            return base
        thinned = with_sparse_directions(fewer, thinned)
        model = Model(thinned.predictor, thinned.family)
        if len(base.terms) > 1:  # A few rows may lack a level, so the named terms start anew.
            terms = [thinned.terms[0], *base.terms[1:], *thinned.predictor.pursuit.values()]
            solver = Solver(sample, Model.of(terms, thinned.family))
            solver.step_with_directions_held()
            model = Model(solver.predictor(), thinned.family)
        return penalised_irls(sample, with_new_knots(sample, model), TUNING.all_rows)

    def _grow(
        self,
        first: FitResult,
        max_failures: int = TUNING.max_failures,
        min_strength: float = -math.inf,
    ) -> list[FitResult]:
        """Return the models that were the best in their turn."""
        path = [first]
        latest = first
        failures = 0
        for _ in range(self._setup.request.max_terms - _nterms(first)):
            best = path[-1]
            start = self._best_start(latest)
            if start.strength < min_strength:
                break
            latest = self._with_term(latest, start)
            failures = 0 if _gain(latest, best) > TUNING.gain_to_continue else failures + 1
            is_larger = 0 < _nterms(best) < _nterms(latest)  # The first is judged once converged.
            if self._is_better(latest, best, TUNING.gain_to_keep if is_larger else 0.0):
                path.append(latest)
            if failures == max_failures:
                break
        return path

    def _best_start(self, fit: FitResult) -> Start:
        space = self._setup.space
        score = fit.derivatives(self._sample)[0]
        hints = slope_directions(fit.predictor, space)
        return best_start(self._sample, space, score, self._tried, hints)

    def _with_term(self, fit: FitResult, start: Start) -> FitResult:
        """Add a flat curve along a direction, and fit the model again."""
        sample = self._sample
        self._tried.append(start.direction)
        ridge = self._setup.ridge.started(sample.x, start.direction, curve_variance(fit.family))
        ridge = replace(ridge, is_optional=self._setup.request.nterms is None)
        grown = penalised_irls(sample, fit.with_term(ridge), TUNING.new_term, has_new_terms=True)
        self._tick()
        if ridge.is_optional and _gain(grown, fit) < 0:  # It gets no more steps.
            return grown
        grown = penalised_irls(sample, with_new_knots(sample, grown.model), TUNING.new_knots)
        return self._with_enough_knots(grown, False)

    def _converged(self, fit: FitResult) -> FitResult:
        model = with_new_knots(self._sample, fit.model)
        fit = penalised_irls(self._sample, model, TUNING.chosen_terms)
        return self._with_enough_knots(fit, True)

    def _with_enough_knots(self, fit: FitResult, is_last: bool) -> FitResult:
        """Double the knots of the terms that need more, for as long as that helps."""
        sample = self._sample
        while True:
            pursuit = fit.predictor.pursuit.items()
            may_grow = [
                j for j, ridge in pursuit if ridge.basis.knots.size < TUNING.max_ridge_knots
            ]
            doubled = needing_knots(sample, fit, may_grow, by_edf=is_last)
            if not doubled:
                return fit
            model = with_new_knots(sample, fit.model, doubled)
            finer = penalised_irls(sample, model, TUNING.new_knots)
            if not self._is_better(finer, fit, 0.0):
                return fit
            fit = finer

    def _is_better(self, new: FitResult, old: FitResult, margin: float) -> bool:
        if _gain(new, old) <= margin:
            return False
        # REML takes the rows of a group for independent, and so always asks for more.
        is_doubtful = self._sample.groups is not None and _nterms(old) > 0
        return not is_doubtful or held_out_gains(self._sample, new, old)[0].sum() > 0

    def _is_exact(self, fit: FitResult) -> bool:
        fitted = fit.fitted(self._sample)
        has_no_spare_rows = fitted.residual_df <= 1 or self._sample.groups is not None
        return fit.family.is_exact(fitted) and not has_no_spare_rows


def with_sparse_directions(sample: Sample, fit: FitResult) -> FitResult:
    """Do this last, since a sparser prior flatters the REML score and would let noise in."""
    ridges = fit.predictor.of_kind(Ridge)
    if all(ridge.is_sparse for ridge in ridges.values()):
        return fit
    sparse = {place: replace(ridge, is_sparse=True) for place, ridge in ridges.items()}
    model = fit.model._replace(predictor=fit.predictor.with_terms(sparse))
    return penalised_irls(sample, model, TUNING.sparse_directions)


def _gain(new: FitResult, old: FitResult) -> float:
    return old.reml_score - new.reml_score


def _nterms(fit: FitResult) -> int:
    return len(fit.predictor.pursuit)
