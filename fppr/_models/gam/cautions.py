"""Finds the reasons not to trust a fit's numbers. Each is a warning, and is in the summary."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Positions
from ..._base.text import listing
from .families import Fitted
from .parts.ridge import FADED, Space
from .sample import Sample
from .solver.settle import Outcome
from .stored.records import Posterior
from .stored.summands import Ridge

_UNSETTLED = 1.0  # Log likelihood gained in the last step.
_PARALLEL = 0.95  # The correlation of two projections.
_POLYNOMIAL = 0.98  # The share of a curve's variance that a line or a parabola explains.


def cautions(sample: Sample, space: Space, outcome: Outcome, posterior: Posterior) -> list[str]:
    iterate = outcome.iterate
    fitted = Fitted(sample.observed, iterate.eta, posterior.degrees)
    return [
        *_of_convergence(outcome),
        *iterate.family.cautions(fitted, sample.rows, posterior.total_edf),
        *_of_directions(sample, space, posterior),
    ]


def _of_convergence(outcome: Outcome) -> list[str]:
    is_exact = outcome.iterate.family.scale < 1e-6  # Such a fit gains without end.
    if is_exact or outcome.gain < _UNSETTLED:
        return []
    return [
        f"the fit did not converge: its last step still gained {outcome.gain:.2g} in log "
        "likelihood. Do not rely on its standard errors; try fewer terms."
    ]


def _of_directions(sample: Sample, space: Space, posterior: Posterior) -> list[str]:
    if space.columns.size == 1:
        return []
    directions = posterior.directions[:, space.columns]
    correlations = np.abs(directions @ space.covariance @ directions.T)
    parallel = np.argwhere(np.triu(correlations, 1) > _PARALLEL) + 1
    reasons = [f"terms {one} and {other} are nearly parallel" for one, other in parallel]

    terms = posterior.predictor.terms
    degrees = [_degree(sample, ridge, posterior.edf[j]) for j, ridge in terms.items()]
    flat, straight, quadratic = (
        [number for number, degree in enumerate(degrees, 1) if degree == wanted]
        for wanted in (0, 1, 2)
    )
    reasons += [f"term {number} is flat" for number in flat]
    if len(quadratic) > 1:
        reasons.append(f"terms {listing(quadratic)} are nearly quadratic, and so can rotate")
    if straight and len(terms) - len(flat) > 1:
        reasons.append(f"term {straight[0]} is nearly straight, and so can absorb others")
    if not reasons:
        return []
    return [
        f"some directions are not identified: {'; '.join(reasons)}. Predictions hold, but do not "
        "interpret those terms' entries."
    ]


def _degree(sample: Sample, ridge: Ridge, edf: float) -> int | None:
    """Return the degree of the polynomial that a curve nearly is, up to 2."""
    if edf < FADED:
        return 0
    root = np.sqrt(sample.weights)
    curve = ridge.values(sample.x)
    curve = (curve - np.average(curve, 1, sample.weights, keepdims=True)) * root
    for degree in (1, 2):
        powers = np.vander(ridge.project(sample.x), degree + 1) * root[:, None]
        explained = powers @ np.linalg.lstsq(powers, curve.T)[0]
        if (explained**2).sum() > _POLYNOMIAL * (curve**2).sum():
            return degree
    return None


def collinear_columns(space: Space) -> Positions:
    """Return the columns that are linear combinations of others, as a factor's full set is."""
    variances, axes = np.linalg.eigh(space.covariance)
    return space.columns[(axes[:, variances < 1e-9] ** 2).sum(axis=1) > 1e-6]
