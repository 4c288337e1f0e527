"""What every `update` does: finds the data to fit again, from the model's own and the changes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from .._base.hints import Data, PerRow
from .._base.text import listing
from .._formula.model_matrix import Design
from .._formula.syntax import parse
from .._inputs.formula_arguments import FORMULA_ARGUMENTS, FormulaCall
from .._inputs.model_data import ModelData
from .._inputs.training_data import Training

DATA_ARGUMENTS = ("x", "y", "weights", *FORMULA_ARGUMENTS)


class Refit(NamedTuple):
    """The data arguments of a new fit."""

    x: Data | FormulaCall
    y: Data | None
    weights: PerRow | None
    carried: dict[str, Any]  # Fields of the old `Training` that its numbers alone do not convey.

    def described(self, data: Training) -> Training:
        """Give the new fit's data the names, labels and formula that still hold."""
        return data._replace(**self.carried)


def with_formula(changes: Mapping[str, object], formula: str | None) -> dict[str, Any]:
    return dict(changes) if formula is None else {**changes, "formula": formula}


def check_supplied(data: ModelData, changes: Mapping[str, Any]) -> None:
    """A model without its rows needs them again, and with new rows any argument that it lacks."""
    if data.keeps_rows and "data" not in changes:
        return
    needed = [*(["data"] if data.call else ["x", "y"]), *data.unknown]
    if lacking := [name for name in needed if name not in changes]:
        is_from_r = data.rows is not None and not data.keeps_rows
        cause = "came from R, which" if is_from_r else "was stored without data=True, and so"
        cause = "was pickled, and so" if data.keeps_rows else cause
        arguments = ", ".join(f"{name}=" for name in lacking)
        raise ValueError(
            f"this model {cause} did not keep {listing(lacking)}. Pass {arguments} to update too."
        )


def plan_refit(
    data: ModelData,
    changes: Mapping[str, Any],
    *,
    labels: pd.Index | None = None,
    reread: bool = False,
) -> Refit:
    """Apply the changes to the data. Unless `reread`, a formula that is unchanged is not evaluated.

    Its matrix will do, which a loaded model has too. `labels` are the classes, if y has any.
    """
    if data.call and (changes or reread):
        if changes.keys() & {"x", "y"}:
            raise ValueError("this model has a formula: change formula or data, not x or y")
        return Refit(data.call.changed(dict(changes), _fitted_columns(data)), None, None, {})
    if unusable := changes.keys() & set(FORMULA_ARGUMENTS):
        raise ValueError(f"{min(unusable)} goes with a formula, but this model has none")

    if "x" in changes:
        carried: tuple[str, ...] = ()
    elif "y" in changes:
        carried = ("predictors",)
    else:
        carried = ("predictors", "labels", "kept", "call", "left_out", "unknown")
    return Refit(
        x=changes["x"] if "x" in changes else _own_x(data.training),
        y=changes["y"] if "y" in changes else _own_y(data.training, labels),
        weights=changes["weights"] if "weights" in changes else _own_weights(data),
        carried={name: getattr(data.training, name) for name in carried},
    )


def _fitted_columns(data: ModelData) -> list[str]:
    """List the columns that a formula has as they are, in the order of its terms."""
    design = data.predictors
    assert isinstance(design, Design)
    nodes = (parse(design.variables[v].expression) for term in design.terms for v, _ in term)
    return list(dict.fromkeys(node.value for node in nodes if node.kind == "name"))


def _own_x(data: Training) -> Data:
    if data.fitted_labels is None:
        return data.x
    return pd.DataFrame(data.x, data.fitted_labels, pd.Index(data.predictors.names))


def _own_y(data: Training, labels: pd.Index | None) -> Data:
    if labels is None:
        return data.responses.wrap(data.y, data.fitted_labels)
    y = labels[data.y.argmax(axis=0)]
    return y if data.fitted_labels is None else pd.Series(y, data.fitted_labels)


def _own_weights(model: ModelData) -> Data | None:
    """Label the weights, so that they follow their rows into a table in another order."""
    if not model.is_weighted:
        return None
    data = model.training
    if data.fitted_labels is None:
        return data.weights
    return pd.Series(data.weights, data.fitted_labels)
