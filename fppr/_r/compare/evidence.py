"""The two sides of a comparison, and what can be read off them."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ..._base.arrays import Floats, Mask, Positions
from ..._formula.arithmetic import plus_product
from ..._inputs.formula_arguments import FormulaCall
from ..._inputs.task import read_task
from ..._inputs.training_data import RowsInR, Training
from ..._numerics.fit_options import Options
from ..._ppr.model import PPRModel
from ...smart import SmartFit

Cause = Literal[
    "r_version", "r_platform", "options", "rows", "columns", "levels", "contrasts", "predictors",
    "response", "weights", "unknown",
]  # fmt: skip

NEAR = 1e-9  # Of a column's size: far above rounding, and far below a real change.
CLOSE = 1e-6  # The largest gap that is called close.


class Finding(NamedTuple):
    cause: Cause
    text: str  # What differs, where, and what to do.
    is_rounding: bool = False  # Whether it is the kind of change that `sensitivity` makes.


class Inputs(NamedTuple):
    """Our side, with the remedies that have been found so far."""

    x: Floats | None  # In R's columns; None if they cannot be had.
    y: Floats
    weights: Floats
    labels: pd.Index

    @classmethod
    def of(cls, data: Training, x: Floats | None) -> Inputs:
        labels = data.fitted_labels
        return cls(x, data.y, data.weights, pd.RangeIndex(data.nobs) if labels is None else labels)

    def take(self, rows: Positions) -> Inputs:
        x = None if self.x is None else self.x[rows]
        return Inputs(x, self.y[:, rows], self.weights[rows], self.labels[rows])


class RFit(NamedTuple):
    data: Training
    rows: RowsInR
    options: Options
    solution: SmartFit

    @classmethod
    def of(cls, model: PPRModel) -> RFit:
        """Let a fit of fppr's stand in for R's, with only what R would have kept of its call."""
        data = model._training
        solution = model._solution
        if data.in_r:
            return cls(data, data.in_r, model._options, solution)
        names = [] if data.fitted_labels is None else list(map(str, data.fitted_labels))
        projections = solution.model.owned().project(data.x)
        rows = RowsInR(names, data.y - solution.fitted, projections)
        return cls(data._replace(call=None, unknown=None), rows, model._options, solution)

    def on(self, platform: str) -> RFit:
        options = self.options._replace(r_platform=platform)
        call = self.data.call and self.data.call._replace(r=options.r)
        return self._replace(data=self.data._replace(call=call), options=options)

    @property
    def is_from_r(self) -> bool:
        return self.data.in_r is not None

    @property
    def origin(self) -> str:
        return f"the fit from R {self.options.r_version}" if self.is_from_r else "the other fit"

    @property
    def xnames(self) -> list[str]:
        return list(map(str, self.data.predictors.names))

    @property
    def directions(self) -> Floats:
        """Beyond the terms that grew, R has leftovers."""
        return self.solution.model.directions[: self.solution.grown]

    @property
    def projections(self) -> Floats:
        return self.rows.projections[: self.solution.grown]

    def project(self, x: Floats) -> Floats:
        """Sum from the left, as R does, so that R's own x gives R's bits."""
        total = np.zeros((len(self.directions), len(x)))
        for entries, column in zip(self.directions.T, x.T, strict=True):
            total = plus_product(total, entries[:, None], column, self.options.r)
        return total

    def differing_numbers(self, fit: PPRModel) -> list[str]:
        """Name the components of a fit that do not have R's bits."""
        terms = len(self.solution.model.directions)
        ours = _components(fit._solution, fit._training.y - fit._solution.fitted, terms)
        theirs = _components(self.solution, self.rows.residuals, terms)
        return [name for name in theirs if not _has_same_bits(ours[name], theirs[name])]


def _components(solution: SmartFit, residuals: Floats, terms: int) -> dict[str, Floats]:
    """Name the parts of a fit that are compared.

    With ``optlevel=0``, we keep terms that R hides.
    """
    model = solution.model
    grown = slice(min(solution.grown, terms))
    return {
        "alpha": model.directions[grown],
        "beta": model.loadings[grown],
        "gof": np.array(solution.gof),
        "gofn": solution.gofn,
        "edf": solution.edf[grown],
        "yb": model.yb,
        "ys": np.array(model.ys),
        "ridge functions": np.array([model.knots[grown] + 0.0, model.values[grown]]),
        "fitted values": solution.fitted,
        "residuals": residuals,
    }


def _has_same_bits(one: Floats, other: Floats) -> bool:
    return one.shape == other.shape and one.tobytes() == other.tobytes()


def gap_between(ours: Floats, theirs: Floats, fit: PPRModel) -> float:
    """Return the root mean square difference of two arrays, (q, n), over the spread of y."""
    squares = fit.ww @ ((ours - theirs) / (fit.ys or 1.0)) ** 2
    return float(np.sqrt(squares.mean()))


def are_near(ours: Floats, theirs: Floats) -> Mask:
    """Tell which columns of two arrays, (k, n), agree but for rounding."""
    sizes = np.abs(theirs).max(axis=1, keepdims=True, initial=0)
    return (np.abs(ours - theirs) <= NEAR * sizes).all(axis=0)


def evaluated(call: FormulaCall) -> Training | None:
    """Return a changed call's data, or None if it cannot be evaluated."""
    if call.data is None:
        return None
    try:
        return read_task(call, task="regression", r=call.r).data
    except ValueError:
        return None
