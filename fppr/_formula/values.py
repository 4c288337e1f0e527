"""The kinds of value that an expression in a formula can have, and how columns become them.

Numbers are float arrays. Every kind marks a missing value, and a constant has no row dimension.
"""

from __future__ import annotations

import itertools
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arrays import Floats, Mask, Positions
from .._base.dates import holds_dates, since_1970
from .._base.tables import column_values, without_dictionary
from .._base.text import listing, number_label
from .._numerics.decimals import read_number
from .collation import collated

_TIME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)(?P<clock> \d\d:\d\d:\d\d)?(?P<rest>\.\d+)?")


class Logical(NamedTuple):
    values: Floats  # 0, 1 or NaN.


class Whole(NamedTuple):
    """R's integers. They differ from other numbers only in how they are spelled as levels."""

    values: Floats
    digits: NDArray[np.object_] | None = None  # As text, if doubles could not tell them apart.


class Dates(NamedTuple):
    values: Floats  # Since 1970.
    unit: float  # In seconds: a day, or 1.


class Matrix(NamedTuple):
    values: Floats
    names: list[str]


class Coding(NamedTuple):
    """The contrasts that ``C`` sets."""

    contrast: Any  # A name, a matrix, or None for the default.
    how_many: int | None = None
    base: int = 1


class Factor(NamedTuple):
    codes: Positions  # -1 where missing.
    levels: list[str]
    ordered: bool = False
    is_text: bool = False  # Text has no levels of its own: it gets those of the fitted rows.
    coding: Coding | None = None

    def labels(self) -> NDArray[np.object_]:
        return np.array([*self.levels, None], dtype=object)[self.codes]

    def recoded(self, levels: list[str]) -> Factor:
        """Return the factor with other levels. Values that are not among them become missing."""
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([*(position.get(level, -1) for level in self.levels), -1])
        return Factor(codes[self.codes], levels, self.ordered)

    def merged(self) -> Factor:
        """Return the factor with one level for each set that is spelled alike."""
        levels = list(dict.fromkeys(self.levels))
        return self if len(levels) == len(self.levels) else self.recoded(levels)

    def used_levels(self) -> list[str]:
        counts = np.bincount(self.codes.ravel() + 1, minlength=len(self.levels) + 1)
        return list(itertools.compress(self.levels, counts[1:].tolist()))


class KnownLevels(NamedTuple):
    """The levels that a variable had in a fit of R's."""

    levels: list[str]
    kind: str  # R's class: "character", "factor" or "ordered".

    def imposed_on(self, value: Value, name: str) -> Factor:
        """Return a factor with these levels first. Text with a new level sorts anew, as in R."""
        own = as_factor(value)
        known = conformed(own, self.levels, name, allows_new=True)
        new = own._replace(codes=own.codes[known.codes < 0]).used_levels()
        if new and (self.kind == "character" or new == own.used_levels()):
            return own
        if new and self.kind == "ordered":
            raise ValueError(
                f"{name} has levels with no place in the order that R's fit has: {listing(new)}. "
                "Make it an ordered factor, and fit it with fppr.ppr."
            )
        return conformed(own, self.levels + new, name)._replace(
            ordered=self.kind == "ordered", is_text=self.kind == "character", coding=own.coding
        )


Value = Floats | Whole | Logical | Dates | Factor | Matrix


def level_label(level: Any) -> str:
    """Return the text that R gives a level."""
    if isinstance(level, (bool, np.bool_)):
        return "TRUE" if level else "FALSE"
    return number_label(float(level)) if isinstance(level, (float, np.floating)) else str(level)


def from_texts(texts: NDArray[np.object_]) -> Factor:
    """Read strings, with None or NaN where one is missing."""
    codes, found = pd.factorize(texts.ravel())
    unsorted = Factor(codes.reshape(texts.shape), [str(text) for text in found])
    return unsorted.recoded(collated(unsorted.levels))._replace(is_text=True)


def from_column(column: pd.Series, name: str) -> Value:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return from_numbers(column, column.to_numpy(np.float64), dtype.kind)
    column = without_dictionary(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        categorical = column.array
        levels = [level_label(level) for level in categorical.categories.tolist()]
        if len(set(levels)) < len(levels):
            raise ValueError(f"column {name!r} has different categories that are spelled alike")
        return Factor(categorical.codes.astype(np.intp), levels, bool(categorical.ordered))
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind == "string":
        texts = from_texts(column.to_numpy(object))
        return texts if texts.levels else np.full(len(column), np.nan)
    if dtype.kind not in "fiu" and column.isna().all():
        return np.full(len(column), np.nan)
    if holds_dates(column):
        return Dates(*since_1970(column))
    values = column_values(column, f"column {name!r}")
    return from_numbers(column, values, {"boolean": "b", "integer": "i"}.get(kind, "f"))


def from_numbers(column: pd.Series | NDArray[np.object_], values: Floats, kind: str) -> Value:
    if kind in "fb":
        return values if kind == "f" else Logical(values)
    if np.count_nonzero(np.abs(values) >= 2**53):
        return Whole(values, np.array(list(map(str, column.tolist())), object))
    return Whole(values)


def from_python(value: Any, name: str) -> Value:
    """Read a constant, or what a user's function returned."""
    if np.ndim(value) == 2:
        frame = pd.DataFrame(value)
        columns = [column_values(column, name) for _, column in frame.items()]
        names = frame.columns if isinstance(value, pd.DataFrame) else range(1, len(columns) + 1)
        return Matrix(np.column_stack(columns), [str(name) for name in names])
    if np.ndim(value) == 0:
        return rows_of(from_column(pd.Series([np.asarray(value).item()]), name), 0)
    return from_column(pd.Series(value), name)


def to_python(value: Value | None) -> Any:
    """Present a value to a user's function, which cannot then change the data.

    A whole constant comes as an int, since Python's functions do not take 2.0 for a count.
    """
    if value is None or isinstance(value, Factor):
        return value and value.labels()
    numbers = np.array(array_of(value))[()]
    if numbers.ndim == 0 and abs(numbers) < 2**53 and numbers % 1 == 0:
        return bool(numbers) if isinstance(value, Logical) else int(numbers)
    return numbers


def as_categorical(factor: Factor) -> pd.Categorical:
    return pd.Categorical.from_codes(
        factor.codes, pd.Index(factor.levels, dtype=str), factor.ordered
    )


def array_of(value: Value) -> NDArray[Any]:
    return np.asarray(value[0] if isinstance(value, tuple) else value)


def rows_of(value: Value, rows: Any) -> Value:
    picked = np.asarray(array_of(value)[rows])
    if isinstance(value, Whole) and value.digits is not None:
        return Whole(picked, np.asarray(value.digits[rows], object))
    return type(value)(picked, *value[1:]) if isinstance(value, tuple) else picked  # type: ignore[arg-type]


def is_missing(value: Value) -> Mask:
    if isinstance(value, Factor):
        return value.codes < 0
    missing = np.isnan(array_of(value))
    return missing.any(axis=1) if missing.ndim == 2 else missing


def as_numbers(value: Value) -> Floats:
    if isinstance(value, Factor):
        words = [level for level in value.used_levels() if read_number(level) is None]
        example = f", such as {words[0]!r}" if words else ""
        raise ValueError(f"it needs numbers, but was given text or categories{example}")
    return array_of(value)


def as_factor(value: Value) -> Factor:
    """Return a factor. Numbers that agree in 15 digits are one level, as in R."""
    if isinstance(value, Factor):
        return value
    if isinstance(value, Matrix):
        raise ValueError("a matrix cannot be a factor")
    numbers = array_of(value)
    if isinstance(value, Logical):
        return Factor(np.where(np.isnan(numbers), -1, numbers).astype(np.intp), ["FALSE", "TRUE"])
    missing = np.isnan(numbers)
    if isinstance(value, Whole) and value.digits is not None:
        texts = from_texts(np.where(missing, None, value.digits))  # type: ignore[call-overload]
        return texts.recoded(sorted(texts.levels, key=int))
    distinct = _distinct(numbers[~missing])
    codes = np.where(missing, -1, distinct.searchsorted(numbers))
    if isinstance(value, Dates):
        labels = list(pd.to_datetime(distinct * value.unit, unit="s").astype(str))
    elif not isinstance(value, Whole):
        labels = list(map(number_label, distinct.tolist()))
    elif distinct.size == 0 or max(-distinct[0], distinct[-1]) < 2**53:
        labels = [str(int(number)) for number in distinct.tolist()]
    else:
        raise ValueError("its whole numbers pass 2^53, so levels could merge; make them text")
    factor = Factor(codes, labels).merged()
    if len(factor.levels) < len(labels) and (distinct == np.floor(distinct)).all():
        raise ValueError(
            "its whole numbers have over 15 digits, so levels would merge; read that column as "
            "integers or as text"
        )
    return factor


def _distinct(numbers: Floats) -> Floats:
    """Do ``np.unique``, which takes several times as long on a hundred numbers."""
    ordered = np.sort(numbers)
    is_new = np.ones(ordered.size, bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def conformed(factor: Factor, levels: list[str], name: str, allows_new: bool = False) -> Factor:
    """Return a factor with the levels that training had. Others are refused, or become missing.

    A value finds its level however it is spelled: 100000 in one data frame is 1e+05 in another,
    and pandas writes TRUE as True.
    """
    if factor.levels == levels:
        return factor
    known = set(levels)
    if unknown := [level for level in factor.used_levels() if level not in known]:
        by_value = {_by_value(level): level for level in levels}
        absent = [level for level in unknown if _by_value(level) not in by_value]
        if absent and not allows_new:
            raise ValueError(
                f"{name} has levels that training did not have: {listing(absent)}. "
                f"The model knows {listing(levels)}."
            )
        respelled = {level: by_value.get(_by_value(level), level) for level in unknown}
        factor = factor._replace(levels=[respelled.get(level, level) for level in factor.levels])
    return factor.recoded(levels)


def _by_value(level: str) -> str:
    """Spell a value one way, unless it is a code such as "007" or a long identifier."""
    if level.upper() in ("TRUE", "FALSE"):
        return level.upper()
    if time := _TIME.fullmatch(level):  # pandas writes as much of one as the others need.
        return (
            time["day"]
            + (time["clock"] or " 00:00:00")
            + (time["rest"] or "").rstrip("0").rstrip(".")
        )
    number = read_number(level)
    is_code = number is None or re.fullmatch(r"0\d+|\d{16,}", level)
    return level if is_code else number_label(number)  # type: ignore[arg-type]
