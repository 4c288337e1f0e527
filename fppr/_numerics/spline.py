"""The penalised cubic regression spline behind ``sm_method="spline"`` and ``"gcvspline"``.

x is mapped to u in [0, 1] and carries up to 15 B-splines. Brent's method chooses the penalty,
for a given number of degrees of freedom or by generalised cross-validation. All that does not
depend on the penalty is computed once. Symmetric band matrices are stored by rows:
``band[j, d]`` is entry (j, j + d). Every expression keeps R's order of operations.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._jit.lanes import WIDTH, Lanes, lane, pack, splat
from .._jit.loads import load, load_four, store, store_four, transpose
from .._jit.marks import inlined
from .._jit.modes import kernel
from .fit_options import Options
from .memory import aligned
from .polynomial import Polynomial, fit_polynomial
from .smoother import Smoothed
from .vectors import add_up, copy, fill

MAX_BASIS = 15
_GOLDEN = 0.381966011250105151795
_LEAST_KNOT_GAP = 1e-5  # Of the range. Closer knots make the penalty too ill-conditioned.

# The rows of `Spline.points`, after four of basis values.
_U, _Y, _ROOT_WEIGHT, _WEIGHT, _VALUE = range(4, 9)


class _System(NamedTuple):
    """The banded equations for the coefficients."""

    gram: Floats
    penalty: Floats
    cholesky: Floats
    inverse: Floats  # Three rows of zeros follow the last, so that its recurrence has no edge.
    rhs: Floats
    coefficients: Floats


class Spline(NamedTuple):
    """The spline smoother's settings and work space."""

    cross_validate: bool
    df: float
    gcvpen: float
    unit_weights: bool
    tolerance: float
    repair: bool  # Whether to try other knots where R's give no fit.
    penalty_base: float  # 16. As a literal, LLVM would turn pow into exp2, which rounds otherwise.
    knots: Floats
    runs: NDArray[np.int64]  # For each run of points between two knots: start, end, interval.
    points: Floats  # A column for each point, and spare ones so that a vector may overhang.
    edf: Floats  # One entry: the degrees of freedom of the last fit.
    system: _System
    line: Polynomial

    @classmethod
    def allocate(cls, n: int, options: Options, unit_weights: bool, repair: bool) -> Spline:
        points = aligned(_VALUE + 1, (n // WIDTH + 2) * WIDTH)
        points.fill(0.0)
        points[_ROOT_WEIGHT : _WEIGHT + 1] = 1.0
        return cls(
            cross_validate=options.sm_method == "gcvspline",
            df=options.df,
            gcvpen=options.gcvpen,
            unit_weights=unit_weights,
            tolerance=options.constants.spline_tolerance,
            repair=repair,
            penalty_base=16.0,
            knots=np.zeros(MAX_BASIS + 4),
            runs=np.zeros((MAX_BASIS, 3), np.int64),
            points=points,
            edf=np.zeros(1),
            system=_System(*np.zeros((4, MAX_BASIS + 3, 4)), *np.zeros((2, MAX_BASIS))),
            line=Polynomial(np.empty((min(2, n), n if repair else 0))),
        )

    @staticmethod
    def vectors(options: Options) -> int:
        return _VALUE + 3


@kernel
def fit_spline(spline: Spline, x: Floats, y: Floats, weights: Floats, out: Floats) -> Smoothed:
    """Smooth y at sorted x.

    Ties, or too few points, can leave R's knots without a fit. R then goes on with NaN, or with
    what the previous smooth left in memory, and so does this unless it may repair.
    """
    n = x.size
    points = spline.points
    knots = spline.knots
    _load_points(x, y, weights[: 0 if spline.unit_weights else n], points)
    size = min(n, MAX_BASIS)
    sound = False
    if size > 5:
        _place_knots(points[_U, :n], knots[: size + 4])
        sound = _search(spline, n, size, 2)
    elif not spline.repair:
        fill(points[_VALUE], math.nan)
    if spline.repair and not sound:
        sites = out[: _distinct(points[_U, :n], out)]
        size = min(sites.size + 2, MAX_BASIS)
        if n > 3 and size > 4:
            _place_knots(sites, knots[: size + 4])
            sound = _search(spline, n, size, 0)
        if not sound:
            return fit_polynomial(spline.line, x, y, weights, out)
    copy(points[_VALUE, :n], out)
    return spline.edf[0], sound


@kernel
def _load_points(x: Floats, y: Floats, weights: Floats, points: Floats) -> None:
    origin = x[0]
    extent = x[-1] - x[0]
    u = points[_U]
    root = points[_ROOT_WEIGHT]
    weight = points[_WEIGHT]
    copy(y, points[_Y])
    for i in range(x.size):
        u[i] = (x[i] - origin) / extent
    for i in range(weights.size):
        root[i] = np.sqrt(weights[i])
        weight[i] = root[i] * root[i]


@kernel
def _distinct(u: Floats, out: Floats) -> int:
    count = 1
    out[0] = 0.0
    for value in u:
        if value - out[count - 1] > _LEAST_KNOT_GAP:
            out[count] = value
            count += 1
    out[count - 1] = 1.0
    return count


@kernel
def _place_knots(sites: Floats, knots: Floats) -> None:
    size = knots.size - 4
    for i in range(4):
        knots[i] = 0.0
        knots[size + i] = 1.0
    for i in range(4, size):
        # Single precision in every version of R.
        position = np.float32(sites.size - 1) * np.float32(i - 3) / np.float32(size - 3)
        below = int(position)
        share = np.float64(position) - below
        knots[i] = (1.0 - share) * sites[below] + share * sites[below + 1]


@kernel
def _interval(knots: Floats, size: int, u: float, guess: int) -> int:
    """Return i with ``knots[i] <= u < knots[i + 1]``.

    Rounding can leave tied knots out of order, and then the answer depends on the search.
    This is R's: gallop from the guess, then bisect.
    """
    if not u < 1.0:
        return size - 1
    low = guess
    high = guess + 1
    stride = 1
    while high < size and u >= knots[high]:
        low = high
        high = min(high + stride, size)
        stride *= 2
    while low > 0 and u < knots[low]:
        high = low
        low = max(low - stride, 0)
        stride *= 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if u >= knots[middle] else (low, middle)
    return max(low, 3)


@kernel
def _find_runs(u: Floats, knots: Floats, size: int, runs: NDArray[np.int64]) -> int:
    count = end = interval = 0
    while end < u.size:
        interval = _interval(knots, size, u[end], interval)
        limit = knots[interval + 1] if interval < size - 1 else math.inf
        start = end
        end += 1
        beyond = u.size
        while end < beyond:
            middle = (end + beyond) // 2
            end, beyond = (end, middle) if u[middle] >= limit else (middle + 1, beyond)
        runs[count, 0], runs[count, 1], runs[count, 2] = start, end, interval
        count += 1
    return count


@inlined
def _knots_around(knots: Floats, i: int) -> tuple[float, ...]:
    """Return the three knots on the left of interval i, then the three on its right."""
    return knots[i], knots[i - 1], knots[i - 2], knots[i + 1], knots[i + 2], knots[i + 3]


@inlined
def _distances(near: tuple[float, ...], u: Lanes) -> tuple[Lanes, ...]:
    return u - near[0], u - near[1], u - near[2], near[3] - u, near[4] - u, near[5] - u


@inlined
def _basis(near: tuple[float, ...], u: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return the four B-splines that are not zero at u, by de Boor's recurrence."""
    left1, left2, left3, right1, right2, right3 = _distances(near, u)
    g = 1.0 / (right1 + left1)
    g, h = right1 * g / (right1 + left2), left1 * g / (right2 + left1)
    g, h, k = (
        right1 * g / (right1 + left3),
        (left2 * g + right2 * h) / (right2 + left2),
        left1 * h / (right3 + left1),
    )
    return right1 * g, left3 * g + right2 * h, left2 * h + right3 * k, left1 * k


@inlined
def _value(near: tuple[float, ...], c: tuple[float, ...], u: Lanes) -> Lanes:
    """Return the spline with local coefficients c at u, by de Boor's algorithm."""
    left1, left2, left3, right1, right2, right3 = _distances(near, u)
    first = (c[1] * left3 + c[0] * right1) / (left3 + right1)
    second = (c[2] * left2 + c[1] * right2) / (left2 + right2)
    third = (c[3] * left1 + c[2] * right3) / (left1 + right3)
    first = (second * left2 + first * right1) / (left2 + right1)
    second = (third * left1 + second * right2) / (left1 + right2)
    return (second * left1 + first * right1) / (left1 + right1)


@kernel
def _normal_equations(
    knots: Floats, runs: NDArray[np.int64], points: Floats, gram: Floats, rhs: Floats
) -> None:
    """Fill `gram` and `rhs`, and leave in `points` the basis values that leverages use."""
    fill(rhs, 0.0)
    for j in range(len(gram)):
        store(gram, j, 0, splat(0.0))
    for run in range(len(runs)):
        start = runs[run, 0]
        end = runs[run, 1]
        interval = runs[run, 2]
        near = _knots_around(knots, interval)
        for i in range(start, end, WIDTH):
            b0, b1, b2, b3 = _basis(near, load(points, _U, i))
            store(points, 0, i, b0)
            store(points, 1, i, b1)
            store(points, 2, i, b2)
            store(points, 3, i, b3)
        _add_run(points, start, end, gram[interval - 3 :], rhs[interval - 3 :])

    # For leverages alone, R moves points at the right end just inside it.
    inside = _basis(_knots_around(knots, runs[-1, 2]), splat(1.0 - 1e-11))
    i = runs[-1, 1] - 1
    while i >= 0 and points[_U, i] >= 1.0:
        for row, values in enumerate(inside):
            points[row, i] = lane(values, 0)
        i -= 1


@kernel
def _add_run(points: Floats, start: int, end: int, h: Floats, r: Floats) -> None:
    """Add the points between two knots to the four rows of the equations that they touch."""
    right = load_four(r, 0)
    top = load(h, 0, 0)
    middle = pack(h[1, 0], h[1, 1], h[1, 2], h[3, 0])
    low = load(h, 2, 0)
    for i in range(start, end, WIDTH):
        b0, b1 = load(points, 0, i), load(points, 1, i)
        b2, b3 = load(points, 2, i), load(points, 3, i)
        w = load(points, _WEIGHT, i)
        count = end - i
        wy = w * load(points, _Y, i)
        w0 = w * b0
        w1 = w * b1
        zero = splat(0.0)
        right = _add_each(right, (wy * b0, wy * b1, wy * b2, wy * b3), count)
        top = _add_each(top, (w * (b0 * b0), w0 * b1, w0 * b2, w0 * b3), count)
        middle = _add_each(middle, (w * (b1 * b1), w1 * b2, w1 * b3, w * (b3 * b3)), count)
        low = _add_each(low, (w * (b2 * b2), w * b2 * b3, zero, zero), count)
    store_four(r, 0, right)
    store(h, 0, 0, top)
    h[1, 0], h[1, 1], h[1, 2] = lane(middle, 0), lane(middle, 1), lane(middle, 2)
    h[2, 0], h[2, 1], h[3, 0] = lane(low, 0), lane(low, 1), lane(middle, 3)


@inlined
def _add_each(sums: Lanes, terms: tuple[Lanes, Lanes, Lanes, Lanes], count: int) -> Lanes:
    """Add to each of four sums its terms at the first `count` points, or at all four, in order."""
    a, b, c, d = transpose(terms[0], terms[1], terms[2], terms[3])
    if count >= WIDTH:
        return sums + a + b + c + d
    return sums + a + b + c if count == 3 else sums + a + b if count == 2 else sums + a


@kernel
def _curvature(knots: Floats, i: int, which: int, u: float) -> float:
    """Return the second derivative at u of B-spline `which` (0 to 3) of interval i."""
    slope1 = ((which == 1) - (which == 0)) * (3.0 / (knots[i + 1] - knots[i - 2]))
    slope2 = ((which == 2) - (which == 1)) * (3.0 / (knots[i + 2] - knots[i - 1]))
    slope3 = ((which == 3) - (which == 2)) * (3.0 / (knots[i + 3] - knots[i]))
    bend2 = (slope2 - slope1) * (2.0 / (knots[i + 1] - knots[i - 1]))
    bend3 = (slope3 - slope2) * (2.0 / (knots[i + 2] - knots[i]))
    left = u - knots[i]
    right = knots[i + 1] - u
    g = 1.0 / (right + left)
    return bend2 * (right * g) + bend3 * (left * g)


@kernel
def _roughness_penalty(knots: Floats, size: int, penalty: Floats) -> None:
    """Integrate the products of second derivatives, which are linear between knots."""
    for j in range(size):
        store(penalty, j, 0, splat(0.0))
    interval = 0
    for i in range(3, size):
        width = knots[i + 1] - knots[i]
        if width == 0.0:
            continue
        interval = _interval(knots, size, knots[i], interval)
        for j in range(4):
            start_j = _curvature(knots, interval, j, knots[i])
            rise_j = _curvature(knots, interval, j, knots[i + 1]) - start_j
            for k in range(j, 4):
                start_k = _curvature(knots, interval, k, knots[i])
                rise_k = _curvature(knots, interval, k, knots[i + 1]) - start_k
                penalty[interval - 3 + j, k - j] += width * (
                    start_j * start_k
                    + (rise_j * start_k + rise_k * start_j) * 0.5
                    + rise_j * rise_k * 0.333  # R's value for a third.
                )


@kernel
def _solve(system: _System, size: int, weight: float) -> bool:
    """Find the coefficients and the band of the inverse, unless the Cholesky factor fails."""
    gram = system.gram
    penalty = system.penalty
    rhs = system.rhs
    upper = system.cholesky
    inverse = system.inverse
    z = system.coefficients
    for j in range(size):
        store(upper, j, 0, splat(0.0))
        first = max(j - 3, 0)
        squares = 0.0
        for k in range(first, j):
            total = 0.0
            for m in range(first, k):
                total += upper[m, k - m] * upper[m, j - m]
            entry = (gram[k, j - k] + weight * penalty[k, j - k] - total) / upper[k, 0]
            upper[k, j - k] = entry
            squares += entry * entry
        pivot = gram[j, 0] + weight * penalty[j, 0] - squares
        if pivot <= 0.0:
            return False
        upper[j, 0] = np.sqrt(pivot)

    for k in range(size):
        total = 0.0
        for m in range(max(k - 3, 0), k):
            total += upper[m, k - m] * z[m]
        z[k] = (rhs[k] - total) / upper[k, 0]
    for k in range(size - 1, -1, -1):
        z[k] /= upper[k, 0]
        for m in range(max(k - 3, 0), k):
            z[m] += -z[k] * upper[m, k - m]

    for j in range(size, size + 3):
        store(inverse, j, 0, splat(0.0))
    for j in range(size - 1, -1, -1):
        g0 = 1.0 / upper[j, 0]
        g1 = upper[j, 1] * g0
        g2 = upper[j, 2] * g0
        g3 = upper[j, 3] * g0
        s11, s12, s13 = inverse[j + 1, 0], inverse[j + 1, 1], inverse[j + 1, 2]
        s22, s23, s33 = inverse[j + 2, 0], inverse[j + 2, 1], inverse[j + 3, 0]
        inverse[j, 3] = -(g3 * s33 + g2 * s23 + g1 * s13)
        inverse[j, 2] = -(g3 * s23 + g2 * s22 + g1 * s12)
        inverse[j, 1] = -(g3 * s13 + g2 * s12 + g1 * s11)
        inverse[j, 0] = (
            g0 * g0 + g3 * g3 * s33 + 2.0 * g3 * g2 * s23 + 2.0 * g3 * g1 * s13
            + g2 * g2 * s22 + 2.0 * g2 * g1 * s12 + g1 * g1 * s11
        )  # fmt: skip
    return True


@inlined
def _add_in_order(total: float, terms: Lanes, count: int) -> float:
    """Add the first `count` lanes, or all four, to `total`, one after the other."""
    if count >= WIDTH:
        return total + lane(terms, 0) + lane(terms, 1) + lane(terms, 2) + lane(terms, 3)
    for position in range(count):
        total += lane(terms, position)
    return total


@kernel
def _score(
    runs: NDArray[np.int64], points: Floats, inverse: Floats, with_errors: bool
) -> tuple[float, float]:
    """Return the sum of the leverages and, if asked, the weighted sum of squared errors."""
    edf = squares = 0.0
    for run in range(len(runs)):
        s = inverse[runs[run, 2] - 3 :]
        end = runs[run, 1]
        for i in range(runs[run, 0], end, WIDTH):
            b0, b1 = load(points, 0, i), load(points, 1, i)
            b2, b3 = load(points, 2, i), load(points, 3, i)
            form = (
                s[0, 0] * (b0 * b0)
                + 2.0 * s[0, 1] * b0 * b1 + 2.0 * s[0, 2] * b0 * b2 + 2.0 * s[0, 3] * b0 * b3
                + s[1, 0] * (b1 * b1) + 2.0 * s[1, 1] * b1 * b2 + 2.0 * s[1, 2] * b1 * b3
                + s[2, 0] * (b2 * b2) + 2.0 * s[2, 1] * b2 * b3
                + s[3, 0] * (b3 * b3)
            )  # fmt: skip
            edf = _add_in_order(edf, form * load(points, _WEIGHT, i), end - i)
            if with_errors:
                error = load(points, _Y, i) - load(points, _VALUE, i)
                error = error * load(points, _ROOT_WEIGHT, i)
                squares = _add_in_order(squares, error * error, end - i)
    return edf, squares


@kernel
def _evaluate(knots: Floats, runs: NDArray[np.int64], points: Floats, z: Floats) -> None:
    """Put the spline's values in `points`."""
    for run in range(len(runs)):
        interval = runs[run, 2]
        near = _knots_around(knots, interval)
        c = z[interval - 3], z[interval - 2], z[interval - 1], z[interval]
        for i in range(runs[run, 0], runs[run, 1], WIDTH):
            store(points, _VALUE, i, _value(near, c, load(points, _U, i)))


class _Brent(NamedTuple):
    """Brent's minimiser between two evaluations. Each point is (position, criterion)."""

    low: float
    high: float
    best: tuple[float, float]
    second: tuple[float, float]
    third: tuple[float, float]
    step: float
    earlier_step: float


@kernel
def _propose(state: _Brent, tolerance: float) -> _Brent:
    """Choose the next step: to a parabola's vertex if that is safe, else by golden section."""
    low, high, (x, fx), (w, fw), (v, fv), step, earlier = state
    middle = (low + high) * 0.5
    are_usable = fx < 1e100 and fw < 1e100 and fv < 1e100  # A failed fit has no criterion.
    if abs(earlier) > tolerance and are_usable:  # Try the least point of a parabola.
        r = (x - w) * (fx - fv)
        s = (x - v) * (fx - fw)
        p = (x - v) * s - (x - w) * r
        q = (s - r) * 2.0
        p = -p if q > 0.0 else p
        q = abs(q)
        if abs(p) < abs(0.5 * q * earlier) and q * (low - x) < p < q * (high - x):
            earlier = step
            step = p / q
            if x + step - low < 2.0 * tolerance or high - (x + step) < 2.0 * tolerance:
                step = tolerance if middle >= x else -tolerance
            return _Brent(low, high, state.best, state.second, state.third, step, earlier)
    earlier = low - x if x >= middle else high - x
    return _Brent(low, high, state.best, state.second, state.third, _GOLDEN * earlier, earlier)


@kernel
def _record(state: _Brent, position: float, criterion: float) -> _Brent:
    """Narrow the bracket with a new point, which wins a tie."""
    low, high, best, second, third, step, earlier = state
    point = position, criterion
    if criterion <= best[1]:
        low, high = (best[0], high) if position >= best[0] else (low, best[0])
        third = second
        second = best
        best = point
    else:
        low, high = (position, high) if position < best[0] else (low, position)
        if criterion <= second[1] or second[0] == best[0]:
            third = second
            second = point
        elif criterion <= third[1] or third[0] == best[0] or third[0] == second[0]:
            third = point
    return _Brent(low, high, best, second, third, step, earlier)


@kernel
def _search(spline: Spline, n: int, size: int, margin: int) -> bool:
    """Fit with the placed knots, and tell whether that worked.

    As in R, the fit that stands is the last one tried, not the best.
    """
    knots = spline.knots
    points = spline.points
    system = spline.system
    runs = spline.runs[: _find_runs(points[_U, :n], knots, size, spline.runs)]
    _normal_equations(knots, runs, points, system.gram, system.rhs)
    _roughness_penalty(knots, size, system.penalty)
    gram_trace = penalty_trace = 0.0
    for j in range(margin, size - margin - 1):
        gram_trace += system.gram[j, 0]
        penalty_trace += system.penalty[j, 0]
    weighted_gcv = spline.cross_validate and not spline.unit_weights  # Only GCV reads the total.
    total_weight = add_up(points[_WEIGHT, :n]) if weighted_gcv else n

    edf = math.nan
    spar = _GOLDEN * 1.5
    state = _Brent(0.0, 1.5, (spar, 0.0), (spar, 0.0), (spar, 0.0), 0.0, 0.0)
    for evaluation in range(501):
        weight = gram_trace / penalty_trace * math.pow(spline.penalty_base, spar * 6.0 - 2.0)
        if not _solve(system, size, weight):
            if evaluation == 0:
                return False
            break
        if spline.cross_validate:
            _evaluate(knots, runs, points, system.coefficients)
        edf, squares = _score(runs, points, system.inverse, spline.cross_validate)
        spline.edf[0] = edf
        if spline.cross_validate:
            slack = 1.0 - spline.gcvpen * edf / total_weight
            criterion = squares / total_weight / (slack * slack)
        else:
            criterion = 3.0 + (spline.df - edf) * (spline.df - edf)
        if evaluation == 0:
            first = spar, criterion
            state = _Brent(state.low, state.high, first, first, first, 0.0, 0.0)
        else:
            state = _record(state, spar, criterion if math.isfinite(criterion) else 2e100)

        best = state.best[0]
        tolerance = spline.tolerance * abs(best) + 0.01 / 3.0
        middle = (state.low + state.high) * 0.5
        length = state.high - state.low
        if abs(best - middle) <= 2.0 * tolerance - length * 0.5:
            break
        state = _propose(state, tolerance)
        stride = max(abs(state.step), tolerance)
        spar = best + (stride if state.step >= 0.0 else -stride)
    if not spline.cross_validate:
        _evaluate(knots, runs, points, system.coefficients)
    return math.isfinite(edf)
