"""What stands in for the training data in a model that was saved without its rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from .._base.arrays import Floats
from .._formula.design import Design
from .formula_call import FormulaCall
from .training import LeftOut, Predictors, Responses, Training

NEEDS_ROWS = (
    "this needs the training rows, and the model was saved with data=False. Pass rows of your "
    "own, where a method takes them, or use a model that was saved whole."
)


class Withheld(NamedTuple):
    """It answers for a `Training`, and says why where only the rows could."""

    predictors: Predictors
    responses: Responses
    ww: Floats
    ww_rule: str | None
    call: FormulaCall | None
    left_out: LeftOut | None
    unknown: list[str]  # Arguments that had a value for each row, and so are gone.
    nobs: int
    is_labelled: bool
    is_weighted: bool

    @classmethod
    def of(cls, data: Training, unknown: Iterable[str] = ()) -> Withheld:
        call = data.call
        lost = [*(data.unknown or ()), *unknown]
        if call and isinstance(data.predictors, Design):
            given = {"weights": call.weights, "subset": call.subset}
            arrays = [name for name, value in given.items() if not isinstance(value, str | None)]
            lost += arrays
            call = call._replace(
                data=None,
                weights=None if "weights" in arrays else call.weights,
                subset=None if "subset" in arrays else call.subset,
                outside=data.predictors.outside,  # The rest may have a value for each row.
                gaps=None,
            )
        elif data.is_weighted and "weights" not in lost:
            lost.append("weights")
        return cls(
            predictors=data.predictors,
            responses=data.responses,
            ww=data.ww,
            ww_rule=data.ww_rule,
            call=call,
            left_out=data.left_out,
            unknown=lost,
            nobs=data.nobs,
            is_labelled=data.is_labelled,
            is_weighted=data.is_weighted,
        )

    @property
    def keeps_rows(self) -> bool:
        return False

    @property
    def given_weights(self) -> Floats | None:
        return self.weights if self.is_weighted else None

    def __getattr__(self, name: str) -> NoReturn:
        if hasattr(Training, name):
            raise ValueError(NEEDS_ROWS)
        raise AttributeError(name)
