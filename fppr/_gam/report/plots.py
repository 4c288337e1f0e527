"""The figures of a penalised fit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._display.canvas import Canvas
from ..._display.panels import plot_calibration, plot_panels
from ..._display.plots import plot_remark, plot_residuals, plot_terms
from ..inference.rows import training_fit
from ..records import GamFit
from ..terms.ridge_reports import bars_note
from .term_report import term_reports

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_terms(fit: GamFit, level: float, canvas: Canvas) -> Figure:
    of_place = term_reports(fit, level)
    reports = [of_place[place] for place in fit.posterior.predictor.labels]
    if not reports:
        return plot_remark("No terms: the model is a constant.", canvas)
    responses = fit.data.responses.names
    effect = f"effect on {fit.family.link.name.format(responses[-1])}"
    if fit.formula_terms.named:
        panels = [panel for report in reports for panel in report.term.panels(report)]
        return plot_panels(panels, [] if fit.family.takes_numbers else responses, effect, canvas)
    views = [report.ridge_view() for report in reports]
    names = fit.data.predictors.names
    return plot_terms(views, names, bars_note(level), canvas, responses, effect)


def draw_residuals(fit: GamFit, canvas: Canvas) -> Figure:
    fitted = training_fit(fit)
    residuals = fit.family.residuals(fitted)
    means = fit.family.link.mean(fitted.eta)
    return plot_residuals(fit.data.responses.names[-1:], means[-1:], residuals[None], canvas)


def draw_calibration(fit: GamFit, canvas: Canvas) -> Figure:
    observed, eta, *_ = training_fit(fit).with_weight()
    shown = slice(-1 if fit.family.takes_numbers else 0, None)
    probabilities = fit.family.link.mean(eta)[shown]
    names = fit.data.responses.names[shown]
    return plot_calibration(probabilities, observed.y[shown], observed.weights, names, canvas)
