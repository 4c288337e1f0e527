"""Turns a data frame or a matrix that R saved into a DataFrame."""

from __future__ import annotations

import os
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._base.arrays import Floats
from ..._base.dates import DAY
from .files import Wanted, find_object
from .r_objects import RObject

_PLAIN_KINDS = ("REAL", "INT", "LGL", "STR")
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6}


def _is_table(candidate: RObject) -> bool:
    is_matrix = candidate.kind in _PLAIN_KINDS and len(_shape(candidate)) == 2
    return is_matrix or (candidate.kind == "VEC" and "data.frame" in candidate.classes)


def _is_vector(candidate: RObject) -> bool:
    return candidate.kind in _PLAIN_KINDS and len(_shape(candidate)) < 2


def _is_plain(listed: RObject) -> bool:
    return not listed.classes


_TABLE = Wanted("table", "a data frame or matrix", _is_table, _is_plain)
_VECTOR = Wanted("vector", "a vector", _is_vector, _is_plain)
NUMBERS = Wanted("object", "numbers", lambda each: _is_table(each) or _is_vector(each), _is_plain)


def read_r_data(path: str | os.PathLike[str], name: str | None = None) -> pd.DataFrame | pd.Series:
    """Read a data frame, matrix or vector that R's ``saveRDS`` or ``save`` wrote. R is not needed.

    Every number keeps its bits, which it does not through ``write.csv``.

    Parameters
    ----------
    path : str or path-like
    name : str, optional
        Which table, if an .RData file or a list holds several, as for `read_rds`.

    Returns
    -------
    DataFrame, or Series for a vector
        Factors are categorical, with their levels in order. A ``Date`` has no zone, and a
        ``POSIXct`` has its own or UTC. Integers with gaps are floats. R's row numbers count from
        0. A matrix among the columns gives one for each of its own, such as ``m.a``.

    Raises
    ------
    ValueError
        If the file holds no such table, or a column is a list or holds complex numbers.

    Examples
    --------
    >>> import fppr
    >>> fppr.read_r_data("examples/warpbreaks.rds")["tension"].cat.categories.tolist()
    ['L', 'M', 'H']
    """
    return table_from(find_object(path, name, _TABLE, _VECTOR), path)


def table_from(table: RObject, path: str | os.PathLike[str]) -> pd.DataFrame | pd.Series:
    try:
        if _is_vector(table):
            names = table.dimension_names(0)
            return pd.Series(_vector(table, "it"), row_labels(names) if names else None)
        index = _index(table)
        columns = list(_columns(table))
        values = {k: pd.Series(column) for k, (_, column) in enumerate(columns)}
        if any(len(column) != len(index) for column in values.values()):
            raise ValueError("its columns differ in length")
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"the table in {path} cannot be read: {error}") from error
    frame = pd.DataFrame(values, pd.RangeIndex(len(index)))
    return frame.set_axis([label for label, _ in columns], axis=1).set_axis(index)


def row_labels(names: list[str], are_positions: bool = False) -> pd.Index:
    """R numbers rows from 1. Other numbers, such as years, stay as they are."""
    if not all(name.isdecimal() and name == str(int(name)) for name in names):
        return pd.Index(names)
    numbers = pd.Index(list(map(int, names)))
    return numbers - 1 if are_positions or 1 <= numbers.min() <= len(numbers) else numbers


def _shape(candidate: RObject) -> list[int]:
    shape = candidate.attribute("dim")
    return shape.numbers().astype(int).tolist() if shape else []


def _index(table: RObject) -> pd.Index:
    if table.kind != "VEC":
        names = table.dimension_names(0)
        return row_labels(names) if names else pd.RangeIndex(_shape(table)[0])
    stored = table.attribute("row.names")
    if stored.kind == "STR":
        return row_labels(stored.texts())
    numbers = stored.numbers()
    if numbers.size == 2 and np.isnan(numbers[0]):  # R's short way to write 1:n.
        return pd.RangeIndex(int(abs(numbers[1])))
    return row_labels([f"{number:.0f}" for number in numbers])


def _columns(table: RObject) -> Iterator[tuple[str, ArrayLike]]:
    if table.kind != "VEC":
        n, width = _shape(table)
        names = table.dimension_names(1) or [f"V{k + 1}" for k in range(width)]
        values = pd.Series(_vector(table, "the matrix")).array
        yield from ((name, values[k * n : (k + 1) * n]) for k, name in enumerate(names))
        return
    for name, column in zip(table.attribute("names").texts(), table.entries(), strict=True):
        if not _is_table(column):
            yield name, _vector(column, f"column {name!r}")
        elif len(inner := list(_columns(column))) == 1:  # As scale() leaves one.
            yield name, inner[0][1]
        else:
            has_names = column.kind == "VEC" or column.dimension_names(1)
            for k, (own, values) in enumerate(inner, 1):
                yield f"{name}.{own if has_names else k}", values


def _vector(vector: RObject, what: str) -> ArrayLike:
    if vector.kind not in _PLAIN_KINDS:
        found = "is a list" if vector.kind == "VEC" else f"has R's type {vector.kind}"
        raise ValueError(f"{what} {found}. In R, drop it or make it a plain vector.")
    if vector.kind == "STR":
        return np.where(vector.are_missing(), np.nan, np.array(vector.texts(), object))
    numbers = vector.numbers().ravel(order="F")
    classes = vector.classes
    if "integer64" in classes:  # The package bit64 keeps these in the bits of doubles.
        integers = numbers.view(np.int64)
        missing = integers == np.iinfo(np.int64).min
        return pd.arrays.IntegerArray(integers, missing) if missing.any() else integers
    missing = np.isnan(numbers)
    numbers = np.where(missing, np.nan, numbers)  # R's NA is a NaN that makes numpy warn.
    if "factor" in classes:
        codes = np.where(missing, 0, numbers).astype(np.intp) - 1
        levels = pd.Index(vector.attribute("levels").texts(), dtype=str)
        return pd.Categorical.from_codes(codes, levels, "ordered" in classes)
    if "Date" in classes:
        return _times(numbers * DAY, what)
    if "POSIXct" in classes:
        zone = [*vector.attribute("tzone").texts(), ""][0] or "UTC"
        return _times(numbers, what).tz_localize("UTC").tz_convert(zone)
    if vector.kind == "LGL":
        return pd.arrays.BooleanArray(numbers == 1, missing) if missing.any() else numbers == 1
    return numbers if vector.kind == "REAL" or missing.any() else numbers.astype(np.int64)


def _times(seconds: Floats, what: str) -> pd.DatetimeIndex:
    """Take the coarsest unit that loses nothing."""
    missing = np.isnan(seconds)
    seconds = np.where(missing, 0.0, seconds)
    exact = (
        unit for unit, n in _TICKS_PER_SECOND.items() if (np.rint(seconds * n) / n == seconds).all()
    )
    unit = next(exact, "ns")
    per_second = _TICKS_PER_SECOND.get(unit, 10**9)
    if not (np.abs(seconds) * per_second < 2**63).all():
        raise ValueError(f"{what} has a date that is infinite or too far off")
    whole = np.floor(seconds)
    ticks = whole.astype(np.int64) * per_second + np.rint((seconds - whole) * per_second).astype(
        np.int64
    )
    return pd.DatetimeIndex(ticks.view(f"datetime64[{unit}]")).where(~missing)
