"""Evaluates the expressions of a formula, with R's meaning for each name and function."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base.arrays import Mask
from .._numerics.r_build import RBuild
from .carried_contrasts import with_carried_contrasts
from .functions import find_function
from .functions.earlier import EARLIER_FUNCTIONS
from .functions.operators import chosen_positions
from .functions.table import FUNCTIONS, Learnt, Site
from .source import Source
from .syntax import Node
from .values import (
    Dates,
    Factor,
    Logical,
    Matrix,
    Value,
    Whole,
    array_of,
    as_numbers,
    from_column,
    from_python,
    is_missing,
    to_python,
)

CONSTANTS: dict[str, Value | None] = {
    **dict.fromkeys(("TRUE", "True", "T"), Logical(np.array(1.0))),
    **dict.fromkeys(("FALSE", "False", "F"), Logical(np.array(0.0))),
    **dict.fromkeys(("NA_real_", "NaN"), np.array(math.nan)),
    "NA": Logical(np.array(math.nan)),
    "Inf": np.array(math.inf),
    "pi": np.array(math.pi),
    "NULL": None,
}


@dataclass
class Memory:
    """What evaluating on the training rows leaves for evaluating on new ones."""

    states: dict[str, Learnt]  # By call; and, after a "$", by column of dates.
    columns: dict[str, None]  # The names that were columns, and so are never constants.
    tables: dict[str, list[str]]  # The names in each matrix or data frame.


class Evaluator:
    """Evaluates on one source of rows. `outside` has the user's constants and functions."""

    def __init__(
        self,
        source: Source,
        outside: Mapping[str, Any],
        r: RBuild,
        memory: Memory | None = None,
    ) -> None:
        self.source = source
        self.outside = outside
        self.r = r
        self.memory = memory or Memory({}, {}, {})
        self._is_training = memory is None
        self._known: dict[str, Any] = {}  # A second poly(a, 2) must not take itself for new rows.
        self._variables: set[str] = set()  # Those of the known that have a value for each row.

    def variable(self, node: Node) -> Value:
        return self.variables([node])[0]

    def variables(self, nodes: Sequence[Node]) -> list[Value]:
        """Evaluate expressions that must have a value for every row."""
        with np.errstate(all="ignore"):  # As a decorator, it would be blamed for our warnings.
            values = list(map(self.evaluate, nodes))
            rows = (len(self.source),)
        for node, value in zip(nodes, values, strict=True):
            if value is None or array_of(value).shape[:1] != rows:
                raise ValueError(
                    f"{node} in the formula does not give a value for each row of the data"
                )
        self._variables.update(node.text for node in nodes)
        return values

    def missing(self, node: Node) -> Mask:
        """Tell where an expression is missing. A plain column may be of any type."""
        if node.text in self._variables:
            return is_missing(self._known[node.text])
        if node.kind == "name" and node.value in self.source:
            return self.source.column(node.value).isna().to_numpy()
        return is_missing(self.variable(node))

    def evaluate(self, node: Node) -> Any:
        if node.text not in self._known:
            self._known[node.text] = self._evaluate(node)
        return self._known[node.text]

    def _evaluate(self, node: Node) -> Value | None:
        match node.kind:
            case "number":
                return np.array(node.number_in(self.r))
            case "whole":
                return Whole(np.array(node.value))
            case "string":
                return Factor(np.array(0), [node.value], is_text=True)
            case "name" | "dot":
                return self._look_up(node.value)
            case "empty":
                return None
            case "sum":
                total = self.evaluate(node.arguments[0])
                for sign, part in zip(node.value, node.arguments[1:], strict=True):
                    right = self.evaluate(part)
                    with _blaming(node):
                        total = FUNCTIONS[sign].apply(total, right)
                return total
        if node.kind == "field" or (
            node.is_operator("[", "[[") and self._is_table(node.arguments[0])
        ):
            return self._part_of_table(node)
        return self._call(node)

    def _look_up(self, name: str) -> Value | None:
        if name in self.outside and not callable(self.outside[name]):
            return from_python(self.outside[name], name)
        if name in self.source.tables or (name in self.memory.tables and name not in self.source):
            return self._table_columns(name, range(len(self._names_in(name))))
        if name in CONSTANTS and name not in self.source and name not in self.memory.columns:
            return CONSTANTS[name]
        self.memory.columns[name] = None
        numbers = self.source.plain_numbers(name)
        return self._from_column(self.source.column(name), name) if numbers is None else numbers

    def _from_column(self, column: pd.Series, name: str) -> Value:
        value = from_column(column, name)
        if isinstance(value, Factor):
            return with_carried_contrasts(value, column)
        if not isinstance(value, Dates):
            return value
        unit = self.memory.states.setdefault(f"${name}", {"unit": value.unit})["unit"]
        return value if unit == value.unit else Dates(value.values * value.unit / unit, unit)

    def _is_table(self, node: Node) -> bool:
        if node.kind != "name" or node.value in self.outside or node.value in self.source:
            return False
        return node.value in self.source.tables or not self._is_training

    def _names_in(self, table: str) -> list[str]:
        if table not in self.memory.tables:
            self.memory.tables[table] = self.source.table_columns(table)
        return self.memory.tables[table]

    def _part_of_table(self, node: Node) -> Value:
        table, *indices = node.arguments
        if not self._is_table(table):
            raise ValueError(
                f"{node} in the formula needs {table} to be one of your data frames, with a row "
                "for each row of the data"
            )
        if node.kind == "field":
            indices = [Node("string", node.value)]
        names = self._names_in(table.value)
        chosen = list(map(self.evaluate, indices))
        with _blaming(node):
            if len(chosen) != 1 and (len(chosen) != 2 or chosen[0] is not None):
                raise ValueError("only columns can be chosen; choose rows with subset")
            return self._table_columns(table.value, chosen_positions(chosen[-1], names))

    def _table_columns(self, table: str, positions: Sequence[int]) -> Value:
        names = self._names_in(table)
        columns = [
            self._from_column(self.source.table_column(table, names, k), f"{table}${names[k]}")
            for k in positions
        ]
        if len(columns) == 1:
            return columns[0]
        with _blaming(Node("name", table)):
            return Matrix(
                np.column_stack(list(map(as_numbers, columns))), [names[k] for k in positions]
            )

    def _call(self, node: Node) -> Value | None:
        own = self.outside.get(node.value)
        if callable(own):
            pairs = list(zip(node.keywords, map(self.evaluate, node.arguments), strict=True))
            with _blaming(node):
                plain = [to_python(value) for key, value in pairs if not key]
                named = {key: to_python(value) for key, value in pairs if key}
                return from_python(own(*plain, **named), node.text)
        with _blaming(node):
            earlier = None if self._is_training else EARLIER_FUNCTIONS.get(node.value)
            function = earlier or find_function(node.value)
            plain, named = function.match(node)
        arguments = list(map(self.evaluate, plain))
        options = {k: n if k in function.quoted else self.evaluate(n) for k, n in named.items()}
        if function.takes_site:
            state = self.memory.states.setdefault(node.text, {})
            options["site"] = Site(node, state, self.r, self._is_training, self.evaluate)
        with _blaming(node):
            return function.call(arguments, options)


@contextlib.contextmanager
def _blaming(node: Node) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{node} in the formula cannot be evaluated: {error}") from error
