"""Draws a model's terms, errors and classes with matplotlib. Nothing here shows a figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from .._base.arrays import Floats, Positions
from .canvas import (
    MARKERS,
    MOST_BARS,
    Canvas,
    as_text,
    bars_size,
    draw_bars,
    draw_curve,
    draw_points,
    holder,
    ink,
    legend,
    legend_inches,
    whole_ticks,
)

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.typing import ColorType
    from numpy.typing import ArrayLike


class TermView(NamedTuple):
    """What is drawn of one term."""

    curve: tuple[Floats, Floats]  # With several classes, y has a column for each.
    points: tuple[Floats, Floats] | None  # Partial residuals, if the model has its training rows.
    direction: Floats | None = None
    band: tuple[Floats, Floats] | None = None
    whiskers: Floats | None = None
    doubt: str = ""  # To follow its title.


def plot_terms(
    terms: Sequence[TermView],
    names: Sequence[object],
    units: str,
    canvas: Canvas,
    classes: Sequence[object] = (),
    scale: str = "ridge function",
) -> Figure:
    across, down = bars_size(names)
    columns = 1 if canvas.has_only(len(terms)) else 2  # The second is for the direction.
    has_classes = terms[0].curve[1].ndim == 2
    across += legend_inches(classes) if has_classes else 0
    axes = canvas.grid(len(terms), columns, (8 + across, down * len(terms)))
    for number, (row, term) in enumerate(zip(axes, terms, strict=True), 1):
        lines = draw_term(row[0], term, canvas)
        row[0].set(title=f"term {number}{term.doubt}", xlabel="projection", ylabel=as_text(scale))
        if has_classes and number == 1:
            legend(row[-1], lines, classes)
        if columns == 2 and term.direction is not None:
            draw_bars(row[1], canvas, names, term.direction, term.whiskers)
            row[1].set(title=f"direction {number}", xlabel=units)
    return canvas.finish(axes[:, 0])


def draw_term(ax: Axes, term: TermView, canvas: Canvas) -> list[Artist]:
    x, y = term.curve
    curves = np.atleast_2d(y.T)
    bands = None if term.band is None else np.reshape(term.band, (2, len(x), -1))
    if term.points:
        draw_points(ax, *term.points)
    lines = [
        draw_curve(ax, x, curve, None if bands is None else bands[:, :, k], canvas.colour(k))
        for k, curve in enumerate(curves)
    ]
    if term.points and bands is not None:
        _crop(ax, bands)
    return lines


def _crop(ax: Axes, band: Floats) -> None:
    """Leave out the residuals that lie so far off that they would flatten the curve."""
    low, high = band.min(), band.max()
    if not high > low:
        return
    margin = 0.6 * (high - low)
    bottom, top = ax.get_ylim()
    ax.set_ylim(max(bottom, low - margin), min(top, high + margin))


def plot_remark(text: str, canvas: Canvas) -> Figure:
    ax = canvas.grid(1, 1, (5, 1))[0, 0]
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return canvas.finish(ax)


def plot_gofn(sizes: ArrayLike, gofn: ArrayLike, canvas: Canvas) -> Figure:
    ax = canvas.grid(1, 1, (5, 3.5))[0, 0]
    ax.plot(sizes, gofn, marker="o", color=canvas.colour())
    ax.set(xlabel="terms", ylabel="goodness of fit (training error)")
    whole_ticks(ax)
    return canvas.finish(ax)


def plot_residuals(
    names: Sequence[object], fitted: Floats, residuals: Floats, canvas: Canvas
) -> Figure:
    columns = 1 if canvas.has_only(len(names)) else 3
    axes = canvas.grid(len(names), columns, (10.5, 0.5 + 2.8 * len(names)))
    for row, name, across, up in zip(axes, names, fitted, residuals, strict=True):
        draw_points(row[0], across, up)
        row[0].axhline(0, color=canvas.colour())
        row[0].set(title=as_text(name), xlabel="fitted value", ylabel="residual")
        if columns == 3:
            scaled = up / (np.abs(up).max() or 1.0)
            _draw_checks(row[1], row[2], across, scaled / (scaled.std() or 1.0), canvas.colour())
    return canvas.finish(axes[:, 0])


def _draw_checks(
    normal: Axes, scale: Axes, fitted: Floats, residuals: Floats, colour: ColorType
) -> None:
    n = residuals.size
    draw_points(normal, scipy.special.ndtri((np.arange(n) + 0.5) / n), np.sort(residuals))
    low, high = np.quantile(residuals, [0.25, 0.75])
    normal.axline((-0.6745, low), (0.6745, high), color=colour)
    normal.set(title="normal Q-Q", xlabel="normal quantile", ylabel="standardised residual")
    sizes = np.sqrt(np.abs(residuals))
    draw_points(scale, fitted, sizes)
    groups = np.array_split(np.argsort(fitted), min(10, max(1, n // 12)))
    scale.plot([fitted[g].mean() for g in groups], [sizes[g].mean() for g in groups], color=colour)
    scale.set(title="scale-location", xlabel="fitted value", ylabel="√|standardised residual|")


def plot_classes(
    t: Floats, shown: list[int], codes: Positions, classes: Sequence[object], canvas: Canvas
) -> Figure:
    """Draw each row's class at its projections `t` on the two terms that are `shown`."""
    ax = canvas.grid(1, 1, (5.5 + legend_inches(classes), 4.5))[0, 0]
    handles = [
        draw_points(ax, *t[codes == k].T, color=canvas.colour(k), marker=MARKERS[k % 5])
        for k in range(len(classes))
    ]
    ax.set(xlabel=f"projection, term {shown[0] + 1}", ylabel=f"projection, term {shown[1] + 1}")
    legend(ax, handles, classes)
    return canvas.finish(ax)


def plot_chances(
    t: Floats,
    term: int,
    codes: Positions,
    chances: Floats,
    classes: Sequence[object],
    canvas: Canvas,
) -> Figure:
    """Draw each class's probability along one direction, over a rug of its rows."""
    ax = canvas.grid(1, 1, (5.5 + legend_inches(classes), 4))[0, 0]
    order = np.argsort(t)
    lines = []
    for k, chance in enumerate(chances):
        own = t[codes == k]
        colour = canvas.colour(k)
        lines.append(draw_curve(ax, t[order], chance[order], None, colour))
        draw_points(
            ax, own, np.full(own.size, -0.04 * (k + 1)), color=colour, marker="|", linewidths=1
        )
    ax.set(xlabel=f"projection, term {term + 1}", ylabel="probability", yticks=np.arange(5) / 4)
    legend(ax, lines, classes)
    return canvas.finish(ax)


def plot_errors(
    candidates: list[dict[str, Any]],
    errors: Floats,
    se: Floats,
    chosen: dict[str, int],
    measure: str,
    canvas: Canvas,
) -> Figure:
    sizes = np.array([candidate["nterms"] for candidate in candidates], float)
    curves = np.arange(len(sizes)).reshape(-1, candidates[0]["max_terms"])
    labels = [
        ", ".join(f"{name}={value}" for name, value in list(candidates[rows[0]].items())[2:])
        for rows in curves
    ] + ["best", "within one standard error"]
    ax = canvas.grid(1, 1, (5.5 + legend_inches(labels), 4))[0, 0]
    handles = []
    for number, rows in enumerate(curves):
        sizes[rows] += 0.3 * (number - (len(curves) - 1) / 2) / len(curves)  # Keeps the bars apart.
        style = {"marker": "o", "capsize": 3, "color": canvas.colour(number)}
        handles.append(ax.errorbar(sizes[rows], errors[rows], se[rows], **style))
    ax.axhline(errors[chosen["best"]] + se[chosen["best"]], color="0.5", linestyle=":")
    for k, marker in ((chosen["best"], "o"), (chosen["one_se"], "s")):
        handles += ax.plot(
            sizes[k], errors[k], marker, color=ink(), fillstyle="none", markersize=11
        )
    ax.set(xlabel="terms", ylabel=f"held-out {measure}")
    first = 0 if labels[0] else 1  # Without a grid, the one curve needs no name.
    legend(ax, handles[first:], labels[first:])
    whole_ticks(ax)
    return canvas.finish(ax)


def plot_findings(
    importance: pd.DataFrame,
    directions: pd.DataFrame,
    spreads: pd.DataFrame,
    stability: pd.DataFrame,
    about_whiskers: str,
    canvas: Canvas,
) -> Figure:
    names = list(directions.index)
    count = 1 + len(stability)
    across, down = bars_size(names)
    shared = len(names) <= MOST_BARS  # Then every direction has the same bars.
    named_panels = 2 if shared else count
    width = max(7, 2.7 * count + across * named_panels)
    axes = canvas.grid(1, count, (width, down + 1.2))[0]
    draw_bars(axes[0], canvas, list(importance.index), *importance.to_numpy().T)
    axes[0].set(title="importance", xlabel="rise in error / variance of y\n± spread among folds")
    for number, (name, cosine) in enumerate(stability["cosine"].items(), 1):
        draw_bars(
            axes[number], canvas, names, directions[name].to_numpy(), spreads[name].to_numpy()
        )
        units = "per standard deviation\n± spread among members"
        axes[number].set(title=f"{name} (cosine {cosine:.2f})", xlabel=units)
        axes[number].tick_params(labelleft=number == 1 or not shared)
    holder(axes).supxlabel(about_whiskers, fontsize="small")
    return canvas.finish(axes)
