"""Fits a penalised model again, with some of its arguments changed."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ..._base.hints import Data, DataChanges, PerRow
from ..._base.text import listing
from ..updating import DATA_ARGUMENTS, plan_refit
from .families import FamilyName
from .fit import fit_gam
from .stored.records import GamFit


class GamChanges(DataChanges, total=False):
    """The arguments of `fppr.PPRGam.update`."""

    family: FamilyName | None
    nterms: int | None
    max_terms: int
    offset: PerRow | None
    loss: Data | None
    progress: bool | None


def refit(fit: GamFit, changes: dict[str, Any]) -> GamFit:
    if unknown := changes.keys() - GamChanges.__annotations__.keys():
        raise TypeError(f"ppr_gam has no argument {listing(unknown)}")
    classes = fit.classes
    of_data = {name: changes.pop(name) for name in DATA_ARGUMENTS if name in changes}
    plan = plan_refit(
        fit.data, of_data, labels=classes.labels if classes else None, reread="offset" in changes
    )

    arguments = fit.options._asdict()
    if classes and not classes.has_default_loss and "y" not in of_data:
        arguments["loss"] = pd.DataFrame(classes.loss, classes.labels, classes.labels)
    skips_formula = plan.carried.get("call") is not None
    if skips_formula:  # Then nothing else brings the formula's offsets.
        arguments["offset"] = fit.offset
    new = fit_gam(plan.x, plan.y, weights=plan.weights, **arguments | changes)

    options = new.options._replace(offset=fit.options.offset) if skips_formula else new.options
    return new._replace(data=plan.described(new.data), options=options)
