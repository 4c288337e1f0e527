"""From the solver's last iterate to the record of a finished fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._base.arrays import Floats
from .blueprint import Blueprint
from .cholesky import BorderedCholesky
from .components import variance_components
from .parts.part import FLAT, Part
from .parts.random import RandomPart
from .parts.ridge import IndexPart, RidgePart
from .parts.space import covariance
from .sample import Sample, Units
from .sandwich import sandwich
from .solver.iterate import Iterate
from .solver.marginal import is_integrated, marginal_errors
from .solver.quadratic import expand
from .solver.settle import Outcome
from .stored.predictor import Predictor
from .stored.records import Posterior
from .stored.summands import Ridge

_LEAST_SPARE = 0.01  # Residual degrees of freedom.
_MOST_RISE = 0.5  # Of a curve beyond the training rows, as a share of its range among them.


def in_order(sample: Sample, outcome: Outcome) -> tuple[Iterate, Floats]:
    """Describe the parts, and put the terms by the falling variance of their curves.

    Also return gamma in that order.
    """
    iterate = outcome.iterate
    places = np.arange(len(iterate.parts))
    terms = iterate.predictor.terms
    variances = {j: _variance(sample, ridge.values(sample.x)) for j, ridge in terms.items()}
    places[list(terms)] = sorted(terms, key=lambda j: -variances[j])
    shares = iterate.shares(outcome.gamma)
    parts = [described(iterate.parts[place], sample, sample) for place in places.tolist()]
    gamma = np.concatenate([shares[place][1] for place in places])
    predictor = Predictor([part.summand for part in parts])
    return iterate._replace(parts=parts, predictor=predictor), gamma


def bare(outcome: Outcome, own: Sample, whole: Sample) -> Predictor:
    """Keep only what predicts, of a fit to `own`. Curves are centred over `whole`."""
    parts = outcome.iterate.parts
    return Predictor([described(part, own, whole).summand.collapsed() for part in parts])


def described(part: Part, own: Sample, whole: Sample) -> Part:
    """Fill in what a summand records of its training rows, which may be half of the whole."""
    if isinstance(part, RandomPart):
        deviation = float(part.precisions[0]) ** -0.5
        return replace(part, summand=replace(part.summand, deviation=deviation))
    if not isinstance(part, RidgePart):
        return part
    ridge = part.summand
    if not (isinstance(part, IndexPart) and part.is_oriented):
        ridge = replace(ridge, direction=part.space.identifying @ ridge.direction)
        if part.space.oriented(ridge.direction) < 0:
            ridge = ridge.mirrored()
    u = ridge.project(own.x)
    ridge = replace(ridge, extent=np.array([u.min(), u.max()]))
    height = float(np.linalg.norm(np.ptp(ridge.values(own.x), axis=1)))
    most_rise = _MOST_RISE * height
    ridge = _reined(ridge.mirrored(), most_rise).mirrored()  # The lower end.
    ridge = _reined(ridge, most_rise)
    shares = whole.weights / whole.weights.sum()
    moments = ridge.basis.moments(ridge.clamped(ridge.project(whole.x)), shares[None])
    return replace(part, summand=replace(ridge, centres=ridge.basis.sums(moments)[0]))


def _reined(ridge: Ridge, most_rise: float) -> Ridge:
    """Level a curve off where it has risen so far beyond its greatest training projection.

    Where the rows crowd at an edge so do the knots, and the last slope can be very steep.
    """
    knots, table = ridge.basis
    slope = float(np.linalg.norm(ridge.coefficients @ table[-1, 1]))
    edge = max(knots[-1], ridge.extent[1])
    margin = ridge.clamped(np.array(np.inf)) - edge
    if not 0 < most_rise < slope * margin:
        return ridge
    return replace(ridge, basis=ridge.basis.levelled(edge + most_rise / slope))


def infer(
    sample: Sample, iterate: Iterate, gamma: Floats, blueprint: Blueprint, robust: bool
) -> Posterior:
    """Take the covariance as the inverse of H, or else as a sandwich."""
    family = iterate.family
    units = blueprint.units
    fitted = iterate.fitted(sample, gamma)
    weight = (
        family.curvature(sample.observed, iterate.eta) if robust else family.error_weight(fitted)
    )
    near = expand(sample, iterate, weight)
    hessian = near.factorised(iterate.precisions)
    marginal = marginal_errors(sample, iterate) if is_integrated(iterate) else None
    if robust:
        variances = sandwich(sample, iterate, near, weight, marginal)
    else:
        variances = marginal.covariance if marginal else hessian.corner.inverse()

    reporting = _reporting(iterate, units)
    sd_variance = marginal.sd_variance if marginal else 0.0
    if components := variance_components(iterate, hessian, fitted.degrees, sd_variance):
        own = reporting @ components.covariance @ reporting.T
        components = components._replace(covariance=own, bounds=units.spread * components.bounds)
    shares = sample.weights / sample.weights.sum()
    has_no_spare_row = sample.observed.rows - gamma[iterate.precisions == FLAT].sum() < _LEAST_SPARE
    posterior = Posterior(
        predictor=blueprint.reported(iterate.predictor),
        covariance=reporting @ variances @ reporting.T,
        scaling=units.scaling,
        edf=np.array([part.edf(own) for part, own in iterate.shares(gamma)]),
        total_edf=iterate.freedom(gamma),
        scale=family.scale * units.spread**2,
        degrees=fitted.degrees,
        shape=family.shape,
        spread=covariance(sample.x, np.arange(len(sample.x)), shares),
        groups=None if sample.groups is None else int(sample.units),
        mixing=blueprint.lines.slopes_of_restoring(iterate.predictor),
        aliases=blueprint.lines.aliases,
        components=components,
        is_saturated=bool(has_no_spare_row and (family.has_scale or robust)),
    )
    if not isinstance(hessian, BorderedCholesky):
        return posterior
    is_coefficient = np.concatenate([part.summand.is_coefficient for part in iterate.parts[:-1]])
    loadings = hessian.loadings * np.where(is_coefficient, 1.0, units.spread)
    return posterior._replace(loadings=loadings, level_variances=units.spread**2 / hessian.diagonal)


def _reporting(iterate: Iterate, units: Units) -> Floats:
    """Return the matrix that takes coefficients to y's units, and aliases out of directions."""
    matrix = units.spread * np.eye(iterate.predictor.dense_size)
    for part, own in zip(iterate.parts, iterate.predictor.spans, strict=True):
        if isinstance(part, RidgePart):
            entries = slice(own.start, own.start + part.summand.direction.size)
            matrix[entries, entries] = part.space.identifying
    return matrix


def _variance(sample: Sample, values: Floats) -> float:
    weights = sample.weights
    centred = values - np.average(values, axis=1, weights=weights, keepdims=True)
    return float((centred**2 @ weights).sum())
