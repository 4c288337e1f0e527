"""Refuses cells that are not the table that was meant, and names the option that would help."""

from __future__ import annotations

import itertools
import re

import numpy as np
import pandas as pd

from ..._base.text import listing
from ..._inputs.screening import NO_VALUE
from ..._numerics.decimals import read_number
from .columns import Cells, Column, Spelling

_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*", re.ASCII)
_PROSE = re.compile(r"[:`*]|\S \S+ \S")
_TOTAL = re.compile(
    r"\W*((grand|sub) ?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|insgesamt)\W*",
    re.IGNORECASE,
)


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_NUMBER.fullmatch(cell)) or read_number(cell) is not None


def is_word(cell: str) -> bool:
    return not (is_number(cell) or NO_VALUE.fullmatch(cell.strip()))


def _are_numbers(cells: list[str]) -> bool:
    return not any(map(is_word, cells)) and any(map(is_number, cells))


def check_separator(file: str, cells: Cells) -> None:
    """Check a separator that no option gave."""
    for column, mark in itertools.product(cells.columns, ";\t|"):
        have_mark = [mark in cell for cell in column.top]
        if mark in str(column.name) and 2 * sum(have_mark) >= len(have_mark):
            raise ValueError(
                f"{file} has {mark!r} in its header and its cells, and another separator too. "
                "Pass the right one as sep=."
            )
    if len(cells.columns) == 1 and cells.columns[0].cells.size:
        _check_lone_column(file, cells.columns[0], cells.row_names)


def _check_lone_column(file: str, column: Column, row_names: pd.Index | None) -> None:
    first = column.cells[0].split()
    if len(first) >= len(str(column.name).split()) > 1 and any(map(is_number, first)):
        raise ValueError(f"spaces seem to part the cells of {file}. Pass sep=r'\\s+'.")
    pairs = zip([] if row_names is None else row_names, column.top, strict=False)
    lines = [f"{name},{cell}" for name, cell in pairs]
    if lines and all(re.fullmatch(r"-?\d+,\d*", line) for line in lines):
        raise ValueError(
            f"{file} has either one column with decimal commas, or numbered rows. Pass sep=';' "
            "for the first, or sep=',' for the second."
        )


def check_width(file: str, cells: Cells) -> None:
    """Refuse a header that is too short for the rows."""
    if cells.row_names is None:
        return
    if cells.row_names.nlevels > 1:
        raise ValueError(
            f"the header of {file} ({listing((c.name for c in cells.columns), 3)}) does not name "
            "all its columns. If it is a title, pass skiprows= the number of lines above the "
            "header. If numbers have commas, pass sep= and decimal=."
        )
    if not any(map(str.strip, cells.columns[-1].cells)):
        raise ValueError(f"each row of {file} ends in a separator. Pass index_col=False.")


def check_names(file: str, columns: list[Column]) -> None:
    """Refuse a first row that may well be data, when no option says that it is a header."""
    names = [str(column.name) for column in columns]
    if not any(map(is_number, names)):
        return
    above_numbers = [str(column.name) for column in columns if _are_numbers(column.top)]
    starts_with_name = is_word(names[0]) and names[0] not in columns[0].top
    is_a_scale = names[0] == "" or (starts_with_name and _are_years_or_steps(above_numbers))
    if all(map(is_number, names)) or (_are_numbers(above_numbers) and not is_a_scale):
        numbers = [name for name in names if is_number(name)]
        raise ValueError(
            f"the first row of {file} has numbers ({listing(numbers, 3)}) where "
            "names should be. Pass header=None if it is data, or header=0 if they are the names."
        )


def _are_years_or_steps(names: list[str]) -> bool:
    if all(re.fullmatch(r"(19|20)\d\d", name) for name in names):
        return len(set(names)) == len(names)
    steps = set(np.diff([read_number(name) or 0 for name in names]).round(9))
    return steps == {1} or (len(steps) == 1 and len(names) > 2 and steps != {0})


def check_first_rows(file: str, columns: list[Column], spellings: list[Spelling]) -> None:
    """Refuse units, or a second header, above numbers."""
    tops = [
        ["" if cell in spelling.missing else cell for cell in column.top]
        for column, spelling in zip(columns, spellings, strict=True)
    ]
    is_above_data = True
    for number, row in enumerate(zip(*tops, strict=True)):
        if any(map(is_number, row)):
            is_above_data = False
            continue
        has_only_dashes = is_above_data and not any(map(is_word, row))
        words = [
            cell
            for cell, top in zip(row, tops, strict=True)
            if (is_word(cell) or (has_only_dashes and cell.strip()))
            and _are_numbers(top[number + 1 :])
        ]
        if len(words) > (0 if is_above_data and len(tops) > 1 else 1):
            raise ValueError(
                f"row {number + 1} below the header of {file} has {listing(words, 3)} above "
                "numbers, so it seems to hold units or names. Leave out its line with skiprows=, "
                "such as skiprows=[1] for the second line; or, if it is data, pass dtype=str."
            )


def check_total(file: str, columns: list[Column], values: list[pd.Series]) -> None:
    """Refuse a total among the last rows, which it may share with notes."""
    count = len(columns[0].cells)
    for row in range(max(1, count - 5), count):
        labelled = [
            column
            for column in columns
            if _TOTAL.fullmatch(column.cells[row])
            and (column.cells == column.cells[row]).sum() == 1
        ]
        has_number = any(is_number(column.cells[row]) for column in columns)
        if has_number and (labelled or _holds_sums(columns, values, row)):
            shown = listing((c.cells[row] for c in columns if c.cells[row].strip()), 3)
            raise ValueError(
                f"row {row + 1} of {file} ({shown}) seems to be a total. Pass nrows={row} to leave "
                f"it out, or nrows={count} if it is data."
            )


def check_note(file: str, columns: list[Column]) -> None:
    """Refuse a last row that is one remark, such as a source."""
    first, *others = sorted(columns, key=lambda column: column.position)
    count = len(first.cells)
    if count < 3 or not others or any(column.cells[-1].strip() for column in others):
        return
    note = first.cells[-1]
    above = first.top[: count - 1]
    is_prose = _PROSE.search(note) and not any(map(_PROSE.search, above))
    if is_word(note) and (is_prose or _are_numbers(above)):
        raise ValueError(
            f"the last row of {file} ({note[:40]!r}) seems to be a note. Pass nrows={count - 1} to "
            f"leave it out, or nrows={count} if it is data."
        )


def _holds_sums(columns: list[Column], values: list[pd.Series], row: int) -> bool:
    """Tell whether each number in a row is the sum of those above, beyond chance."""
    sums = 0
    has_gap = False
    for column, typed in zip(columns, values, strict=True):
        numbers = typed.to_numpy(float, na_value=np.nan) if typed.dtype.kind in "fi" else None
        if numbers is None or np.isnan(numbers[row]):
            has_gap |= not column.cells[row].strip() or is_number(column.cells[0])
            continue
        above = numbers[:row]
        with np.errstate(all="ignore"):
            if not np.isclose(np.nansum(above), numbers[row], rtol=1e-3, atol=0):
                return False
        sums += int(np.count_nonzero(np.nan_to_num(above)) > 2)
    return sums + has_gap > 1
