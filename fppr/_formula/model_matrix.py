"""Builds R's model matrix from evaluated variables, for training rows and for new ones."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.limits import check_memory
from .._base.tables import Table, is_pandas
from .._base.text import listing
from .._base.warnings import warn
from .._numerics.r_build import RBuild
from .contrasts import contrast_matrix
from .expressions import Evaluator, Memory
from .functions.table import Learnt
from .named_terms import TermSpec
from .source import Source
from .syntax import Node, parse
from .terms import Term
from .values import (
    Coding,
    Factor,
    Logical,
    Matrix,
    Value,
    array_of,
    as_factor,
    conformed,
    is_missing,
)


class Variable(NamedTuple):
    """How one variable of a formula becomes columns."""

    expression: str
    suffixes: list[str]  # Of its columns' names; for a factor, when it has contrasts.
    levels: list[str] | None = None
    contrasts: Floats | None = None  # None if every term gives the factor a column for each level.
    unused: Sequence[str] = ()  # Levels that were declared, but in no training row.
    evaluated: str | None = None  # What to evaluate on new rows, if not the expression itself.

    is_grouping: bool = False  # For a random intercept: its one column numbers the levels.

    def endings(self, contrasted: bool) -> list[str]:
        return self.suffixes if contrasted or self.levels is None else self.levels


def levels_of(value: Value) -> list[str] | None:
    """Return the levels that a variable's training values give it, if it is a factor."""
    if not isinstance(value, (Factor, Logical)):
        return None
    factor = as_factor(value)
    return factor.used_levels() if factor.is_text else factor.levels


def check_width(values: Sequence[Value], terms: list[Term]) -> None:
    """Refuse a model matrix that could not be fitted, before any of it is made."""
    sizes = [len(levels_of(v) or ()) or math.prod(array_of(v).shape[1:]) for v in values]
    fewer = [size - isinstance(v, (Factor, Logical)) for v, size in zip(values, sizes, strict=True)]
    width = sum(math.prod(fewer[v] if c else sizes[v] for v, c in term) for term in terms)
    n = len(array_of(values[0]))
    # The matrix and two copies; the contrasts, and the Gram matrix of a fit.
    check_memory(24 * width * (n + width), f"a model matrix of {n:,} rows and {width:,} columns")


def describe(expression: str, value: Value, contrast: Any, contrasted: bool, r: RBuild) -> Variable:
    """Describe a variable from its training values. `contrast` is the user's choice, or None."""
    levels = levels_of(value)
    if levels is None:
        if contrast is not None:
            raise ValueError(f"contrasts names {expression}, which is not a factor")
        wide = isinstance(value, Matrix) and len(value.names) > 1
        return Variable(expression, value.names if wide else [""])  # type: ignore[union-attr]
    if len(levels) < 2:
        raise ValueError(f"the factor {expression} has fewer than two levels; drop it")
    factor = as_factor(value)
    unused = sorted(set(levels) - set(factor.used_levels()))
    if not contrasted:
        return Variable(expression, [], levels, None, unused)
    coding = factor.coding if contrast is None and factor.coding else Coding(contrast)
    default = "poly" if factor.ordered else "treatment"
    chosen = default if coding.contrast is None else coding.contrast
    matrix = contrast_matrix(chosen, levels, expression, r, coding.base)
    count = coding.how_many or (len(levels) - 1 if coding is factor.coding else len(matrix.names))
    if count > len(matrix.names):
        raise ValueError(
            f"{expression} has {len(matrix.names)} contrasts, not {count}; set how.many"
        )
    return Variable(expression, matrix.names[:count], levels, matrix.values[:, :count], unused)


def describe_grouping(expression: str, value: Value) -> Variable:
    if isinstance(value, Matrix):
        raise ValueError(f"(1 | {expression}) needs one label for each row")
    levels = as_factor(value).used_levels()
    if len(levels) < 2:
        raise ValueError(f"the factor {expression} has fewer than two levels; drop it")
    return Variable(expression, [""], levels, is_grouping=True)


class Design(NamedTuple):
    """All that is needed to make the model matrix of new rows."""

    variables: list[Variable]
    terms: list[Term]
    states: dict[str, Learnt]
    outside: Mapping[str, Any]  # Constants and functions from where the formula was written.
    r: RBuild
    columns: list[str]  # See `Memory`.
    tables: dict[str, list[str]]
    offsets: Sequence[str] = ()
    named_terms: Sequence[TermSpec] = ()

    @property
    def named(self) -> bool:
        return True

    @property
    def names(self) -> list[Hashable]:
        """Name the columns. Within a term, the first variable changes fastest."""
        names: list[Hashable] = []
        for term in self.terms:
            partial_names = [""]
            for v, contrasted in term:
                name = self.variables[v].expression
                endings = self.variables[v].endings(contrasted)
                partial_names = [
                    f"{start}:{name}{end}" for end in endings for start in partial_names
                ]
            names += [text[1:] for text in partial_names]
        return names

    @property
    def groups(self) -> list[tuple[Hashable, list[int]]]:
        """List each column of the data with the columns of the matrix that depend on it."""
        groups: dict[Hashable, list[int]] = {}
        sources = [self._sources(variable) for variable in self.variables]
        for term, span in zip(self.terms, self.spans, strict=True):
            for name in dict.fromkeys(name for v, _ in term for name in sources[v]):
                groups.setdefault(name, []).extend(span)
        return list(groups.items())

    @property
    def spans(self) -> list[range]:
        """Where each term's columns stand in the matrix."""
        edges = itertools.accumulate(map(self._width, self.terms), initial=0)
        return list(itertools.starmap(range, itertools.pairwise(edges)))

    def _sources(self, variable: Variable) -> list[str]:
        """Return the columns that a variable reads, such as ``a``, ``d$b`` or ``X[, 1]``."""
        pending = [parse(variable.evaluated or variable.expression)]
        found = []
        while pending:
            node = pending.pop()
            whole = (
                node.arguments[0] if node.kind == "field" or node.is_operator("[", "[[") else node
            )
            if whole.kind == "name" and whole.value in self.tables:
                found.append(node.text)
            elif node.kind == "name" and node.value in self.columns:
                found.append(node.value)
            else:
                pending.extend(reversed(node.arguments))
        return found

    def _width(self, term: Term) -> int:
        return math.prod([len(self.variables[v].endings(contrasted)) for v, contrasted in term])

    def read(self, new: Any, unseen_are_missing: bool = False) -> Table:
        """R predicts for a level that was declared but in no training row, so `ppr` does too."""
        evaluator = self.evaluator(new)
        values = evaluator.variables([parse(v.evaluated or v.expression) for v in self.variables])
        pairs = zip(self.variables, values, strict=True)
        values = [_checked_for_unseen(*pair, unseen_are_missing) for pair in pairs]
        labels = evaluator.source.frame.index if is_pandas(new) else None
        return Table(self.matrix(values), self.names, labels, False)

    def evaluator(self, new: Any) -> Evaluator:
        """Return an evaluator of new rows. It has copies, so it teaches the model nothing."""
        states = {call: dict(state) for call, state in self.states.items()}
        memory = Memory(states, dict.fromkeys(self.columns), dict(self.tables))
        source = Source.read(new, memory.tables)
        return Evaluator(source, self.outside, self.r, memory)

    def matrix(self, values: Sequence[Value]) -> Floats:
        n = len(array_of(values[0]))
        width = sum(map(self._width, self.terms))
        check_memory(8 * n * width, f"a model matrix of {n} rows and {width} columns")
        values = [_conform(*pair) for pair in zip(self.variables, values, strict=True)]
        with np.errstate(all="ignore"):
            blocks = [
                reduce(_crossed, (_columns(self.variables[v], values[v], c) for v, c in term))
                for term in self.terms
            ]
        matrix = np.concatenate(blocks, axis=1, dtype=np.float64)
        matrix[reduce(np.logical_or, map(is_missing, values))] = np.nan
        return matrix


def _columns(variable: Variable, value: Value, contrasted: bool) -> Floats:
    if not isinstance(value, Factor):
        numbers = array_of(value)
        return numbers if numbers.ndim == 2 else numbers[:, None]
    if contrasted and variable.contrasts is not None:
        return variable.contrasts[value.codes]
    return value.codes[:, None] == np.arange(len(value.levels))


def _crossed(first: Floats, second: Floats) -> Floats:
    """Multiply each column of the first by each of the second. The first changes fastest."""
    products = first[:, None, :] * second[:, :, None]
    return products.reshape(len(first), first.shape[1] * second.shape[1])


def _conform(variable: Variable, value: Value) -> Value:
    """Return a value with the levels that training had, or refuse it."""
    name = variable.expression
    if variable.is_grouping and variable.levels:  # A new level comes after all the others.
        codes = conformed(as_factor(value), variable.levels, name, allows_new=True).codes
        return np.where(is_missing(value), np.nan, np.where(codes < 0, len(variable.levels), codes))
    if variable.levels is None:
        if isinstance(value, Factor):
            raise ValueError(f"{name} held numbers in training, but now holds text or categories")
        if math.prod(array_of(value).shape[1:]) != len(variable.suffixes):
            raise ValueError(
                f"{name} had {len(variable.suffixes)} columns in training, but not now"
            )
        return value
    return conformed(as_factor(value), variable.levels, name)


def _checked_for_unseen(variable: Variable, value: Value, are_missing: bool) -> Value:
    if not (variable.unused and variable.levels) or variable.is_grouping:
        return value
    factor = conformed(as_factor(value), variable.levels, variable.expression)
    if not (unseen := [level for level in factor.used_levels() if level in variable.unused]):
        return value
    outcome = "are NaN" if are_missing else "rest on no data. Do not rely on them"
    warn(
        f"no training row had level {listing(unseen)} of {variable.expression}, so predictions "
        f"for it {outcome}."
    )
    return factor.recoded([v for v in variable.levels if v not in unseen]) if are_missing else value


def total_offset(evaluator: Evaluator, offsets: Iterable[Node]) -> Floats:
    total = np.zeros(len(evaluator.source))
    for node in offsets:
        value = evaluator.variable(node)
        if isinstance(value, (Factor, Matrix)):
            raise ValueError(f"{node} must be one number for each row")
        total += array_of(value)
    return total
