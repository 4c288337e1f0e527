"""Draws fitted models with matplotlib. Nothing here shows a figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Floats, Positions
from .._base.extras import require
from .._base.text import printable

_LONGEST_NAME = 40
_MOST_BARS = 40
_BAR_INCHES = 0.17


def _text(name: Any) -> str:
    """Return a user's name so that matplotlib shows it as it is, not as mathematics."""
    text = printable(name)
    if len(text) > _LONGEST_NAME:  # Names often differ only at the end.
        text = f"{text[: _LONGEST_NAME // 2]}…{text[1 - _LONGEST_NAME // 2 :]}"
    return text.replace("$", r"\$")


def _grid(ax: Any, rows: int, columns: int, size: tuple[float, float]) -> Any:
    """Return the user's axes in the given shape, or new ones on a figure of `size` inches."""
    if ax is None:
        figure = require("matplotlib.pyplot").figure(figsize=size, layout="constrained")
        return figure.subplots(rows, columns, squeeze=False)
    if np.size(ax) != rows * columns:
        raise ValueError(f"this plot needs {rows * columns} axes, but ax has {np.size(ax)}")
    return np.reshape(ax, (rows, columns))


def _bars_size(names: Sequence[Any]) -> tuple[float, float]:
    """Return the inches that the names of bars take across, and that the bars take down."""
    longest = max(len(_text(name)) for name in names)
    return 0.07 * longest, max(2.6, 0.9 + _BAR_INCHES * min(len(names), _MOST_BARS))


def _bars(ax: Any, names: Sequence[Any], values: Floats, spreads: Floats | None = None) -> None:
    shown = np.sort(np.argsort(-np.abs(values), kind="stable")[:_MOST_BARS])
    ax.barh(
        range(shown.size), values[shown], xerr=None if spreads is None else spreads[shown],
        color=np.where(values[shown] < 0, "C1", "C0"), error_kw={"linewidth": 0.8},
    )  # fmt: skip
    ax.set_yticks(range(shown.size), [_text(names[k]) for k in shown], fontsize="small")
    ax.set_ylim(shown.size - 0.4, -0.6)
    ax.axvline(0, color="0.3", linewidth=0.6)
    if shown.size < len(names):
        ax.set_ylabel(f"the largest {shown.size} of {len(names)}")


def _scatter(ax: Any, x: Floats, y: Floats, **style: Any) -> Any:
    many = len(x) > 2000
    defaults = {"s": 3 if many else 14, "alpha": 0.3 if many else 0.7, "color": "0.5"}
    return ax.scatter(x, y, linewidths=0, rasterized=many, **(defaults | style))


def _whole_ticks(ax: Any) -> None:
    ax.xaxis.set_major_locator(
        require("matplotlib.ticker").MaxNLocator(integer=True, min_n_ticks=1)
    )


class TermView(NamedTuple):
    """What is drawn of one term."""

    curve: tuple[Floats, Floats]
    points: tuple[Floats, Floats] | None  # Partial residuals, if the model has its training rows.
    direction: Floats


def plot_terms(terms: Sequence[TermView], names: Sequence[Any], ax: Any) -> Any:
    across, down = _bars_size(names)
    columns = 1 if ax is not None and np.size(ax) == len(terms) else 2
    axes = _grid(ax, len(terms), columns, (8 + across, down * len(terms)))
    for number, (row, term) in enumerate(zip(axes, terms, strict=True), 1):
        if term.points:
            _scatter(row[0], *term.points)
        row[0].plot(*term.curve, color="C0", linewidth=2)
        row[0].set(title=f"term {number}", xlabel="projection", ylabel="ridge function")
        if columns == 2:
            _bars(row[1], names, term.direction)
            row[1].set_title(f"direction {number}")
    return axes[0, 0].get_figure(root=True)


def plot_gofn(sizes: Any, gofn: Any, ax: Any) -> Any:
    ax = _grid(ax, 1, 1, (5, 3.5))[0, 0]
    ax.plot(sizes, gofn, marker="o")
    ax.set(xlabel="terms", ylabel="goodness of fit (training error)")
    _whole_ticks(ax)
    return ax.get_figure(root=True)


def plot_residuals(names: Sequence[Any], fitted: Floats, residuals: Floats, ax: Any) -> Any:
    axes = _grid(ax, len(names), 1, (5.5, 0.8 + 2.6 * len(names)))[:, 0]
    for ax, name, across, up in zip(axes, names, fitted, residuals, strict=True):
        _scatter(ax, across, up)
        ax.axhline(0, color="C0")
        ax.set(title=_text(name), xlabel="fitted value", ylabel="residual")
    return axes[0].get_figure(root=True)


def plot_classes(
    t: Floats, shown: list[int], codes: Positions, classes: Sequence[Any], ax: Any
) -> Any:
    """Draw each row's class at its projections `t` on the one or two terms that are `shown`."""
    ax = _grid(ax, 1, 1, (6.5, 4.5))[0, 0]
    names, handles = [_text(name) for name in classes], []
    for k in range(len(classes)):
        members = codes == k
        heights = t[members, 1] if len(shown) == 2 else np.full(members.sum(), float(k))
        handles.append(_scatter(ax, t[members, 0], heights, color=f"C{k}", marker="o^sDv"[k % 5]))
    ax.set_xlabel(f"projection, term {shown[0] + 1}")
    if len(shown) == 2:
        ax.set_ylabel(f"projection, term {shown[1] + 1}")
        ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1))
    else:
        ax.set_yticks(range(len(names)), names)
    return ax.get_figure(root=True)


def plot_errors(
    candidates: list[dict[str, Any]],
    errors: Floats,
    se: Floats,
    chosen: dict[str, int],
    measure: str,
    ax: Any,
) -> Any:
    ax = _grid(ax, 1, 1, (6.5, 4))[0, 0]
    sizes = np.array([candidate["nterms"] for candidate in candidates], float)
    curves = np.arange(len(sizes)).reshape(-1, candidates[0]["max_terms"])
    for number, rows in enumerate(curves):
        sizes[rows] += 0.3 * (number - (len(curves) - 1) / 2) / len(curves)  # Keeps the bars apart.
        setting = ", ".join(
            f"{name}={value}" for name, value in list(candidates[rows[0]].items())[2:]
        )
        ax.errorbar(
            sizes[rows], errors[rows], se[rows], marker="o", capsize=3, label=setting or None
        )
    ax.axhline(errors[chosen["best"]] + se[chosen["best"]], color="0.5", linestyle=":")
    for rule, marker, label in (
        ("best", "o", "best"),
        ("one_se", "s", "within one standard error"),
    ):
        k = chosen[rule]
        ax.plot(
            sizes[k], errors[k], marker, color="k", fillstyle="none", markersize=14, label=label
        )
    ax.set(xlabel="terms", ylabel=f"held-out {measure}")
    ax.legend(fontsize="small", markerscale=0.7)
    _whole_ticks(ax)
    return ax.get_figure(root=True)


def plot_findings(
    importance: pd.DataFrame,
    directions: pd.DataFrame,
    spreads: pd.DataFrame,
    stability: pd.DataFrame,
    ax: Any,
) -> Any:
    names, count = list(directions.index), 1 + len(stability)
    across, down = _bars_size(names)
    shared = len(names) <= _MOST_BARS  # Then every direction has the same bars.
    size = 2.7 * count + across * (2 if shared else count), down + 0.5
    axes = _grid(ax, 1, count, size)[0]
    _bars(axes[0], list(importance.index), *importance.to_numpy().T)
    axes[0].set(title="importance", xlabel="rise in error / variance of y")
    for number, (name, cosine) in enumerate(stability["cosine"].items(), 1):
        _bars(axes[number], names, directions[name].to_numpy(), spreads[name].to_numpy())
        axes[number].set(title=f"{name} (cosine {cosine:.2f})", xlabel="standardised loading")
        axes[number].tick_params(labelleft=number == 1 or not shared)
    return axes[0].get_figure(root=True)
