"""Slopes: a term of linear(), and those of the pursuit's columns."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._display.panels import CURVE_POINTS, Panel, PointsPanel
from ..._storage.checks import require_finite, require_positions
from ..._storage.records import register
from ..data.formula_terms import NamedTerm
from .forms import ColumnsForm
from .penalty import STIFFNESS
from .reporting import Report, SummaryTable, TableOrder
from .term import Context, Term


@dataclass(frozen=True, eq=False)
class Slopes(Term):
    """A slope for each of some columns."""

    columns: Positions

    def form(self) -> ColumnsForm:
        return ColumnsForm(self.columns, np.full(self.columns.size, -1))

    def check(self, nlp: int, p: int) -> None:
        require_positions(self.columns, (self.columns.size,), p, "columns")
        require_finite(self, coefficients=(nlp, self.columns.size))

    def _names(self, report: Report) -> list[Hashable]:
        return [report.formula_terms.names[column] for column in self.columns]


@dataclass(frozen=True, eq=False)
class Linear(Slopes, kind="linear"):
    """One term of a linear model."""

    name: str

    order = 1

    @classmethod
    def from_formula(cls, named: NamedTerm, context: Context) -> Linear | None:
        columns = [column for column in named.columns if column in context.estimable]
        if not columns:
            return None
        zeros = np.zeros((context.nlp, len(columns)))
        return cls(zeros, np.array(columns), named.spec.name).with_smoothing()

    def centred_basis(self, u: Floats) -> Floats:
        """Return the design of a term that has one column."""
        return u[None]

    def label(self, pursuit: Sequence[Term]) -> str:
        return self.name

    def tables(self, report: Report) -> list[SummaryTable]:
        return []  # Its rows are in the intercept's table, as are those of aliased columns.

    def panels(self, report: Report) -> list[Panel]:
        """Draw a line for a measurement, and otherwise points, against a baseline of 0."""
        named = report.formula_terms.called(self.name)
        variable, *others = named.variables
        column = self.columns[0]
        if not others and variable.levels and variable.contrasts is not None:
            labels = named.levels
            rows = variable.contrasts[:, np.isin(named.columns, self.columns)]
        elif self.columns.size > 1:
            labels = [str(name) for name in self._names(report)]
            rows = np.eye(self.columns.size)
        elif report.is_binary(column):
            labels = ["0", "1"]
            rows = np.array([[0.0], [1.0]])
        else:
            low, high = report.column_range(column)
            return [report.curve_panel(column, np.linspace(low, high, CURVE_POINTS))]
        design = (rows / report.scaling.scale[self.columns]).T
        return [PointsPanel(self.name, labels, report.intervals(design))]


@dataclass(frozen=True, eq=False)
class PlainSlopes(Slopes):
    """What is linear in the pursuit's columns, and lies along none of its ridge terms."""

    # The slopes are held at 0 along these, (projections, columns), once ridge terms have them.
    held: Floats | None = field(default=None, kw_only=True)

    order = 2

    @classmethod
    def at_zero(cls, columns: Sequence[int] | Positions, nlp: int) -> PlainSlopes:
        return cls(np.zeros((nlp, len(columns))), np.array(columns, np.intp))

    @property
    def has_constraint(self) -> bool:
        return self.held is not None

    def constraint(self, information: Floats) -> Floats:
        if self.held is None:
            return super().constraint(information)
        stiffness = STIFFNESS * information.diagonal().mean()
        return stiffness * np.kron(np.eye(self.nlp), self.held.T @ self.held)

    def label(self, pursuit: Sequence[Term]) -> str:
        return "other lines" if pursuit else "plain terms"

    def tables(self, report: Report) -> list[SummaryTable]:
        if report.has_plain_curves:  # Then these are only what those leave.
            return []
        in_own_units = np.diag(1 / report.scaling.scale[self.columns])
        rows = report.interval_table(in_own_units, self._names(report))
        title = "The plain terms, which are straight as far as the search can tell"
        return [SummaryTable(TableOrder.COEFFICIENTS, title, rows)]

    def panels(self, report: Report) -> list[Panel]:
        title = f"{report.label}, per standard deviation"
        return [PointsPanel(title, self._names(report), report.intervals())]


register("linear", Linear)
register("plain-lines", PlainSlopes)
