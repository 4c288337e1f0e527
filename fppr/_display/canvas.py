"""Where a plot is drawn and how the user wants it, and the marks that plots share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.extras import require
from .._base.text import printable

_LONGEST_NAME = 40
MOST_BARS = 40
_BAR_INCHES = 0.17
MARKERS = "o^sDv"


class Canvas(NamedTuple):
    ax: Any
    title: str | None
    xlim: Any
    ylim: Any
    color: Any

    def grid(self, rows: int, columns: int, size: tuple[float, float]) -> Any:
        """Return the user's axes in the given shape, or new ones on a figure of `size` inches."""
        if self.ax is None:
            figure = require("matplotlib.pyplot").figure(figsize=size, layout="constrained")
            return figure.subplots(rows, columns, squeeze=False)
        if np.size(self.ax) != rows * columns:
            raise ValueError(
                f"this plot needs {rows * columns} axes, but ax has {np.size(self.ax)}"
            )
        return np.reshape(self.ax, (rows, columns))

    def panels(self, count: int, columns: int, size: tuple[float, float]) -> Any:
        """Return a list of axes, of `size` inches each, in rows of `columns`."""
        if self.ax is not None:
            return self.grid(1, count, size)[0]
        rows = math.ceil(count / columns)
        axes = self.grid(rows, columns, (columns * size[0] + 1, rows * size[1] + 0.3)).ravel()
        for spare in axes[count:]:
            spare.remove()
        return axes[:count]

    def has_only(self, count: int) -> bool:
        return self.ax is not None and np.size(self.ax) == count

    def colour(self, number: int = 0) -> Any:
        if self.color is None:
            return f"C{number}"
        is_one = require("matplotlib.colors").is_color_like(self.color)
        return self.color if is_one else self.color[number % len(self.color)]

    def finish(self, main: Any) -> Any:
        """Apply the title, and the limits to the main panels. Return the figure."""
        axes = np.ravel(main)
        for ax in axes:
            ax.set(**{k: v for k, v in (("xlim", self.xlim), ("ylim", self.ylim)) if v is not None})
        figure = axes[0].get_figure(root=True)
        if self.title is not None:
            (axes[0].set_title if self.has_only(1) else figure.suptitle)(self.title)
        figure._repr_html_ = partial(_shown_as_result, figure)
        return figure


def _shown_as_result(figure: Any) -> str | None:
    """A notebook shows a cell's result, and then again each figure that pyplot still holds."""
    pyplot = require("matplotlib.pyplot")
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)
    return type(figure)._repr_html_(figure)


def as_text(name: Any, longest: int = _LONGEST_NAME) -> str:
    """Return a user's name so that matplotlib shows it as it is, not as mathematics."""
    text = printable(name)
    if len(text) > longest:  # Names often differ only at the end.
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return text.replace("$", r"\$")


def legend(ax: Any, handles: Sequence[Any], names: Sequence[Any]) -> None:
    """Put a legend beside the axes, where it hides nothing."""
    labels = [as_text(name, 60) for name in names]
    ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False
    )


def legend_inches(names: Sequence[Any]) -> float:
    return 0.6 + 0.065 * max(len(as_text(name, 60)) for name in names)


def bars_size(names: Sequence[Any]) -> tuple[float, float]:
    """Return the inches that the names of bars take across, and that the bars take down."""
    longest = max(len(as_text(name)) for name in names)
    return 0.07 * longest, max(2.6, 0.9 + _BAR_INCHES * min(len(names), MOST_BARS))


def draw_bars(
    ax: Any, canvas: Canvas, names: Sequence[Any], values: Floats, whiskers: Floats | None = None
) -> None:
    shown = np.sort(np.argsort(-np.abs(values), kind="stable")[:MOST_BARS])
    ax.barh(
        range(shown.size), values[shown], xerr=None if whiskers is None else whiskers[shown],
        color=[canvas.colour(int(value < 0)) for value in values[shown]],
        error_kw={"linewidth": 0.8},
    )  # fmt: skip
    ax.set_yticks(range(shown.size), [as_text(names[k]) for k in shown], fontsize="small")
    ax.set_ylim(shown.size - 0.4, -0.6)
    ax.axvline(0, color="0.3", linewidth=0.6)
    if shown.size < len(names):
        ax.set_ylabel(f"the largest {shown.size} of {len(names)}")


def draw_points(ax: Any, x: Floats, y: Floats, **style: Any) -> Any:
    many = len(x) > 2000
    defaults = {"s": 3 if many else 14, "alpha": 0.3 if many else 0.7, "color": "0.5"}
    return ax.scatter(x, y, rasterized=many, **({"linewidths": 0} | defaults | style))


def draw_curve(ax: Any, x: Any, y: Floats, band: Any, colour: Any) -> Any:
    if band is not None:
        ax.fill_between(x, *band, color=colour, alpha=0.25, linewidth=0)
    return ax.plot(x, y, color=colour, linewidth=2)[0]


def whole_ticks(ax: Any) -> None:
    locator = require("matplotlib.ticker").MaxNLocator(integer=True, min_n_ticks=1)
    ax.xaxis.set_major_locator(locator)
