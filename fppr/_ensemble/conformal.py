"""Prediction intervals by the jackknife+-after-bootstrap of Kim, Xu and Barber (2020)."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._base.warnings import warn

MOST_ROWS = 2000  # An interval costs time in proportion to these; more would barely move it.
_BLOCK = 128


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
        for k, residuals in enumerate(self.residuals):
            lower[k], upper[k] = self._bounds(predictions[:, k], residuals, max(rank, 1) - 1)
        return lower, upper

    def _bounds(self, predictions: Floats, residuals: Floats, place: int) -> Floats:
        """Return the order statistics of each training row's centre plus or minus its residual.

        A residual that is farther from the one at `place` than the centres can differ stays on
        its side of that. So only a window is sorted, for new rows of like width together.
        """
        order = np.argsort(residuals, kind="stable")
        residuals = residuals[order]
        held_out_by = self.held_out_by[:, order]
        ranges = [np.ptp(predictions[np.unique(models)], axis=0) for models in held_out_by]
        rounding = 1e-12 * (np.abs(predictions).max(axis=0) + residuals[place])
        widths = np.nan_to_num(np.mean(ranges, axis=0) + rounding)
        bounds = np.empty((2, widths.size))
        by_width = np.argsort(widths)
        for start in range(0, widths.size, _BLOCK):
            block = by_width[start : start + _BLOCK]
            first = residuals.searchsorted(residuals[place] - widths[block[-1]], "left")
            end = residuals.searchsorted(residuals[place] + widths[block[-1]], "right")
            centres = predictions[:, block].T[:, held_out_by[:, first:end]].mean(axis=1)
            centres = np.ascontiguousarray(centres)
            near = residuals[first:end]
            bounds[0, block] = np.partition(centres - near, end - 1 - place)[:, end - 1 - place]
            bounds[1, block] = np.partition(centres + near, place - first)[:, place - first]
        return bounds
