"""Finds the columns that a formula names: in the data frame, or in tables beside it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.tables import as_frame
from .._base.text import listing
from .values import Value, from_numbers

_FEW_CELLS = 3000  # Converting so many takes about as long as making one Series.


class Source:
    """The rows that a formula is evaluated on.

    `vectors` and `tables` have a value or a row for each of them, as ``z``, ``X`` and ``d`` do in
    ``y ~ z + X[, 1] + d$a``.
    """

    def __init__(
        self, frame: pd.DataFrame, vectors: Mapping[str, Any], tables: Mapping[str, Any]
    ) -> None:
        self.frame = frame
        self.vectors = vectors
        self.tables = tables
        self._columns: dict[str, pd.Series] = {}  # pandas is slow to hand one over.
        self._names_read: dict[str, None] = {}

    @classmethod
    def read(cls, new: Any, table_names: Collection[str], name: str = "new") -> Source:
        """Read a user's rows. A dict may hold tables, and a matrix stands for the only table."""
        if isinstance(new, pd.DataFrame):
            return cls(new, {}, {})
        if isinstance(new, np.ndarray) and new.ndim == 2 and len(table_names) == 1:
            new = dict.fromkeys(table_names, new)
        tables = {}
        if isinstance(new, Mapping):
            tables = {key: value for key, value in new.items() if np.ndim(value) == 2}
            new = {key: value for key, value in new.items() if key not in tables}
            new = new or pd.DataFrame(index=range(max(map(len, tables.values()), default=0)))
        return cls(as_frame(new, name), {}, tables)

    def __len__(self) -> int:
        return len(self.frame.index)

    def __contains__(self, name: str) -> bool:
        return name in self.vectors or name in self._positions

    def names(self) -> Iterator[str]:
        yield from map(str, self.frame.columns.tolist())

    def names_read(self) -> list[str]:
        return list(self._names_read)

    def plain_numbers(self, name: str) -> Value | None:
        """Return a column of numpy's numbers from a small frame, without the cost of a Series."""
        position = None if name in self.vectors else self._positions.get(name)
        if position is None or len(self) * len(self._positions) > _FEW_CELLS:
            return None
        cells, dtypes = self._cells
        if not (isinstance(dtype := dtypes[position], np.dtype) and dtype.kind in "fiub"):
            return None
        self._names_read[name] = None
        return from_numbers(cells[:, position], cells[:, position].astype(np.float64), dtype.kind)

    @cached_property
    def _cells(self) -> tuple[NDArray[np.object_], list[object]]:
        return self.frame.to_numpy(object), self.frame.dtypes.tolist()

    def column(self, name: str) -> pd.Series:
        self._names_read[name] = None
        if name not in self._columns:
            self._columns[name] = self._find(name)
        return self._columns[name]

    def _find(self, name: str) -> pd.Series:
        if name in self.vectors:
            return pd.Series(self.vectors[name], self.frame.index)
        if name not in self._positions:
            known = listing(self.names())
            raise ValueError(f"the data have no column {name!r}; their columns are {known}")
        if (position := self._positions[name]) is None:
            raise ValueError(f"the data have more than one column named {name!r}; rename them")
        return self.frame.iloc[:, position]

    @cached_property
    def _positions(self) -> dict[str, int | None]:
        """By each label's spelling, since labels need not be text. None marks a repeated one."""
        positions: dict[str, int | None] = {}
        for position, name in enumerate(self.names()):
            positions[name] = None if name in positions else position
        return positions

    def table_columns(self, table: str) -> list[str]:
        """Return the names in a table. If there is no such table, the data frame stands for it."""
        given = self.tables.get(table, self.frame)
        names = getattr(given, "columns", None)
        return list(map(str, range(1, np.shape(given)[1] + 1) if names is None else names))

    def table_column(self, table: str, names: list[str], position: int) -> pd.Series:
        """Return a column of a table that had `names` in training."""
        name = names[position]
        if table not in self.tables:
            spellings = f"{table}${name}", table + name, f"{table}.{name}"
            return self.column(next((text for text in spellings if text in self), name))
        given = self.tables[table]
        present = self.table_columns(table)
        if isinstance(given, pd.DataFrame) and name in present:
            return given.iloc[:, present.index(name)]
        if len(present) != len(names) or (isinstance(given, pd.DataFrame) and not name.isdigit()):
            raise ValueError(f"{table} must have the columns {listing(names)}, as in training")
        return pd.Series(np.asarray(given)[:, position])
