"""A random intercept: (1 | g)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..._base.arrays import Floats, Positions
from ..._display.panels import Panel, PointsPanel
from ..._storage.checks import require_finite, require_that
from ..._storage.records import register
from ..data.formula_terms import NamedTerm
from ..data.sample import Sample
from .forms import AbsorbedForm, ColumnsForm, Form
from .penalty import PenaltyGroup
from .reporting import Report, SummaryTable, TableOrder
from .term import Context, Term


@dataclass(frozen=True, eq=False)
class RandomIntercept(Term, kind="random"):
    """An intercept for each level. Its column numbers them, and a new level comes after all.

    The levels share a smoothing parameter: one over their variance.
    """

    column: int
    name: str
    sd: float
    absorbed: bool

    order = 4

    @classmethod
    def from_formula(cls, named: NamedTerm, context: Context) -> RandomIntercept:
        name = named.spec.name
        (column,) = named.columns
        sample = context.sample
        has_no_repeats = np.unique(sample.x[column]).size == sample.observed.copies.sum()
        if context.family.has_scale and has_no_repeats and not context.only_predicts:
            raise ValueError(
                f"each level of {name} has one row, so its random intercept cannot be told from "
                "the noise. Drop it."
            )
        absorbed = context.nlp == 1 and named is context.formula_terms.largest_random
        zeros = np.zeros((context.nlp, len(named.levels)))
        return cls(zeros, column, name, 1.0, absorbed).with_smoothing(1.0)

    @property
    def levels(self) -> int:
        return self.coefficients.shape[1]

    @property
    def is_absorbed(self) -> bool:
        return self.absorbed

    def codes(self, x: Floats) -> Positions:
        return np.fmin(x[self.column], self.levels).astype(np.intp)  # Missing counts as new.

    def scaled(self, factor: float) -> Self:
        return replace(super().scaled(factor), sd=self.sd * factor)

    def form(self) -> Form:
        if self.absorbed:
            return AbsorbedForm(self.column)
        return ColumnsForm(np.full(self.levels, self.column), np.arange(self.levels))

    def values(self, x: Floats) -> Floats:
        codes = self.codes(x)
        return self.coefficients.take(codes, axis=1, mode="clip") * (codes < self.levels)

    def penalty_groups(self) -> list[PenaltyGroup]:
        return [PenaltyGroup(np.arange(self.size))]

    def finished(self, fitted: Sample, whole: Sample) -> Self:
        return replace(self, sd=float(self.smoothing[0]) ** -0.5)

    def check(self, nlp: int, p: int) -> None:
        require_that(0 <= self.column < p and self.sd >= 0, "a random intercept is invalid")
        require_finite(self, coefficients=(nlp, self.levels))

    def label(self, pursuit: Sequence[Term]) -> str:
        return f"(1 | {self.name})"

    def tables(self, report: Report) -> list[SummaryTable]:
        bounds = report.sd_interval()
        row = pd.DataFrame({"sd": self.sd, "levels": self.levels, **bounds}, [self.name])
        title = "Random intercepts" + (", with 95% intervals of their sd" if bounds else "")
        return [SummaryTable(TableOrder.VARIANCES, title, row)]

    def panels(self, report: Report) -> list[Panel]:
        levels = report.formula_terms.called(self.name).levels
        return [PointsPanel(report.label, levels, report.intervals())]


register("random", RandomIntercept, renamed={"deviation": "sd"})
