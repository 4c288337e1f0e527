"""Turns the arrays and tables that users pass into float64, or says what is wrong with them."""

from __future__ import annotations

import decimal
import math
import numbers
import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .arrays import Floats
from .text import listing

_KINDS = {"c": "complex numbers", "U": "text", "S": "text", "T": "text", "M": "dates"}
_KINDS |= {"m": "durations", "V": "records"}
_ADVICE = "Convert it to numbers, or use a formula for categories."


class Table(NamedTuple):
    """Numbers in rows and columns, with whatever labels they came with."""

    values: Floats  # (n, columns), NaN where missing. May share memory with the caller's data.
    names: list[Hashable] | None
    labels: pd.Index | None  # The index of a pandas object.
    is_vector: bool


def is_pandas(data: object) -> bool:
    return isinstance(data, (pd.DataFrame, pd.Series))


def from_other_library(data: Any) -> Any:
    """Turn a polars or Arrow table or column into pandas; leave anything else alone."""
    library = type(data).__module__.partition(".")[0]
    if library == "pyarrow":
        return data.to_pandas() if hasattr(data, "column_names") else data.to_pandas().array
    if library != "polars":
        return data
    if hasattr(data, "get_columns"):  # Column by column: polars' own conversion needs pyarrow.
        return pd.DataFrame({column.name: _from_polars(column) for column in data.get_columns()})
    if hasattr(data, "collect"):
        raise ValueError("a polars LazyFrame holds no data yet: call its collect() first")
    return _from_polars(data)


def _from_polars(column: Any) -> Any:
    kind = type(column.dtype).__name__
    if kind == "Enum":
        return pd.Categorical(column.to_list(), categories=column.dtype.categories.to_list())
    return pd.array(column.to_list(), dtype="boolean") if kind == "Boolean" else column.to_numpy()


def as_table(data: Any, name: str) -> Table:
    """Read one or two dimensions of numbers. A vector becomes one column."""
    if isinstance(data, Table):
        return data
    if type(data) is not np.ndarray:
        sparse = sys.modules.get("scipy.sparse")
        if sparse and sparse.issparse(data):
            raise ValueError(f"{name} is a sparse matrix. Pass {name}.toarray() instead.")
        converted = from_other_library(data)
        labels = data.index if is_pandas(data) else None
        if isinstance(converted, pd.DataFrame):
            return Table(_frame_values(converted, name), list(converted.columns), labels, False)
        if isinstance(converted, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
            column = pd.Series(converted)
            names = None if column.name is None else [column.name]
            return Table(column_values(column, name)[:, None], names, labels, True)
        data = converted
    values = _array_values(data, name)
    if values.ndim not in (1, 2):
        found = f"has {values.ndim} dimensions" if values.ndim else "is a single value"
        raise ValueError(f"{name} must have one or two dimensions, but {found}")
    return Table(values[:, None] if values.ndim == 1 else values, None, None, values.ndim == 1)


def as_vector(data: object, name: str, rows_of: object = None) -> Floats:
    """Read a vector, in the row order of `rows_of`, as a contiguous and writeable array."""
    values = as_table(align(data, name, rows_of), name).values
    if values.shape[1] != 1:
        raise ValueError(f"{name} must be a vector, but has {values.shape[1]} columns")
    return np.require(values[:, 0], requirements=["C", "W", "A"])


def align(data: Any, name: str, rows_of: Any) -> Any:
    """Put a pandas object in the row order of another, since pandas users expect labels to hold."""
    if not (is_pandas(data) and is_pandas(rows_of)) or len(data) != len(rows_of):
        return data
    if data.index.equals(rows_of.index):
        return data
    if data.index.is_unique and rows_of.index.is_unique:
        positions = data.index.get_indexer(rows_of.index)
        if (positions >= 0).all():
            return data.iloc[positions]
    raise ValueError(
        f"the index of {name} does not match that of the predictors, so rows cannot be paired by "
        f"label. Give both the same index, or pass {name}.to_numpy() to pair them by position."
    )


def _frame_values(frame: pd.DataFrame, name: str) -> Floats:
    if all(isinstance(kind, np.dtype) and kind.kind in "fiub" for kind in frame.dtypes):
        return frame.to_numpy(np.float64)
    return np.column_stack(
        [column_values(column, f"column {label!r} of {name}") for label, column in frame.items()]
    )


def column_values(column: pd.Series, name: str) -> Floats:
    """Read a pandas column of any numeric dtype."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise ValueError(f"{name} is categorical{_example(column.cat.categories)}. {_ADVICE}")
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan)
    return _array_values(column.to_numpy(), name)


def _array_values(data: Any, name: str) -> Floats:
    try:
        if isinstance(data, (list, tuple)) and data and np.ma.isMaskedArray(data[0]):
            data = np.ma.array(data)  # Rows that each have a mask.
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: its rows differ in length") from error
    if isinstance(data, np.ma.MaskedArray) and array.dtype.kind in "fiubO":
        array = np.where(np.ma.getmaskarray(data), np.nan, array)
    if array.dtype.kind in "OU" and (example := _example(array.flat)):
        raise ValueError(f"{name} holds text{example}, where a real number is needed. {_ADVICE}")
    if array.dtype.kind == "O":
        return np.array([_number(item, name) for item in array.flat]).reshape(array.shape)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} holds {_KINDS[array.dtype.kind]}. {_ADVICE}")
    return array.astype(np.float64, copy=False)


def _example(items: Iterable[object]) -> str:
    """Show a cell of text, if there is one: if possible, one that is not a number's spelling."""
    texts = pd.Series([str(item) for item in items if isinstance(item, str)], dtype=object)
    if texts.empty:
        return ""
    return f", such as {texts[pd.to_numeric(texts, errors='coerce').isna().argmax()]!r}"


def _number(item: object, name: str) -> float:
    if item is None or item is pd.NA:
        return math.nan
    if isinstance(item, (numbers.Real, np.bool_, decimal.Decimal)):
        try:
            return float(item)
        except OverflowError as error:
            raise ValueError(f"{name} holds a number too large for a double") from error
    what = f"text ({item!r})" if isinstance(item, (str, bytes)) else f"a {type(item).__name__}"
    raise ValueError(f"{name} holds {what} where a real number is needed. {_ADVICE}")


def check_finite(table: Table, name: str, allow_missing: bool = False) -> None:
    """Refuse infinite values, and missing ones unless allowed, naming the first."""
    good = ~np.isinf(table.values) if allow_missing else np.isfinite(table.values)
    if np.count_nonzero(good) == good.size:
        return
    row, column = (int(position) for position in np.argwhere(~good)[0])
    what = "a missing value (NaN)" if np.isnan(table.values[row, column]) else "an infinite value"
    place = f"row {row}" if table.labels is None else f"row {table.labels.to_list()[row]!r}"
    if table.names or not table.is_vector:
        place = f"column {table.names[column] if table.names else column!r}, first at {place}"
    raise ValueError(f"{name} has {what} in {place}. Remove or replace it.")


def check_lengths(arrays: Mapping[str, Sized]) -> None:
    """Refuse arrays that have no rows, or unequal numbers of them."""
    (first, rows), *others = ((name, len(array)) for name, array in arrays.items())
    for name, length in others:
        if length != rows:
            raise ValueError(f"{name} has {length} rows but {first} has {rows}")
    if rows == 0:
        raise ValueError(f"{first} has no rows")


def check_weights(weights: Floats, name: str) -> None:
    check_finite(Table(weights[:, None], None, None, True), name)
    if weights.min() < 0:
        first = int(np.argmax(weights < 0))
        raise ValueError(f"{name} must not be negative, but entry {first} is {weights[first]}")
    if not weights.any():
        raise ValueError(f"{name} is all zero; at least one weight must be positive")


def as_frame(data: Any, name: str) -> pd.DataFrame:
    """Read a table whose columns have names."""
    data = from_other_library(data)
    if isinstance(data, pd.Series):
        return data.to_frame().T.infer_objects()
    if isinstance(data, Mapping):
        one_row = all(np.ndim(column) == 0 for column in data.values())
        return pd.DataFrame([dict(data)] if one_row else dict(data))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pd.DataFrame(data)
    if not isinstance(data, pd.DataFrame):
        raise ValueError(f"{name} must be a data frame or a dict, not {type(data).__name__}")
    return data


def select_columns(frame: pd.DataFrame, names: Sequence[Hashable]) -> pd.DataFrame:
    """Take columns by name. Repeated names are safe only if the columns are just as before."""
    present = list(frame.columns)
    if present == list(names):
        return frame
    counts = Counter(present)
    wanted = Counter(names)
    if missing := [name for name in wanted if name not in counts]:
        raise ValueError(f"the data lack these columns: {listing(missing)}")
    if repeated := [name for name in wanted if counts[name] > 1 or wanted[name] > 1]:
        raise ValueError(
            f"columns cannot be matched by name, because these names are repeated: "
            f"{listing(repeated)}. Make them unique."
        )
    positions = {name: position for position, name in enumerate(present)}
    return frame.iloc[:, [positions[name] for name in names]]


def as_labels(y: Any, name: str) -> pd.Series:
    """Read one label of any type for each row."""
    y = from_other_library(y)
    if isinstance(y, np.ma.MaskedArray):
        y = np.where(np.ma.getmaskarray(y), None, y.data) if y.mask.any() else y.data  # type: ignore[call-overload]
    if isinstance(y, (pd.DataFrame, np.ndarray)) and y.ndim != 1:
        if y.ndim != 2 or y.shape[1] != 1:
            raise ValueError(f"{name} must hold one label for each row, but has shape {y.shape}")
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[:, 0]
    return without_dictionary(pd.Series(y))


def without_dictionary(column: pd.Series) -> pd.Series:
    """Make an Arrow dictionary a Categorical, with which pandas can do far more."""
    if not hasattr(getattr(column.dtype, "pyarrow_dtype", None), "index_type"):
        return column
    categories = column.array.__arrow_array__().to_pandas().array
    return pd.Series(categories, column.index, name=column.name)
