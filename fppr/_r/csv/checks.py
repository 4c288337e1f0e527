"""Refuses rows that would be read as data, or as names, though they may well be something else."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ..._base.arrays import Floats
from ..._base.text import listing
from ..._inputs.screening import NO_VALUE
from ..._numerics.decimals import read_number
from .columns import Column, Spelling

_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*", re.ASCII)
_PROSE = re.compile(r"[:`*]|\S \S+ \S")
_SUMMARY = re.compile(r"(?i)(\b|sub)(tota+l[es]?|sum(a|me)?|somme|(ins)?gesamt|mean|average)\b")
_LAST_ROWS = 5  # A total may have other summaries and notes below it.
_SMALL_CHANCE = 0.01


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell)) or read_number(cell) is not None


def is_word(cell: str) -> bool:
    return not (is_number(cell) or NO_VALUE.fullmatch(cell.strip()))


def _are_numbers(cells: list[str]) -> bool:
    return not any(map(is_word, cells)) and any(map(is_number, cells))


def check_lone_column(file: str, columns: list[Column]) -> None:
    """Refuse one column that may be several, when no option gave the separator."""
    if len(columns) > 1 or not columns[0].top:
        return
    first = columns[0].top[0].split()
    if len(first) >= len(str(columns[0].name).split()) > 1 and any(map(is_number, first)):
        raise ValueError(f"spaces seem to part the cells of {file}. Pass sep=r'\\s+'.")


def check_names(file: str, columns: list[Column]) -> None:
    """Refuse a first row that may well be data, when no option says that it is a header."""
    names = [str(column.name) for column in columns]
    if not (numbers := list(filter(is_number, names))):
        return
    above_numbers = [str(column.name) for column in columns if _are_numbers(column.top)]
    starts_with_name = is_word(names[0]) and names[0] not in columns[0].top
    is_a_scale = names[0] == "" or (starts_with_name and _are_years_or_steps(above_numbers))
    if numbers == names or (_are_numbers(above_numbers) and not is_a_scale):
        raise ValueError(
            f"the first row of {file} has numbers ({listing(numbers, 3)}) where "
            "names should be. Pass header=None if it is data, or header=0 if they are the names."
        )


def _are_years_or_steps(names: list[str]) -> bool:
    if all(re.fullmatch(r"(19|20)\d\d", name) for name in names):
        return len(set(names)) == len(names) > 1
    steps = set(np.diff([read_number(name) or 0 for name in names]).round(9))
    return steps == {1} or (len(steps) == 1 and len(names) > 2 and steps != {0})


def check_first_rows(file: str, columns: list[Column], spellings: list[Spelling]) -> None:
    """Refuse units, or a second header, above numbers. Among the data, one word is a stray cell."""
    tops = [
        ["" if cell in spelling.missing else cell.strip() for cell in column.top]
        for column, spelling in zip(columns, spellings, strict=True)
    ]
    is_above_data = True
    for k, row in enumerate(zip(*tops, strict=True)):
        if any(map(is_number, row)):
            is_above_data = False
            continue
        is_text = is_word if k else bool
        texts = [top[k] for top in tops if is_text(top[k]) and _are_numbers(top[k + 1 :])]
        if len(texts) > 1 or (is_above_data and any(map(is_word, texts))):
            raise ValueError(
                f"row {k + 1} below the header of {file} has {listing(texts, 3)} above numbers, so "
                "it seems to hold units or names. Leave out lines with skiprows=, such as "
                "skiprows=[1] for the second line; or, if it is data, pass dtype=str."
            )


def check_last_rows(file: str, columns: list[Column], values: list[pd.Series]) -> None:
    count = len(columns[0].cells)
    for row in range(max(1, count - _LAST_ROWS), count):
        is_note = row == count - 1 and _is_note(columns, row)
        if is_note or _is_total(columns, values, row):
            shown = listing((c.cells[row][:40] for c in columns if c.cells[row].strip()), 3)
            raise ValueError(
                f"row {row + 1} of {file} ({shown}) seems to be a "
                f"{'note' if is_note else 'total or an average'}. Pass nrows={row} to leave it "
                f"out, or nrows={count} if it is data."
            )


def _is_note(columns: list[Column], row: int) -> bool:
    first, *others = sorted(columns, key=lambda column: column.position)
    note, above = first.cells[row], first.top[:row]
    if row < 2 or not is_word(note) or any(column.cells[row].strip() for column in others):
        return False
    signs = [bool(_PROSE.search(note)) and not any(map(_PROSE.search, above)), _are_numbers(above)]
    return any(signs) if others else all(signs)


def _is_total(columns: list[Column], values: list[pd.Series], row: int) -> bool:
    """Tell whether a last row holds its columns' sums or means.

    A label such as "Total" needs one sum or mean beside it. Any other needs more than chance.
    """
    labels = [column for column in columns if not is_number(column.cells[row])]
    if not labels:
        return False
    chances = [
        _chance_of_match(typed.to_numpy(float, na_value=np.nan)[: row + 1], column.cells[row])
        for column, typed in zip(columns, values, strict=False)
        if typed.dtype.kind in "fi" and is_number(column.cells[row])
    ]
    matches = [chance for chance in chances if chance is not None]
    if any(_SUMMARY.search(c.cells[row]) and c.cells[row] not in c.cells[:row] for c in labels):
        return bool(matches)
    return matches == chances and bool(np.prod(matches) < _SMALL_CHANCE)


def _chance_of_match(numbers: Floats, written: str) -> float | None:
    """If the last number is the sum or mean of the rest, to its digits, say how likely that was."""
    last, above = numbers[-1], numbers[:-1][np.isfinite(numbers[:-1])]
    decimals = re.search(r"[.,](\d+)\s*$", written)
    unit = max(10.0 ** -len(decimals[1] if decimals else ""), 1e-9 * abs(last))
    with np.errstate(all="ignore"):
        if not (above.size and np.abs(last - np.array([above.sum(), above.mean()])).min() < unit):
            return None
        return min(1.0, float(unit / np.maximum(above.std(), abs(last - above.mean()))))
