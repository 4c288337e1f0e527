"""Friedman's SMART algorithm for projection pursuit regression, on plain arrays.

The model is a sum of terms. Each has a direction, a ridge function of the projection on that
direction, and a loading for every response. From the outside in:

- `fit_sizes` grows terms one at a time, then prunes the least important;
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
from ._kernels.direction import StepSpace, direction_step, padded_width
from ._kernels.evaluation import combine, project
from ._kernels.interrupts import count_work
from ._kernels.jit import OPTIONS, Floats, Rows, expanded, kernel, subkernel
from ._kernels.lanes import WIDTH, lane, load_column, splat
from ._kernels.polynomial import Polynomial, fit_polynomial
from ._kernels.slopes import ridge_slopes
from ._kernels.sorting import SortSpace, ranks_alike, singleton_sort, sort
from ._kernels.vectors import add_multiple, copy, dot, equal, fill, gather, normalise
from ._ridge_sum import RidgeSum
from ._scaling import binary_exponent
from ._spline import Spline, fit_spline
from .supsmu import Supersmoother, supersmooth, weighted_mean

__all__: list[str] = []  # `fppr.ppr` is the public way in.

_ROUND_LIMIT = 20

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
    smoother = settings.degree + 1 if settings.sm_method == "poly" else 11
    vectors = padded_width(p) + 2 * q + smoother + 13 + 2.5 * (settings.max_terms + 1)
    small = (padded_width(p) + WIDTH) ** 2 + (p + q + 2) * (settings.max_terms + 1)
    return int(8 * (n * vectors + small))


class _Problem(NamedTuple):
    x: Floats  # Read-only, and padded with columns of zeros to fill whole vectors.
    residuals: Floats  # (q, n): what the current terms leave of the standardised responses.
    weights: Floats
    total_weight: float
    unit_weights: bool
    ww: Floats
    tolerance: float
    pooling_fraction: float
    repair: bool


class _Terms(NamedTuple):
    """A row for each term, and a last row for the copy that backfitting works on."""

    directions: Floats
    loadings: Floats
    values: Floats  # The ridge function, in row order.
    knots: Floats  # The sorted projections.
    orders: Rows  # The rows that those came from.
    smoothed: NDArray[np.bool_]  # False if the last three are left over from another direction.


class _Effort(NamedTuple):
    """How hard `_fit_ridge` tries to turn a direction."""

    step_limit: int
    shortest_step: float


class _Trial(NamedTuple):
    """A direction on trial, and the smooth along it, in the order of its projections."""

    direction: Floats
    order: Rows
    knots: Floats
    target: Floats
    weights: Floats
    smooth: Floats


class _Work(NamedTuple):
    target: Floats
    row_values: Floats  # Projections before they are sorted, then residuals for the step.
    slopes: Floats
    step: Floats
    projected: Floats  # The direction that gave a term's knots, before it is normalised again.
    pools: Floats
    saw_ties: NDArray[np.bool_]
    trial: _Trial
    sorting: SortSpace
    stepping: StepSpace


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
        self.y, self.settings, self.report = y, settings, report
        self.problem = _pose(x, y, weights, ww, settings.constants, repair)
        self.terms = _allocate_terms(*x.shape, len(y), settings.max_terms + 1)
        self.smoother = _allocate_smoother(len(x), settings, self.problem)
        self.work = _allocate_work(*x.shape)
        self.edf, self.gofn = np.zeros(settings.max_terms), np.zeros(settings.max_terms)
        self.count, self.loss = 0, 0.0
        self.yb = np.empty(len(y))
        self.ys = _standardise(self.problem, y, self.yb)

    def solutions(self, sizes: Sequence[int]) -> Iterator[Solution | None]:
        """Yield the model at each size, or None where it is not sound."""
        prunes = self.settings.optlevel > 0 and 0.0 < self.ys < math.inf
        if 0.0 < self.ys < math.inf:
            self._grow()
        if prunes:
            self._polish()
        for size in sizes:
            while prunes and self.count > size:
                self._drop_term()
                self._polish()
            yield self._solution(size) if self._is_sound() else None

    def _grow(self) -> None:
        settings = self.settings
        while self.count < settings.max_terms:
            previous = self.loss
            self.loss = self._add_term()
            self._tell("added a term")
            left = self.loss
            if self.count > 1:
                if settings.optlevel > 0 and self.count < settings.max_terms:
                    left = self._backfit(level=1)  # R goes on with the loss from before this.
                if self.loss <= 0.0 or _gain(previous, self.loss) < self.problem.tolerance:
                    return
            if self.problem.repair and left <= 0.0:  # No direction can be found for nothing.
                return

    def _add_term(self) -> float:
        _first_loadings(self.terms.loadings, self.count, self.problem.ww)
        self.count += 1
        return self._sweep(self._effort(level=3), new=True)

    def _effort(self, level: int) -> _Effort:
        if level < 3:
            return _Effort(level - 1, 1.0)
        return _Effort(_ROUND_LIMIT, self.settings.constants.shortest_step)

    def _backfit(self, level: int) -> float:
        return self._sweep(self._effort(level), new=False)

    def _sweep(self, effort: _Effort, new: bool) -> float:
        return _backfit(
            self.problem, self.terms, self.count, new, self.loss, effort, self.smoother, self.work, self.edf
        )

    def _polish(self) -> None:
        self.loss = self._backfit(self.settings.optlevel)
        self.gofn[self.count - 1] = self._gof()
        self._tell("backfitted")

    def _drop_term(self) -> None:
        problem, terms = self.problem, self.terms
        leaving = _least_important(terms.loadings[: self.count], problem.ww)
        self.loss = _restore_term(problem, terms, self.count, leaving, self.y, self.yb, self.ys)
        self.count -= 1
        for field in terms:
            field[leaving] = field[self.count]
        self._tell(f"dropped term {leaving + 1}")

    def _gof(self) -> float:
        return self.loss * self.y.shape[1] * (self.ys * self.ys)

    def _tell(self, event: str) -> None:
        if self.report:
            self.report(f"{event}: terms = {self.count}, gof = {self._gof():.7g}")

    def _is_sound(self) -> bool:
        if self.ys == 0.0:  # Either y is constant, or its squares underflowed.
            return self.problem.repair or not self.problem.residuals.any()
        finite = math.isfinite(self.ys) and math.isfinite(self.loss)
        return finite and bool(self.terms.smoothed[: self.count].all())

    def _solution(self, size: int) -> Solution:
        terms, count = self.terms, self.count
        shown = max(size, count)
        directions, loadings, knots, values = (
            np.zeros((shown, field.shape[1]))
            for field in (terms.directions, terms.loadings, terms.knots, terms.values)
        )
        directions[:count], loadings[:count] = terms.directions[:count], terms.loadings[:count]
        knots[:count] = terms.knots[:count]
        for term in range(count):
            gather(terms.values[term], terms.orders[term], values[term])
        fitted = np.empty_like(self.y)
        combine(loadings[:count], terms.values, self.ys, self.yb, fitted)
        model = RidgeSum(directions, loadings, knots, values, self.yb, self.ys)
        return Solution(model, count, fitted, self._gof(), self.gofn.copy(), self.edf[:shown].copy())


def _pose(
    x: Floats, y: Floats, weights: Floats, ww: Floats, constants: Generation, repair: bool
) -> _Problem:
    n, p = x.shape
    padded = np.zeros((n, padded_width(p)))
    padded[:, :p] = x
    padded.flags.writeable = False
    return _Problem(
        padded,
        np.empty_like(y),
        weights,
        dot(weights, np.ones(n)),
        bool((weights == 1.0).all()),
        ww,
        constants.tolerance,
        constants.pooling_fraction,
        repair,
    )


def _allocate_terms(n: int, p: int, q: int, slots: int) -> _Terms:
    return _Terms(
        np.zeros((slots, p)),
        np.zeros((slots, q)),
        np.zeros((slots, n)),
        np.empty((slots, n)),
        np.empty((slots, n), np.uint32),
        np.zeros(slots, np.bool_),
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


def _allocate_work(n: int, p: int) -> _Work:
    order = np.empty(n, np.uint32)
    return _Work(
        target=np.empty(n),
        row_values=np.empty(n),
        slopes=np.empty(n),
        step=np.empty(p),
        projected=np.empty(p),
        pools=np.empty((n, WIDTH)),
        saw_ties=np.zeros(1, np.bool_),
        trial=_Trial(np.empty(p), order, np.empty(n), np.empty(n), np.ones(n), np.empty(n)),
        sorting=SortSpace.allocate(n),
        stepping=StepSpace.allocate(p),
    )


@kernel
def _gain(before: float, after: float) -> float:
    return (before - after) / before


@kernel
def _standardise(problem: _Problem, y: Floats, means: Floats) -> float:
    """Centre the responses and scale them jointly, into the residuals; return the scale."""
    residuals, weights = problem.residuals, problem.weights
    q, n = y.shape
    variance = 0.0
    for k in range(q):
        means[k] = dot(weights, y[k]) / problem.total_weight
        squares = 0.0
        for i in range(n):
            residuals[k, i] = centred = y[k, i] - means[k]
            squares += weights[i] * (centred * centred)
        variance += problem.ww[k] * squares / problem.total_weight
    scale = math.sqrt(variance)
    if scale > 0.0:
        for k in range(q):
            for i in range(n):
                residuals[k, i] *= 1.0 / scale
    return scale


@kernel
def _first_loadings(loadings: Floats, term: int, ww: Floats) -> None:
    """Start a new term on the responses that the earlier terms serve least."""
    q = ww.size
    new = loadings[term]
    if q > 1 and term > 0:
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


def _least_important(loadings: Floats, ww: Floats) -> int:
    importance = np.array([-dot(ww, row) for row in np.abs(loadings)])
    order = np.arange(importance.size, dtype=np.uint32)
    singleton_sort(importance, order, SortSpace.allocate(importance.size))
    return int(order[-1])


@kernel
def _restore_term(
    problem: _Problem, terms: _Terms, count: int, leaving: int, y: Floats, yb: Floats, ys: float
) -> float:
    """Recompute the residuals without one term, and return their loss."""
    q, n = y.shape
    squares = 0.0
    for i in range(n):
        for k in range(q):
            explained = 0.0
            for term in range(count):
                explained += terms.loadings[term, k] * terms.values[term, i]
            residual = (y[k, i] - yb[k]) / ys - explained
            residual += terms.loadings[leaving, k] * terms.values[leaving, i]
            problem.residuals[k, i] = residual
            squares += problem.weights[i] * problem.ww[k] * (residual * residual)
    return squares / problem.total_weight


@kernel
def _backfit(
    problem: _Problem,
    terms: _Terms,
    count: int,
    new: bool,
    loss: float,
    effort: _Effort,
    smoother: _Smoother,
    work: _Work,
    edf: Floats,
) -> float:
    """Sweep over the terms until the loss stops falling, and return it."""
    spare = len(terms.directions) - 1
    for _ in range(_ROUND_LIMIT + 1):
        before = loss
        for term in range(count - 1 if new else 0, count):
            if not new:
                _add_to_residuals(problem.residuals, 1.0, terms.loadings[term], terms.values[term])
                copy(terms.directions[term], terms.directions[spare])
                copy(terms.loadings[term], terms.loadings[spare])
            loss = _fit_term(problem, terms, term if new else spare, term, new, effort, smoother, work, edf[0 if new else term:])
            if new:
                pass
            elif loss < before:  # R compares with the start of the sweep, not with the last term.
                _copy_term(terms, spare, term)
            else:
                loss = before
            _add_to_residuals(problem.residuals, -1.0, terms.loadings[term], terms.values[term])
        if new or not (loss > 0.0 and _gain(before, loss) >= problem.tolerance):
            break
    return loss


@subkernel
def _add_to_residuals(residuals: Floats, sign: float, loadings: Floats, values: Floats) -> None:
    for k in range(loadings.size):
        add_multiple(residuals[k], sign * loadings[k], values)


@subkernel
def _copy_term(terms: _Terms, source: int, slot: int) -> None:
    copy(terms.directions[source], terms.directions[slot])
    copy(terms.loadings[source], terms.loadings[slot])
    copy(terms.values[source], terms.values[slot])
    copy(terms.knots[source], terms.knots[slot])
    copy(terms.orders[source], terms.orders[slot])
    terms.smoothed[slot] = terms.smoothed[source]


@expanded
def _fit_term(
    problem: _Problem,
    terms: _Terms,
    slot: int,
    source: int,
    cold: bool,
    effort: _Effort,
    smoother: _Smoother,
    work: _Work,
    edf: Floats,
) -> float:
    """Fit the term in `slot` to the residuals, and return the loss that it leaves.

    The term starts as the one in `source`, or without a direction if `cold`.
    """
    loadings = terms.loadings[slot]
    loss = HUGE
    for _ in range(_ROUND_LIMIT + 1):
        fill(work.target, 0.0)
        for k in range(loadings.size):
            add_multiple(work.target, problem.ww[k] * loadings[k], problem.residuals[k])
        _fit_ridge(problem, terms, slot, source, cold, effort, smoother, work, edf)
        source, cold = slot, False
        previous, loss = loss, _fit_loadings(problem, terms.values[slot], loadings)
        if not (loadings.size > 1 and loss > 0.0 and _gain(previous, loss) >= problem.tolerance):
            break
    return loss


@subkernel
def _fit_loadings(problem: _Problem, values: Floats, loadings: Floats) -> float:
    """Regress each response on a ridge function, four at a time, and return the loss."""
    weights, total_weight = problem.weights, problem.total_weight
    loss = 0.0
    for first in range(0, loadings.size, WIDTH):
        responses = problem.residuals[first : first + WIDTH]
        products = squares = splat(0.0)
        for i in range(values.size):
            products += weights[i] * load_column(responses, i) * values[i]
        loading = products / total_weight
        for i in range(values.size):
            error = load_column(responses, i) - loading * values[i]
            squares += weights[i] * (error * error)
        for k in range(len(responses)):
            loadings[first + k] = lane(loading, k)
            loss += problem.ww[first + k] * lane(squares, k) / total_weight
    return loss


@expanded
def _fit_ridge(
    problem: _Problem,
    terms: _Terms,
    slot: int,
    source: int,
    cold: bool,
    effort: _Effort,
    smoother: _Smoother,
    work: _Work,
    edf: Floats,
) -> None:
    """Fit the direction and ridge function in `slot` to ``work.target``."""
    direction, values, trial, step = terms.directions[slot], terms.values[slot], work.trial, work.step
    if cold:  # Linear regression gives the first direction.
        fill(work.slopes, 1.0)
        direction_step(
            problem.x, problem.weights, problem.total_weight, work.slopes, work.target, work.stepping, direction
        )
    copy(terms.directions[source], work.projected)
    if not normalise(direction) and problem.repair:
        for k in range(direction.size):  # Unequal entries, to avoid a symmetric dead end.
            direction[k] = 1.0 / math.sqrt(k + 1)
        normalise(direction)

    fill(step, 0.0)
    best, factor, rounds = HUGE, 1.0, 0
    while True:
        for k in range(direction.size):
            trial.direction[k] = direction[k] + step[k]
        loss = math.nan
        if normalise(trial.direction):
            _sort_projections(problem, terms, source, rounds == 0, work)
            loss = _smooth_trial(problem, smoother, work, edf)
        if not loss < best:
            factor *= 0.5
            if factor < effort.shortest_step:
                break
            for k in range(step.size):
                step[k] *= factor
            continue

        _accept(trial, terms, slot)
        previous, best, factor, rounds = best, loss, 1.0, rounds + 1
        converged = best <= 0.0 or _gain(previous, best) < problem.tolerance
        if converged or rounds > effort.step_limit or direction.size == 1:
            break
        ridge_slopes(
            trial.knots, trial.smooth, trial.weights, trial.order, problem.pooling_fraction,
            work.pools, work.slopes,
        )  # fmt: skip
        for i in range(values.size):
            work.row_values[i] = work.target[i] - values[i]
        direction_step(
            problem.x, problem.weights, problem.total_weight, work.slopes, work.row_values, work.stepping, step
        )
    terms.smoothed[slot] = rounds > 0
    _standardise_ridge(values, problem.weights, problem.total_weight)


@expanded
def _sort_projections(
    problem: _Problem, terms: _Terms, source: int, unmoved: bool, work: _Work
) -> None:
    """Fill the trial's knots and order. An `unmoved` direction usually keeps its term's order."""
    trial = work.trial
    known = unmoved and terms.smoothed[source]
    if known:
        copy(terms.orders[source], trial.order)
        if equal(trial.direction, work.projected):
            copy(terms.knots[source], trial.knots)
            return
    project(problem.x, trial.direction, work.row_values)
    if known:
        gather(work.row_values, trial.order, trial.knots)
    if not (known and ranks_alike(terms.knots[source], trial.knots)):
        tied = sort(work.row_values, work.saw_ties[0], trial.knots, trial.order, work.sorting)
        work.saw_ties[0] = tied


@expanded
def _smooth_trial(problem: _Problem, smoother: _Smoother, work: _Work, edf: Floats) -> float:
    """Smooth the target along the trial's knots, and return the loss."""
    _, order, knots, target, weights, smooth = work.trial
    count_work(work.stepping.tally, order.size * (200 + problem.x.shape[1]))
    gather(work.target, order, target)
    if not problem.unit_weights:
        for i in range(order.size):
            weights[i] = max(problem.weights[order[i]], TINY)
    if knots[-1] <= knots[0]:
        fill(smooth, weighted_mean(target, weights))
    else:
        edf[0] = _smooth(smoother, knots, target, weights, smooth)
    squares = 0.0
    for i in range(order.size):
        error = target[i] - smooth[i]
        squares += weights[i] * (error * error)
    return squares / problem.total_weight


@subkernel
def _accept(trial: _Trial, terms: _Terms, slot: int) -> None:
    copy(trial.direction, terms.directions[slot])
    copy(trial.knots, terms.knots[slot])
    copy(trial.order, terms.orders[slot])
    values = terms.values[slot]
    for i in range(values.size):
        values[trial.order[i]] = trial.smooth[i]


@subkernel
def _standardise_ridge(values: Floats, weights: Floats, total_weight: float) -> None:
    mean = dot(weights, values) / total_weight
    squares = 0.0
    for i in range(values.size):
        values[i] -= mean
        squares += weights[i] * (values[i] * values[i])
    if squares > 0.0:
        factor = 1.0 / math.sqrt(squares / total_weight)
        for i in range(values.size):
            values[i] *= factor


def _smooth(smoother: _Smoother, x: Floats, y: Floats, weights: Floats, out: Floats) -> float:
    """Apply the smoother and return its degrees of freedom. Exists only in compiled code."""
    raise TypeError("_smooth can only be called from a kernel")


@overload(_smooth, jit_options=OPTIONS, strict=False)
def _choose_smoother(smoother: Any, x: Any, y: Any, weights: Any, out: Any) -> Any:
    """Choose by type while compiling, so that only the smoother in use is ever compiled."""
    kernels: dict[type, Any] = {
        Supersmoother: supersmooth,
        Spline: fit_spline,
        Polynomial: fit_polynomial,
    }
    return kernels[smoother.instance_class].py_func
