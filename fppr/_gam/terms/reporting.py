"""What a term may ask of the finished fit, to fill in its tables and its panels."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from enum import IntEnum, auto
from typing import NamedTuple, Protocol

import pandas as pd

from ..._base.arrays import Floats
from ..._display.panels import Panel
from ..._display.plots import TermView
from ..._numerics.standardising import Scaling
from ..data.formula_terms import FormulaTerms


class TableOrder(IntEnum):
    COEFFICIENTS = auto()
    TESTS = auto()
    VARIANCES = auto()
    PURSUIT = auto()
    INDICES = auto()


class SummaryTable(NamedTuple):
    """Some rows of the summary. Those with the same title make one table."""

    order: TableOrder
    title: str
    rows: pd.DataFrame


class Report(Protocol):
    """The finished fit, as one term sees it.

    Intervals are (3, classes or 1, n): the estimates, and their lower and upper bounds.
    """

    label: str
    level: float
    formula_terms: FormulaTerms
    scaling: Scaling  # Of x.
    doubt: str  # A note for its titles, if most halves do not find it.
    has_plain_curves: bool  # Whether the plain terms have any, of their own or of a treatment.
    edf: float

    def column_range(self, column: int) -> Floats:
        """Return a column's least and greatest standardised value."""

    def is_binary(self, column: int) -> bool: ...

    def intervals(self, design: Floats | None = None) -> Floats:
        """Return those of the term's coefficients, or of their products with a design."""

    def interval_table(self, design: Floats, names: Sequence[Hashable]) -> pd.DataFrame:
        """Return the same as a table, with errors and p-values."""

    def curve_panel(self, column: int, u: Floats) -> Panel:
        """Draw the term at standardised values of its one column, with partial residuals."""

    def coefficients(self) -> pd.DataFrame:
        """Return the table of the intercept and all linear terms."""

    def test(self) -> SummaryTable:
        """Return the term's row of `anova`."""

    def sd_interval(self) -> dict[str, float]:
        """Return the bounds of a random intercept's standard deviation, if the fit has them."""

    def index_coefficients(self) -> pd.DataFrame:
        """Return a ridge's rows of `tidy`."""

    def ridge_view(self) -> TermView: ...
