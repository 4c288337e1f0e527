"""The table and the panels of a ridge term or an index."""

from __future__ import annotations

from ..._display.panels import CurvePanel, DirectionPanel, Panel
from .reporting import Report, SummaryTable, TableOrder


def direction_table(report: Report, order: TableOrder, heading: str) -> SummaryTable:
    table = report.index_coefficients().set_index("variable")
    facts = [heading, f"edf {report.edf:.2f}"]
    if "recurrence" in table:
        facts.append(f"recurrence {table['recurrence'].iloc[0]:.2f}")
    contents = "index coefficients (entries per standard deviation), with 95% intervals"
    title = f"{', '.join(facts)}; {contents}"
    rows = table[["estimate", "se", "lower", "upper"]].map("{:6.3f}".format)
    return SummaryTable(order, title, rows)


def ridge_panels(report: Report, columns: list[int]) -> list[Panel]:
    view = report.ridge_view()
    assert view.direction is not None and view.whiskers is not None
    names = [report.formula_terms.names[column] for column in columns]
    title = f"direction of {report.label}"
    bars = DirectionPanel(title, bars_note(report.level), names, view.direction, view.whiskers)
    return [CurvePanel(report.label + report.doubt, "projection", view), bars]


def bars_note(level: float) -> str:
    return f"per standard deviation, with {100 * level:g}% intervals"
