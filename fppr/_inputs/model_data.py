"""What a fitted model knows of its data, with the training rows or without them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from .._base.arguments import is_per_row
from .._base.arrays import Floats, Mask
from .._formula.model_matrix import Design
from .formula_arguments import FormulaCall
from .training_data import LeftOut, Predictors, Responses, RowsInR, Training


class Rows(NamedTuple):
    """The fields of a `Training` that have something for each row."""

    x: Floats
    y: Floats
    weights: Floats
    labels: pd.Index | None
    kept: Mask | None
    in_r: RowsInR | None


class ModelData(NamedTuple):
    predictors: Predictors
    responses: Responses
    ww: Floats
    ww_rule: str | None
    call: FormulaCall | None
    left_out: LeftOut | None
    unknown: list[str]  # Arguments whose values were not kept.
    nobs: int
    is_labelled: bool  # Whether results come as pandas objects.
    is_weighted: bool
    rows: Rows | None

    @classmethod
    def of(cls, data: Training) -> ModelData:
        return cls(
            predictors=data.predictors,
            responses=data.responses,
            ww=data.ww,
            ww_rule=data.ww_rule,
            call=data.call,
            left_out=data.left_out,
            unknown=data.unknown or [],
            nobs=data.nobs,
            is_labelled=data.labels is not None,
            is_weighted=data.is_weighted,
            rows=Rows(data.x, data.y, data.weights, data.labels, data.kept, data.in_r),
        )

    @property
    def keeps_rows(self) -> bool:
        """Whether x is there. A model from R has its other rows, but not those."""
        return self.rows is not None and self.rows.x.size > 0

    @property
    def training(self) -> Training:
        if self.rows is None:
            raise ValueError(
                "this needs the training rows, and the model was saved without them. Pass rows of "
                "your own, as the first argument or as data=; or save the model with data=True."
            )
        return Training(
            predictors=self.predictors,
            responses=self.responses,
            ww=self.ww,
            ww_rule=self.ww_rule,
            call=self.call,
            left_out=self.left_out,
            unknown=self.unknown,
            **self.rows._asdict(),
        )

    def without_rows(self, lost: Iterable[str] = ()) -> ModelData:
        """`lost` names the model's other arguments that had a value for each row."""
        bare = self.without_frame(lost)._replace(rows=None)
        if bare.call:
            return bare._replace(call=bare.call._replace(gaps=None, fitted=None))
        return bare._lacking(["weights"] * self.is_weighted)

    def without_frame(self, lost: Iterable[str] = ()) -> ModelData:
        """Leave out a formula's data frame, and each argument that follows its rows."""
        call = self.call
        if not (call and isinstance(self.predictors, Design)):
            return self._lacking(lost)
        given = {"weights": call.weights, "subset": call.subset}
        arrays = [name for name, value in given.items() if is_per_row(value)]
        call = call._replace(
            data=None,
            weights=None if "weights" in arrays else call.weights,
            subset=None if "subset" in arrays else call.subset,
            outside=self.predictors.outside,  # The rest may have a value for each row.
        )
        return self._replace(call=call)._lacking([*lost, *arrays])

    def _lacking(self, names: Iterable[str]) -> ModelData:
        return self._replace(unknown=list(dict.fromkeys([*self.unknown, *names])))
