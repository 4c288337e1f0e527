"""Friedman's supersmoother: running lines whose span is chosen point by point."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._base.arguments import check_flag, check_number, check_span
from ._base.arrays import Floats
from ._base.dates import dates_as_numbers
from ._base.hints import Span
from ._base.tables import as_vector, check_lengths, check_weights, from_other_library
from ._base.warnings import warn, warn_of_tiny_weights
from ._jit.fusing import fused_if
from ._jit.lanes import WIDTH
from ._jit.marks import inlined
from ._jit.modes import kernel
from ._jit.products import plus_product
from ._jit.shortcuts import reference, went_out_of_range
from ._numerics.constants import BASS_FLOOR, FLATNESS, LARGE_SPAN
from ._numerics.fit_options import Options
from ._numerics.memory import aligned
from ._numerics.passes import Pass, fit_ends, possible_steps, slide_counted, slide_weighted
from ._numerics.r_build import RBuild
from ._numerics.running_line import Lines, Points, cross_validated_lines
from ._numerics.slopes import spread
from ._numerics.smoother import Smoothed
from ._numerics.sorting import SortSpace, break_ties, has_ties, sort
from ._numerics.standardising import binary_exponent
from ._numerics.ties import Ties, average_ties, find_ties
from ._numerics.vectors import add_up, dot, gather

__all__ = ["Smooth", "supsmu"]


class Smooth(NamedTuple):
    """The result of `supsmu`: the distinct `x` in rising order, and the smooth `y` at each.

    A ridge function is one too.
    """

    x: Floats
    y: Floats

    def __call__(self, x: ArrayLike) -> Floats:
        """Interpolate between the points. Beyond them, the smooth is level.

        Examples
        --------
        >>> import fppr
        >>> fppr.Smooth([0, 2], [10, 20])([1, 5])
        array([15., 20.])
        """
        return np.interp(np.asarray(x, np.float64), self.x, self.y)


def supsmu(
    x: ArrayLike,
    y: ArrayLike,
    wt: ArrayLike | None = None,
    span: Span = "cv",
    periodic: bool = False,
    bass: float = 0,
    r_version: str = "4.6",
    r_platform: str = "x86-64",
) -> Smooth:
    """Smooth y against x with Friedman's supersmoother, as R's ``stats::supsmu`` does.

    Parameters
    ----------
    x, y : array_like of shape (n,)
        The points, in any order. Rows with a missing or infinite value are dropped, with a
        warning. Dates in x count days since 1970, or seconds if they have times or a zone.
    wt : array_like of shape (n,), optional
        Non-negative case weights.
    span : float or "cv", default "cv"
        The share of the points in each running line, up to 1. With "cv" or 0, local
        cross-validation chooses it at each point.
    periodic : bool, default False
        Whether x lies in [0, 1] and the curve has period 1.
    bass : float, default 0
        From 0 to 10. Larger values favour longer spans, and so smoother curves.
    r_version, r_platform : str, default "4.6" and "x86-64"
        The R whose results to reproduce, as for `ppr`.

    Returns
    -------
    Smooth
        A named tuple of the distinct `x`, sorted, and the smoothed `y`.

    References
    ----------
    Friedman, J. H. (1984). A variable span smoother. Technical Report 5, Laboratory for
    Computational Statistics, Stanford University.

    Examples
    --------
    >>> import fppr
    >>> x, y = fppr.supsmu([3, 1, 2, 2, 5, 4], [9, 1, 3, 5, 25, 16])
    >>> x
    array([1., 2., 3., 4., 5.])
    >>> y.round(1)
    array([-0.8,  5. , 10.9, 17.2, 23.6])
    """
    r = RBuild.read(r_version, r_platform)
    span = check_span(span)
    bass = check_number(bass, "bass", 0, 10)
    options = Options(nterms=1, span=span, bass=bass).following(r)
    periodic = check_flag(periodic, "periodic")
    x, y, weights = _sorted_rows(*_finite_rows(x, y, wt))
    if periodic and (x[0] < 0 or x[-1] > 1):
        raise ValueError(f"x must lie in [0, 1] when periodic=True; it spans [{x[0]}, {x[-1]}]")

    smoother = Supersmoother.allocate(x.size, options, unit_weights=wt is None, repair=False)
    smooth = _smooth_any_rows(smoother, x, y, weights, periodic, r)
    if not np.isfinite(smooth).all():  # The sums overflowed, as R's do.
        x_shift, y_shift, w_shift = map(binary_exponent, (x, y, weights))
        scaled = np.ldexp(x, -x_shift), np.ldexp(y, -y_shift), np.ldexp(weights, -w_shift)
        with np.errstate(over="ignore"):
            smooth = np.ldexp(_smooth_any_rows(smoother, *scaled, periodic, r), y_shift)
        if not np.isfinite(smooth).all():
            raise ValueError("the smooth overflows: x, y or wt spans too many orders of magnitude")
    if wt is not None:
        _warn_of_weights(weights, smoother.widths[0])
    if not has_ties(x):
        return Smooth(x, smooth)
    first_of_run = np.append(True, x[1:] != x[:-1])
    return Smooth(x[first_of_run], smooth[first_of_run])


class Supersmoother(NamedTuple):
    """The supersmoother's settings and work space."""

    span: float  # 0 for cross-validation.
    bass: float
    by_squaring: bool  # How the power for the bass is taken.
    small_span: float
    middle_span: float
    widths: tuple[int, int, int]  # Of the first three lines.
    unit_weights: bool
    lines: Lines
    errors: Floats  # (n, 4): the smoothed residuals at each span.
    spans: Floats  # The chosen spans, before they are smoothed.
    blend: Floats
    paused: Floats  # For each of the last three passes.
    ties: Ties

    @classmethod
    def allocate(cls, n: int, options: Options, unit_weights: bool, repair: bool) -> Supersmoother:
        # Each error overwrites a residual that has left the window, and is still in the cache.
        lead = n // 8 + 3
        shared = aligned(lead + n, WIDTH)
        lines = Lines.allocate(n, residuals=shared[lead - 1 :])
        chosen, blend = lines.pairs.reshape(2, n)  # Free by the time that these are needed.
        constants = options.constants
        r = options.r
        spans = constants.small_span, constants.middle_span, LARGE_SPAN
        small, middle, large = (_width(options.span or span, n, r) for span in spans)
        return cls(
            span=options.span,
            bass=options.bass,
            by_squaring=r.squares_for_whole_powers and (10.0 - options.bass).is_integer(),
            small_span=constants.small_span,
            middle_span=constants.middle_span,
            widths=(small, middle, large),
            unit_weights=unit_weights,
            lines=lines,
            errors=shared[:n],
            spans=chosen,
            blend=blend,
            paused=np.ones((3, 3, WIDTH)),
            ties=Ties.allocate(n),
        )

    @staticmethod
    def vectors(options: Options) -> int:
        return 20


@kernel
def supersmooth(
    smoother: Supersmoother, x: Floats, y: Floats, weights: Floats, out: Floats
) -> Smoothed:
    """Smooth y at sorted x, not all equal. R reports 0 degrees of freedom for this smoother."""
    smoother = reference(smoother)
    tied = has_ties(x)
    if tied:
        find_ties(x, smoother.ties)
    flat = _flat(x)
    if smoother.unit_weights:  # Count the points, and see that `window.divide` stayed exact.
        went_out_of_range()
        _smooth_points(smoother, reference(Points(x, weights, flat, True)), y, tied, out)
        if not went_out_of_range():
            return 0.0, True
    _smooth_points(smoother, reference(Points(x, weights, flat, False)), y, tied, out)
    return 0.0, True


@kernel
def _smooth_points(
    smoother: Supersmoother, points: Points, y: Floats, tied: bool, out: Floats
) -> None:
    fits = smoother.lines.fits
    cross_validated_lines(points, y, smoother.widths, 0, smoother.lines)
    if tied:
        average_ties(smoother.ties, points.weights, fits, 0, y.size)
    if smoother.span > 0.0:
        for j in range(y.size):
            out[j] = fits[j, 0]
    else:
        _smooth_with_best_spans(smoother, points, tied, out)


@kernel
def _smooth_with_best_spans(
    smoother: Supersmoother, points: Points, tied: bool, out: Floats
) -> None:
    """Smooth the residuals and choose spans; smooth those and blend the fits; smooth the blend.

    Each pass needs its input only a window ahead, so the three run as a pipeline.
    """
    n = out.size
    lines = smoother.lines
    ties = smoother.ties
    weights = points.weights
    small, middle, _ = smoother.widths
    at_middle = lines.geometry[1:]
    paused = smoother.paused
    errors = reference(Pass(lines.residuals[1:], smoother.errors, at_middle, middle, paused[0]))
    spans = reference(Pass(smoother.spans, out, at_middle, middle, paused[1]))
    blend = reference(Pass(smoother.blend, out, lines.geometry, small, paused[2]))
    chunk = 22 + n // 64
    i = j = k = chosen = blended = 0  # How far the three passes, and what feeds them, have come.
    while True:
        i = fit_ends(points, errors, i, n)
        if chosen < i:
            first = chosen
            chosen = average_ties(ties, weights, errors.fits, first, i) if tied else i
            _choose_spans(smoother, errors.fits, first, chosen, spans.y)
        j = fit_ends(points, spans, j, chosen)
        if blended < j:
            first = blended
            blended = average_ties(ties, weights, out, first, j) if tied else j
            _blend(smoother, lines.fits, out, first, blended, blend.y)
        k = fit_ends(points, blend, k, blended)
        if k == n:
            break
        steps = (
            min(possible_steps(errors, i, n), chunk),
            min(possible_steps(spans, j, chosen), chunk),
            min(possible_steps(blend, k, blended), chunk),
        )
        if points.counted:
            slide_counted(points, (errors, spans, blend), (i, j, k), steps)
        else:
            slide_weighted(points, (errors, spans, blend), (i, j, k), steps)
        i += steps[0]
        j += steps[1]
        k += steps[2]
    if tied:
        average_ties(ties, weights, out, 0, n)


def _width(span: float, n: int, r: RBuild) -> int:
    """Return the number of points in a running line."""
    reach = fused_if(r.is_fused, plus_product)(0.5, 0.5 * span, n)
    return 2 * max(2, int(reach)) + 1


@kernel
def _flat(x: Floats) -> float:
    negligible = FLATNESS * spread(x)
    return negligible * negligible


@inlined
def _by_span(series: Floats, j: int) -> tuple[float, float, float]:
    entries = series.flat
    row = WIDTH * np.int64(j)  # With a constant stride, loops vectorise.
    return entries[row], entries[row + 1], entries[row + 2]


@kernel
def _choose_spans(
    smoother: Supersmoother, errors: Floats, first: int, last: int, spans: Floats
) -> None:
    """Take the span with the least error at each point, raised by the bass control."""
    small_span = smoother.small_span
    middle_span = smoother.middle_span
    for j in range(np.uint64(first), np.uint64(last)):
        small, middle, large = _by_span(errors, j)
        least = middle if middle < small else small
        span = middle_span if middle < small else small_span
        spans[j] = LARGE_SPAN if large < least else span
    if smoother.bass > 0.0:
        _raise_spans(smoother, errors, first, last, spans)


@kernel
def _raise_spans(
    smoother: Supersmoother, errors: Floats, first: int, last: int, spans: Floats
) -> None:
    exponent = 10.0 - smoother.bass
    by_squaring = smoother.by_squaring
    for j in range(np.uint64(first), np.uint64(last)):
        small, middle, large = _by_span(errors, j)
        least = middle if middle < small else small
        if 0.0 < least < large:
            ratio = least / large if least / large > BASS_FLOOR else BASS_FLOOR
            share = _whole_power(ratio, int(exponent)) if by_squaring else math.pow(ratio, exponent)
            spans[j] = plus_product(spans[j], LARGE_SPAN - spans[j], share)


@kernel
def _whole_power(base: float, exponent: int) -> float:
    """Square repeatedly, from the exponent's lowest bit, as R's ``pow`` does on Windows."""
    power = 1.0
    while exponent:
        if exponent & 1:
            power *= base
        base *= base
        exponent >>= 1
    return power


@kernel
def _blend(
    smoother: Supersmoother, fits: Floats, spans: Floats, first: int, last: int, out: Floats
) -> None:
    """Interpolate between the two fits whose spans enclose each point's span."""
    small_span = smoother.small_span
    middle_span = smoother.middle_span
    for j in range(np.uint64(first), np.uint64(last)):
        small, middle, large = _by_span(fits, j)
        span = small_span if spans[j] <= small_span else spans[j]
        excess = (LARGE_SPAN if span >= LARGE_SPAN else span) - middle_span
        longer = excess >= 0.0
        share = abs(excess) / (LARGE_SPAN - middle_span if longer else middle_span - small_span)
        out[j] = plus_product(share * (large if longer else small), 1.0 - share, middle)


@kernel
def weighted_mean(y: Floats, weights: Floats) -> float:
    """Return the smooth for points that all have the same x."""
    total = add_up(weights)
    return dot(weights, y) / total if total > 0.0 else 0.0


def _smooth_any_rows(
    smoother: Supersmoother, x: Floats, y: Floats, weights: Floats, periodic: bool, r: RBuild
) -> Floats:
    if x[-1] <= x[0]:
        return np.full(x.size, fused_if(r.is_fused, weighted_mean)(y, weights))
    if periodic:
        return _smooth_periodic(smoother, x, y, weights, r)
    smooth = np.empty(x.size)
    fused_if(r.is_fused, supersmooth)(smoother, x, y, weights, smooth)
    return smooth


def _smooth_periodic(
    smoother: Supersmoother, x: Floats, y: Floats, weights: Floats, r: RBuild
) -> Floats:
    """Take the steps of `supersmooth`, with each line run over a wrapped copy of the points."""
    n = x.size
    find_ties(x, smoother.ties)

    def line(values: Floats, span: float) -> tuple[Floats, Floats]:
        width = min(_width(span, n, r), n)  # R reads past its arrays if the window is longer.
        lead = width // 2 + 1
        turns, rows = np.divmod(np.arange(-lead, n + width - lead), n)
        points = Points(x[rows] + turns, weights[rows], _flat(x), False)
        lines = Lines.allocate(rows.size, residuals=np.empty((rows.size + 1, WIDTH)))
        fused_if(r.is_fused, cross_validated_lines)(points, values[rows], (width,) * 3, lead, lines)
        fit = lines.fits[lead : lead + n, 0].copy()
        fused_if(r.is_fused, average_ties)(smoother.ties, weights, fit, 0, n)
        return fit, lines.residuals[1:][lead : lead + n, 0]

    if smoother.span > 0:
        return line(y, smoother.span)[0]
    for column, span in enumerate((smoother.small_span, smoother.middle_span, LARGE_SPAN)):
        smoother.lines.fits[:, column], residuals = line(y, span)
        smoother.errors[:, column] = line(residuals, smoother.middle_span)[0]
    spans, blend = np.empty((2, n))
    fused_if(r.is_fused, _choose_spans)(smoother, smoother.errors, 0, n, spans)
    spans = line(spans, smoother.middle_span)[0]
    fused_if(r.is_fused, _blend)(smoother, smoother.lines.fits, spans, 0, n, blend)
    return line(blend, smoother.small_span)[0]


def _finite_rows(
    x: ArrayLike, y: ArrayLike, wt: ArrayLike | None
) -> tuple[Floats, Floats, Floats | None]:
    given = {"x": dates_as_numbers(from_other_library(x)), "y": y}
    given |= {} if wt is None else {"wt": wt}
    columns = [as_vector(values, name, rows_of=x) for name, values in given.items()]
    check_lengths(dict(zip(given, columns, strict=True)))
    finite = np.isfinite(columns[0])
    for column in columns[1:]:
        finite &= np.isfinite(column)
    if not finite.any():
        raise ValueError("x and y have no row in which every value is finite")
    if wt is not None:
        check_weights(np.where(finite, columns[2], 0.0), "wt")
    if not finite.all():
        warn(
            f"{finite.size - finite.sum()} of {finite.size} rows have missing or infinite values "
            "and were dropped. Remove or fill them to silence this warning."
        )
        columns = [column[finite] for column in columns]
    return columns[0], columns[1], None if wt is None else columns[2]


def _sorted_rows(x: Floats, y: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Sort by x, then by y, stably."""
    n = x.size
    sorted_x = np.empty(n)
    sorted_y = np.empty(n)
    sorted_weights = np.empty(n)
    order = np.empty(n, np.uint32)
    space = SortSpace.allocate(n)
    tied = sort(x, False, sorted_x, order, space)
    gather(y, order, sorted_y)
    if tied:
        break_ties(sorted_x, sorted_y, order, sorted_weights, space)
        gather(x, order, sorted_x)  # Zeros of either sign tie, and keep their rows.
        gather(y, order, sorted_y)
    if weights is None:
        sorted_weights.fill(1.0)
    else:
        gather(weights, order, sorted_weights)
    return sorted_x, sorted_y, sorted_weights


def _warn_of_weights(weights: Floats, width: int) -> None:
    warn_of_tiny_weights(weights, "wt")
    zeros_between = np.diff(np.flatnonzero(np.r_[1.0, weights, 1.0])) - 1
    if zeros_between.max() >= width:
        warn(
            f"wt is zero for {zeros_between.max()} neighbouring points, which fills a whole window "
            f"of {width}, so the smooth there is arbitrary. Drop those rows or raise span."
        )
