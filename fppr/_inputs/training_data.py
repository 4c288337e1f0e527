"""Checked training data, and the way from new rows to predictions with the user's labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arrays import Floats, Labelled
from .._base.hints import Data, NewRows, ResponseWeights
from .._base.tables import (
    Table,
    align,
    as_frame,
    as_table,
    as_vector,
    check_finite,
    check_lengths,
    check_weights,
    from_other_library,
    is_pandas,
    select_columns,
)
from .._base.text import listing
from .formula_arguments import FormulaCall


class Predictors(Protocol):
    """Makes the predictor matrix from new data."""

    @property
    def names(self) -> list[Hashable]:
        """The name of each column of the matrix."""

    @property
    def named(self) -> bool:
        """Whether those names came from the user."""

    @property
    def groups(self) -> list[tuple[Hashable, list[int]]]:
        """Each variable, with the columns of the matrix that it makes."""

    def read(self, new: NewRows, unseen_are_missing: bool = False) -> Table: ...


class Columns(NamedTuple):
    """Predictors that are columns of numbers: found by name if they have names."""

    names: list[Hashable]
    named: bool

    @property
    def groups(self) -> list[tuple[Hashable, list[int]]]:
        return [(name, [k]) for k, name in enumerate(self.names)]

    def read(self, new: NewRows, unseen_are_missing: bool = False) -> Table:
        p = len(self.names)
        if isinstance(new, Mapping):
            new = as_frame(new, "new")
        elif isinstance(new, pd.Series):
            is_one_row = p > 1 or list(new.index) == self.names
            if is_one_row:
                new = new.to_frame().T
            elif new.name is not None:
                new = new.to_frame()
        frame = from_other_library(new)
        if self.named and isinstance(frame, pd.DataFrame):
            table = as_table(select_columns(frame, self.names), "new")
            return table if is_pandas(new) else table._replace(labels=None)
        table = as_table(new, "new")
        if table.is_vector and len(table.values) in (0, p):
            labels = table.labels if p == 1 else None  # Otherwise the vector is one row.
            return Table(table.values.reshape(-1, p), None, labels, False)
        if table.values.shape[1] != p:
            found = f"{len(table.values)} values" if table.is_vector else table.values.shape[1]
            raise ValueError(f"the model needs {p} columns, but new has {found}")
        return table


class Responses(NamedTuple):
    """The shape and names of y, which fitted values and predictions take too."""

    names: list[Hashable]
    named: bool
    is_vector: bool

    def wrap(self, values: Floats, labels: pd.Index | None) -> Labelled:
        """Present values, (q, n), as y was; in pandas if the rows have labels."""
        if labels is None:
            return values[0] if self.is_vector else np.ascontiguousarray(values.T)
        if self.is_vector:
            return pd.Series(values[0], index=labels, name=self.names[0] if self.named else None)
        return pd.DataFrame(values.T, index=labels, columns=pd.Index(self.names))


def names_of(table: Table, prefix: str) -> tuple[list[Hashable], bool]:
    """Return the table's column names, or R's defaults, and whether they are its own."""
    if table.names is not None:
        return table.names, True
    return [f"{prefix}{k + 1}" for k in range(table.values.shape[1])], False


class LeftOut(NamedTuple):
    """How many rows of the data were not fitted."""

    outside_subset: int
    incomplete: int
    missing_in: dict[str, int]  # How many of the incomplete rows each variable is missing in.


class RowsInR(NamedTuple):
    """What a fit of R's holds for each fitted row, as R has it."""

    names: list[str]  # Empty if R has none.
    residuals: Floats  # (q, n)
    projections: Floats  # (terms, n)


class Training(NamedTuple):
    """Checked training data that nobody else holds."""

    x: Floats  # (n, p)
    y: Floats  # (q, n)
    weights: Floats
    ww: Floats
    predictors: Predictors
    responses: Responses
    labels: pd.Index | None  # Of the rows that results are shown for.
    kept: NDArray[np.bool_] | None = None  # Which of those were fitted, if some were excluded.
    ww_rule: str | None = None  # How ww was derived, if it was not given.
    call: FormulaCall | None = None
    left_out: LeftOut | None = None  # None for arrays, and where it is not known.
    unknown: list[str] | None = None  # In a model from R: arguments whose values R did not keep.
    in_r: RowsInR | None = None

    @property
    def keeps_rows(self) -> bool:
        """Whether x is there. A model from R has none."""
        return self.x.size > 0

    @property
    def nobs(self) -> int:
        return self.y.shape[1]

    @property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @property
    def given_weights(self) -> Floats | None:
        """The case weights, or None if all are 1."""
        return self.weights if self.is_weighted else None

    def wrap(self, values: Floats) -> Labelled:
        """Present values, (q, n), with NaN in the excluded rows."""
        return self.responses.wrap(self.pad(values), self.labels)

    def pad(self, values: Floats) -> Floats:
        if self.kept is None:
            return values
        padded = np.full((*values.shape[:-1], self.kept.size), np.nan)
        padded[..., self.kept] = values
        return padded

    @property
    def fitted_labels(self) -> pd.Index | None:
        if self.labels is None or self.kept is None:
            return self.labels
        return self.labels[self.kept]

    def mean_response(self) -> Floats:
        """Return the weighted mean of each response, (q, 1)."""
        return np.average(self.y, axis=1, weights=near_one(self.weights), keepdims=True)

    def per_row(self, values: object, name: str) -> object:
        """Put a pandas object in the order of the fitted rows."""
        labels = self.fitted_labels
        return values if labels is None else align(values, name, pd.Series(0, index=labels))

    def reweighted(self, weights: Data | None, ww: ResponseWeights | None) -> Training:
        """Return the same rows with other case and response weights."""
        if weights is None:
            checked = np.ones(len(self.x))
        else:
            checked = as_vector(self.per_row(weights, "weights"), "weights").copy()
            check_lengths({"x": self.x, "weights": checked})
            check_weights(checked, "weights")
        rule = ww if isinstance(ww, str) else None
        return self._replace(weights=checked, ww=self._response_weights(ww, checked), ww_rule=rule)

    def rows(self, rows: NDArray[np.intp]) -> Training:
        """Return some of the rows, without labels, for a resampled fit."""
        y = np.ascontiguousarray(self.y[:, rows])
        weights = self.weights[rows]
        if not weights.any():
            raise ValueError("weights is zero in every training row of a fold; drop such rows")
        ww = inverse_variances(y, weights) if self.ww_rule else self.ww
        return Training(self.x[rows], y, weights, ww, self.predictors, self.responses, None)

    def _response_weights(self, ww: ResponseWeights | None, weights: Floats) -> Floats:
        q = len(self.y)
        names = self.responses.names
        if ww is None:
            return np.ones(q)
        if isinstance(ww, str):
            if ww != "inverse-variance":
                raise ValueError(f"ww must be numbers or 'inverse-variance', not {ww!r}")
            return inverse_variances(self.y, weights)
        if isinstance(ww, Mapping):
            ww = pd.Series(ww)
        if isinstance(ww, pd.Series) and self.responses.named:
            if Counter(ww.index) == Counter(names):
                ww = select_columns(ww.to_frame().T, names).iloc[0]
            elif not ww.index.equals(pd.RangeIndex(len(ww))):
                raise ValueError(f"the labels of ww must be the responses: {listing(names)}")
        ww = as_vector([ww] if np.isscalar(ww) else ww, "ww").copy()
        if ww.size != q:
            raise ValueError(f"ww has {ww.size} entries but y has {q} columns")
        check_weights(ww, "ww")
        return ww


def near_one(weights: Floats) -> Floats:
    """Scale weights by a power of two, which changes no average but keeps its sums finite."""
    return np.ldexp(weights, -np.frexp(weights.max())[1])


def inverse_variances(y: Floats, weights: Floats) -> Floats:
    """Return one over each response's weighted variance, and 0 for a constant response."""
    used = weights > 0
    y = y[:, used]
    weights = weights[used] / weights.max()
    varies = (y != y[:, :1]).any(axis=1)
    if not varies.any():
        return np.ones(len(y))
    with np.errstate(all="ignore"):
        centred = y - np.average(y, axis=1, weights=weights, keepdims=True)
        ww = np.where(varies, 1.0 / np.average(centred**2, axis=1, weights=weights), 0.0)
    if not (np.isfinite(ww).all() and ww[varies].all()):
        raise ValueError("ww='inverse-variance' overflows, as y is too large or small; rescale y")
    return ww


def training_from_tables(x: Table, y: Table, predictors: Predictors) -> Training:
    """Check and copy two tables, with all weights 1."""
    check_lengths({"x": x.values, "y": y.values})
    for name, table in (("x", x), ("y", y)):
        if table.values.shape[1] == 0:
            raise ValueError(f"{name} has no columns")
        check_finite(table, name)
    return Training(
        np.array(x.values, order="C"),
        np.array(y.values.T, order="C"),
        np.ones(len(x.values)),
        np.ones(y.values.shape[1]),
        predictors,
        Responses(*names_of(y, "Y"), y.is_vector),
        y.labels if x.labels is None else x.labels,
    )


def check_evaluated(new: Table, results: Floats) -> Floats:
    """Pass on results, (k, n), unless some are NaN for another cause than a missing value."""
    if not np.isfinite(results).all():
        check_finite(new, "new", allow_missing=True)
        failed = ~np.isfinite(results).all(axis=0) & ~np.isnan(new.values).any(axis=1)
        if failed.any():
            raise ValueError(f"row {np.argmax(failed)} of new is so large that the model overflows")
    return results
