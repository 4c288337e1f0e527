"""Adds terms one at a time, and keeps the model with the greatest evidence."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats
from .cholesky import Cholesky
from .sample import Sample
from .search import best_direction
from .step import (
    LEAST_PRECISION,
    MOST_PRECISION,
    State,
    descend,
    evidence_cost,
    expand,
    freedoms,
    objective,
    retune,
    sum_over_rows,
)
from .terms import Terms


class _Stage(NamedTuple):
    steps: int
    settled: float  # A step that gains less log likelihood ends the stage.
    sharpen: bool = False


_GROWING = _Stage(steps=10, settled=0.001)
_POLISHING = _Stage(steps=20, settled=0.001)
_SHARPENING = _Stage(steps=10, settled=0.001, sharpen=True)
FADED = 0.05  # A curve with fewer degrees of freedom is dropped.
_WORTH_GROWING, _WORTH_KEEPING = 1.0, 3.0  # In log evidence, gained by more terms.


class Outcome(NamedTuple):
    state: State
    cost: float  # Minus the log evidence.
    gain: float  # Of the last step.


def grow(sample: Sample, nterms: int | None, max_terms: int, tick: Callable[[], Any]) -> Outcome:
    """Fit `nterms` terms, or else choose their number. `tick` is called after each is tried."""
    is_free, p = nterms is None, len(sample.x)
    best = latest = empty = _settle(sample, _without_terms(sample), _POLISHING, is_free)
    tried, misses = np.empty((0, p)), 0
    for _ in range(0 if p == 0 else max_terms if nterms is None else nterms):
        tried = np.vstack([tried, best_direction(sample, latest.state, tried)])
        latest = _settle(sample, _with_term(sample, latest.state, tried[-1]), _GROWING, is_free)
        misses = 0 if latest.cost < best.cost - _WORTH_GROWING else misses + 1
        is_larger = 0 < len(best.state.terms.directions) < len(latest.state.terms.directions)
        if latest.cost < best.cost - _WORTH_KEEPING * is_larger or not is_free:
            best = latest
        tick()
        if misses == 2 and is_free:
            break
    if best is empty:
        return empty
    best = _settle(sample, best.state, _POLISHING, is_free)
    if is_free and best.cost > empty.cost - _WORTH_KEEPING:
        return empty
    # Only now, since a sharper prior overstates the evidence and would let noise in as terms.
    return _settle(sample, best.state, _SHARPENING, is_free)


def _without_terms(sample: Sample) -> State:
    mean = np.average(sample.y, axis=1, weights=sample.weights, keepdims=True)
    intercept = sample.family.start(mean) - np.average(sample.offset, weights=sample.weights)
    terms = Terms(np.empty((0, len(sample.x))), intercept)
    precisions = terms.like(np.full(intercept.size, LEAST_PRECISION))
    return State(terms, precisions, 1.0, sample.predictor(terms), damping=1e-8)


def _with_term(sample: Sample, state: State, direction: Floats) -> State:
    """Add a flat curve, and refit all the curves by a Newton step with the directions fixed."""
    entries = np.full(direction.size, direction.size / (direction @ direction))
    precisions = state.precisions.with_term(entries, min(1 / state.scale, MOST_PRECISION))
    state = State(state.terms.with_term(direction, 0.0), precisions, state.scale, state.eta)
    (gradient, information), theta = sum_over_rows(sample, state), state.terms.theta
    penalty, curves = np.diag(precisions.theta), slice(state.terms.directions.size, None)
    change = np.zeros(theta.size)
    change[curves] = Cholesky((information + penalty)[curves, curves]).solve(
        (gradient - penalty @ theta)[curves]
    )
    before = objective(sample, state, penalty)
    for halvings in range(20):
        terms = state.terms.like(theta + change / 2**halvings)
        trial = state._replace(terms=terms, eta=sample.predictor(terms))
        if objective(sample, trial, penalty) < before:
            return trial
    return state


def _settle(sample: Sample, state: State, stage: _Stage, may_drop: bool) -> Outcome:
    for number in range(1, stage.steps + 1):
        near = expand(sample, state)
        gamma = freedoms(state, Cholesky(near.hessian).inverse_diagonal())
        state, gain = descend(sample, state, near)
        state = retune(sample, state, gamma, stage.sharpen)
        if number < 4:  # The precisions need a few steps to find their level.
            continue
        alive = gamma.curves.sum(axis=(0, 2)) >= FADED
        if may_drop and not alive.all():
            terms = state.terms.chosen(alive)
            state = State(
                terms, state.precisions.chosen(alive), state.scale, sample.predictor(terms)
            )
        elif gain < stage.settled:
            break
    return Outcome(state, evidence_cost(sample, state, expand(sample, state)), gain)
