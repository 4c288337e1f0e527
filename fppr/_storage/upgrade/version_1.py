"""The records of version 1 that version 2 has in another form."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..records import Fields, build
from .formulas import design


def _training(fields: Fields) -> Any:
    fields = dict.fromkeys(("kept", "ww_rule", "call", "left_out", "unknown", "in_r")) | fields
    rows = {name: fields.pop(name) for name in ("x", "y", "weights", "labels", "kept", "in_r")}
    return build(
        "data",
        fields
        | {
            "unknown": fields["unknown"] or [],
            "nobs": rows["y"].shape[1],
            "is_labelled": rows["labels"] is not None,
            "is_weighted": bool((rows["weights"] != 1).any()),
            "rows": build("rows", rows),
        },
    )


def _with_statistics(tag: str, name: str) -> Callable[[Fields], Any]:
    """Only a model without rows had its statistics, as a digest. Any other works them out."""

    def step(fields: Fields) -> Any:
        statistics = fields.pop("digest", None)
        return build(tag, fields | {name: statistics})

    return step


def _cross_validation(fields: Fields) -> Any:
    """Release 0.1 did not keep the options outside the grid, but the refitted model shows them."""
    if fields.get("fixed") is None:
        model: Any = getattr(fields["model"], "regression", fields["model"])
        varied = {name for candidate in fields["candidates"] for name in candidate}
        fields["fixed"] = {k: v for k, v in model._options.changed().items() if k not in varied}
    return build("cross-validation", fields)


def _findings(fields: Fields) -> Any:
    """Release 0.1 kept no options, and no score but R-squared."""
    scores = dict.fromkeys(("log_loss", "accuracy", "confusion"))
    scores |= {"r_squared": float(fields["r_squared"][-1]), "spreads": np.full(1, math.nan)}
    fields["scores"] = fields.get("scores") or build("scores", scores)
    fields["options"] = fields.get("options") or {}
    if fields.get("directed_by") is None:
        fields["directed_by"] = int(fields["shares"].argmax())
    return build("findings", fields)


# `_gam/upgrade.py` adds its own.
STEPS: dict[str, Callable[[Fields], Any]] = {
    "training": _training,
    "withheld": lambda fields: build("data", fields | {"rows": None}),
    "design": design,
    "regression": _with_statistics("regression", "statistics"),
    "regression-digest": lambda fields: build("regression-statistics", fields),
    "classification": _with_statistics("classification", "scores"),
    "cross-validation": _cross_validation,
    "findings": _findings,
}
