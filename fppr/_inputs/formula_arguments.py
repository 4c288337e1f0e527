"""The arguments of a fit by formula, with copies of what it takes from the caller's variables."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.arguments import check_choice
from .._base.arrays import Positions
from .._base.hints import Contrasts, PerRow, Subset
from .._base.tables import align, as_labels, check_lengths, from_other_library
from .._base.text import listing
from .._formula.contrasts import is_contrast_name
from .._formula.expressions import CONSTANTS, Evaluator
from .._formula.named_terms import columns_of_named_terms, updated_with_named_terms
from .._formula.source import Source
from .._formula.syntax import Node, parse
from .._formula.terms import sides, updated
from .._formula.values import KnownLevels
from .._numerics.r_build import RBuild
from .scope import evaluator_of, outside_values

FORMULA_ARGUMENTS = ("formula", "data", "subset", "na_action", "contrasts")


class FormulaCall(NamedTuple):
    """The arguments that describe data, kept so that `update` can change some."""

    formula: str
    data: pd.DataFrame | None  # None in a model that was loaded, or from R.
    weights: PerRow | None
    subset: Subset | None
    na_action: str
    contrasts: Contrasts | None
    r: RBuild
    outside: Mapping[str, Any]  # What the formula takes from where it was written.
    has_named_terms: bool = False  # Whether linear(), s(), index() and (1 | g) are understood.
    gaps: Mapping[str, Positions] | None = None  # Where arguments such as `groups` are missing.
    levels: Mapping[str, KnownLevels] | None = None  # Of a fit from R, by variable.
    fitted: pd.DataFrame | None = None  # The fitted rows' variables, if `data` has been dropped.

    @classmethod
    def capture(
        cls,
        formula: str,
        data: object,
        weights: PerRow | None,
        subset: Subset | None,
        na_action: str,
        contrasts: Contrasts | None,
        r: RBuild,
        outside: Mapping[str, Any] | None = None,
        has_named_terms: bool = False,
        levels: Mapping[str, KnownLevels] | None = None,
    ) -> FormulaCall:
        """Copy the arguments, and whatever the formula names that the data lack."""
        if isinstance(na_action, str):
            na_action = na_action.removeprefix("na.")
        check_choice(na_action, "na_action", ("omit", "exclude", "fail"))
        if not (contrasts is None or isinstance(contrasts, Mapping)):
            raise ValueError("contrasts must be a dict from factors to their contrasts")
        given = Source.read({} if data is None else data, (), "data")
        frame = given.frame.copy()
        trees = _expressions(formula, weights, subset, given)
        found = outside_values(trees, given, outside or {})
        if data is None:
            frame = _rows_of_outside(found.values())
        weights = copy.deepcopy(from_other_library(weights))
        subset = copy.deepcopy(from_other_library(subset))
        contrasts = copy.deepcopy(contrasts)
        call = cls(formula, frame, weights, subset, na_action, contrasts, r, found)
        return call._replace(has_named_terms=has_named_terms, levels=levels)

    @property
    def frame(self) -> pd.DataFrame:
        """The data, of a call that is being evaluated."""
        assert self.data is not None
        return self.data

    def changed(self, changes: dict[str, Any], fitted_columns: list[str]) -> FormulaCall:
        """Apply the changes. Without the old data, `fitted_columns` say what a dot stood for."""
        if self.data is None and "data" not in changes:
            raise ValueError(
                "a stored model does not keep its whole data frame: pass data= as well"
            )
        if "formula" in changes:
            columns = fitted_columns if self.data is None else list(map(str, self.data.columns))
            formula = updated(self.formula, changes["formula"], columns)
            if self.has_named_terms:  # Again, now that it is known which columns a dot leaves out.
                taken = columns_of_named_terms(sides(formula)[1])
                columns = [name for name in columns if name not in taken]
                formula = updated_with_named_terms(self.formula, changes["formula"], columns)
            changes = {"contrasts": _still_used(self.contrasts, formula)} | changes
            changes["formula"] = formula
        arguments = self._replace(**changes)._asdict()
        del arguments["gaps"], arguments["fitted"]  # They come from the new fit's own arguments.
        call = FormulaCall.capture(**arguments)
        if "data" not in changes:
            call._check_columns()
        return call

    def _check_columns(self) -> None:
        """R's ``update`` looks at the data as they now are, so users expect their new columns."""
        source = Source(self.frame, {}, {})
        trees = _expressions(self.formula, self.weights, self.subset, source)
        for name in (name for tree in trees for name in tree.names):
            is_known = name in source or name in self.outside or name in CONSTANTS
            if not (is_known or is_contrast_name(name)):
                raise ValueError(
                    f"the model's own copy of the data has no column {name!r}, only "
                    f"{listing(source.names())}. If you have added it since, pass data= again."
                )

    def per_row(self, values: object, name: str) -> pd.Series:
        """Read a column's name, or a label for each row of the data."""
        table = self.frame
        if isinstance(values, str) and values not in table.columns:
            raise ValueError(f"{name} names {values!r}, which is not a column of data")
        given = table[values] if isinstance(values, str) else align(values, name, table)
        labels = as_labels(given, name)
        check_lengths({"data": table, name: labels})
        return labels

    def with_gaps(self, arguments: Mapping[str, object]) -> FormulaCall:
        """Let `na_action` see some arguments that have a value for each row."""
        given = {name: values for name, values in arguments.items() if values is not None}
        gaps = {name: np.flatnonzero(self.per_row(given[name], name).isna()) for name in given}
        return self._replace(gaps={name: rows for name, rows in gaps.items() if rows.size} or None)

    def evaluator(self) -> Evaluator:
        return evaluator_of(self.frame, self.outside, self.r)


def _expressions(
    formula: str, weights: PerRow | None, subset: Subset | None, source: Source
) -> list[Node]:
    texts = [text for text in (weights, subset) if isinstance(text, str)]
    return [*sides(formula), *(as_expression(text, source) for text in texts)]


def _still_used(contrasts: Contrasts | None, formula: str) -> Contrasts | None:
    """Forget the contrasts of factors that are not in the formula."""
    texts = {node.text for node in sides(formula)[1].walk()}
    spellings = {key: {key, Node("name", str(key)).text} for key in contrasts or {}}
    return {key: own for key, own in (contrasts or {}).items() if spellings[key] & texts} or None


def as_expression(text: str, source: Source) -> Node:
    """Read `weights` or `subset`: a column's name, however odd, or else R code."""
    return Node("name", text) if text in source else parse(text)


def _rows_of_outside(values: Iterable[Any]) -> pd.DataFrame:
    """Return a frame with no columns and the rows of the longest value."""
    arrays = (value for value in values if not callable(value) and np.ndim(value))
    longest = max(arrays, key=len, default=None)
    if longest is None:
        raise ValueError("a formula needs data: pass a data frame as data=")
    return pd.DataFrame(
        index=longest.index if isinstance(longest, pd.DataFrame) else range(len(longest))
    )
