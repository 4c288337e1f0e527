"""One step on the parameters, and one on their precisions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..cholesky import BorderedCholesky, Cholesky
from ..sample import Sample
from .iterate import Iterate
from .quadratic import Quadratic, freedoms, objective, sum_over_rows

LEAST_DAMPING = 1e-10
_GREATEST_CHANGE = 5  # Of a precision in one step, as a factor.


def descend(sample: Sample, iterate: Iterate, near: Quadratic) -> tuple[Iterate, float]:
    """Take a Levenberg-Marquardt step on all parameters, and return what the objective gained."""
    theta = iterate.predictor.theta
    inequalities = _inequalities(iterate)
    before = objective(sample, iterate, near)
    if inequalities is not None and (inequalities @ theta[: inequalities.shape[1]]).min() < -1e-6:
        before = np.inf  # New knots can break a shape, and then any step that mends it will do.
    damping = iterate.damping
    for _ in range(12):
        hessian = _damped(iterate, near, damping)
        trial = iterate.moved(sample, _minimum(iterate, near, hessian, inequalities))
        gain = before - objective(sample, trial, near)
        if gain > -1e-12 * (1 + abs(before)):  # So that rounding does not decide at the optimum.
            return trial._replace(damping=max(damping / 5, LEAST_DAMPING)), gain
        damping = max(8 * damping, 1e-3)
    return iterate, 0.0


def refit_coefficients(sample: Sample, iterate: Iterate) -> Iterate:
    """Take a step on the parameters in which eta is linear, with the others held."""
    score, weight = iterate.family.derivatives(sample.observed, iterate.eta)
    gradient, information, levels = sum_over_rows(sample, iterate.predictor, score, weight)
    is_held = ~np.concatenate([part.summand.is_coefficient for part in iterate.parts])
    clamps = np.diag(1e15 * is_held[: len(information)] * (1 + information.diagonal()))
    no_charges = np.zeros(information.shape)
    plain = Quadratic(gradient, information, no_charges, information + clamps, levels, 0.0)
    refitted, _ = descend(sample, iterate._replace(damping=LEAST_DAMPING), plain)
    return refitted._replace(damping=iterate.damping)


def _damped(iterate: Iterate, near: Quadratic, damping: float) -> Cholesky | BorderedCholesky:
    """Brake each part's coefficients, and its other parameters, by their own block of J'WJ."""
    braked = near.unpenalised.copy()
    for summand, own in zip(iterate.predictor.summands, iterate.predictor.spans, strict=True):
        middle = own.stop - summand.coefficients.size
        for block in (slice(own.start, middle), slice(middle, own.stop)):
            braked[block, block] += damping * near.information[block, block]
    levels = near.levels and near.levels._replace(diagonal=near.levels.diagonal * (1 + damping))
    return near._replace(unpenalised=braked, levels=levels).factorised(
        iterate.precisions * (1 + damping)
    )


def _inequalities(iterate: Iterate) -> Floats | None:
    """Gather the parts' inequalities, as rows over the parameters that are not absorbed."""
    gathered = []
    for place, part in enumerate(iterate.parts):
        if (own := part.inequalities()) is not None:
            rows = np.zeros((len(own), iterate.predictor.dense_size))
            rows[:, iterate.predictor.spans[place]] = own
            gathered.append(rows)
    return np.vstack(gathered) if gathered else None


def _minimum(
    iterate: Iterate,
    near: Quadratic,
    hessian: Cholesky | BorderedCholesky,
    inequalities: Floats | None,
) -> Floats:
    """Return the parameters at which the quadratic is least, among those that are allowed."""
    theta = iterate.predictor.theta
    downhill = near.gradient - near.pull(iterate.precisions, theta)
    free = theta + hessian.solve(downhill)
    if inequalities is None:
        return free

    # Each inequality that binds pushes back. The forces solve a non-negative least squares.
    size = inequalities.shape[1]
    lower = hessian.corner.lower
    pushes = scipy.linalg.solve_triangular(lower, inequalities.T, lower=True)
    lengths = np.linalg.norm(pushes, axis=0)
    forces = scipy.optimize.lsq_linear(
        pushes / lengths, -lower.T @ free[:size], (0, np.inf), "bvls", tol=1e-14
    )
    downhill[:size] += forces.x / lengths @ inequalities
    return theta + hessian.solve(downhill)


def retuned(iterate: Iterate, theta: Floats, gamma: Floats, drift: Floats | float) -> Iterate:
    """Move the precisions towards the greatest evidence."""
    pairs = list(zip(iterate.parts, iterate.predictor.spans, strict=True))
    old = iterate.precisions
    gamma = gamma + old * theta * drift
    wanted = np.concatenate([part.wanted_precisions(theta[own], gamma[own]) for part, own in pairs])
    new = np.minimum(np.maximum(wanted, old / _GREATEST_CHANGE), old * _GREATEST_CHANGE)
    return iterate._replace(parts=[replace(part, precisions=new[own]) for part, own in pairs])


def anticipated(iterate: Iterate, near: Quadratic, rounds: int, drift: Floats | float) -> Iterate:
    """Tune the precisions on the quadratic alone, which costs no pass over the rows."""
    inequalities = _inequalities(iterate) if rounds else None
    previous = np.zeros(1)
    for _ in range(rounds):
        hessian = near.factorised(iterate.precisions)
        gamma = freedoms(iterate.precisions, hessian)
        iterate = retuned(iterate, _minimum(iterate, near, hessian, inequalities), gamma, drift)
        is_reviving = (gamma > 1.02 * previous).any()  # A flat curve's gamma grows unseen at first.
        if np.abs(gamma - previous).sum() < 1e-3 and not is_reviving:
            break
        previous = gamma
    return iterate
