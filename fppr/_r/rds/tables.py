"""Turns a data frame or a matrix that R saved into a DataFrame."""

from __future__ import annotations

import os
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._base.limits import check_memory
from ..._formula.carried_contrasts import KEY, Carried
from ..row_names import row_labels
from .design import contrast_of
from .files import Wanted, find_object
from .r_objects import RObject
from .vectors import PLAIN_KINDS, read_vector

_BYTES_PER_CELL = 24  # With the copies that are made on the way.


def _is_table(candidate: RObject) -> bool:
    is_matrix = candidate.kind in PLAIN_KINDS and len(_shape(candidate)) == 2
    return is_matrix or (candidate.kind == "VEC" and "data.frame" in candidate.classes)


def _is_vector(candidate: RObject) -> bool:
    is_plain = candidate.kind in PLAIN_KINDS and len(_shape(candidate)) < 2
    return is_plain or "POSIXlt" in candidate.classes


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
        0. A matrix among the columns gives one for each of its own, such as ``m.a``. A factor's
        contrasts are kept in the frame's ``attrs``, where formulas find them.

    Raises
    ------
    ValueError
        If the file holds no such table, or a column is a list, or of a class that is not known.

    Examples
    --------
    >>> import fppr
    >>> fppr.read_r_data("examples/warpbreaks.rds")["tension"].cat.categories.tolist()
    ['L', 'M', 'H']
    """
    return table_from(find_object(path, name, _TABLE, _VECTOR), path)


def table_from(saved: RObject, path: str | os.PathLike[str]) -> pd.DataFrame | pd.Series:
    try:
        return _series(saved) if _is_vector(saved) else _frame(saved)
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"the table in {path} cannot be read: {error}") from error


def _series(vector: RObject) -> pd.Series:
    values = pd.Series(read_vector(vector, "the vector"))
    names = [] if vector.kind == "VEC" else vector.dimension_names(0)
    return values.set_axis(row_labels(names)) if names else values


def _frame(table: RObject) -> pd.DataFrame:
    index = _index(table)
    parts = table.entries() if table.kind == "VEC" else []
    size = f"a table of {len(index):,} rows and {len(parts):,} columns"
    check_memory(_BYTES_PER_CELL * len(index) * len(parts), size)
    columns = list(_columns(table))
    values = {k: pd.Series(column) for k, (_, column) in enumerate(columns)}
    if any(len(column) != len(index) for column in values.values()):
        raise ValueError("its columns differ in length")
    frame = pd.DataFrame(values, pd.RangeIndex(len(index)))
    frame = frame.set_axis([label for label, _ in columns], axis=1).set_axis(index)
    named = zip(table.attribute("names").texts(), parts, strict=False)
    if carried := {name: _carried(part) for name, part in named if part.attribute("contrasts")}:
        frame.attrs[KEY] = carried
    return frame


def _carried(factor: RObject) -> Carried:
    levels = factor.attribute("levels").texts()
    contrast = contrast_of(factor.attribute("contrasts"))
    if isinstance(contrast, str):
        return Carried(levels=levels, contrast=contrast, names=[])
    return Carried(
        levels=levels, contrast=contrast.to_numpy().tolist(), names=list(contrast.columns)
    )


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
    return pd.Index(numbers.astype(np.int64) - 1)


def _columns(table: RObject) -> Iterator[tuple[str, ArrayLike]]:
    if table.kind != "VEC":
        n, width = _shape(table)
        names = table.dimension_names(1) or [f"V{k + 1}" for k in range(width)]
        values = pd.Series(read_vector(table, "the matrix")).array
        yield from ((name, values[k * n : (k + 1) * n]) for k, name in enumerate(names))
        return
    for name, column in zip(table.attribute("names").texts(), table.entries(), strict=True):
        if not _is_table(column):
            yield name, read_vector(column, f"column {name!r}")
        elif len(inner := list(_columns(column))) == 1:  # As scale() leaves one.
            yield name, inner[0][1]
        else:
            has_names = column.kind == "VEC" or column.dimension_names(1)
            for k, (inner_name, values) in enumerate(inner, 1):
                yield f"{name}.{inner_name if has_names else k}", values
