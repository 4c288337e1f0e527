"""From a formula, data, subset and weights to the rows and the model matrix that R would fit."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import check_choice
from .._base.tables import Table, align, as_frame, as_vector, from_other_library
from .._base.text import listing
from .._base.warnings import calling_frame, warn
from .._formula.design import Design, describe, without_intercept
from .._formula.expressions import DOCUMENTED, Evaluator
from .._formula.syntax import Node, parse
from .._formula.terms import expand
from .._formula.values import Factor, Logical, Matrix, Value, array_of, is_missing, rows_of

_DOT = Node("name", ".")


class ModelFrame(NamedTuple):
    """The complete rows of the subset."""

    x: Table
    design: Design
    response: Value
    response_name: str
    response_column: pd.Series | None  # As given, if the response is a plain column.
    weights: Any
    rows: NDArray[np.intp]  # Their positions in the data.
    shown: pd.Index  # The rows that results are shown for.
    kept: NDArray[np.bool_] | None

    def labels(self) -> pd.Series:
        """Return the response as class labels."""
        response = self.response
        if self.response_column is not None:
            return self.response_column
        if isinstance(response, Matrix):
            raise ValueError(f"the response {self.response_name} must be one label for each row")
        if isinstance(response, Factor):
            return pd.Series(pd.Categorical.from_codes(response.codes, pd.Index(response.levels)))
        return pd.Series(response.values == 1 if isinstance(response, Logical) else response)


class FormulaCall(NamedTuple):
    """The arguments that describe data, kept so that `update` can change some."""

    formula: str
    data: pd.DataFrame | None  # None in a model that was loaded.
    weights: Any
    subset: Any
    na_action: str
    contrasts: Mapping[str, Any] | None
    r_version: str
    outside: Mapping[str, Any]  # What the formula takes from where it was written.

    @classmethod
    def capture(
        cls,
        formula: str,
        data: Any,
        weights: Any,
        subset: Any,
        na_action: str,
        contrasts: Any,
        r_version: str,
        outside: Mapping[str, Any] | None = None,
    ) -> FormulaCall:
        """Copy the arguments, and whatever the formula names that the data lack."""
        if isinstance(na_action, str):
            na_action = na_action.removeprefix("na.")
        check_choice(na_action, "na_action", ("omit", "exclude", "fail"))
        if not (contrasts is None or isinstance(contrasts, Mapping)):
            raise ValueError("contrasts must be a dict from factors to their contrasts")
        frame = pd.DataFrame() if data is None else as_frame(data, "data").copy()
        columns = set(map(str, frame.columns))
        trees = [*_sides(formula), *_expressions(columns, weights, subset)]
        found = {**(outside or {}), **_look_outside(trees, columns)}
        found = {
            name: value for name, value in found.items() if callable(value) or name not in columns
        }
        if data is None:
            lengths = [len(value) for value in found.values() if np.ndim(value) == 1]
            if not lengths:
                raise ValueError("a formula needs data: pass a data frame as data=")
            frame = pd.DataFrame(index=pd.RangeIndex(max(lengths)))
        weights, subset, contrasts = copy.deepcopy(
            (from_other_library(weights), from_other_library(subset), contrasts)
        )
        return cls(formula, frame, weights, subset, na_action, contrasts, r_version, found)

    def changed(self, changes: dict[str, Any]) -> FormulaCall:
        if self.data is None and "data" not in changes:
            raise ValueError("a loaded model does not keep its data frame: pass data= as well")
        if "formula" in changes:
            new = changes["formula"]
            if isinstance(new, str) and new.lstrip().startswith("~"):  # The same response.
                new = "." + new
            sides = map(_replace_dot, _sides(new), _sides(self.formula))
            changes = changes | {"formula": " ~ ".join(map(str, sides))}
        return FormulaCall.capture(*self._replace(**changes))

    def frame(self) -> ModelFrame:
        """Evaluate on all the data, as R does, and only then choose rows."""
        assert self.data is not None
        left, right = _sides(self.formula)
        dot = [name for name in map(str, self.data.columns) if name not in left.names()]
        nodes, terms = expand(right, left, dot)
        evaluator = self._evaluator(self.data)
        used = sorted({v for term in terms for v, _ in term})
        values = {str(node): evaluator.variable(node) for node in (left, *(nodes[v] for v in used))}
        missing = {name: is_missing(value) for name, value in values.items()}
        # As in R, a variable that "-" removed still loses its missing rows.
        missing |= {str(node): evaluator.missing(node) for node in nodes if str(node) not in values}
        weights = self._weights(evaluator)
        if weights is not None:
            missing["the weights"] = np.isnan(weights)

        chosen = self._chosen_rows(evaluator)
        complete = self._complete_rows(missing, chosen)
        rows = chosen[complete]
        _warn_of_undefined([left, *nodes], evaluator, missing, chosen)

        names = [str(nodes[v]) for v in used]
        columns = [rows_of(values[name], rows) for name in names]
        terms = [[(used.index(v), contrasted) for v, contrasted in term] for term in terms]
        terms = without_intercept(terms, [isinstance(c, (Factor, Logical)) for c in columns])
        contrasted = {v for term in terms for v, flag in term if flag}
        contrasts = self._contrasts(names)
        variables = [
            describe(name, column, contrasts.get(name), v in contrasted)
            for v, (name, column) in enumerate(zip(names, columns, strict=True))
        ]
        needed = {node.value for v in used for node in nodes[v].walk()}
        outside = {name: value for name, value in evaluator.outside.items() if name in needed}
        design = Design(variables, terms, evaluator.states, outside, self.r_version)

        excludes = self.na_action == "exclude" and not complete.all()
        plain = left.kind == "name" and left.value in evaluator.positions
        return ModelFrame(
            Table(design.matrix(columns), design.names, self.data.index[rows], False),
            design,
            rows_of(values[str(left)], rows),
            left.value if left.kind == "name" else str(left),
            evaluator.column(left.value).iloc[rows] if plain else None,
            None if weights is None else weights[rows],
            rows,
            self.data.index[chosen if excludes else rows],
            complete if excludes else None,
        )

    def _evaluator(self, data: pd.DataFrame) -> Evaluator:
        """Treat outside vectors with a value for each row as columns, which new data must have."""
        vectors = {
            name: pd.Series(align(value, name, data)).array
            for name, value in self.outside.items()
            if np.ndim(value) == 1 and len(value) == len(data)
        }
        rest = {name: value for name, value in self.outside.items() if name not in vectors}
        return Evaluator(data.assign(**vectors) if vectors else data, rest, {}, self.r_version)

    def _weights(self, evaluator: Evaluator) -> Any:
        if self.weights is None:
            return None
        if isinstance(self.weights, str):
            value = evaluator.variable(_expression(self.weights, evaluator.positions))
            if isinstance(value, Factor):
                raise ValueError(f"weights ({self.weights!r}) holds text or categories")
            return as_vector(array_of(value), "weights")
        weights = as_vector(self.weights, "weights", rows_of=evaluator.frame)
        if len(weights) != len(evaluator.frame):
            raise ValueError(f"weights has {len(weights)} rows but data has {len(evaluator.frame)}")
        return weights

    def _chosen_rows(self, evaluator: Evaluator) -> NDArray[np.intp]:
        n, subset = len(evaluator.frame), self.subset
        if subset is None or isinstance(subset, slice):
            return np.arange(n)[subset or slice(None)]
        if isinstance(subset, str):
            value = evaluator.variable(_expression(subset, evaluator.positions))
            if not isinstance(value, Logical):
                raise ValueError(f"subset ({subset!r}) must be a condition")
            return np.flatnonzero(value.values == 1)
        if pd.api.types.infer_dtype(pd.Series(from_other_library(subset))) == "boolean":
            mask = as_vector(subset, "subset", rows_of=evaluator.frame)
            if len(mask) != n:
                raise ValueError(f"subset has {len(mask)} rows but data has {n}")
            return np.flatnonzero(mask == 1)
        positions = as_vector(subset, "subset")
        if not np.isin(positions, np.arange(n)).all():
            raise ValueError(f"subset must be a mask, or row positions from 0 to {n - 1}")
        if n > 2 and len(positions) == n and positions.max() <= 1:
            raise ValueError("subset holds only 0 and 1; if it is a mask, make it boolean")
        return positions.astype(np.intp)

    def _complete_rows(
        self, missing: dict[str, NDArray[np.bool_]], chosen: NDArray[np.intp]
    ) -> NDArray[np.bool_]:
        assert self.data is not None
        if chosen.size == 0:
            raise ValueError("data has no rows" + ("" if self.subset is None else " in the subset"))
        gaps = {name: mask[chosen] for name, mask in missing.items() if mask[chosen].any()}
        for name, mask in gaps.items() if self.na_action == "fail" else ():
            row = self.data.index.to_list()[chosen[np.argmax(mask)]]
            raise ValueError(
                f"{name} has a missing value, first at row {row!r}, and na_action='fail'"
            )
        complete = ~np.any([np.zeros(chosen.size, bool), *gaps.values()], axis=0)
        if not complete.any():
            raise ValueError(f"no rows are complete: values are missing in {listing(gaps)}")
        return complete

    def _contrasts(self, names: list[str]) -> dict[str, Any]:
        contrasts = {}
        for key, contrast in (self.contrasts or {}).items():
            name = key if key in names else str(Node("name", str(key)))
            if name not in names:
                raise ValueError(f"contrasts names {key!r}, but the variables are {listing(names)}")
            contrasts[name] = contrast
        return contrasts


def _sides(formula: Any) -> tuple[Node, Node]:
    if not isinstance(formula, str):
        raise ValueError(f"formula must be a string, not {type(formula).__name__}")
    tree = parse(formula) if not formula.lstrip().startswith("~") else _DOT
    if tree.kind != "operator" or tree.value != "~":
        raise ValueError(
            f"the formula {formula!r} needs a response and predictors, as in 'y ~ a + b'"
        )
    return tree.arguments[0], tree.arguments[1]


def _replace_dot(new: Node, old: Node) -> Node:
    """Put the old side for each dot, in parentheses unless it begins a sum."""
    first, rest = new.chain()
    if first == _DOT:
        for sign, term in rest:
            old = Node("operator", sign, (old, term))
        return old
    wrapped = Node("operator", "(", (old,)) if old.kind == "operator" else old
    return new._replace(
        arguments=tuple(_replace_dot(argument, wrapped) for argument in new.arguments)
    )


def _expression(text: str, columns: Any) -> Node:
    return Node("name", text) if text in columns else parse(text)


def _expressions(columns: set[str], *arguments: Any) -> list[Node]:
    return [_expression(argument, columns) for argument in arguments if isinstance(argument, str)]


def _look_outside(trees: list[Node], columns: set[str]) -> dict[str, Any]:
    """Find, among the caller's variables, the functions and values that the trees name."""
    frame = calling_frame()[0]
    scope = {**frame.f_globals, **frame.f_locals} if frame else {}
    found = {}
    for node in (node for tree in trees for node in tree.walk()):
        is_function = node.kind == "call" and node.value not in DOCUMENTED
        if is_function or (node.kind == "name" and node.value not in columns):
            head, *attributes = node.value.split(".")
            value = scope.get(head)
            for attribute in attributes:
                value = getattr(value, attribute, None)
            if is_function and callable(value):
                found[node.value] = value
            elif np.isscalar(value) or isinstance(value, (list, tuple, np.ndarray, pd.Series)):
                found[node.value] = copy.deepcopy(value)
    return found


def _warn_of_undefined(
    nodes: list[Node], evaluator: Evaluator, missing: dict[str, Any], chosen: NDArray[np.intp]
) -> None:
    """Warn of rows that are lost to an expression, such as the log of a negative number."""
    for node in nodes:
        lost = missing[str(node)].copy()
        for name in node.names() if lost.any() else ():
            if name in evaluator.positions:
                lost &= evaluator.column(name).notna().to_numpy()
        if node.kind != "name" and lost[chosen].any():
            warn(
                f"{node} is undefined in {lost[chosen].sum()} rows, which were dropped. "
                "Change the expression, or leave those rows out with subset."
            )
