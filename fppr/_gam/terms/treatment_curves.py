"""The columns that adjust a treatment for curves which only its own model shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Positions
from ..._display.panels import Panel
from ..._storage.checks import require_finite, require_positions
from ..._storage.records import register
from .forms import ComputedForm
from .predictor import LinearPredictor
from .reporting import Report, SummaryTable
from .term import Term


@dataclass(frozen=True, eq=False)
class TreatmentCurves(Term):
    """A slope for each of some fixed functions of the confounders: see `pursuit/treatments.py`."""

    columns: Positions  # The columns of linear() that depend on the confounders along a curve.
    curves: Sequence[LinearPredictor]  # For each, what the other terms lack of that curve.

    def form(self) -> ComputedForm:
        return ComputedForm(lambda x: np.vstack([curve.eta(x) for curve in self.curves]))

    def check(self, nlp: int, p: int) -> None:
        require_positions(self.columns, (len(self.curves),), p, "columns")
        require_finite(self, coefficients=(nlp, len(self.curves)))
        for curve in self.curves:
            curve.check(1, p)

    def label(self, pursuit: Sequence[Term]) -> str:
        return "other curves"

    def tables(self, report: Report) -> list[SummaryTable]:
        return []

    def panels(self, report: Report) -> list[Panel]:
        return []


register("treatment-curves", TreatmentCurves)
