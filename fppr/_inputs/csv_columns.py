"""What R makes of a column of text cells, and of the names above them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arrays import Mask
from .._base.text import unicode_pattern
from .._formula.collation import collated
from .._formula.syntax import RESERVED
from .._formula.values import Factor
from .._numerics.decimals import BLANK, UNDECIDED, WHOLE, read_cells, read_number


def has_default_marks(options: Mapping[str, Any]) -> bool:
    """Tell whether "NA" is missing. If not, it can be Namibia."""
    return bool(options.get("na_filter", True) and options.get("keep_default_na", True))


class Spelling(NamedTuple):
    """How a file writes its values."""

    decimal: str
    thousands: str | None
    missing: frozenset[str]
    truths: Mapping[str, bool]

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Spelling:
        """Read pandas' options, and add what R takes as given."""
        truths = {"T": True, "TRUE": True, "F": False, "FALSE": False}
        truths |= dict.fromkeys(options.get("true_values") or (), True)
        truths |= dict.fromkeys(options.get("false_values") or (), False)
        missing = frozenset({"NA"} if has_default_marks(options) else ())
        return cls(options.get("decimal", "."), options.get("thousands"), missing, truths)

    def number(self, cell: str) -> float | None:
        cell = cell.replace(self.thousands, "") if self.thousands else cell
        if self.decimal != "." and "." in cell:
            return None
        return read_number(cell.replace(self.decimal, "."))


def typed_column(cells: list[str], absent: Mask, spelling: Spelling) -> Any:
    """Return integers, doubles, booleans or categories: the first that every cell allows."""
    numbers = _as_numbers(cells, absent, spelling)
    if numbers is not None:
        return numbers
    codes, texts = pd.factorize(np.array(cells, object))
    codes[absent] = -1
    found = Factor(codes, texts.tolist())
    levels = [text for text in found.used_levels() if text not in spelling.missing]
    if all(text in spelling.truths or not text.strip() for text in levels):
        truths = pd.array([*map(spelling.truths.get, found.levels), None], "boolean")[codes]
        return truths if truths.isna().any() else truths.to_numpy(bool)
    found = found.recoded(collated(levels))
    return pd.Categorical.from_codes(found.codes, pd.Index(found.levels, dtype=str))


def _as_numbers(cells: list[str], absent: Mask, spelling: Spelling) -> NDArray[Any] | None:
    first = next((cell for cell in cells if cell.strip() and cell not in spelling.missing), None)
    if first is None or spelling.number(first) is None:
        return None
    if spelling.thousands:
        cells = [cell.replace(spelling.thousands, "") for cell in cells]
    values, kinds = read_cells(cells, spelling.decimal)
    kinds[absent] = BLANK
    for row in np.flatnonzero(kinds == UNDECIDED).tolist():
        cell = cells[row]
        if cell in spelling.missing or not cell.strip():
            kinds[row] = BLANK
        elif (number := spelling.number(cell)) is None:
            return None
        else:
            values[row] = number
    values[kinds == BLANK] = np.nan
    if (kinds > WHOLE).any() or (np.abs(values) >= 2**31).any():
        return values
    return values + 0.0 if (kinds == BLANK).any() else values.astype(np.int64)


def repaired_names(names: Sequence[str]) -> list[str]:
    """Make names valid and unique, as R's ``make.names`` does. Valid ones get the first pick."""
    valid = [_valid_name(name) for name in names]
    taken = set(valid)
    given = set()
    counts: Counter[str] = Counter()
    for k in sorted(range(len(names)), key=lambda k: valid[k] != names[k]):
        stem = valid[k]
        if stem in given:
            while valid[k] in taken:
                counts[stem] += 1
                valid[k] = f"{stem}.{counts[stem]}"
            taken.add(valid[k])
        given.add(stem)
    return valid


def _valid_name(name: str) -> str:
    if not unicode_pattern(r"(?![0-9])[\p{Alphabetic}\d]|\.(?![0-9])").match(name):
        name = "X" + name
    name = unicode_pattern(r"[^\p{Alphabetic}\d_]").sub(".", name)
    return name + "." if name in RESERVED else name
