"""What the figures of a penalised fit show."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._base.arrays import Floats
from ..._display.canvas import Canvas
from ..._display.plots import TermView, plot_remark, plot_residuals, plot_terms
from .curves import Curve
from .rows import training_fit
from .stored.records import GamFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_terms(fit: GamFit, entries: dict[str, Floats], level: float, canvas: Canvas) -> Figure:
    posterior = fit.posterior
    if not posterior.predictor.terms:
        return plot_remark("No terms: the model is a constant.", canvas)
    working = fit.family.working_residuals(training_fit(fit))
    _, shift, stretch = posterior.axes
    projections = (posterior.directions @ posterior.standardised(fit.data.x) + shift) * stretch
    whiskers = entries["upper"] - entries["estimate"]
    views = []
    for j, t in enumerate(projections):
        curve = Curve._of(fit, j)
        points = (t, curve(t) + working) if curve.y.ndim == 1 else None
        band = curve.band(level=level)
        views.append(TermView(curve, points, entries["estimate"][j], band, whiskers[j]))
    note = f"per standard deviation, with {100 * level:g}% intervals"
    return plot_terms(views, fit.data.predictors.names, note, canvas, fit.data.responses.names)


def draw_residuals(fit: GamFit, canvas: Canvas) -> Figure:
    fitted = training_fit(fit)
    residuals = fit.family.residuals(fitted)
    means = fit.family.link.mean(fitted.eta)
    return plot_residuals(fit.data.responses.names[-1:], means[-1:], residuals[None], canvas)
