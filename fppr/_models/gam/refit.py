"""Fits a penalised model again, with some of its arguments changed."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..._base.text import listing
from ..._inputs.formula_call import FORMULA_ARGUMENTS
from .fit import GamFit, fit_gam

_OTHER_ARGUMENTS = ("x", "y", "weights", "loss", "progress")


def refit(fit: GamFit, changes: dict[str, Any]) -> GamFit:
    """Fit again. If the data stay, their matrix will do, which a loaded model has too."""
    data, classes = fit.data, fit.classes
    arguments = fit.options._asdict()
    if (
        classes
        and "y" not in changes
        and not np.array_equal(classes.loss, 1 - np.eye(len(classes.loss)))
    ):
        arguments["loss"] = pd.DataFrame(classes.loss, classes.labels, classes.labels)
    if unknown := changes.keys() - {*arguments, *FORMULA_ARGUMENTS, *_OTHER_ARGUMENTS}:
        raise TypeError(f"ppr_gam has no argument {listing(unknown)}")
    about_data = {k: changes.pop(k) for k in FORMULA_ARGUMENTS if k in changes}
    if data.call and changes.keys() & {"x", "y"}:
        raise ValueError("this model has a formula: change formula or data, not x or y")
    if data.call and (about_data or changes.keys() & {"weights", "offset"}):
        about_data |= {"weights": changes.pop("weights")} if "weights" in changes else {}
        return fit_gam(data.call.changed(about_data), **arguments | changes)
    if about_data:
        raise ValueError(f"{min(about_data)} goes with a formula, but this model has none")

    labels = data.fitted_labels
    x = data.x if labels is None else pd.DataFrame(data.x, labels)
    y = classes.labels[data.y.argmax(axis=0)] if classes else data.y[0]
    name = data.responses.names[0] if data.responses.named and not classes else None
    arguments |= {"x": x, "y": y if labels is None else pd.Series(y, labels, name=name)}
    arguments["weights"] = data.weights if (data.weights != 1).any() else None
    if data.call:
        arguments["offset"] = fit.offset
    new = fit_gam(**arguments | changes)
    if "x" in changes:
        return new
    kept = {k: getattr(data, k) for k in ("predictors", "labels", "kept", "call", "left_out")}
    options = new.options._replace(offset=fit.options.offset) if data.call else new.options
    return new._replace(data=new.data._replace(**kept), options=options)
