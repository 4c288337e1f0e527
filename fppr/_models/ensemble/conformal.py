"""Prediction intervals by the jackknife+-after-bootstrap of Kim, Xu and Barber (2020)."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.arrays import Floats
from ..._base.warnings import warn

MOST_ROWS = 2000  # An interval costs time in proportion to these; more would barely move it.


class Calibration(NamedTuple):
    """Training rows, each with the models that never saw it and their joint error on it."""

    held_out_by: NDArray[np.intp]  # (repeats, rows): the numbers of those models.
    residuals: Floats  # (q, rows), absolute.

    def interval(self, predictions: Floats, level: float) -> tuple[Floats, Floats]:
        """Return the bounds, (q, m), from every model's predictions, (models, q, m)."""
        rows = self.residuals.shape[1]
        rank = math.ceil(level * (rows + 1) - 1e-9)
        lower, upper = np.full((2, *predictions.shape[1:]), math.inf)
        if rank > rows:
            warn(
                f"{rows} training rows are too few for level={level}, so the intervals are "
                f"infinite. Choose a level of at most {math.floor(1e4 * rows / (rows + 1)) / 1e4}."
            )
            missing = np.where(np.isnan(predictions[0]), math.nan, 0.0)
            return missing - lower, missing + upper
        rank = max(rank, 1)
        for k, residuals in enumerate(self.residuals):
            for first in range(0, predictions.shape[2], 256):
                block = slice(first, first + 256)
                centres = predictions[:, k, block].T[:, self.held_out_by].mean(axis=1)
                lower[k, block] = np.partition(centres - residuals, rows - rank)[:, rows - rank]
                upper[k, block] = np.partition(centres + residuals, rank - 1)[:, rank - 1]
        return lower, upper
