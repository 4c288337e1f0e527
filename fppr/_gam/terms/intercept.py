"""The intercept."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._base.arrays import Floats
from ..._display.panels import Panel
from ..._storage.checks import require_finite
from ..._storage.records import register
from .forms import ColumnsForm
from .reporting import Report, SummaryTable, TableOrder
from .term import Term

_CONSTANT = ColumnsForm(np.array([-1]), np.array([-1]))


class Intercept(Term):
    order = 0

    @property
    def mean(self) -> Floats:
        return self.coefficients[:, 0]

    def form(self) -> ColumnsForm:
        return _CONSTANT

    def values(self, x: Floats) -> Floats:
        return self.coefficients

    def check(self, nlp: int, p: int) -> None:
        require_finite(self, coefficients=(nlp, 1))

    def label(self, pursuit: Sequence[Term]) -> str:
        return "(Intercept)"

    def tables(self, report: Report) -> list[SummaryTable]:
        """Give the first row of the table of coefficients, in a model that names its terms."""
        if not report.formula_terms.named:
            return []
        title = "Coefficients, with 95% intervals"
        return [SummaryTable(TableOrder.COEFFICIENTS, title, report.coefficients())]

    def panels(self, report: Report) -> list[Panel]:
        return []


register("intercept", Intercept)
