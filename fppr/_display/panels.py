"""Draws a model's terms, a panel for each, and how well its probabilities hold."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.arrays import Floats
from .canvas import Canvas, as_text, draw_bars, legend, legend_inches, name_levels
from .plots import TermView, draw_term

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CURVE_POINTS = 200
_MOST_NAMED = 30  # Levels. More are drawn in the order of their values, without their names.


class CurvePanel(NamedTuple):
    title: str
    across: str
    view: TermView


class DirectionPanel(NamedTuple):
    title: str
    across: str
    names: Sequence[object]
    entries: Floats
    whiskers: Floats


class PointsPanel(NamedTuple):
    title: str
    names: Sequence[object]
    values: Floats  # (3, classes or 1, points): the estimates, and their lower and upper bounds.


Panel = CurvePanel | DirectionPanel | PointsPanel


def plot_panels(
    panels: Sequence[Panel], classes: Sequence[object], scale: str, canvas: Canvas
) -> Figure:
    columns = len(panels) if len(panels) < 4 else 2 * math.ceil(math.sqrt(len(panels)) / 2)
    bars = [len(panel.names) for panel in panels if isinstance(panel, DirectionPanel)]
    spare = legend_inches(classes) / columns if classes else 0
    axes = canvas.panels(
        len(panels), columns, (3.8 + spare, max(3, 0.15 * min(max([0, *bars]), 40)))
    )
    main = []
    for ax, panel in zip(axes, panels, strict=True):
        ax.set_title(as_text(panel.title))
        if isinstance(panel, DirectionPanel):
            draw_bars(ax, canvas, panel.names, panel.entries, panel.whiskers)
            ax.set_xlabel(panel.across)
            continue
        if isinstance(panel, CurvePanel):
            marks = draw_term(ax, panel.view, canvas)
            ax.set_xlabel(as_text(panel.across))
        else:
            marks = _draw_levels(ax, panel, canvas)
        ax.set_ylabel(as_text(scale))
        main.append(ax)
    if classes:
        legend(axes[columns - 1], marks, classes)
    return canvas.finish(np.array(main))


def _draw_levels(ax: Axes, panel: PointsPanel, canvas: Canvas) -> list[Artist]:
    _, classes, count = panel.values.shape
    are_many = count > _MOST_NAMED
    marks = []
    for k, (value, lower, upper) in enumerate(panel.values.swapaxes(0, 1)):
        order = np.argsort(value) if are_many else np.arange(count)
        places = np.arange(count) + 0.6 * ((k + 0.5) / classes - 0.5)  # Keeps the classes apart.
        colour = canvas.colour(k)
        alpha = 0.3 if are_many else 1
        ax.vlines(
            places, lower[order], upper[order], color=colour, alpha=alpha, rasterized=are_many
        )
        marks += ax.plot(places, value[order], "o", color=colour, markersize=2 if are_many else 6)
    ax.axhline(0, color="0.5", linewidth=0.6)
    if are_many:
        ax.set_xlabel(f"{count} levels, in order of effect")
    else:
        name_levels(ax.xaxis, panel.names)
        ax.set_xlim(-0.5, count - 0.5)
    return list(marks)


def plot_calibration(
    chances: Floats, shares: Floats, weights: Floats, classes: Sequence[object], canvas: Canvas
) -> Figure:
    """Draw how often each class occurs among rows of like probability, with Wilson's intervals."""
    ax = canvas.grid(1, 1, (4.5 + legend_inches(classes), 4.5))[0, 0]
    ax.plot([0, 1], [0, 1], color="0.5", linewidth=0.8)
    marks = []
    for k, (chance, share) in enumerate(zip(chances, shares, strict=True)):
        edges = np.quantile(chance, np.linspace(0, 1, 11)[1:-1])
        bins = np.unique(edges.searchsorted(chance), return_inverse=True)[1]
        n = np.bincount(bins, weights)
        expected, seen = (np.bincount(bins, weights * values) / n for values in (chance, share))
        middle = (n * seen + 1.92) / (n + 3.84)
        reach = 1.96 * np.sqrt(np.abs(n * seen * (1 - seen)) + 0.96) / (n + 3.84)
        ax.vlines(expected, middle - reach, middle + reach, color=canvas.colour(k), alpha=0.5)
        marks += ax.plot(expected, seen, "o", color=canvas.colour(k))
    ax.set(title="calibration on the training rows", xlabel="fitted probability")
    ax.set(ylabel="observed share, with 95% interval", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    legend(ax, marks, classes)
    return canvas.finish(ax)
