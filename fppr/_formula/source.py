"""Finds the columns that a formula names: in the data frame, or in tables beside it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._base.tables import as_frame
from .._base.text import listing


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
        return name in self.vectors or bool(self._labels(name))

    def names(self) -> Iterator[str]:
        yield from map(str, self.frame.columns.tolist())

    def names_read(self) -> list[str]:
        return list(self._columns)

    def column(self, name: str) -> pd.Series:
        if name not in self._columns:
            self._columns[name] = self._find(name)
        return self._columns[name]

    def _find(self, name: str) -> pd.Series:
        if name in self.vectors:
            return pd.Series(self.vectors[name], self.frame.index)
        labels = self._labels(name)
        if not labels:
            known = listing(self.names())
            raise ValueError(f"the data have no column {name!r}; their columns are {known}")
        if len(labels) > 1:
            raise ValueError(f"the data have more than one column named {name!r}; rename them")
        return self.frame[labels[0]]

    def _labels(self, name: str) -> list[Hashable]:
        """Return the labels that are spelled as `name`. They need not be text, or unique."""
        columns = self.frame.columns
        if columns.inferred_type == "string" and columns.is_unique:
            return [name] if name in columns else []
        return self._by_spelling.get(name, [])

    @cached_property
    def _by_spelling(self) -> dict[str, list[Hashable]]:
        labels = defaultdict(list)
        for label in self.frame.columns.tolist():
            labels[str(label)].append(label)
        return labels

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
