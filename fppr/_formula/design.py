"""Builds R's model matrix from evaluated variables, for training rows and for new ones."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.limits import check_memory
from .._base.tables import Table, as_frame, is_pandas
from .._base.text import listing
from .._base.warnings import warn
from .contrasts import coding
from .expressions import Evaluator, State
from .syntax import parse
from .terms import Term
from .values import Factor, Logical, Matrix, Value, array_of, as_factor, is_missing


class Variable(NamedTuple):
    """How one variable of a formula becomes columns."""

    expression: str
    suffixes: list[str]  # Of its columns' names; for a factor, when it has contrasts.
    levels: list[str] | None = None
    contrasts: Floats | None = None  # None if every term gives the factor a column for each level.
    unused: Sequence[str] = ()  # Levels that were declared, but in no training row.

    def names(self, contrasted: bool) -> list[str]:
        suffixes = self.suffixes if contrasted or self.levels is None else self.levels
        return [self.expression + suffix for suffix in suffixes]


def describe(expression: str, value: Value, contrast: Any, contrasted: bool) -> Variable:
    """Describe a variable from its training values. `contrast` is the user's choice, or None."""
    if not isinstance(value, (Factor, Logical)):
        if contrast is not None:
            raise ValueError(f"contrasts names {expression}, which is not a factor")
        wide = isinstance(value, Matrix) and len(value.names) > 1
        return Variable(expression, value.names if wide else [""])  # type: ignore[union-attr]
    factor = as_factor(value)
    used = factor.used_levels()
    levels = used if factor.is_text else factor.levels
    if len(levels) < 2:
        raise ValueError(f"the factor {expression} has fewer than two levels; drop it")
    unused = sorted(set(levels) - set(used))
    if not contrasted:
        return Variable(expression, [], levels, None, unused)
    check_memory(8 * len(levels) ** 2, f"the factor {expression}, with {len(levels)} levels,")
    default = "poly" if factor.ordered else "treatment"
    matrix = coding(default if contrast is None else contrast, levels, expression)
    return Variable(expression, matrix.names, levels, matrix.values, unused)


def without_intercept(terms: list[Term], is_factor: Sequence[bool]) -> list[Term]:
    """Give the first factor a column for each level, as R does when there is no intercept."""
    places = ((k, v) for k, term in enumerate(terms) for v, _ in term if is_factor[v])
    first = next(places, None)
    return [
        [(v, contrasted and (k, v) != first) for v, contrasted in term]
        for k, term in enumerate(terms)
    ]


class Design(NamedTuple):
    """All that is needed to make the model matrix of new rows."""

    variables: list[Variable]
    terms: list[Term]
    states: dict[str, State]
    outside: Mapping[str, Any]  # Constants and functions from where the formula was written.
    r_version: str

    @property
    def named(self) -> bool:
        return True

    @property
    def names(self) -> list[Hashable]:
        """Name the columns. Within a term, the first variable changes fastest."""
        parts = ([self.variables[v].names(c) for v, c in reversed(term)] for term in self.terms)
        return [":".join(reversed(names)) for part in parts for names in itertools.product(*part)]

    @property
    def groups(self) -> list[tuple[Hashable, list[int]]]:
        """List each column of the data with the columns of the matrix that depend on it."""
        groups: dict[Hashable, list[int]] = {}
        sources = [parse(variable.expression).names() for variable in self.variables]
        start = 0
        for term in self.terms:
            end = start + self._width(term)
            for name in dict.fromkeys(name for v, _ in term for name in sources[v]):
                if name not in self.outside and name not in (
                    "TRUE",
                    "FALSE",
                    "True",
                    "False",
                    "pi",
                    "NA",
                ):
                    groups.setdefault(name, []).extend(range(start, end))
            start = end
        return list(groups.items())

    def _width(self, term: Term) -> int:
        return math.prod(len(self.variables[v].names(contrasted)) for v, contrasted in term)

    def read(self, new: Any) -> Table:
        frame = as_frame(new, "new")
        evaluator = Evaluator(frame, self.outside, self.states, self.r_version)
        values = [evaluator.variable(parse(variable.expression)) for variable in self.variables]
        labels = frame.index if is_pandas(new) else None
        return Table(self.matrix(values), self.names, labels, False)

    def matrix(self, values: Sequence[Value]) -> Floats:
        n = len(array_of(values[0]))
        width = sum(map(self._width, self.terms))
        check_memory(8 * n * width, f"a model matrix of {n} rows and {width} columns")
        values = [_conform(*pair) for pair in zip(self.variables, values, strict=True)]
        with np.errstate(all="ignore"):
            matrix = np.hstack([self._columns(term, values, n) for term in self.terms])
        matrix[np.any([is_missing(value) for value in values], axis=0)] = np.nan
        return matrix

    def _columns(self, term: Term, values: Sequence[Value], n: int) -> Floats:
        product = np.ones((n, 1, 1))
        for v, contrasted in term:
            variable, value = self.variables[v], values[v]
            if not isinstance(value, Factor):
                product = product * array_of(value).reshape(n, len(variable.suffixes), 1)
            elif contrasted and variable.contrasts is not None:
                product = product * variable.contrasts[value.codes][:, :, None]
            else:
                chosen = value.codes[:, None] == np.arange(len(value.levels))
                product = product * chosen[:, :, None]
            product = product.reshape(n, 1, product.shape[1] * product.shape[2])
        return product[:, 0]


def _conform(variable: Variable, value: Value) -> Value:
    """Return a value with the levels that training had, or refuse it."""
    name = variable.expression
    if variable.levels is None:
        if isinstance(value, Factor):
            raise ValueError(f"{name} held numbers in training, but now holds text or categories")
        if math.prod(array_of(value).shape[1:]) != len(variable.suffixes):
            raise ValueError(
                f"{name} had {len(variable.suffixes)} columns in training, but not now"
            )
        return value
    factor = as_factor(value)
    used, known = factor.used_levels(), set(variable.levels)
    if unknown := [level for level in used if level not in known]:
        raise ValueError(
            f"{name} has levels that training did not have: {listing(unknown)}. "
            f"The model knows {listing(variable.levels)}."
        )
    if unseen := [level for level in used if level in variable.unused]:
        warn(
            f"no training row had level {listing(unseen)} of {name}, so predictions for it rest "
            "on no data. Do not rely on them."
        )
    return factor.recoded(variable.levels)
