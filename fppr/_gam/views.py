"""What the figures of a penalised fit show."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._base.arrays import Floats
from .._display.canvas import Canvas
from .._display.parts import (
    CurvePanel,
    DirectionPanel,
    Panel,
    PointsPanel,
    plot_calibration,
    plot_parts,
)
from .._display.plots import TermView, plot_remark, plot_residuals, plot_terms
from . import tables
from .contributions import contributors
from .curves import Curve
from .layout import Layout, Named
from .quantities import Combinations, CurveValues, LevelEffects, Quantity
from .rows import training_fit
from .stored.records import GamFit
from .stored.summands import Linear, PlainLines, Random, Ridge, Smooth
from .uncertainty import estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS = 200


def draw_terms(fit: GamFit, level: float, canvas: Canvas) -> Figure:
    predictor = fit.posterior.predictor
    if len(predictor.summands) == 1:
        return plot_remark("No terms: the model is a constant.", canvas)
    drawing = _Drawing(fit, level)
    effect = f"effect on {fit.family.link.name.format(fit.data.responses.names[-1])}"
    if Layout.of(fit.data.predictors).parts:
        classes = [] if fit.family.takes_numbers else fit.data.responses.names
        return plot_parts(drawing.panels(), classes, effect, canvas)
    views = [drawing.ridge(number) for number in range(len(predictor.terms))]
    names = fit.data.predictors.names
    return plot_terms(views, names, drawing.note, canvas, fit.data.responses.names, effect)


def draw_residuals(fit: GamFit, canvas: Canvas) -> Figure:
    fitted = training_fit(fit)
    residuals = fit.family.residuals(fitted)
    means = fit.family.link.mean(fitted.eta)
    return plot_residuals(fit.data.responses.names[-1:], means[-1:], residuals[None], canvas)


def draw_calibration(fit: GamFit, canvas: Canvas) -> Figure:
    observed, eta, *_ = training_fit(fit).with_weight()
    shown = slice(-1 if fit.family.takes_numbers else 0, None)
    chances = fit.family.link.mean(eta)[shown]
    names = fit.data.responses.names[shown]
    return plot_calibration(chances, observed.y[shown], observed.weights, names, canvas)


class _Drawing:
    """Works out the panels of one figure."""

    def __init__(self, fit: GamFit, level: float) -> None:
        self._fit = fit
        self._level = level
        self._shown = tables.shown_rows(fit)
        self._has_rows = fit.data.keeps_rows
        if self._has_rows:
            self._x = fit.posterior.standardised(fit.data.training.x)
            self._working = fit.family.working_residuals(training_fit(fit))
        self.note = f"per standard deviation, with {100 * level:g}% intervals"

    def panels(self) -> list[Panel]:
        fit = self._fit
        layout = Layout.of(fit.data.predictors)
        panels: list[Panel] = []
        for number, (title, place) in enumerate(contributors(fit).items()):
            summand = fit.posterior.predictor.summands[place]
            if isinstance(summand, Ridge):
                panels += self._ridge_panels(title, number, summand)
            elif isinstance(summand, Smooth):
                panels.append(self._smooth(place, summand))
            elif isinstance(summand, Linear):
                panels.append(self._linear(place, summand, layout.part(summand.name)))
            elif isinstance(summand, PlainLines):
                names = [fit.data.predictors.names[column] for column in summand.columns]
                slopes = Combinations(place, np.eye(len(names)), self._shown)
                title = f"{title}, per standard deviation"
                panels.append(PointsPanel(title, names, self._with_bounds(slopes)))
            elif isinstance(summand, Random):
                levels = layout.part(summand.name).variables[0].levels or []
                values = self._with_bounds(LevelEffects(place, self._shown))
                panels.append(PointsPanel(title, levels, values))
        return panels

    def ridge(self, number: int) -> TermView:
        posterior = self._fit.posterior
        _, shift, stretch = posterior.axes
        curve = Curve._of(self._fit, number)
        points = None
        if self._has_rows and curve.y.ndim == 1:
            t = (posterior.directions[number] @ self._x + shift[number]) * stretch[number]
            points = t, curve(t) + self._working
        entries = tables.entries(self._fit, number, self._level)
        direction, upper = entries[["estimate", "upper"]].to_numpy().T
        return TermView(curve, points, direction, curve.band(level=self._level), upper - direction)

    def _ridge_panels(self, title: str, number: int, ridge: Ridge) -> list[Panel]:
        view = self.ridge(number)
        assert view.direction is not None and view.whiskers is not None
        names = self._fit.data.predictors.names
        own = [names[column] for column in tables.ridge_columns(self._fit, ridge)]
        bars = DirectionPanel(
            f"direction of {title}", self.note, own, view.direction, view.whiskers
        )
        return [CurvePanel(title, "projection", view), bars]

    def _smooth(self, place: int, smooth: Smooth) -> Panel:
        low, high = smooth.extent
        u = np.linspace(low, high, max(_POINTS, 5 * smooth.basis.knots.size))
        return self._curve(smooth, smooth.column, u, CurveValues(place, u, self._shown))

    def _linear(self, place: int, linear: Linear, part: Named) -> Panel:
        """Draw a line for a measurement, and otherwise points, against a baseline of 0."""
        fit = self._fit
        variable, *others = part.variables
        column = linear.columns[0]

        if not others and variable.levels and variable.contrasts is not None:
            labels = list(variable.levels)
            rows = variable.contrasts[:, np.isin(part.columns, linear.columns)]
        elif linear.columns.size > 1:
            labels = [str(fit.data.predictors.names[c]) for c in linear.columns]
            rows = np.eye(linear.columns.size)
        elif fit.statistics.are_binary[column]:
            labels = ["0", "1"]
            rows = np.array([[0.0], [1.0]])
        else:
            low, high = fit.posterior.standardised(fit.statistics.ranges)[column]
            u = np.linspace(low, high, _POINTS)
            return self._curve(linear, column, u, Combinations(place, u[None], self._shown))
        design = (rows / fit.posterior.scaling.scale[linear.columns]).T
        values = self._with_bounds(Combinations(place, design, self._shown))
        return PointsPanel(linear.name, labels, values)

    def _curve(self, summand: Linear | Smooth, column: int, u: Floats, values: Quantity) -> Panel:
        data = self._fit.data
        centre, scale = self._fit.posterior.scaling
        y, lower, upper = np.squeeze(self._with_bounds(values).swapaxes(1, 2))
        points = None
        if self._has_rows and y.ndim == 1:
            points = data.training.x[:, column], summand.values(self._x)[0] + self._working
        view = TermView((centre[column] + scale[column] * u, y), points, band=(lower, upper))
        return CurvePanel(summand.name, str(data.predictors.names[column]), view)

    def _with_bounds(self, quantity: Quantity) -> Floats:
        found = estimate(self._fit, quantity)
        return np.vstack([found.value[None], found.bounds(self._level)])
