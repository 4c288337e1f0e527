"""Fits a penalised model again, with some of its arguments changed."""

from __future__ import annotations

from typing import Any

import pandas as pd

from .._base.hints import Data, DataChanges, PerRow, Seed
from .._base.text import listing
from .._results.updating import DATA_ARGUMENTS, check_supplied, plan_refit
from .arguments import read_data, read_options
from .families import FamilyName
from .records import GamFit
from .stages import fit_gam


class GamChanges(DataChanges, total=False):
    """The arguments of `fppr.PPRGam.update`."""

    family: FamilyName | None
    nterms: int | None
    max_terms: int
    offset: PerRow | None
    loss: Data | None
    resamples: int | None
    robust: bool | None
    groups: PerRow | None
    counted: bool | None
    random_state: Seed
    n_jobs: int | None
    progress: bool | None


def refit(fit: GamFit, changes: dict[str, Any]) -> GamFit:
    if unknown := changes.keys() - {"formula", *GamChanges.__annotations__}:
        raise TypeError(f"ppr_gam has no argument {listing(unknown)}")
    check_supplied(fit.data, changes)
    classes = fit.classes
    of_data = {name: changes.pop(name) for name in DATA_ARGUMENTS if name in changes}
    running = {name: changes.pop(name, None) for name in ("n_jobs", "progress")}
    reread = "offset" in changes or changes.get("groups") is not None
    data = fit.data
    if data.call and data.call.gaps and "groups" in changes:  # Rows that lacked one come back.
        reread = True
    plan = plan_refit(data, of_data, labels=classes.labels if classes else None, reread=reread)

    loss = None
    if classes and not classes.has_default_loss and "y" not in of_data:
        loss = pd.DataFrame(classes.loss, classes.labels, classes.labels)
    loss = changes.pop("loss", loss)
    arguments = fit.options._asdict() | changes
    offset = arguments["offset"]
    groups = arguments["groups"]
    skips_formula = plan.carried.get("call") is not None
    if skips_formula:  # And with it, its choice of rows.
        offset = fit.offset
        groups = None if groups is None else fit.groups
    gam_data = read_data(
        plan.x, plan.y, arguments["family"], offset, weights=plan.weights, groups=groups, loss=loss
    )
    if skips_formula:
        gam_data = gam_data._replace(usual_offset=fit.usual_offset)
    arguments["family"] = gam_data.family
    options = read_options(**arguments)
    return fit_gam(gam_data._replace(data=plan.described(gam_data.data)), options, **running)
