"""Where a plot is drawn and how the user wants it, and the marks that plots share."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.extras import require
from .._base.text import printable, widest

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure, SubFigure
    from matplotlib.typing import ColorType
    from numpy.typing import ArrayLike, NDArray

    AxesArray = NDArray[Any]  # numpy has no type for an array of one class of objects.
    SomeAxes = Axes | AxesArray | Sequence[Axes] | Sequence[Sequence[Axes]]
    Colours = ColorType | Sequence[ColorType] | Colormap

_LONGEST_NAME = 40
MOST_BARS = 40
_BAR_INCHES = 0.17
MARKERS = "o^sDv"
_FOR_TEX = {ord(mark): rf"{{\char{ord(mark)}}}" for mark in "\\^~"}
_FOR_TEX |= {ord(mark): f"\\{mark}" for mark in "#$%&_{}"}


class Canvas(NamedTuple):
    ax: Any  # `SomeAxes`, which numpy's functions take though their types deny it.
    title: str | None
    xlim: tuple[float, float] | None
    ylim: tuple[float, float] | None
    color: Any  # `Colours`, of a kind that only matplotlib can tell.

    def grid(self, rows: int, columns: int, size: tuple[float, float]) -> AxesArray:
        """Return the user's axes in the given shape, or new ones on a figure of `size` inches."""
        if self.ax is None:
            figure = require("matplotlib.pyplot").figure(figsize=size, layout="constrained")
            return figure.subplots(rows, columns, squeeze=False)
        if np.size(self.ax) != rows * columns:
            raise ValueError(
                f"this plot needs {rows * columns} axes, but ax has {np.size(self.ax)}"
            )
        return np.reshape(self.ax, (rows, columns))

    def panels(self, count: int, columns: int, size: tuple[float, float]) -> AxesArray:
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

    def colour(self, number: int = 0) -> ColorType:
        if self.color is None:
            return f"C{number}"
        is_one = require("matplotlib.colors").is_color_like(self.color)
        return self.color if is_one else self.color[number % len(self.color)]

    def finish(self, main: AxesArray | Axes) -> Figure:
        """Apply the title, and the limits to the main panels. Return the figure."""
        from .ticks import keep_ticks_apart

        axes = np.asarray(main, object).ravel()
        for ax in axes:
            if self.xlim is not None:
                ax.set_xlim(self.xlim)
            if self.ylim is not None:
                ax.set_ylim(self.ylim)
        figure = axes[0].get_figure(root=True)
        for ax in figure.axes if self.ax is None else np.ravel(self.ax):
            keep_ticks_apart(ax)
        if self.title is not None:
            set_title = axes[0].set_title if self.has_only(1) else holder(axes).suptitle
            set_title(self.title)
        figure._repr_html_ = partial(_shown_as_result, figure)
        return figure


def holder(axes: AxesArray) -> Figure | SubFigure:
    """Return the subfigure that has all these axes, or else the whole figure."""
    own = {ax.get_figure(root=False) for ax in axes}
    return own.pop() if len(own) == 1 else axes[0].get_figure(root=True)


def ink() -> ColorType:
    """Return the colour for marks that are black in the default style."""
    return require("matplotlib").rcParams["text.color"]


def _shown_as_result(figure: Figure) -> str | None:
    """A notebook shows a cell's result, and then again each figure that pyplot still holds."""
    pyplot = require("matplotlib.pyplot")
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)
    return type(figure)._repr_html_(figure)


def as_text(name: object, longest: int = _LONGEST_NAME) -> str:
    """Return a user's name so that matplotlib shows it as it is, not as mathematics."""
    text = printable(name)
    if len(text) > longest:  # Names often differ only at the end.
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    settings = require("matplotlib").rcParams
    if settings["text.usetex"]:
        return text.translate(_FOR_TEX)
    return text.replace("$", r"\$") if settings["text.parse_math"] else text


def legend(ax: Axes, handles: Sequence[Artist], names: Sequence[object]) -> None:
    """Put a legend beside the axes, where it hides nothing."""
    labels = [as_text(name, 60) for name in names]
    ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False
    )


def legend_inches(names: Sequence[object]) -> float:
    return 0.6 + 0.065 * max(len(as_text(name, 60)) for name in names)


def name_levels(axis: Axis, levels: Collection[object]) -> None:
    names = [as_text(level, 16) for level in levels]
    is_crowded = axis is axis.axes.xaxis and len(names) * (widest(names) + 1) > 36
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    style: dict[str, Any] = slant if is_crowded else {}
    axis.set_ticks(range(len(names)), names, fontsize="small", **style)


def bars_size(names: Sequence[object]) -> tuple[float, float]:
    """Return the inches that the names of bars take across, and that the bars take down."""
    longest = max(len(as_text(name)) for name in names)
    return 0.07 * longest, max(2.6, 0.9 + _BAR_INCHES * min(len(names), MOST_BARS))


def draw_bars(
    ax: Axes,
    canvas: Canvas,
    names: Sequence[object],
    values: Floats,
    whiskers: Floats | None = None,
) -> None:
    shown = np.sort(np.argsort(-np.abs(values), kind="stable")[:MOST_BARS])
    ax.barh(
        range(shown.size), values[shown], xerr=None if whiskers is None else whiskers[shown],
        color=[canvas.colour(int(value < 0)) for value in values[shown]],
        error_kw={"linewidth": 0.8, "ecolor": ink()},
    )  # fmt: skip
    ax.set_yticks(range(shown.size), [as_text(names[k]) for k in shown], fontsize="small")
    ax.set_ylim(shown.size - 0.4, -0.6)
    ax.axvline(0, color="0.5", linewidth=0.6)
    if shown.size < len(names):
        ax.set_ylabel(f"the largest {shown.size} of {len(names)}")


def draw_points(ax: Axes, x: Floats, y: Floats, **style: Any) -> Artist:
    many = len(x) > 2000
    marks = {"s": 3, "alpha": 0.3} if many else {"s": 14, "alpha": 0.7}
    style = {"linewidths": 0, "color": "0.5", **marks, **style}
    return ax.scatter(x, y, rasterized=many, **style)


def draw_curve(ax: Axes, x: ArrayLike, y: Floats, band: Floats | None, colour: ColorType) -> Artist:
    if band is not None:
        ax.fill_between(x, band[0], band[1], color=colour, alpha=0.25, linewidth=0)
    return ax.plot(x, y, color=colour, linewidth=2)[0]


def whole_ticks(ax: Axes) -> None:
    locator = require("matplotlib.ticker").MaxNLocator(integer=True, min_n_ticks=1)
    ax.xaxis.set_major_locator(locator)
