"""Summaries as text, laid out as R prints them, and as HTML."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._base.text import format_numbers, printable, widest
from .._storage.pickles import Stored
from .._storage.records import register

_LINE_WIDTH = 80


class Section(NamedTuple):
    """A titled table of text. With no row names it is a vector; with no cells, a remark."""

    title: str
    columns: Sequence[object] = ()
    cells: Sequence[Sequence[str]] = ()
    rows: Sequence[object] | None = None
    wraps: bool = True  # Whether columns that pass the line's width go into a second block.


def vector_section(title: str, names: Sequence[object], values: Iterable[float]) -> Section:
    return Section(title, names, [format_numbers(values)])


def matrix_section(
    title: str, rows: Sequence[object], columns: Sequence[object], values: ArrayLike
) -> Section:
    """Make a section whose numbers all share one format, as in R's summary."""
    cells = np.reshape(format_numbers(np.ravel(values)), (len(rows), len(columns)))
    return Section(title, columns, cells.tolist(), rows)


def table_section(title: str, frame: pd.DataFrame, digits: int = 4) -> Section:
    """Make a section from a data frame, with a format for each column."""
    columns = [
        format_numbers(column, digits) if column.dtype.kind == "f" else list(map(str, column))
        for _, column in frame.items()
    ]
    return Section(title, list(frame.columns), list(zip(*columns, strict=True)), list(frame.index))


class Summary(Stored):
    """A model's summary. It prints as text, and notebooks show it as HTML.

    Examples
    --------
    >>> import fppr
    >>> summary = fppr.ppr([1, 2, 3], [3, 1, 0], nterms=1).summary()
    >>> str(summary).splitlines()[:2]
    ['Call:', 'ppr(x, y, nterms=1)']
    """

    def __init__(self, call: str, sections: Sequence[Section]) -> None:
        self._call = call
        self._sections = sections

    def __repr__(self) -> str:
        return "\n\n".join([f"Call:\n{self._call}", *map(_as_text, self._sections)])

    def _repr_html_(self) -> str:
        parts = [f"<p><b>Call:</b> <code>{_escape(self._call)}</code></p>"]
        parts += map(_as_html, self._sections)
        # The two classes keep MathJax 2 and 3 from typesetting names with dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _as_text(section: Section) -> str:
    if not section.cells:
        return section.title
    grid = [list(map(printable, row)) for row in (section.columns, *section.cells)]
    widths = [widest(column) for column in zip(*grid, strict=True)]
    if section.rows is None:
        margins = ["", ""]
        indent = 0
        grid = [[cell.rjust(max(widths)) + " " for cell in row] for row in grid]
    else:
        margins = ["", *map(printable, section.rows)]
        indent = widest(margins)
        grid = [[" " + cell.ljust(w) for cell, w in zip(row, widths, strict=True)] for row in grid]

    blocks: list[list[str]] = []
    for column in zip(*grid, strict=True):
        is_full = bool(blocks) and len(blocks[-1][0] + column[0]) > _LINE_WIDTH
        if not blocks or (is_full and section.wraps):
            blocks.append([margin.ljust(indent) for margin in margins])
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], column, strict=True)]
    return "\n".join([f"{section.title}:", *(line.rstrip() for block in blocks for line in block)])


def _escape(name: object) -> str:
    return html.escape(printable(name))


def _as_html(section: Section) -> str:
    if not section.cells:
        return f"<p>{' '.join(map(_escape, section.title.splitlines()))}</p>"
    head = "".join(f"<th>{_escape(name)}</th>" for name in ("", *section.columns))
    body = "".join(
        f"<tr><th>{_escape(name)}</th>{''.join(f'<td>{_escape(c)}</td>' for c in cells)}</tr>"
        for name, cells in zip(section.rows or [""], section.cells, strict=True)
    )
    return f"<p><b>{_escape(section.title)}</b></p><table><tr>{head}</tr>{body}</table>"


register("summary", Summary, is_public=True)
register("section", Section)
