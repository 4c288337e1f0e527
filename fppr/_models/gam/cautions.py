"""Finds the reasons not to trust a fit's numbers. Each is a warning, and is in the summary."""

from __future__ import annotations

import math

import numpy as np

from ..._base.arrays import Mask
from ..._base.text import listing
from .families import Binomial, Multinomial, Poisson
from .growth import FADED, Outcome
from .inference import Posterior
from .sample import Sample
from .step import State

_UNSETTLED = 1.0  # Log likelihood gained in the last step.
_OVERDISPERSED = 1.3
_PARALLEL = 0.95  # The correlation of two projections.
_POLYNOMIAL = 0.98  # The share of a curve's variance that a line or a parabola explains.


def cautions(sample: Sample, outcome: Outcome, posterior: Posterior) -> list[str]:
    found = [
        _of_convergence(outcome, posterior),
        _of_separation(sample, outcome.state),
        _of_dispersion(sample, outcome.state, posterior),
        _of_directions(sample, posterior),
    ]
    return [caution for caution in found if caution]


def _of_convergence(outcome: Outcome, posterior: Posterior) -> str | None:
    if outcome.gain < _UNSETTLED or posterior.scale < 1e-6:  # An exact fit gains without end.
        return None
    return (
        f"the fit did not converge: its last step still gained {outcome.gain:.2g} in log "
        "likelihood. Do not rely on its standard errors; try fewer terms."
    )


def _of_separation(sample: Sample, state: State) -> str | None:
    if not isinstance(sample.family, Multinomial) or (sample.y % 1).any():
        return None
    apart = 0
    for is_in, chance in zip(sample.y == 1, sample.family.mean(state.eta), strict=True):
        if len(state.terms.directions) and is_in.any():
            apart += chance[is_in].min() > chance[~is_in].max()
    if not apart:
        return None
    return (
        "the model separates a class perfectly from the rest, so only the penalty keeps its "
        "curves finite. Trust the classes, but not the probabilities or the standard errors."
    )


def _of_dispersion(sample: Sample, state: State, posterior: Posterior) -> str | None:
    family, weights = sample.family, sample.weights
    is_count = isinstance(family, Poisson) and not family.has_scale
    if not (is_count or (isinstance(family, Binomial) and (sample.y % 1).any())):
        return None
    rows = weights.sum() if is_count else sample.rows
    degrees = max(rows - posterior.total_edf, 1)
    ratio = family.dispersion(sample.y, state.eta, weights, 1.0) * weights.sum() / degrees
    if ratio < max(_OVERDISPERSED, 1 + 4 * math.sqrt(2 / degrees)):
        return None
    advice = "Use family='quasipoisson'" if is_count else "Divide the weights by that"
    return (
        f"the counts are overdispersed: they vary {ratio:.1f} times as much as the family allows, "
        f"so the intervals are too narrow. {advice}."
    )


def _of_directions(sample: Sample, posterior: Posterior) -> str | None:
    directions, reasons = posterior.terms.directions, []
    correlations = np.abs(directions @ sample.covariance @ directions.T)
    for i, j in np.argwhere(np.triu(correlations, 1) > _PARALLEL):
        reasons.append(f"terms {i + 1} and {j + 1} are nearly parallel")
    degrees = [_degree(sample, posterior, j) for j in range(len(directions))]
    reasons += [f"term {j + 1} is flat" for j, degree in enumerate(degrees) if degree == 0]
    if len(quadratic := [j + 1 for j, degree in enumerate(degrees) if degree == 2]) > 1:
        reasons.append(f"terms {listing(quadratic)} are nearly quadratic, and so can rotate")
    if 1 in degrees and len(degrees) - degrees.count(0) > 1:
        reasons.append(f"term {degrees.index(1) + 1} is nearly straight, and so can absorb others")
    if not reasons or len(sample.x) == 1:
        return None
    return (
        f"some directions are not identified: {'; '.join(reasons)}. Predictions hold, but do not "
        "interpret those terms' entries."
    )


def _degree(sample: Sample, posterior: Posterior, j: int) -> int | None:
    """Return the degree of the polynomial that a curve nearly is, up to 2."""
    if posterior.edf[j] < FADED:
        return 0
    u, root = posterior.terms.directions[j] @ sample.x, np.sqrt(sample.weights)
    curve = posterior.basis.curves(u[None], posterior.terms.curves[:, [j]])[0]
    curve = (curve - np.average(curve, 1, sample.weights, keepdims=True)) * root
    for degree in (1, 2):
        powers = np.vander(u, degree + 1) * root[:, None]
        explained = powers @ np.linalg.lstsq(powers, curve.T)[0]
        if (explained**2).sum() > _POLYNOMIAL * (curve**2).sum():
            return degree
    return None


def collinear_columns(sample: Sample) -> Mask:
    """Tell which columns are linear combinations of others, as a factor's full set is."""
    variances, axes = np.linalg.eigh(sample.covariance)
    return (axes[:, variances < 1e-9] ** 2).sum(axis=1) > 1e-6
