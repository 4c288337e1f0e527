"""Penalised iteratively reweighted least squares, which chooses the smoothing as it goes."""

from __future__ import annotations

import math

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..tuning import Control
from .reml import weight_correction, with_reml_score
from .result import FitResult, Model
from .solver import Solver

_BOLD_STEPS = 20  # Later, many updates at once would keep a curve switching on and off.
_NEAR = 0.005  # A step's gain in log likelihood, for each row.
_STEADY = 1e-3  # The relative change in a family's theta.


def penalised_irls(
    sample: Sample, model: Model, control: Control, has_new_terms: bool = False
) -> FitResult:
    """Fit a model's coefficients and smoothing parameters.

    New terms are flat, so their directions have no gradient until their curves are fitted.
    """
    solver = Solver(sample, model)
    if has_new_terms:
        solver.step_with_directions_held()
    solver.approximate()
    if control.is_exact_reml and not model.family.is_location_scale:
        # Chosen far from the fit, the smoothing can flatten a curve for good.
        step_with_smoothing_held(solver, _NEAR * sample.observed.nobs)

    gain = 0.0
    for number in range(1, control.max_steps + 1):
        correction = weight_correction(solver) if control.is_exact_reml else None
        if number <= _BOLD_STEPS:
            solver.iterate_smoothing(control.inner_updates, correction)
        edf = solver.edf()
        gain = solver.step()
        solver.update_smoothing(solver.beta, edf, correction)
        is_steady = _reestimate_family(solver, edf)

        may_stop = number >= control.min_steps
        if may_stop and (smaller := _without_vanished_terms(solver, edf)):
            del solver  # Two workspaces at once would be the fit's peak of memory.
            solver = Solver(sample, smaller)
            may_stop = False
        solver.approximate()
        if may_stop and is_steady and gain < control.tolerance:
            break
    return with_reml_score(solver, gain)


def step_with_smoothing_held(solver: Solver, tolerance: float, max_steps: int = 4) -> float:
    """Take a few steps from the solver's approximation. Return what the last one gained."""
    for _ in range(max_steps):
        gain = solver.step()
        solver.approximate()
        if gain < tolerance:
            break
    return gain


def _reestimate_family(solver: Solver, edf: Floats) -> bool:
    """Estimate the scale, and any theta. Tell whether theta is steady."""
    old = solver.family
    solver.family = old.reestimated(solver.fitted(edf))
    return math.isclose(solver.family.theta or 0, old.theta or 0, rel_tol=_STEADY)


def _without_vanished_terms(solver: Solver, edf: Floats) -> Model | None:
    vanished = [term.has_vanished(edf[span]) for term, span in solver.spans]
    if not any(vanished):
        return None
    pairs = zip(solver.predictor().terms, vanished, strict=True)
    return Model.of([term for term, has_vanished in pairs if not has_vanished], solver.family)
