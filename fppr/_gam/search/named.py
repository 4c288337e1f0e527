"""Fits the parts that the formula names, before any search."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._base.arrays import Floats
from ..blueprint import Blueprint, IndexPlan
from ..families import Fitted
from ..parts.part import FLAT, Part, unpenalised
from ..parts.ridge import IndexPart
from ..sample import Sample
from ..solver.iterate import Iterate
from ..solver.settle import Outcome, Patience, settle
from ..solver.step import LEAST_DAMPING, refit_coefficients
from ..stored.summands import Intercept, Linear
from .directions import best_lead
from .knots import with_new_knots

CONVERGING = Patience(steps=60, least_steps=2, least_gain=1e-4, rounds=40, is_exact=True)
_EXACTLY = CONVERGING._replace(least_gain=1e-8)
_NEARLY_FREE = 1e-4  # A precision that still shares an effect among collinear columns.
_TRYING = Patience(steps=6)
_TURNING = Patience(steps=20, least_steps=2, least_gain=0.01, rounds=2)


def fit_named(sample: Sample, blueprint: Blueprint) -> Outcome:
    start = _start(sample, blueprint)
    is_unpenalised = (start.precisions == FLAT).all() and blueprint.lines.linear.size > 0
    outcome = settle(sample, start, _EXACTLY if is_unpenalised else CONVERGING)
    for plan in blueprint.indices:
        starts = _directions(sample, outcome.iterate, plan)
        tries = [_with_index(sample, outcome.iterate, plan, direction) for direction in starts]
        best = min(tries, key=lambda tried: round(tried.cost, 6))  # Rounding breaks no ties.
        outcome = settle(sample, with_new_knots(sample, best.iterate), _TURNING)
    if blueprint.indices:
        outcome = settle(sample, with_new_knots(sample, outcome.iterate), CONVERGING)
    return outcome


def curve_variance(iterate: Iterate) -> float:
    """Return how much a new curve may vary at first: as the noise does, or by 1 on a link."""
    return iterate.family.scale if iterate.family.has_units else 1.0


def _start(sample: Sample, blueprint: Blueprint) -> Iterate:
    family = blueprint.family
    observed = sample.observed
    if family.has_units:
        level = np.zeros((1, 1))
    else:
        mean = np.average(observed.y, axis=1, weights=sample.weights, keepdims=True)
        level = family.link.eta(mean) - np.average(sample.offset, weights=sample.weights)
    family = family.retuned(Fitted(observed, level + sample.offset, observed.rows))
    parts = [unpenalised(Intercept(level)), *blueprint.parts]
    return Iterate.of(sample, parts, family, LEAST_DAMPING)


def _directions(sample: Sample, iterate: Iterate, plan: IndexPlan) -> list[Floats]:
    """List the different directions from which an index is tried."""
    space = plan.space
    score = iterate.family.derivatives(sample.observed, iterate.eta)[0]
    found = [_regression(sample, iterate, plan), best_lead(sample, space, score, []).direction]
    found = [direction * space.oriented(direction) for direction in found]
    if any(plan.signs):
        signs = np.array(plan.signs, float)
        found = [np.where(signs * a < 0, 0, a) for a in (*found, *np.negative(found))] + [signs]
    starts: list[Floats] = []
    for direction in found:
        if space.variances(direction) > 1e-8 * direction @ direction:
            start = space.normalised(direction)
            if all(start @ space.covariance @ other < 0.98 for other in starts):
                starts.append(start)
    return starts


def _regression(sample: Sample, iterate: Iterate, plan: IndexPlan) -> Floats:
    """Return the slopes of an index's columns, allowing for the other parts."""
    columns = plan.space.columns
    line = Linear(np.zeros((iterate.predictor.k, columns.size)), columns, plan.name)
    intercept, *others = iterate.parts
    precision = _NEARLY_FREE if plan.is_free else 1 / curve_variance(iterate)
    parts = [intercept, Part(line, np.full(line.size, precision)), *others]
    tempered = sample.with_counts(sample.observed.counts * sample.tempering)
    refitted = refit_coefficients(tempered, Iterate.of(tempered, parts, iterate.family))
    return np.linalg.svd(refitted.parts[1].summand.coefficients, full_matrices=False)[2][0]


def _with_index(sample: Sample, iterate: Iterate, plan: IndexPlan, direction: Floats) -> Outcome:
    k = iterate.predictor.k
    index = IndexPart.flat(sample.x, plan.space, direction, plan.knots, k, curve_variance(iterate))
    ridge = replace(index.summand, name=plan.name)
    index = replace(index, summand=ridge, signs=plan.signs, shape=plan.shape)
    index = index.freed() if plan.is_free else index
    grown = Iterate.of(sample, [*iterate.parts, index], iterate.family)
    return settle(sample, refit_coefficients(sample, grown), _TRYING)
