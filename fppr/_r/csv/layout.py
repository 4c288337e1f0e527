"""Finds the separator and the header, from a file's first lines. doc/data.md states the rules."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Callable, Iterable
from typing import NamedTuple

import regex  # Before Python 3.11.5, re mishandles possessive quantifiers.

from ..._base.text import listing
from .checks import is_number, is_word
from .options import CsvOptions

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = regex.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', regex.IGNORECASE)  # Excel's.
_LINES_SEEN = 200
_QUOTED = regex.compile(r'(?<![^,;\t| \r\n])"(?:[^"]++|"")*+"')
_LINE = regex.compile(rf'(?!\Z)((?:[^"\r\n]++|{_QUOTED.pattern}|")*+)\r?\n?')
_HIDDEN = str.maketrans(',;\t|\r\n"', "._____ ")  # Within quotes. A number stays a number.


class FileLayout(NamedTuple):
    start: int  # Where the text stands after any title.
    separator: str | None  # None if the options give a dialect, or ask pandas to find it.


class _Table:
    """The first lines that hold anything, as one separator splits them."""

    def __init__(self, lines: dict[int, str], separator: str) -> None:
        split = {k: list(map(str.strip, line.split(separator))) for k, line in lines.items()}
        self.separator = separator
        self.starts = [start for start, cells in split.items() if any(cells)]
        self.rows = [split[start] for start in self.starts]
        self._after_blank = {b for a, b in itertools.pairwise(split) if not any(split[a])}
        body = self.rows[-(len(self.rows) // 2) :] or [[]]  # The lower half is below any title.
        self.width = statistics.median_high(map(len, body))
        columns = list(zip(*(row for row in body if len(row) == self.width), strict=True))
        self._filled = {k for k, cells in enumerate(columns) if _mostly(bool, cells)}
        self._numeric = [k for k in self._filled if _mostly(is_number, columns[k])]
        self.header, self.is_in_doubt = self._find_header() if self.rows else (0, False)

    @property
    def has_named_columns(self) -> bool:
        return len(self.rows[self.header]) > 1 and not self.is_in_doubt

    @property
    def is_regular(self) -> bool:
        names, *rows = map(len, self.rows[self.header :])
        return self.has_named_columns and set(rows) in ({names}, {names + 1})

    def _find_header(self) -> tuple[int, bool]:
        rows = self.rows
        full = [k for k, row in enumerate(rows) if self._is_full(row)] or [0]
        for k in full[1:]:
            if self.starts[k] in self._after_blank and self._names_numbers(rows[k]):
                return k, 2 * full.index(k) > k or any(map(self._may_be_data, rows[:k]))
        k = full[0]
        named = sum(map(bool, rows[0]))
        if k and (self._names_numbers(rows[k]) or 2 * named < len(self._filled)):
            return k, any(map(self._may_be_data, rows[:k]))
        has_row_names = k == 1 and named == len(rows[0]) == self.width - 1 > 1
        return 0, k > 0 and not (self._numeric or has_row_names)  # Text looks like names.

    def _is_full(self, row: list[str]) -> bool:
        """Tell whether a row has a cell in every column that is used.

        The first cell may be blank, since row names often have no name.
        """
        return len(row) == self.width and all(row[k] for k in self._filled - {0})

    def _names_numbers(self, row: list[str]) -> bool:
        above = [row[k] for k in self._numeric if row[k]]
        return _mostly(is_word, above) and not any(map(is_number, above))

    def _may_be_data(self, row: list[str]) -> bool:
        return len(row) == self.width and _mostly(is_number, [row[k] for k in self._numeric])


def _mostly(test: Callable[[str], bool], cells: Iterable[str]) -> bool:
    return sum(1 if test(cell) else -1 for cell in cells) > 0


def gives_separator(options: CsvOptions) -> bool:
    return bool(options.keys() & {"sep", "dialect"} or options.get("delimiter"))


def find_layout(text: str, file: str, options: CsvOptions) -> FileLayout:
    counts_lines = _skipping(options)(0) or options.get("header") not in (None, 0, "infer")
    announced = _SEPARATOR_LINE.match(text)
    start = announced.end() if announced and not counts_lines else 0
    lines = _first_lines(text, start, options)
    if gives_separator(options):
        separator = options.get("delimiter") or options.get("sep")
    else:
        separator = announced[1] if announced else _find_separator(lines, file)
    gives_header = options.keys() & {"skiprows", "header", "names", "lineterminator"}
    if separator is None or len(separator) > 1 or gives_header:
        return FileLayout(start, separator)

    table = _Table(lines, separator)
    if table.is_in_doubt:
        raise ValueError(
            f"the first line of {file} could be a title or its header. Pass skiprows= the number "
            "of lines above the header, or header=0; and sep= if it has only one column."
        )
    return FileLayout(table.starts[table.header] if table.rows else start, separator)


def _first_lines(text: str, start: int, options: CsvOptions) -> dict[int, str]:
    """Return the lines that no option skips, by where they start, with quoted marks hidden."""
    is_skipped = _skipping(options)
    comment = options.get("comment") or ()
    lines = (line for k, line in enumerate(_LINE.finditer(text, start)) if not is_skipped(k))
    lines = (line for line in lines if not line[1].startswith(comment))
    return {
        line.start(): _QUOTED.sub(lambda quoted: quoted[0].translate(_HIDDEN), line[1])
        for line in itertools.islice(lines, _LINES_SEEN)
    }


def _skipping(options: CsvOptions) -> Callable[[int], bool]:
    skiprows = options.get("skiprows")
    if callable(skiprows):
        return skiprows
    return (set(skiprows) if isinstance(skiprows, Iterable) else range(skiprows or 0)).__contains__


def _find_separator(lines: dict[int, str], file: str) -> str:
    tables = [table for mark in _SEPARATORS if (table := _Table(lines, mark)).width > 1]
    regular = [table for table in tables if table.is_regular]
    untitled = [table for table in regular if table.header == 0]
    named = [table for table in tables if table.has_named_columns]
    marks = [table.separator for table in untitled or regular or named or tables] or [","]
    if len(marks) > 1:
        raise ValueError(f"each of {listing(marks)} could part the cells of {file}. Pass sep=.")
    has_one_name = any(len(table.rows[table.header]) == 1 for table in tables)
    if marks == [","] and has_one_name and _mostly(_has_decimal_comma, lines.values()):
        raise ValueError(
            f"{file} has either one column with decimal commas, or numbered rows. Pass sep=';' "
            "for the first, or sep=',' for the second."
        )
    return marks[0]


def _has_decimal_comma(line: str) -> bool:
    return bool(regex.fullmatch(r"-?\d+,\d*", line))
