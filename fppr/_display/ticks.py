"""Keeps the labels of a horizontal axis apart. Importing this needs matplotlib."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.dates import DateLocator
from matplotlib.ticker import AutoLocator, MaxNLocator

_CHARACTER_WIDTH = 0.65  # Over the font's size.
_POINTS_PER_INCH = 72


def keep_ticks_apart(ax: Axes) -> None:
    locator = ax.xaxis.get_major_locator()
    if isinstance(locator, DateLocator):
        ax.tick_params(axis="x", labelrotation=45)
    elif type(locator) is AutoLocator:
        ax.xaxis.set_major_locator(_RoomyLocator(ax))


class _RoomyLocator(AutoLocator):
    """matplotlib allows for labels of about four digits. Longer ones need fewer ticks."""

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax = ax

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks = super().tick_values(vmin, vmax)
        for bins in range(len(ticks) - 2, 0, -1):
            if self._have_room(ticks, abs(vmax - vmin)):
                break
            ticks = MaxNLocator(bins, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(vmin, vmax)
        return ticks

    def _have_room(self, ticks: Sequence[float], span: float) -> bool:
        axis = self._ax.xaxis
        labels = axis.get_major_formatter().format_ticks(list(ticks))
        longest = max(sum(c in "0123456789.,-\u2212" for c in label) for label in labels)
        size = float(axis.majorTicks[0].label1.get_fontsize())
        length = self._ax.bbox.width / self._ax.figure.dpi * _POINTS_PER_INCH
        return (ticks[1] - ticks[0]) / span * length >= (longest + 0.5) * _CHARACTER_WIDTH * size
