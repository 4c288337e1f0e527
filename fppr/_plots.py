"""Draws fitted models with matplotlib. Nothing here shows a figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._arguments import check_choice, check_whole
from ._extras import require
from ._kernels.jit import Floats
from ._report import printable

if TYPE_CHECKING:
    from ._model import PPRModel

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


def plot_model(model: PPRModel, kind: str, ax: Any) -> Any:
    plots = {"terms": _plot_terms, "gofn": _plot_gofn, "residuals": _plot_residuals}
    return plots[check_choice(kind, "kind", list(plots))](model, ax)


def _plot_terms(model: PPRModel, ax: Any) -> Any:
    across, down = _bars_size(model.xnames)
    columns = 1 if ax is not None and np.size(ax) == model.mu else 2
    axes = _grid(ax, model.mu, columns, (8 + across, down * model.mu))
    alpha, points = np.asarray(model.alpha), _partial_residuals(model)
    for term, (row, ridge) in enumerate(zip(axes, model.ridge_functions, strict=True)):
        if term in points:
            _scatter(row[0], *points[term])
        row[0].plot(ridge.x, ridge.y, color="C0", linewidth=2)
        row[0].set(title=f"term {term + 1}", xlabel="projection", ylabel="ridge function")
        if columns == 2:
            _bars(row[1], model.xnames, alpha[:, term])
            row[1].set_title(f"direction {term + 1}")
    return axes[0, 0].get_figure(root=True)


def _fitted_projections(model: PPRModel) -> Floats:
    """Return the projections, (n, terms), without the rows that were excluded."""
    kept = model._data.kept
    return np.asarray(model.project())[slice(None) if kept is None else kept]


def _partial_residuals(model: PPRModel) -> dict[int, tuple[Floats, Floats]]:
    """For each term, what the others leave of y, on the scale of its ridge function.

    Several responses are combined by least squares, as they are when the term is smoothed.
    """
    data, solution = model._data, model._solution
    if data.x.size == 0:
        return {}
    projections = _fitted_projections(model)
    residuals = (data.y - solution.fitted) / (model.ys or 1.0)
    points = {}
    for term, (ridge, b) in enumerate(
        zip(model.ridge_functions, solution.model.loadings, strict=True)
    ):
        if (data.ww * b * b).sum() > 0:
            t = projections[:, term]
            points[term] = (
                t,
                np.interp(t, *ridge) + (data.ww * b) @ residuals / (data.ww * b * b).sum(),
            )
    return points


def _plot_gofn(model: PPRModel, ax: Any) -> Any:
    ax = _grid(ax, 1, 1, (5, 3.5))[0, 0]
    sizes = np.flatnonzero(model.gofn) + 1
    points = (sizes, model.gofn[sizes - 1]) if sizes.size else ([model.mu], [model.gof])
    ax.plot(*points, marker="o")
    ax.set(xlabel="terms", ylabel="goodness of fit (training error)")
    _whole_ticks(ax)
    return ax.get_figure(root=True)


def _plot_residuals(model: PPRModel, ax: Any) -> Any:
    axes = _grid(ax, model.q, 1, (5.5, 0.8 + 2.6 * model.q))[:, 0]
    for ax, name, y, fitted in zip(
        axes, model.ynames, model._data.y, model._solution.fitted, strict=True
    ):
        _scatter(ax, fitted, y - fitted)
        ax.axhline(0, color="C0")
        ax.set(title=_text(name), xlabel="fitted value", ylabel="residual")
    return axes[0].get_figure(root=True)


def plot_classes(model: PPRModel, terms: Any, ax: Any) -> Any:
    data, loadings = model._data, model._solution.model.loadings
    if terms is None:
        importance = (data.ww * np.abs(loadings)).sum(axis=1)
        shown = np.argsort(-importance, kind="stable")[
            : min(2, max(1, model._solution.grown))
        ].tolist()
    elif np.shape(terms) != (2,):
        raise ValueError(f"terms must be two term numbers, not {terms!r}")
    else:
        shown = [check_whole(term, "each of terms", 1, model.mu) - 1 for term in terms]
    t = _fitted_projections(model)[:, shown]
    ax = _grid(ax, 1, 1, (6.5, 4.5))[0, 0]
    names, handles = [_text(name) for name in model.ynames], []
    for k, members in enumerate(data.y == 1):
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
