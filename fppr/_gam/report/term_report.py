"""Answers what a term asks of the finished fit. `terms.reporting.Report` describes each answer."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from ..._base.arrays import Floats
from ..._display.panels import CurvePanel, Panel
from ..._display.plots import TermView
from ..inference.anova import anova
from ..inference.quantities import Combinations, CurveValues, Quantity, TermCoefficients
from ..inference.rows import training_fit
from ..inference.standard_errors import estimate, interval_table
from ..records import GamFit
from ..terms.reporting import SummaryTable, TableOrder
from ..terms.treatment_curves import TreatmentCurves
from . import tables
from .curves import Curve


class TermReport:
    def __init__(
        self,
        fit: GamFit,
        place: int,
        level: float,
        residuals: Callable[[], tuple[Floats, Floats]],
        tests: Callable[[], pd.DataFrame],
    ) -> None:
        self._fit = fit
        self._place = place
        self._residuals = residuals
        self._tests = tests
        predictor = fit.posterior.predictor
        self.term = predictor.terms[place]
        self.label = self.term.label(list(predictor.pursuit.values()))
        self.level = level
        self.formula_terms = fit.formula_terms
        self.scaling = fit.posterior.scaling
        self.has_plain_curves = bool(predictor.pursuit or predictor.of_kind(TreatmentCurves))
        self.doubt = " (unstable)" * (place in fit.unstable)  # For the titles of its panels.
        self.edf = float(fit.posterior.edf[place])

    def column_range(self, column: int) -> Floats:
        return self._fit.posterior.standardised(self._fit.statistics.ranges)[column]

    def is_binary(self, column: int) -> bool:
        return bool(self._fit.statistics.are_binary[column])

    def intervals(self, design: Floats | None = None) -> Floats:
        if design is None:
            return self._with_bounds(TermCoefficients(self._place, self._fit.shown))
        return self._with_bounds(Combinations(self._place, design, self._fit.shown))

    def interval_table(self, design: Floats, names: Sequence[Hashable]) -> pd.DataFrame:
        estimated = estimate(self._fit, Combinations(self._place, design, self._fit.shown))
        table = interval_table(estimated, estimated.bounds(self.level), False)
        return table.set_axis(tables.by_class(self._fit, names))

    def curve_panel(self, column: int, u: Floats) -> Panel:
        data = self._fit.data
        intervals = self._with_bounds(CurveValues(self._place, u, self._fit.shown))
        y, lower, upper = np.squeeze(intervals.swapaxes(1, 2))
        points = None
        if data.keeps_rows and y.ndim == 1:
            x, residuals = self._residuals()
            points = data.training.x[:, column], self.term.values(x)[0] + residuals
        centre, scale = self.scaling
        view = TermView((centre[column] + scale[column] * u, y), points, band=(lower, upper))
        return CurvePanel(self.label, str(data.predictors.names[column]), view)

    def coefficients(self) -> pd.DataFrame:
        return tables.coefficients(self._fit, self.level, False)

    def test(self) -> SummaryTable:
        title = "Smooths and indices, each tested against no effect"
        return SummaryTable(TableOrder.TESTS, title, self._tests().loc[[self.label]])

    def sd_interval(self) -> dict[str, float]:
        bounds = tables.sd_bounds(self._fit, self._place)
        return dict(zip(("lower", "upper"), bounds, strict=False))

    def index_coefficients(self) -> pd.DataFrame:
        return tables.index_coefficients(self._fit, self._ridge_number, self.level)

    def ridge_view(self) -> TermView:
        posterior = self._fit.posterior
        number = self._ridge_number
        curve = Curve._of(self._fit, number)
        points = None
        if self._fit.data.keeps_rows and curve.y.ndim == 1:
            x, residuals = self._residuals()
            _, shift, stretch = posterior.axes
            projections = (posterior.directions[number] @ x + shift[number]) * stretch[number]
            points = projections, curve(projections) + residuals
        direction, upper = self.index_coefficients()[["estimate", "upper"]].to_numpy().T
        return TermView(
            curve, points, direction, curve.band(level=self.level), upper - direction, self.doubt
        )

    @property
    def _ridge_number(self) -> int:
        return list(self._fit.posterior.predictor.ridges).index(self._place)

    def _with_bounds(self, quantity: Quantity) -> Floats:
        estimated = estimate(self._fit, quantity)
        return np.vstack([estimated.value[None], estimated.bounds(self.level)])


def term_reports(fit: GamFit, level: float) -> list[TermReport]:
    """Return one for each place. What several need is worked out once, if any does."""
    residuals = cache(partial(_working_residuals, fit))
    tests = cache(partial(anova, fit))
    places = range(len(fit.posterior.predictor.terms))
    return [TermReport(fit, place, level, residuals, tests) for place in places]


def _working_residuals(fit: GamFit) -> tuple[Floats, Floats]:
    """Return them after the standardised training rows."""
    x = fit.posterior.standardised(fit.data.training.x)
    return x, fit.family.working_residuals(training_fit(fit))
