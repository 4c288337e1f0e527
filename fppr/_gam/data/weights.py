"""What a weight means: a number of rows or of trials, or else a relative size."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..._base.warnings import warn
from ..._inputs.training_data import Training
from ..families import Family


def is_counted(data: Training, family: type[Family], counted: bool | None) -> bool:
    weights = data.weights
    if counted is not None:
        if counted:
            _warn_of_tiny_counts(weights)
        return counted
    if family.has_scale or (weights % 1).any():
        return False
    are_proportions = family.has_classes and (data.y % 1).any()
    if are_proportions or weights.max() == 1:
        return True
    raise ValueError(
        "the weights are whole numbers, so they could be frequencies or survey weights, and those "
        "give very different errors. Pass counted=True if a weight is a number of rows or of "
        "trials, or counted=False if the weights are only relative."
    )


def differ(weights: Floats) -> bool:
    return bool(np.ptp(weights[weights > 0]))


def mean_weight(weights: Floats) -> float:
    return float((weights / np.count_nonzero(weights)).sum())


def _warn_of_tiny_counts(weights: Floats) -> None:
    rows = np.count_nonzero(weights)
    total = np.minimum(weights, rows).sum()  # Keeps the sum finite.
    if total < rows / 2:
        warn(
            f"the weights add up to {total:.3g} over {rows} rows, and as counts they leave the fit "
            "almost nothing to learn from. If they are relative, pass counted=False."
        )
