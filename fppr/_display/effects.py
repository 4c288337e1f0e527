"""Draws partial dependence on one variable at a time, or on two."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Floats
from .._base.extras import require
from .canvas import Canvas, as_text, draw_curve, draw_points, legend, legend_inches, name_levels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure
    from matplotlib.typing import ColorType


class Effect(NamedTuple):
    variables: Sequence[Hashable]
    grids: list[pd.Index]
    are_factors: list[bool]
    values: Floats  # (1, or 3 with a band; outcomes; an axis for each grid)
    outcomes: Sequence[Hashable]
    label: str
    observed: list[pd.Series]
    residuals: Floats | None = None  # (outcomes, rows), if the rows are to be drawn.


def plot_effects(effects: Sequence[Effect], canvas: Canvas) -> Figure:
    """Draw a panel for each variable, all on one scale, so that their sizes can be compared."""
    columns = len(effects) if len(effects) < 4 else math.ceil(math.sqrt(len(effects)))
    outcomes = effects[0].outcomes
    count = len(outcomes)
    spare = legend_inches(outcomes) / columns if count > 1 else 0
    axes = canvas.panels(len(effects), columns, (3.1 + spare, 2.7))
    for number, (ax, effect) in enumerate(zip(axes, effects, strict=True)):
        lines = [_draw_effect(ax, effect, k, canvas.colour(k)) for k in range(count)]
        if effect.residuals is not None:
            _draw_rows(ax, effect, effect.residuals, canvas)
        elif not effect.are_factors[0]:
            rug = effect.observed[0].to_numpy()
            ax.plot(
                rug,
                np.zeros(rug.size),
                "|",
                color="0.5",
                alpha=0.4,
                transform=ax.get_xaxis_transform(),
            )
        starts_row = number % columns == 0
        ax.set_xlabel(as_text(effect.variables[0], 34))
        ax.set_ylabel(as_text(effect.label, 34) if starts_row else "")
    limits = np.array([ax.get_ylim() for ax in axes])
    for number, ax in enumerate(axes):
        if number and canvas.ax is None:
            ax.sharey(axes[0])
            ax.tick_params(labelleft=number % columns == 0)
        ax.set_ylim(limits.min(), limits.max())
    if count > 1:
        legend(axes[columns - 1], lines, outcomes)
    return canvas.finish(axes)


def _draw_effect(ax: Axes, effect: Effect, outcome: int, colour: ColorType) -> Any:
    grid = effect.grids[0]
    mean, *bounds = effect.values[:, outcome]
    band = np.array(bounds) if bounds else None
    if not effect.are_factors[0]:
        are_dates = grid.dtype.kind == "M"
        return draw_curve(ax, grid.to_numpy(None if are_dates else float), mean, band, colour)
    whiskers = None if band is None else np.abs(band - mean)
    name_levels(ax.xaxis, grid)
    ax.set_xlim(-0.5, len(grid) - 0.5)
    shift = 0.6 * ((outcome + 0.5) / len(effect.outcomes) - 0.5)  # Keeps the outcomes apart.
    return ax.errorbar(np.arange(len(grid)) + shift, mean, whiskers, fmt="o", color=colour)


def _draw_rows(ax: Axes, effect: Effect, residuals: Floats, canvas: Canvas) -> None:
    """Draw partial residuals: the effect at each row's own value, plus its residual."""
    grid = effect.grids[0]
    seen = effect.observed[0]
    if effect.are_factors[0]:
        places = grid.get_indexer(seen).astype(float)
        across = places + np.random.default_rng(0).uniform(-0.2, 0.2, places.size)
    else:
        across = seen.to_numpy(None if grid.dtype.kind == "M" else float)
        unit = pd.Timedelta(seconds=1) if grid.dtype.kind == "M" else 1
        of_rows, of_grid = (np.asarray((v - grid[0]) / unit, float) for v in (seen, grid))
        places = np.interp(of_rows, of_grid, range(len(grid)))
    for k, (mean, own) in enumerate(zip(effect.values[0], residuals, strict=True)):
        colour = canvas.colour(k) if len(residuals) > 1 else "0.5"
        heights = np.interp(places, range(len(grid)), mean) + own
        draw_points(ax, across, heights, color=colour, s=6, alpha=0.4, zorder=0)


def plot_surface(effect: Effect, canvas: Canvas) -> Figure:
    """Draw a map for each outcome, with the data on it: far from them it means little."""
    count = len(effect.outcomes)
    axes = canvas.panels(count, min(count, 3), (5, 4) if count == 1 else (3.9, 3.1))
    factors = effect.are_factors
    places = [
        np.arange(len(g)) if f else g.to_numpy() for g, f in zip(effect.grids, factors, strict=True)
    ]
    rows = [
        grid.get_indexer(seen) if is_factor else seen.to_numpy()
        for grid, seen, is_factor in zip(effect.grids, effect.observed, factors, strict=True)
    ]
    for ax, name, values in zip(axes, effect.outcomes, effect.values[0], strict=True):
        if any(factors) or min(values.shape) < 2:
            drawn = ax.pcolormesh(*places, values.T, shading="nearest", cmap=_colormap(canvas))
        else:
            drawn = ax.contourf(*places, values.T, 12, cmap=_colormap(canvas))
        draw_points(ax, *rows, color="w", edgecolors="k", linewidths=0.3, s=9)
        for k, axis in enumerate((ax.xaxis, ax.yaxis)):
            axis.set_label_text(as_text(effect.variables[k], 34))
            if factors[k]:
                name_levels(axis, effect.grids[k])
        ax.figure.colorbar(drawn, ax=ax, label=as_text(effect.label))
        ax.set_title(as_text(name, 34) if count > 1 else "")
    return canvas.finish(axes)


def _colormap(canvas: Canvas) -> Colormap | str | None:
    colors = require("matplotlib.colors")
    given = canvas.color
    if given is None or isinstance(given, colors.Colormap):
        return given
    if isinstance(given, str) and not colors.is_color_like(given):
        return given  # A colormap's name.
    listed = list(colors.to_rgba_array(given))
    return colors.LinearSegmentedColormap.from_list("", ["white"] * (len(listed) == 1) + listed)
