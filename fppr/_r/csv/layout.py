"""Finds a CSV file's separator, and where its table starts, unless the options say."""

from __future__ import annotations

import csv
import itertools
import re
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .checks import is_number, is_word
from .options import CsvOptions

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)  # Excel's.
_LINES_SEEN = 60
_CHARACTERS_SNIFFED = 50_000


class FileLayout(NamedTuple):
    start: int  # Where the text stands after any title.
    separator: str | None  # None if the options give a dialect, or ask pandas to find it.
    has_quote_after_space: bool = False


class _Row(NamedTuple):
    start: int
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [k for k, cell in enumerate(self.cells) if cell.strip()]

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))


class _Shape(NamedTuple):
    """Of a table's usual row."""

    width: int
    used: set[int]  # The columns that hold anything.

    @classmethod
    def of(cls, rows: list[_Row]) -> _Shape:
        width = statistics.median_high(len(row.cells) for row in rows)
        return cls(width, {k for row in rows if len(row.cells) == width for k in row.filled})

    def is_filled_by(self, row: _Row) -> bool:
        """The first cell may be blank, since row names often have no name."""
        return self.used - {0} <= set(row.filled) <= set(range(self.width))


def gives_separator(options: CsvOptions) -> bool:
    return bool(options.keys() & {"sep", "dialect"} or options.get("delimiter"))


def find_layout(text: str, file: str, options: CsvOptions) -> FileLayout:
    counts_lines = _skipping(options)(0) or options.get("header") not in (None, 0, "infer")
    announced = _SEPARATOR_LINE.match(text)
    start = announced.end() if announced and not counts_lines else 0
    if gives_separator(options):
        separator = options.get("delimiter") or options.get("sep")
    else:
        separator = announced[1] if announced else _sniff(text, options)
    if separator is None or len(separator) > 1 or "lineterminator" in options:
        return FileLayout(start, separator)

    if not (options.keys() & {"skiprows", "header", "names"}):
        rows = list(itertools.islice(_rows(text, start, separator, options), _LINES_SEEN))
        start = _header(rows, file).start if any(row.filled for row in rows) else start
    return FileLayout(start, separator, _has_quote_after_space(text, start, separator, options))


def _lines(text: str, start: int, options: CsvOptions) -> Iterator[re.Match[str]]:
    """Yield the lines that no option skips."""
    is_skipped = _skipping(options)
    comment = options.get("comment")
    for number, line in enumerate(re.compile(r"(?!\Z)[^\r\n]*\r?\n?").finditer(text, start)):
        if not (is_skipped(number) or (comment and line[0].startswith(comment))):
            yield line


def _skipping(options: CsvOptions) -> Callable[[int], bool]:
    given = options.get("skiprows")
    if callable(given):
        return given
    return (set(given) if isinstance(given, Iterable) else range(given or 0)).__contains__


def _rows(text: str, start: int, separator: str, options: CsvOptions) -> Iterator[_Row]:
    lines = _lines(text, start, options)
    for first in lines:  # The reader takes more of them only for a cell with a line break.
        reader = csv.reader(
            itertools.chain([first[0]], (line[0] for line in lines)),
            delimiter=separator,
            quotechar=options.get("quotechar", '"'),
            skipinitialspace=options.get("skipinitialspace", False),
        )
        try:
            yield _Row(first.start(), next(reader))
        except csv.Error:  # A cell that is too long for this reader, though not for pandas.
            return


def _sniff(text: str, options: CsvOptions) -> str:
    lines = (line[0] for line in _lines(text, 0, options) if line[0].strip())
    seen = list(itertools.islice(lines, _LINES_SEEN))
    usual = [mark for mark in _SEPARATORS if 3 * sum(mark in line for line in seen) > len(seen)]
    if usual in ([], [","]):
        return ","
    if all(";" in line for line in seen):  # Then commas are decimal, or stand before a unit.
        usual = [mark for mark in usual if mark != ","]
    from clevercsv import Detector

    dialect = Detector().detect("".join(seen)[:_CHARACTERS_SNIFFED], delimiters=usual)
    return (dialect and dialect.delimiter) or ","


def _header(rows: list[_Row], file: str) -> _Row:
    """Return the first row, unless the header is clearly further down."""
    kept = [row for row in rows if row.filled]
    first = kept[0]
    shape = _Shape.of(kept[len(kept) // 2 :])
    header = _below_notes(rows, shape) or next(filter(shape.is_filled_by, kept), first)
    if header is first or not _has_only_names(header):
        return first
    below = [row.cells for row in kept[kept.index(header) + 1 :] if len(row.filled) > 1]
    if any(map(_is_mostly_numbers, itertools.zip_longest(*below, fillvalue=""))):
        return header

    # In a table of text, a row of data looks like a header.
    is_one_short = len(first.cells) == len(first.filled) == shape.width - 1
    may_have_row_names = is_one_short and rows[rows.index(first) + 1] is header
    if may_have_row_names and shape.width > 2:
        return first
    if may_have_row_names or len(first.filled) > 1:
        raise ValueError(
            f"the first line of {file} could be a title or its header. Pass skiprows= the number "
            "of lines above the header, or header=0; and sep= if it has only one column."
        )
    return header


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) > sum(map(is_word, cells))


def _below_notes(rows: list[_Row], shape: _Shape) -> _Row | None:
    """Find names between a blank line and numbers, below notes that are no table themselves."""
    for k in range(1, len(rows) - 1):
        is_set_off = not rows[k - 1].filled and rows[k + 1].has_number
        if is_set_off and shape.is_filled_by(rows[k]) and not rows[k].has_number:
            notes = [row for row in rows[:k] if row.filled]
            return rows[k] if 2 * sum(map(shape.is_filled_by, notes)) <= len(notes) else None
    return None


def _has_only_names(row: _Row) -> bool:
    """Several years are names too, after a name. A few names may look missing, as "Na" does."""
    first, *rest = (row.cells[k].strip() for k in row.filled)
    others = [name for name in rest if not re.fullmatch(r"(19|20)\d\d", name)]
    names = [first, *(others if len(rest) - len(others) > 1 else rest)]
    return not any(map(is_number, names)) and 2 * sum(map(is_word, names)) > len(names)


def _has_quote_after_space(text: str, start: int, separator: str, options: CsvOptions) -> bool:
    """R opens a quote there, and pandas does not."""
    about_quotes = {"skipinitialspace", "quotechar", "quoting", "escapechar", "doublequote"}
    spaces = " \t".replace(separator, "")
    if options.keys() & about_quotes or '"' not in text:
        return False
    if not any(space + '"' in text for space in spaces):  # Spares most files the whole pass.
        return False
    opening = re.compile(f'[{spaces}]+"')
    rows = _rows(text, start, separator, options)
    return any(opening.match(cell) for row in rows for cell in row.cells)
