"""Friedman's SMART algorithm for projection pursuit regression, on plain arrays.

The model is a sum of terms. Each has a direction, a ridge function of the projection on that
direction, and a loading for every response. From the outside in:

- `_advance` grows terms one at a time, then prunes the least important;
- `_backfit` refits each term in turn to what the others leave;
- `_fit_term` alternates between a term's ridge function and its loadings;
- `_fit_ridge` alternates between smoothing and turning the direction.

The fit is a chain of accept-or-reject decisions, so a difference in the last bit can end in
another model. Every sum and product here is therefore taken in R's order.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from ._constants import HUGE, TINY, Generation
from ._kernels.direction import (
    StepSpace,
    conjugate_gradients,
    normal_equations,
    padded,
    padded_width,
)
from ._kernels.evaluation import combine, project
from ._kernels.interrupts import count_work
from ._kernels.compiler import OPTIONS
from ._kernels.jit import Floats, Rows, Smoothed, inlined, kernel
from ._kernels.lanes import WIDTH, lane, load_column, splat
from ._kernels.polynomial import Polynomial, fit_polynomial
from ._kernels.references import reference
from ._kernels.slopes import ridge_slopes
from ._kernels.sorting import SortSpace, ranks_alike, singleton_sort, sort
from ._kernels.vectors import (
    add_multiple,
    centre,
    copy,
    dot,
    equal,
    fill,
    gather,
    multiply,
    normalise,
)
from ._ridge_sum import RidgeSum
from ._scaling import binary_exponent
from ._spline import Spline, fit_spline
from .supsmu import Supersmoother, supersmooth, weighted_mean

__all__: list[str] = []  # `fppr.ppr` is the public way in.

_GROW, _POLISH, _PRUNE = range(3)
_EVENTS = "added a term", "backfitted", "dropped a term"

_ROUND_LIMIT = 20
_EXACT_LOSS = 1e-20  # Below this, further terms only fit rounding error, however they do it.
_NEW_TERM = 4  # In place of an optimisation level: as level 3, but with no direction to start from.

_Smoother = Supersmoother | Spline | Polynomial
Reporter = Callable[[str], None]


class Settings(NamedTuple):
    """What to fit. The fields mean what the arguments of `fppr.ppr` mean."""

    max_terms: int
    optlevel: int
    sm_method: str
    span: float
    bass: float
    df: float
    gcvpen: float
    degree: int
    constants: Generation


class Solution(NamedTuple):
    """A fitted model, and R's account of the fit."""

    model: RidgeSum
    grown: int  # The terms beyond these are zero.
    fitted: Floats  # (q, n)
    gof: float
    gofn: Floats
    edf: Floats


def fit_sizes(
    x: Floats,
    y: Floats,
    weights: Floats,
    ww: Floats,
    settings: Settings,
    sizes: Sequence[int],
    report: Reporter | None = None,
) -> list[Solution]:
    """Fit y, (q, n), to x, (n, p), and return the model at each of the falling `sizes`.

    The first run follows R wherever it goes. Only a size at which R would have no answer is
    taken from a second run with repairs, so no repair moves a result that R gets right.
    """
    solutions = list(_Run(x, y, weights, ww, settings, False, report).solutions(sizes))
    if None in solutions:
        if report:
            report("R has no answer here; starting again with repairs")
        repaired = _repaired_solutions(x, y, weights, ww, settings, sizes, report)
        solutions = [first or second for first, second in zip(solutions, repaired, strict=True)]
    if None in solutions:
        raise ValueError(
            "the fit overflows: x, y, weights or ww spans too many orders of magnitude. "
            "Rescale the columns, or remove the extreme values."
        )
    return [solution for solution in solutions if solution]


def _repaired_solutions(
    x: Floats,
    y: Floats,
    weights: Floats,
    ww: Floats,
    settings: Settings,
    sizes: Sequence[int],
    report: Reporter | None,
) -> Iterator[Solution | None]:
    """Fit with repairs, on data of extreme size brought near 1 by exact powers of two."""
    x_shift, y_shift, w_shift = map(binary_exponent, (x, y, weights))
    ww_shift = binary_exponent(ww) // 2 * 2  # Even, since ys goes with its square root.
    shifts = x_shift, y_shift, w_shift, ww_shift
    x, y, weights, ww = (np.ldexp(a, -s) for a, s in zip((x, y, weights, ww), shifts, strict=True))
    for fit in _Run(x, y, weights, ww, settings, True, report).solutions(sizes):
        if fit is None:
            yield None
            continue
        with np.errstate(over="ignore"):
            model = fit.model._replace(
                knots=np.ldexp(fit.model.knots, x_shift),
                loadings=np.ldexp(fit.model.loadings, -ww_shift // 2),
                yb=np.ldexp(fit.model.yb, y_shift),
                ys=float(np.ldexp(fit.model.ys, y_shift + ww_shift // 2)),
            )
            fit = fit._replace(
                model=model,
                fitted=np.ldexp(fit.fitted, y_shift),
                gof=float(np.ldexp(fit.gof, 2 * y_shift + ww_shift)),  # May be infinite.
                gofn=np.ldexp(fit.gofn, 2 * y_shift + ww_shift),
            )
        finite = all(np.isfinite(part).all() for part in (model.knots, model.ys, fit.fitted))
        yield fit if finite else None


def work_bytes(n: int, p: int, q: int, settings: Settings) -> int:
    """Return the memory that a fit needs, apart from the caller's arrays and their copies."""
    smoother = settings.degree + 1 if settings.sm_method == "poly" else 20
    vectors = padded_width(p) + 2 * q + smoother + 16 + 4.5 * settings.max_terms
    small = (padded_width(p) + WIDTH) ** 2 + (p + q + 2) * (settings.max_terms + 1)
    return int(8 * (n * vectors + small))


class _Problem(NamedTuple):
    x: Floats  # Padded with columns of zeros to fill whole vectors.
    residuals: Floats  # (q, n): what the current terms leave of the standardised responses.
    weights: Floats
    ww: Floats
    total_weight: float
    unit_weights: bool
    optlevel: int
    constants: Generation
    repair: bool


class _Responses(NamedTuple):
    y: Floats
    means: Floats
    scale: float


# No trial was accepted, so a term's function is left over from another direction; or the
# smoother failed, and the function is left over from another smooth; or all is well.
_UNFITTED, _STALE, _SOUND = range(3)


class _Terms(NamedTuple):
    """A row for each term, and a last row for the copy that backfitting works on."""

    directions: Floats
    loadings: Floats
    values: Floats  # The ridge function, in row order.
    knots: Floats  # The sorted projections.
    orders: Rows  # The rows that those came from.
    status: NDArray[np.int64]  # One of the three states above.
    edf: Floats  # As in R, by position: it does not move with its term.
    losses: Floats  # After backfitting a model of 1, 2, ... terms.


class _Ranking(NamedTuple):
    """Work space for sorting the terms by importance."""

    scores: Floats
    order: Rows
    space: SortSpace


class _Trial(NamedTuple):
    """A direction on trial, and the smooth along it, in the order of its projections."""

    direction: Floats
    order: Rows
    knots: Floats
    target: Floats
    weights: Floats
    smooth: Floats
    saw_ties: NDArray[np.bool_]  # Whether the last sort found any; the next then will too.


class _Work(NamedTuple):
    target: Floats
    row_values: Floats  # Projections before they are sorted, then residuals for the step.
    slopes: Floats
    step: Floats
    pools: Floats
    trial: _Trial
    sorting: SortSpace
    stepping: StepSpace
    smoother: _Smoother


class _Run:
    """One pass of the algorithm: standardise, grow, prune."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        weights: Floats,
        ww: Floats,
        settings: Settings,
        repair: bool,
        report: Reporter | None,
    ) -> None:
        n, p = x.shape
        self.most, self.report = settings.max_terms, report
        self.problem = _pose(x, y, weights, ww, settings, repair)
        self.terms = _allocate_terms(n, p, len(y), settings.max_terms + 1)
        self.work = _allocate_work(n, p, _allocate_smoother(n, settings, self.problem))
        means = np.empty(len(y))
        self.responses = _Responses(y, means, _standardise(self.problem, y, means))
        self.count, self.loss = 0, 0.0
        scores, order = np.empty(self.most), np.empty(self.most, np.uint32)
        self.ranking = _Ranking(scores, order, SortSpace.allocate(self.most))

    def solutions(self, sizes: Sequence[int]) -> Iterator[Solution | None]:
        """Yield the model at each size, or None where it is not sound.

        To report progress, the kernels are asked for one term at a time.
        """
        if 0.0 < self.responses.scale < math.inf:
            stage = _GROW
            while stage == _GROW:
                stage = self._advance(_GROW, self.count + 1 if self.report else self.most)
        prunes = self.problem.optlevel > 0 and self.count > 0
        if prunes:
            self._advance(_POLISH, self.count)
        for size in sizes:
            while prunes and self.count > size:
                self._advance(_PRUNE, self.count - 1 if self.report else size)
            yield self._solution(size) if self._is_sound() else None

    def _advance(self, stage: int, until: int) -> int:
        state = self.problem, self.terms, self.work, self.responses, self.ranking
        self.count, self.loss, following = _advance(*state, stage, self.count, self.loss, until)
        if self.report:
            self.report(f"{_EVENTS[stage]}: terms = {self.count}, gof = {self._gof(self.loss):.7g}")
        return following

    def _gof(self, loss: Any) -> Any:
        y, _, scale = self.responses
        return loss * y.shape[1] * (scale * scale)

    def _is_sound(self) -> bool:
        if self.responses.scale == 0.0:  # Either y is constant, or its squares underflowed.
            return self.problem.repair or not self.problem.residuals.any()
        finite = math.isfinite(self.responses.scale) and math.isfinite(self.loss)
        needed = _STALE if self.loss < _EXACT_LOSS else _SOUND
        return finite and all(self.terms.status[: self.count] >= needed)

    def _solution(self, size: int) -> Solution:
        terms, count, (y, means, scale) = self.terms, self.count, self.responses
        shown = max(size, count)
        directions, loadings, values, knots = (np.zeros((shown, a.shape[1])) for a in terms[:4])
        directions[:count], loadings[:count] = terms.directions[:count], terms.loadings[:count]
        knots[:count] = terms.knots[:count]
        for term in range(count):
            terms.values[term].take(terms.orders[term], out=values[term])
        fitted = np.empty_like(y)
        combine(loadings[:count], terms.values, scale, means, fitted)
        model = RidgeSum(directions, loadings, knots, values, means, scale)
        gofn = np.array([self._gof(loss) for loss in terms.losses[:-1].tolist()])
        return Solution(model, count, fitted, self._gof(self.loss), gofn, terms.edf[:shown].copy())


def _pose(
    x: Floats, y: Floats, weights: Floats, ww: Floats, settings: Settings, repair: bool
) -> _Problem:
    with np.errstate(over="ignore"):
        total_weight = float(weights.cumsum()[-1])  # In order, which numpy's sum is not.
    unit_weights = bool((weights == 1.0).all())
    return _Problem(
        padded(x), np.empty_like(y), weights, ww, total_weight, unit_weights,
        settings.optlevel, settings.constants, repair,
    )  # fmt: skip


def _allocate_terms(n: int, p: int, q: int, slots: int) -> _Terms:
    return _Terms(
        directions=np.zeros((slots, p)),
        loadings=np.zeros((slots, q)),
        values=np.zeros((slots, n)),
        knots=np.empty((slots, n)),
        orders=np.empty((slots, n), np.uint32),
        status=np.full(slots, _UNFITTED),
        edf=np.zeros(slots),
        losses=np.zeros(slots),
    )


def _allocate_smoother(n: int, settings: Settings, problem: _Problem) -> _Smoother:
    method, constants = settings.sm_method, settings.constants
    if method == "supsmu":
        return Supersmoother.allocate(
            n, settings.span, settings.bass, problem.unit_weights, constants
        )
    if method == "poly":
        return Polynomial.allocate(n, settings.degree)
    return Spline.allocate(
        n, method == "gcvspline", settings.df, settings.gcvpen, constants, problem.repair
    )


def _allocate_work(n: int, p: int, smoother: _Smoother) -> _Work:
    trial = _Trial(
        direction=np.empty(p),
        order=np.empty(n, np.uint32),
        knots=np.empty(n),
        target=np.empty(n),
        weights=np.ones(n),
        smooth=np.empty(n),
        saw_ties=np.zeros(1, np.bool_),
    )
    return _Work(
        target=np.empty(n),
        row_values=np.empty(n),
        slopes=np.empty(n),
        step=np.empty(p),
        pools=np.empty((n, WIDTH)),
        trial=trial,
        sorting=SortSpace.allocate(n),
        stepping=StepSpace.allocate(p),
        smoother=smoother,
    )


@kernel
def _standardise(problem: _Problem, y: Floats, means: Floats) -> float:
    """Centre the responses and scale them jointly, into the residuals; return the scale."""
    residuals, weights = problem.residuals, problem.weights
    variance = 0.0
    for k in range(len(y)):
        means[k] = dot(weights, y[k]) / problem.total_weight
        copy(y[k], residuals[k])
        variance += problem.ww[k] * centre(residuals[k], means[k], weights) / problem.total_weight
    scale = math.sqrt(variance)
    if scale > 0.0:
        for k in range(len(y)):
            multiply(residuals[k], 1.0 / scale)
    return scale


@inlined
def _stalled(before: float, after: float, problem: _Problem) -> bool:
    return after <= 0.0 or (before - after) / before < problem.constants.tolerance


@kernel
def _advance(
    problem: _Problem,
    terms: _Terms,
    work: _Work,
    responses: _Responses,
    ranking: _Ranking,
    stage: int,
    count: int,
    loss: float,
    until: int,
) -> tuple[int, float, int]:
    """Grow or prune to `until` terms; return their number, the loss, and the next stage.

    This is the one way in from Python, since each costs a second to compile.
    """
    problem, terms, work = reference(problem), reference(terms), reference(work)
    if stage == _GROW:
        count, loss, unfinished = _grow(problem, terms, work, count, loss, until)
        return count, loss, _GROW if unfinished else _POLISH
    while stage == _POLISH or count > until:
        if stage == _PRUNE:
            loss = _drop_term(problem, terms, responses, reference(ranking), count)
            count -= 1
        terms.losses[count - 1] = loss = _backfit(
            problem, terms, work, count, loss, problem.optlevel
        )
        stage = _PRUNE
    return count, loss, _PRUNE


@kernel
def _grow(
    problem: _Problem, terms: _Terms, work: _Work, count: int, loss: float, until: int
) -> tuple[int, float, bool]:
    """Add terms up to `until`; return their number, the loss, and whether more would be added."""
    most = len(terms.directions) - 1
    while count < until:
        _first_loadings(terms.loadings, count, problem.ww)
        previous, loss = loss, _fit_term(problem, terms, work, count, count, _NEW_TERM)
        _add_to_residuals(problem.residuals, -1.0, terms.loadings[count], terms.values[count])
        count += 1
        left = loss
        if 1 < count < most and problem.optlevel > 0:
            left = _backfit(problem, terms, work, count, loss, 1)  # R then ignores this loss.
        exhausted = problem.repair and left <= 0.0  # R would go on to divide 0 by 0.
        if exhausted or (count > 1 and _stalled(previous, loss, problem)):
            return count, loss, False
    return count, loss, count < most


@kernel
def _first_loadings(loadings: Floats, term: int, ww: Floats) -> None:
    """Start a new term on the responses that the earlier terms serve least."""
    new, q = loadings[term], ww.size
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
            overlap += ww[k] * new[k] * loadings[j, k]
            norm += ww[k] * (loadings[j, k] * loadings[j, k])
        add_multiple(new, -(overlap / math.sqrt(norm)), loadings[j])
    for k in range(1, q):
        if abs(new[k] - new[k - 1]) > TINY:
            return
    for k in range(q):
        new[k] = k + 1


@kernel
def _drop_term(
    problem: _Problem, terms: _Terms, responses: _Responses, ranking: _Ranking, count: int
) -> float:
    """Put the last term in the place of the least important, and return the loss without that."""
    leaving: Any = np.int64(_least_important(terms.loadings[:count], problem.ww, ranking))
    loss = _leave_out(problem, terms, responses, count, leaving)
    _copy_term(terms, count - 1, leaving)
    return loss


@kernel
def _least_important(loadings: Floats, ww: Floats, ranking: _Ranking) -> int:
    scores, order = ranking.scores[: len(loadings)], ranking.order[: len(loadings)]
    for term in range(len(loadings)):
        order[term], scores[term] = term, 0.0
        for k in range(ww.size):
            scores[term] -= ww[k] * abs(loadings[term, k])
    singleton_sort(scores, order, reference(ranking.space))  # R's sort decides a tie.
    return order[-1]


@kernel
def _leave_out(
    problem: _Problem, terms: _Terms, responses: _Responses, count: int, leaving: int
) -> float:
    """Recompute the residuals without one term, and return their loss."""
    y, means, scale = responses
    loadings, values = terms.loadings, terms.values
    squares = 0.0
    for i in range(y.shape[1]):
        for k in range(len(y)):
            explained = 0.0
            for term in range(count):
                explained += loadings[term, k] * values[term, i]
            residual = (y[k, i] - means[k]) / scale - explained
            residual += loadings[leaving, k] * values[leaving, i]
            problem.residuals[k, i] = residual
            squares += problem.weights[i] * problem.ww[k] * (residual * residual)
    return squares / problem.total_weight


@kernel
def _backfit(
    problem: _Problem, terms: _Terms, work: _Work, count: int, loss: float, level: int
) -> float:
    """Refit a copy of each term in turn until the loss stops falling, and return the loss."""
    directions, loadings, values = terms.directions, terms.loadings, terms.values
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
def _copy_term(terms: _Terms, source: int, slot: int) -> None:
    for field in (terms.directions, terms.loadings, terms.values, terms.knots):
        copy(field[source], field[slot])
    copy(terms.orders[source], terms.orders[slot])
    terms.status[slot] = terms.status[source]


@kernel
def _fit_term(
    problem: _Problem, terms: _Terms, work: _Work, slot: int, source: int, level: int
) -> float:
    """Fit the term in `slot`, which is new or a copy of `source`, and return the loss left."""
    loadings, target = terms.loadings[slot], work.target
    cold = level == _NEW_TERM
    edf = terms.edf[0 if cold else source :]
    loss = HUGE
    for _ in range(_ROUND_LIMIT + 1):
        fill(target, 0.0)
        for k in range(loadings.size):
            add_multiple(target, problem.ww[k] * loadings[k], problem.residuals[k])
        _fit_ridge(problem, terms, work, slot, source, cold, level, edf)
        source, cold = slot, False
        previous, loss = loss, _fit_loadings(problem, terms.values[slot], loadings)
        if loadings.size == 1 or math.isnan(loss) or _stalled(previous, loss, problem):
            break
    return loss


@kernel
def _fit_loadings(problem: _Problem, values: Floats, loadings: Floats) -> float:
    """Regress each response on a ridge function, and return the loss."""
    weights, total_weight = problem.weights, problem.total_weight
    whole = loadings.size - loadings.size % WIDTH
    loss = _fit_loadings_by_fours(problem, values, loadings[:whole]) if whole else 0.0
    for k in range(whole, loadings.size):
        response = problem.residuals[k]
        products = squares = 0.0
        for i in range(values.size):
            products += weights[i] * response[i] * values[i]
        loadings[k] = loading = products / total_weight
        for i in range(values.size):
            error = response[i] - loading * values[i]
            squares += weights[i] * (error * error)
        loss += problem.ww[k] * squares / total_weight
    return loss


@kernel
def _fit_loadings_by_fours(problem: _Problem, values: Floats, loadings: Floats) -> float:
    responses, weights, total_weight = problem.residuals, problem.weights, problem.total_weight
    loss = 0.0
    for first in range(0, loadings.size, WIDTH):
        products = squares = splat(0.0)
        for i in range(values.size):
            products += weights[i] * load_column(responses, first, i) * values[i]
        loading = products / total_weight
        for i in range(values.size):
            error = load_column(responses, first, i) - loading * values[i]
            squares += weights[i] * (error * error)
        for k in range(WIDTH):
            loadings[first + k] = lane(loading, k)
            loss += problem.ww[first + k] * lane(squares, k) / total_weight
    return loss


@kernel
def _fit_ridge(
    problem: _Problem,
    terms: _Terms,
    work: _Work,
    slot: int,
    source: int,
    cold: bool,
    level: int,
    edf: Floats,
) -> None:
    """Fit the direction and ridge function in `slot` to ``work.target``.

    Level 1 takes no step, level 2 one, and from level 3 a step that fails is retried shorter.
    """
    target, slopes, step, trial = work.target, work.slopes, work.step, reference(work.trial)
    weights, constants = problem.weights, problem.constants
    direction, values = terms.directions[slot], terms.values[slot]
    step_limit, shortest = (
        (level - 1, 1.0) if level < 3 else (_ROUND_LIMIT, constants.shortest_step)
    )

    # R normalises the direction here and again for the first trial. Each can move a last bit.
    copy(direction, trial.direction)
    if cold:  # Linear regression gives the first direction.
        fill(slopes, 1.0)
        _step(problem, work, target, trial.direction)
    if not normalise(trial.direction) and problem.repair:
        for k in range(direction.size):  # Unequal entries, to avoid a symmetric dead end.
            trial.direction[k] = 1.0 / math.sqrt(k + 1)

    fill(step, 0.0)
    best, factor, rounds, status = HUGE, 1.0, 0, _UNFITTED
    while True:
        add_multiple(trial.direction, 1.0, step)
        loss, sound = math.nan, False
        if normalise(trial.direction):
            _sort_projections(problem.x, terms, source if rounds == 0 else -1, trial, work)
            loss, sound = _smooth_trial(problem, work, trial, edf)
        if loss < best:
            _accept(trial, terms, slot)
            status = _SOUND if sound else _STALE
            previous, best, factor, rounds = best, loss, 1.0, rounds + 1
            if _stalled(previous, best, problem) or rounds > step_limit or direction.size == 1:
                break
            ridge_slopes(
                trial.knots, trial.smooth, trial.weights, trial.order,
                constants.pooling_fraction, work.pools, slopes,
            )  # fmt: skip
            copy(target, work.row_values)
            add_multiple(work.row_values, -1.0, values)
            _step(problem, work, work.row_values, step)
        elif rounds == 0:
            copy(trial.direction, direction)
            break
        else:
            factor *= 0.5
            if factor < shortest:
                break
            multiply(step, factor)
        copy(direction, trial.direction)

    terms.status[slot] = status
    squares = centre(values, dot(weights, values) / problem.total_weight, weights)
    if squares > 0.0:
        multiply(values, 1.0 / math.sqrt(squares / problem.total_weight))


@kernel
def _step(problem: _Problem, work: _Work, residuals: Floats, step: Floats) -> None:
    """Regress the residuals on the gradient of the ridge function, whose slopes are in `work`."""
    space = reference(work.stepping)
    normal_equations(
        problem.x, problem.weights, problem.unit_weights, problem.total_weight,
        work.slopes, residuals, space,
    )  # fmt: skip
    conjugate_gradients(space, step)


@kernel
def _sort_projections(x: Floats, terms: _Terms, source: int, trial: _Trial, work: _Work) -> None:
    """Fill the trial's knots and order, from those of term `source` (or -1) if they still hold."""
    direction, order, knots, projections = (
        trial.direction,
        trial.order,
        trial.knots,
        work.row_values,
    )
    known = source >= 0 and terms.status[source] != _UNFITTED
    if known:
        copy(terms.orders[source], order)
        if equal(direction, terms.directions[source]):
            copy(terms.knots[source], knots)
            return
    project(x, 1, direction, projections)
    if known:
        gather(projections, order, knots)
    if not (known and ranks_alike(terms.knots[source], knots)):
        trial.saw_ties[0] = sort(
            projections, trial.saw_ties[0], knots, order, reference(work.sorting)
        )


@kernel
def _smooth_trial(problem: _Problem, work: _Work, trial: _Trial, edf: Floats) -> tuple[float, bool]:
    """Smooth the target along the trial's knots; return the loss, and whether it is sound."""
    order, knots, target = trial.order, trial.knots, trial.target
    weights, smooth = trial.weights, trial.smooth
    count_work(work.stepping.tally, problem.x.size + 200 * order.size)
    gather(work.target, order, target)
    if not problem.unit_weights:
        for i in range(order.size):
            weights[i] = max(problem.weights[order[i]], TINY)
    sound = True
    if knots[-1] <= knots[0]:
        fill(smooth, weighted_mean(target, weights))
    else:
        edf[0], sound = _smooth(reference(work.smoother), knots, target, weights, smooth)
    squares = 0.0
    for i in range(order.size):
        error = target[i] - smooth[i]
        squares += weights[i] * (error * error)
    return squares / problem.total_weight, sound


@kernel
def _accept(trial: _Trial, terms: _Terms, slot: int) -> None:
    order, smooth = trial.order, trial.smooth
    copy(trial.direction, terms.directions[slot])
    copy(trial.knots, terms.knots[slot])
    copy(order, terms.orders[slot])
    values = terms.values[slot]
    for i in range(values.size):
        values[order[i]] = smooth[i]


def _smooth(smoother: _Smoother, x: Floats, y: Floats, weights: Floats, out: Floats) -> Smoothed:
    """Apply the smoother. Exists only in compiled code."""
    raise TypeError("_smooth can only be called from a kernel")


@overload(_smooth, inline="always", jit_options=OPTIONS, strict=False)
def _choose_smoother(smoother: Any, x: Any, y: Any, weights: Any, out: Any) -> Any:
    """Choose by type while compiling, so that only the smoother in use is ever compiled."""
    kernels: dict[type, Any] = {
        Supersmoother: supersmooth,
        Spline: fit_spline,
        Polynomial: fit_polynomial,
    }
    chosen = kernels[smoother.target.instance_class]
    return lambda smoother, x, y, weights, out: chosen(smoother, x, y, weights, out)
