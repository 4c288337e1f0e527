"""What R makes of a column of text cells, and of the names above them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..._base.arrays import Floats, Mask
from ..._base.text import unicode_pattern
from ..._formula.syntax import RESERVED
from ..._numerics.decimal_cells import BLANK, UNDECIDED, WHOLE, read_cells
from ..._numerics.decimals import read_number
from ..._numerics.r_build import RBuild

Texts = NDArray[np.object_]

_EXACT_DIGITS = 15  # Doubles keep so many, and R spells no more.
_WHOLE = re.compile(r"\s*[-+]?\d+\s*", re.ASCII)


class Column(NamedTuple):
    name: Hashable  # As it is written.
    label: Hashable  # pandas' name, by which options know it. It is never blank or repeated.
    position: int
    cells: Texts

    @property
    def top(self) -> list[str]:
        """Enough cells to tell what it holds."""
        return self.cells[:100].tolist()


class Cells(NamedTuple):
    """The rows that hold anything."""

    columns: list[Column]
    row_names: pd.Index | None  # If the header is short.
    has_header: bool


class Spelling(NamedTuple):
    """How a column writes its values."""

    decimal: str
    thousands: str | None
    missing: frozenset[str]
    missing_numbers: frozenset[float]
    truths: Mapping[str, bool]
    r: RBuild

    def number(self, cell: str) -> float | None:
        cell = cell.replace(self.thousands, "") if self.thousands else cell
        if self.decimal != "." and "." in cell:
            return None
        return read_number(cell.replace(self.decimal, "."), self.r)


def typed_column(cells: Texts, spelling: Spelling) -> ArrayLike:
    """Return integers, doubles, booleans or text: the first that every cell allows."""
    numbers = _as_numbers(cells.tolist(), spelling)
    if numbers is not None:
        return numbers
    codes, texts = pd.factorize(cells)
    known = [text for text in texts if text not in spelling.missing]
    if all(text in spelling.truths or not text.strip() for text in known):
        meanings = {text: spelling.truths.get(text) for text in known}
        truths = pd.array(list(map(meanings.get, texts)), "boolean")[codes]
        return truths if truths.isna().any() else truths.to_numpy(bool)
    return text_column(cells, spelling)


def text_column(cells: Texts, spelling: Spelling) -> Texts:
    return np.where(pd.Index(cells, object).isin(spelling.missing), np.nan, cells)


def _as_numbers(cells: list[str], spelling: Spelling) -> ArrayLike | None:
    first = next((cell for cell in cells if cell.strip() and cell not in spelling.missing), None)
    if first is None or spelling.number(first) is None:
        return None
    if spelling.thousands:
        cells = [cell.replace(spelling.thousands, "") for cell in cells]
    values, kinds = read_cells(cells, spelling.decimal, spelling.r)
    for row in np.flatnonzero(kinds == UNDECIDED).tolist():
        cell = cells[row]
        if cell in spelling.missing or not cell.strip():
            kinds[row] = BLANK
        elif (number := spelling.number(cell)) is None:
            return None
        else:
            values[row] = number
    kinds[np.isin(values, list(spelling.missing_numbers))] = BLANK
    absent = kinds == BLANK
    values[absent] = np.nan
    if _are_long_identifiers(cells, first, values, absent):
        return _as_long_integers(cells, absent)
    if (kinds > WHOLE).any() or (np.abs(values) >= 2**31).any():
        return values
    return values + 0.0 if absent.any() else values.astype(np.int64)


def _are_long_identifiers(cells: list[str], first: str, values: Floats, absent: Mask) -> bool:
    are_long = (
        len(first.strip(" -+")) > _EXACT_DIGITS or (np.abs(values) >= 10**_EXACT_DIGITS).any()
    )
    return bool(are_long) and all(_WHOLE.fullmatch(cells[row]) for row in np.flatnonzero(~absent))


def _as_long_integers(cells: list[str], absent: Mask) -> ArrayLike:
    """Return text, if integers would lose digits too."""
    known = [cells[row].strip() for row in np.flatnonzero(~absent)]
    if any(len(cell) > 20 or re.match(r"0\d", cell) or abs(int(cell)) >= 2**63 for cell in known):
        return np.where(absent, np.nan, np.array(cells, object))
    integers = np.zeros(len(cells), np.int64)
    integers[~absent] = list(map(int, known))
    return pd.arrays.IntegerArray(integers, absent) if absent.any() else integers


def repaired_names(names: Sequence[str]) -> list[str]:
    """Make names valid and unique, as R's ``make.names`` does. Valid ones get the first pick."""
    valid = [_valid_name(name) for name in names]
    taken = set(valid)
    assigned = set()
    counts: Counter[str] = Counter()
    for k in sorted(range(len(names)), key=lambda k: valid[k] != names[k]):
        stem = valid[k]
        if stem in assigned:
            while valid[k] in taken:
                counts[stem] += 1
                valid[k] = f"{stem}.{counts[stem]}"
            taken.add(valid[k])
        assigned.add(stem)
    return valid


def _valid_name(name: str) -> str:
    if not unicode_pattern(r"(?![0-9])[\p{Alphabetic}\d]|\.(?![0-9])").match(name):
        name = "X" + name
    name = unicode_pattern(r"[^\p{Alphabetic}\d_]").sub(".", name)
    return name + "." if name in RESERVED else name
