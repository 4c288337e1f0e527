"""From the solver's last iterate to the record of a finished fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._base.arrays import Floats
from .cholesky import Cholesky
from .parts.ridge import RidgePart
from .sample import Sample, Units
from .solver.iterate import Iterate
from .solver.quadratic import expand, freedoms
from .stored.records import Posterior
from .stored.summands import Predictor


def infer(sample: Sample, iterate: Iterate, units: Units) -> Posterior:
    """Put the terms in order, and take the covariance as the inverse of H."""
    iterate = _in_order(sample, iterate)
    near = expand(sample, iterate)
    gamma = freedoms(iterate, near)
    fitted = iterate.fitted(sample, gamma)
    family = iterate.family.for_errors(fitted)
    if family is not iterate.family:
        near = expand(sample, iterate._replace(family=family))

    predictor, factors = _in_units_of_y(iterate.predictor, units)
    return Posterior(
        predictor=predictor,
        covariance=Cholesky(near.hessian).inverse() * factors * factors[:, None],
        scaling=units.scaling,
        edf=np.array([part.edf(own) for part, own in iterate.shares(gamma)]),
        total_edf=iterate.freedom(gamma),
        scale=iterate.family.scale * units.spread**2,
        degrees=fitted.degrees,
    )


def _in_order(sample: Sample, iterate: Iterate) -> Iterate:
    """Put the terms last, by the falling variance of their curves."""
    others = [part for part in iterate.parts if not isinstance(part, RidgePart)]
    terms = [_described(sample, part) for part in iterate.parts if isinstance(part, RidgePart)]
    terms.sort(key=lambda term: -_variance(sample, term.summand.values(sample.x)))
    return iterate._replace(parts=[*others, *terms])


def _described(sample: Sample, term: RidgePart) -> RidgePart:
    """Make the largest entry positive, and record where the training rows lie."""
    ridge = term.summand
    sizes = np.abs(ridge.direction)
    if ridge.direction[np.argmax(sizes > 0.999 * sizes.max())] < 0:  # Rounding breaks no ties.
        ridge = ridge.mirrored()
    u = ridge.project(sample.x)
    shares = sample.weights / sample.weights.sum()
    centres = ridge.basis.sums(ridge.basis.moments(u, shares[None]))[0]
    ridge = replace(ridge, extent=np.array([u.min(), u.max()]), centres=centres)
    return replace(term, summand=ridge)


def _variance(sample: Sample, values: Floats) -> float:
    centred = values - np.average(values, axis=1, weights=sample.weights, keepdims=True)
    return float((centred**2 @ sample.weights).sum())


def _in_units_of_y(predictor: Predictor, units: Units) -> tuple[Predictor, Floats]:
    """Undo the standardising of y. Also return what each parameter was multiplied by."""
    intercept, *others = (
        replace(summand, coefficients=summand.coefficients * units.spread)
        for summand in predictor.summands
    )
    intercept = replace(intercept, coefficients=intercept.coefficients + units.centre)
    is_coefficient = np.concatenate([summand.is_coefficient for summand in predictor.summands])
    return Predictor([intercept, *others]), np.where(is_coefficient, units.spread, 1.0)
