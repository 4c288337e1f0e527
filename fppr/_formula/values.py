"""The kinds of value that an expression in a formula can have, and how columns become them.

Numbers are float arrays. Every kind marks a missing value, and a constant has no row dimension.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._base.tables import column_values
from .syntax import number_label


class Logical(NamedTuple):
    values: Floats  # 0, 1 or NaN.


class Factor(NamedTuple):
    codes: NDArray[np.intp]  # -1 where missing.
    levels: list[str]
    ordered: bool = False
    is_text: bool = False  # Text has no levels of its own: it gets those of the fitted rows.

    def labels(self) -> NDArray[np.object_]:
        return np.array([*self.levels, None], dtype=object)[self.codes]

    def recoded(self, levels: list[str]) -> Factor:
        """Return the factor with other levels. Values that are not among them become missing."""
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([*(position.get(level, -1) for level in self.levels), -1])
        return Factor(codes[self.codes], levels, self.ordered)

    def used_levels(self) -> list[str]:
        return [self.levels[code] for code in np.unique(self.codes) if code >= 0]


class Matrix(NamedTuple):
    values: Floats
    names: list[str]


Value = Floats | Logical | Factor | Matrix


def label(level: Any) -> str:
    """Return the text that R gives a level."""
    if isinstance(level, (bool, np.bool_)):
        return "TRUE" if level else "FALSE"
    if isinstance(level, (float, np.floating)):
        return str(int(level)) if float(level).is_integer() else number_label(float(level))
    return str(level)


def from_column(column: pd.Series, name: str) -> Value:
    if hasattr(getattr(column.dtype, "pyarrow_dtype", None), "index_type"):  # An Arrow dictionary.
        column = pd.Series(column.array.__arrow_array__().to_pandas())
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [label(level) for level in column.cat.categories]
        if len(set(levels)) < len(levels):
            raise ValueError(f"column {name!r} has different categories that are spelled alike")
        return Factor(column.cat.codes.to_numpy(np.intp), levels, bool(column.cat.ordered))
    if column.dtype.kind not in "fiu" and column.isna().all():
        return np.full(len(column), np.nan)
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind == "string":
        codes, texts = pd.factorize(column.to_numpy(object, na_value=None), sort=True)
        return Factor(codes, [str(text) for text in texts], is_text=True)
    values = column_values(column, f"column {name!r}")
    return Logical(values) if kind == "boolean" else values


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


def to_python(value: Value) -> Any:
    """Present a value to a user's function, which cannot then change the data."""
    if isinstance(value, Factor):
        return value.labels()
    return np.array(value if isinstance(value, np.ndarray) else value.values)[()]


def array_of(value: Value) -> NDArray[Any]:
    return np.asarray(value[0] if isinstance(value, tuple) else value)


def rows_of(value: Value, rows: Any) -> Value:
    picked = np.asarray(array_of(value)[rows])
    return type(value)(picked, *value[1:]) if isinstance(value, tuple) else picked  # type: ignore[arg-type]


def is_missing(value: Value) -> NDArray[np.bool_]:
    if isinstance(value, Factor):
        return value.codes < 0
    missing = np.isnan(array_of(value))
    return missing.any(axis=1) if missing.ndim == 2 else missing


def as_numbers(value: Value) -> Floats:
    if isinstance(value, Factor):
        raise ValueError("it needs numbers, but was given text or categories")
    return array_of(value)


def as_factor(value: Value) -> Factor:
    if isinstance(value, Factor):
        return value
    if isinstance(value, Matrix):
        raise ValueError("a matrix cannot be a factor")
    if isinstance(value, Logical):
        return Factor(np.nan_to_num(value.values, nan=-1).astype(np.intp), ["FALSE", "TRUE"])
    codes, distinct = pd.factorize(np.ravel(value), sort=True)
    return Factor(codes.reshape(np.shape(value)), [label(number) for number in distinct])
