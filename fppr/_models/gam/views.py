"""What the figures of a penalised fit show."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._base.arrays import Floats
from ..._display.canvas import Canvas
from ..._display.plots import TermView, plot_remark, plot_residuals, plot_terms
from ..._numerics.scaling import original_axes
from .curves import Curve
from .fit import GamFit
from .rows import read_rows


def draw_terms(fit: GamFit, entries: dict[str, Floats], level: float, canvas: Canvas) -> Any:
    if fit.posterior.edf.size == 0:
        return plot_remark("No terms: the model is a constant.", canvas)
    rows, (names, _, _) = read_rows(fit, None, None), fit.data.responses
    score, weight = fit.family.derivatives(fit.y, rows.eta, fit.posterior.scale)
    if fit.family.is_located:
        working = (fit.y - rows.eta)[0]
    else:
        working = score[0] / np.maximum(weight[0, 0], 1e-12)
    _, shift, stretch = original_axes(fit.posterior.terms.directions, fit.posterior.scaling)
    projections, views = (fit.posterior.project(rows.x) + shift) * stretch, []
    for j, t in enumerate(projections):
        curve = Curve._of(fit, j)
        points = (t, curve(t) + working) if curve.y.ndim == 1 else None
        whiskers = entries["upper"][j] - entries["estimate"][j]
        views.append(
            TermView(curve, points, entries["estimate"][j], curve.band(None, level), whiskers)
        )
    note = f"per standard deviation, with {100 * level:g}% intervals"
    return plot_terms(views, fit.data.predictors.names, note, canvas, names)


def draw_residuals(fit: GamFit, canvas: Canvas) -> Any:
    """Show deviance residuals, which are nearly normal for counts too."""
    if fit.options.family == "multinomial":
        raise ValueError("classes have no residuals to plot; see the summary's confusion table")
    eta = read_rows(fit, None, None).eta
    fitted = fit.family.mean(eta)[-1:]
    residuals = fit.y[-1:] - fitted
    if not fit.family.is_located:
        residuals = np.sign(residuals) * np.sqrt(
            np.maximum(2 * fit.family.loss(fit.y, eta, 1.0), 0)
        )
    names = fit.data.responses.names[-1:]
    return plot_residuals(names, fitted, residuals * np.sqrt(fit.weights), canvas)
