"""Friedman's SMART algorithm for projection pursuit regression, on plain arrays.

The model is a sum of terms. Each has a direction, a ridge function of the projection on that
direction, and a loading for every response. From the outside in:

- `_advance` grows terms one at a time, then prunes the least important;
- `_backfit` refits each term in turn to what the others leave;
- `_fit_term` alternates between a term's ridge function and its loadings;
- `_fit_ridge` alternates between smoothing and turning the direction.

The fit is a chain of accept-or-reject decisions, so a difference in the last bit can end in
another model. Every sum and product here is therefore taken in R's order. Where a product
meets a sum, `plus_product` says so, since R rounds that twice on x86-64 and once on Arm.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ._base.arrays import Floats, RowNumbers
from ._jit.fusing import fused_if
from ._jit.interrupts import count_work
from ._jit.lanes import WIDTH, lane, splat
from ._jit.loads import load_column
from ._jit.marks import by_type, inlined
from ._jit.modes import LeftHalfDone, kernel, kernel_with_state
from ._jit.products import minus_product, plus_product
from ._jit.shortcuts import reference
from ._numerics.constants import HUGE, TINY
from ._numerics.direction import conjugate_gradients, normal_equations
from ._numerics.evaluation import combine, project
from ._numerics.fit_options import Options
from ._numerics.polynomial import Polynomial, fit_polynomial
from ._numerics.slopes import ridge_slopes
from ._numerics.smoother import Smoother
from ._numerics.sorting import ranks_alike, singleton_sort, sort
from ._numerics.spline import Spline, fit_spline
from ._numerics.sum_of_ridges import RidgeSum
from ._numerics.vectors import (
    add_multiple,
    centre,
    copy,
    dot,
    equal,
    fill,
    gather,
    least_absent,
    multiply,
    normalise,
    scatter,
    subtract,
)
from ._numerics.workspace import SOUND, STALE, UNFITTED, Problem, Terms, Work, allocate
from .supsmu import Supersmoother, supersmooth, weighted_mean

__all__: list[str] = []  # `fppr.ppr` is the public way in.

SMOOTHERS = {
    "supsmu": Smoother(Supersmoother, supersmooth),
    "spline": Smoother(Spline, fit_spline),
    "gcvspline": Smoother(Spline, fit_spline),
    "poly": Smoother(Polynomial, fit_polynomial),
}
_smooth = by_type({smoother.space: smoother.smooth for smoother in SMOOTHERS.values()})

_STANDARDISE, _GROW, _POLISH, _PRUNE, _FINISHED = range(5)
_EVENTS = {_GROW: "added a term", _POLISH: "backfitted", _PRUNE: "dropped a term"}

_ROUND_LIMIT = 20
_FULL_LEVEL = 3  # The optlevel at which a direction is turned until it converges.
_EXACT_LOSS = 1e-20  # Below this, further terms only fit rounding error, however they do it.

Reporter = Callable[[str], None]


class SmartFit(NamedTuple):
    """A fitted model, and R's account of the fit."""

    model: RidgeSum
    grown: int  # The terms beyond these are zero.
    fitted: Floats  # (q, n)
    gof: float
    gofn: Floats
    edf: Floats


class Run:
    """One pass of the algorithm over y, (q, n), and x, (n, p)."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        weights: Floats,
        ww: Floats,
        options: Options,
        repair: bool,
        report: Reporter | None,
    ) -> None:
        smoother = SMOOTHERS[options.sm_method]
        self._allocate = functools.partial(allocate, x, y, weights, ww, options, smoother, repair)
        self._is_fused = options.r.is_fused
        self._report = report
        self._start()

    def _start(self) -> None:
        self._problem, self._terms, self._work = self._allocate()
        self._stage = _STANDARDISE
        self._count = 0
        self._loss = 0.0

    def solution(self, size: int) -> SmartFit | None:
        """Go on to a model of `size` terms, and return it if it is sound. Sizes must fall."""
        while not _has_arrived(self._stage, self._count, size):
            event = _EVENTS.get(self._stage)
            try:
                self._stage, self._count, self._loss = fused_if(self._is_fused, _advance)(
                    self._problem, self._terms, self._work,
                    self._stage, self._count, self._loss, size, self._report is not None,
                )  # fmt: skip
            except LeftHalfDone:
                self._start()
                continue
            if self._report and event:
                self._report(f"{event}: terms = {self._count}, gof = {self._gof(self._loss):.7g}")
        return self._collect(max(size, self._count)) if self._is_sound() else None

    def _gof(self, loss: float) -> float:
        scale = self._problem.scale.item()
        return loss * len(self._problem.x) * (scale * scale)

    def _is_sound(self) -> bool:
        scale = self._problem.scale.item()
        if scale == 0.0:  # Either y is constant, or its squares underflowed.
            return self._problem.repair or not self._problem.residuals.any()
        worst = min(self._terms.status.tolist()[: self._count], default=SOUND)
        needed = STALE if self._loss < _EXACT_LOSS else SOUND
        return math.isfinite(scale) and math.isfinite(self._loss) and worst >= needed

    def _collect(self, size: int) -> SmartFit:
        problem = self._problem
        terms = self._terms
        count = self._count
        directions = terms.directions[:size].copy()
        loadings = terms.loadings[:size].copy()
        knots = np.zeros((size, len(problem.x)))
        values = np.zeros((size, len(problem.x)))
        for term, row in enumerate(terms.sorts.tolist()[:count]):
            knots[term] = terms.knots[row]
            terms.values[term].take(terms.orders[row], out=values[term])
        fitted = np.empty(problem.y.shape)
        scale = problem.scale.item()
        means = problem.means
        fused_if(self._is_fused, combine)(loadings[:count], terms.values, scale, means, fitted)
        model = RidgeSum(directions, loadings, knots, values, means, scale, None, self._is_fused)
        gofn = np.array([self._gof(loss) for loss in terms.losses.tolist()])
        return SmartFit(model, count, fitted, self._gof(self._loss), gofn, terms.edf[:size].copy())


@inlined
def _has_arrived(stage: int, count: int, size: int) -> bool:
    return stage == _FINISHED or (stage == _PRUNE and count <= size)


@inlined
def _stalled(before: float, after: float, problem: Problem) -> bool:
    return after <= 0.0 or (before - after) / before < problem.constants.tolerance


@kernel_with_state
def _advance(
    problem: Problem,
    terms: Terms,
    work: Work,
    stage: int,
    count: int,
    loss: float,
    size: int,
    one_step: bool,
) -> tuple[int, int, float]:
    """Work towards a model of `size` terms; return the next stage, the terms and their loss.

    This is the one way in from Python, since each costs half a second to compile.
    """
    problem = reference(problem)
    terms = reference(terms)
    work = reference(work)
    while not _has_arrived(stage, count, size):
        if stage == _STANDARDISE:
            stage = _GROW if _standardise(problem) else _FINISHED
        elif stage == _GROW:
            loss, unfinished = _add_term(problem, terms, work, count, loss)
            count += 1
            if not unfinished:
                stage = _POLISH if problem.optlevel > 0 else _FINISHED
        else:
            if stage == _PRUNE:
                loss = _drop_term(problem, terms, work, count)
                count -= 1
            loss = _backfit(problem, terms, work, count, loss, problem.optlevel)
            terms.losses[count - 1] = loss
            stage = _PRUNE
        if one_step:
            break
    return stage, count, loss


@kernel
def _standardise(problem: Problem) -> bool:
    """Centre the responses and scale them jointly, into the residuals, if they vary."""
    y = problem.y
    means = problem.means
    residuals = problem.residuals
    weights = problem.weights
    variance = 0.0
    for k in range(len(y)):
        means[k] = dot(weights, y[k]) / problem.total_weight
        copy(y[k], residuals[k])
        variance += problem.ww[k] * centre(residuals[k], means[k], weights) / problem.total_weight
    problem.scale[0] = scale = np.sqrt(variance)
    if scale > 0.0:
        for k in range(len(y)):
            multiply(residuals[k], 1.0 / scale)
    return 0.0 < scale < math.inf


@kernel
def _add_term(
    problem: Problem, terms: Terms, work: Work, term: int, previous: float
) -> tuple[float, bool]:
    """Fit a new term; return the loss, and whether another should follow."""
    terms.loadings[term, 0] = 1.0
    if problem.ww.size > 1:  # One response would get that 1 anyway, after a wait to compile.
        _first_loadings(terms.loadings, term, problem.ww)
    left = loss = _fit_term(problem, terms, work, term, term, _FULL_LEVEL)
    _add_to_residuals(problem.residuals, -1.0, terms.loadings[term], terms.values[term])
    is_last = term + 1 == terms.losses.size
    if term > 0 and not is_last and problem.optlevel > 0:
        left = _backfit(problem, terms, work, term + 1, loss, 1)  # R then ignores this loss.
    exhausted = problem.repair and left <= 0.0  # R would go on to divide 0 by 0.
    stalled = term > 0 and _stalled(previous, loss, problem)
    return loss, not (is_last or exhausted or stalled)


@kernel
def _first_loadings(loadings: Floats, term: int, ww: Floats) -> None:
    """Start a new term on the responses that the earlier terms serve least."""
    new = loadings[term]
    q = ww.size
    total = 0.0
    for k in range(q):
        new[k] = 0.0
        for j in range(term):
            new[k] += abs(loadings[j, k])
        total += new[k]
    for k in range(q):
        new[k] = ww[k] * (total - new[k])
    for j in range(max(0, term - q + 1), term):
        overlap = norm = 0.0
        for k in range(q):
            overlap = plus_product(overlap, ww[k] * new[k], loadings[j, k])
            norm = plus_product(norm, ww[k], loadings[j, k] * loadings[j, k])
        add_multiple(new, -(overlap / np.sqrt(norm)), loadings[j])
    for k in range(1, q):
        if abs(new[k] - new[k - 1]) > TINY:
            return
    for k in range(q):
        new[k] = k + 1


@kernel
def _drop_term(problem: Problem, terms: Terms, work: Work, count: int) -> float:
    """Put the last term in the place of the least important, and return the loss without that."""
    scores = terms.scores[:count]
    order = terms.ranking[:count]
    leaving = rivals = 0
    for term in range(count):
        order[term] = term
        scores[term] = 0.0
        for k in range(problem.ww.size):
            scores[term] = minus_product(scores[term], problem.ww[k], abs(terms.loadings[term, k]))
        leaving = term if scores[term] > scores[leaving] else leaving
    for term in range(count):
        rivals += not scores[term] < scores[leaving]
    if rivals > 1:  # R's sort decides a tie. Without one, it need not be compiled.
        singleton_sort(scores, order, work.sorting)
        leaving = order[-1]
    loss = _leave_out(problem, terms, count, leaving)
    _copy_term(terms, count - 1, leaving)
    return loss


@kernel
def _leave_out(problem: Problem, terms: Terms, count: int, leaving: int) -> float:
    """Recompute the residuals without one term, and return their loss."""
    y = problem.y
    means = problem.means
    scale = problem.scale[0]
    loadings = terms.loadings
    values = terms.values
    squares = 0.0
    for i in range(y.shape[1]):
        for k in range(len(y)):
            explained = 0.0
            for term in range(count):
                explained = plus_product(explained, loadings[term, k], values[term, i])
            residual = (y[k, i] - means[k]) / scale - explained
            residual = plus_product(residual, loadings[leaving, k], values[leaving, i])
            problem.residuals[k, i] = residual
            squares = plus_product(squares, problem.weights[i] * problem.ww[k], residual * residual)
    return squares / problem.total_weight


@kernel
def _backfit(
    problem: Problem, terms: Terms, work: Work, count: int, loss: float, level: int
) -> float:
    """Refit a copy of each term in turn until the loss stops falling, and return the loss."""
    directions = terms.directions
    loadings = terms.loadings
    values = terms.values
    spare = len(directions) - 1
    for _ in range(_ROUND_LIMIT + 1):
        before = loss
        for term in range(count):
            _add_to_residuals(problem.residuals, 1.0, loadings[term], values[term])
            copy(directions[term], directions[spare])
            copy(loadings[term], loadings[spare])
            loss = _fit_term(problem, terms, work, spare, term, level)
            if loss < before:  # R compares with the start of the sweep, not with the last term.
                _copy_term(terms, spare, term)
            else:
                loss = before
            _add_to_residuals(problem.residuals, -1.0, loadings[term], values[term])
        if math.isnan(loss) or _stalled(before, loss, problem):
            break
    return loss


@kernel
def _add_to_residuals(residuals: Floats, sign: float, loadings: Floats, values: Floats) -> None:
    for k in range(loadings.size):
        add_multiple(residuals[k], sign * loadings[k], values)


@kernel
def _copy_term(terms: Terms, source: int, slot: int) -> None:
    copy(terms.directions[source], terms.directions[slot])
    copy(terms.loadings[source], terms.loadings[slot])
    copy(terms.values[source], terms.values[slot])
    terms.sorts[slot] = terms.sorts[source]
    terms.status[slot] = terms.status[source]


@kernel
def _fit_term(
    problem: Problem, terms: Terms, work: Work, slot: int, source: int, level: int
) -> float:
    """Fit the term in `slot`, a copy of `source` or else new, and return the loss left."""
    loadings = terms.loadings[slot]
    target = work.target
    cold = slot == source  # A new term has no direction to start from.
    edf = terms.edf[0 if cold else source :]
    loss = HUGE
    for _ in range(_ROUND_LIMIT + 1):
        fill(target, 0.0)
        for k in range(loadings.size):
            add_multiple(target, problem.ww[k] * loadings[k], problem.residuals[k])
        _fit_ridge(problem, terms, work, slot, source, cold, level, edf)
        source = slot
        cold = False
        previous = loss
        loss = _fit_loadings(problem, terms.values[slot], loadings)
        if loadings.size == 1 or math.isnan(loss) or _stalled(previous, loss, problem):
            break
    return loss


@kernel
def _fit_loadings(problem: Problem, values: Floats, loadings: Floats) -> float:
    """Regress each response on a ridge function, and return the loss."""
    weights = problem.weights
    total_weight = problem.total_weight
    whole = loadings.size - loadings.size % WIDTH
    loss = _fit_loadings_by_fours(problem, values, loadings[:whole]) if whole else 0.0
    for k in range(whole, loadings.size):
        response = problem.residuals[k]
        products = squares = 0.0
        for i in range(values.size):
            products = plus_product(products, weights[i] * response[i], values[i])
        loadings[k] = loading = products / total_weight
        for i in range(values.size):
            error = minus_product(response[i], loading, values[i])
            squares = plus_product(squares, weights[i], error * error)
        loss += problem.ww[k] * squares / total_weight
    return loss


@kernel
def _fit_loadings_by_fours(problem: Problem, values: Floats, loadings: Floats) -> float:
    responses = problem.residuals
    weights = problem.weights
    total_weight = problem.total_weight
    loss = 0.0
    for first in range(0, loadings.size, WIDTH):
        products = squares = splat(0.0)
        for i in range(values.size):
            weighted = weights[i] * load_column(responses, first, i)
            products = plus_product(products, weighted, values[i])
        loading = products / total_weight
        for i in range(values.size):
            error = minus_product(load_column(responses, first, i), loading, values[i])
            squares = plus_product(squares, weights[i], error * error)
        for k in range(WIDTH):
            loadings[first + k] = lane(loading, k)
            loss += problem.ww[first + k] * lane(squares, k) / total_weight
    return loss


@kernel
def _fit_ridge(
    problem: Problem,
    terms: Terms,
    work: Work,
    slot: int,
    source: int,
    cold: bool,
    level: int,
    edf: Floats,
) -> None:
    """Fit the direction and ridge function in `slot` to ``work.target``.

    Level 1 takes no step, level 2 one, and from level 3 a step that fails is retried shorter.
    """
    target = work.target
    slopes = work.slopes
    step = work.step
    trial = work.trial_direction
    weights = problem.weights
    constants = problem.constants
    direction = terms.directions[slot]
    values = terms.values[slot]
    step_limit = level - 1 if level < _FULL_LEVEL else _ROUND_LIMIT
    shortest = 1.0 if level < _FULL_LEVEL else constants.shortest_step

    # R normalises the direction here and again for the first trial. Each can move a last bit.
    copy(direction, trial)
    if cold:  # Linear regression gives the first direction.
        fill(slopes, 1.0)
        _step(problem, work, target, trial)
    if not normalise(trial) and problem.repair:
        for k in range(trial.size):  # Unequal entries, to avoid a symmetric dead end.
            trial[k] = 1.0 / np.sqrt(k + 1)

    fill(step, 0.0)
    best = HUGE
    factor = 1.0
    rounds = 0
    status = UNFITTED
    while True:
        add_multiple(trial, 1.0, step)
        loss = math.nan
        sound = False
        row = 0
        if normalise(trial):
            row = _sort_projections(problem, terms, work, source if rounds == 0 else -1)
            loss, sound = _smooth_trial(problem, work, terms.knots[row], terms.orders[row], edf)
        if loss < best:
            copy(trial, direction)
            scatter(work.smooth, terms.orders[row], values)
            terms.sorts[slot] = row
            status = SOUND if sound else STALE
            previous = best
            best = loss
            factor = 1.0
            rounds += 1
            if _stalled(previous, best, problem) or rounds > step_limit or trial.size == 1:
                break
            ridge_slopes(
                terms.knots[row], work.smooth, work.sorted_weights, terms.orders[row],
                constants.pooling_fraction, work.pools, slopes,
            )  # fmt: skip
            subtract(target, values, work.row_values)
            _step(problem, work, work.row_values, step)
        elif rounds == 0:
            copy(trial, direction)
            break
        else:
            factor *= 0.5
            if factor < shortest:
                break
            multiply(step, factor)
            copy(direction, trial)

    terms.status[slot] = status
    squares = centre(values, dot(weights, values) / problem.total_weight, weights)
    if squares > 0.0:
        multiply(values, 1.0 / np.sqrt(squares / problem.total_weight))


@inlined
def _step(problem: Problem, work: Work, residuals: Floats, step: Floats) -> None:
    """Regress the residuals on the gradient of the ridge function, whose slopes are in `work`."""
    normal_equations(
        problem.x, problem.weights, problem.unit_weights, problem.total_weight,
        work.slopes, residuals, work.stepping,
    )  # fmt: skip
    conjugate_gradients(work.stepping, step)


@kernel
def _sort_projections(problem: Problem, terms: Terms, work: Work, source: int) -> int:
    """Return the row of knots and orders for the trial direction.

    The order of term `source`, unless that is -1, is kept if it still holds.
    """
    direction = work.trial_direction
    projections = work.row_values
    known = terms.sorts[source] if source >= 0 and terms.status[source] != UNFITTED else -1
    if known >= 0 and equal(direction, terms.directions[source]):
        return known
    row = least_absent(terms.sorts)
    knots = terms.knots[row]
    order = terms.orders[row]
    project(problem.x, work.padded_direction, projections)
    if known >= 0:
        gather(projections, terms.orders[known], knots)
        if ranks_alike(terms.knots[known], knots):
            copy(terms.orders[known], order)
            return row
    work.saw_ties[0] = sort(projections, work.saw_ties[0], knots, order, work.sorting)
    return row


@kernel
def _smooth_trial(
    problem: Problem, work: Work, knots: Floats, order: RowNumbers, edf: Floats
) -> tuple[float, bool]:
    """Smooth the target along sorted projections; return the loss, and whether it is sound."""
    target = work.sorted_target
    weights = work.sorted_weights
    smooth = work.smooth
    count_work(work.stepping.tally, problem.x.size + 200 * order.size)
    gather(work.target, order, target)
    if not problem.unit_weights:
        gather(work.positive_weights, order, weights)
    sound = True
    if knots[-1] <= knots[0]:
        fill(smooth, weighted_mean(target, weights))
    else:
        edf[0], sound = _smooth(work.smoother, knots, target, weights, smooth)
    squares = 0.0
    for i in range(order.size):
        error = target[i] - smooth[i]
        squares = plus_product(squares, weights[i], error * error)
    return squares / problem.total_weight, sound
