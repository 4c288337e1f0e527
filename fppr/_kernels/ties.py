"""Runs of equal x, within which a smooth has one value."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .jit import Floats, Rows, kernel
from .lanes import load_point, splat, store_point

_LENGTH_CLASSES = 16


class TieSpace(NamedTuple):
    """Work arrays for the ties among n points."""

    starts: Rows
    places: Rows
    runs: Rows  # The start and the end of each run.

    @classmethod
    def allocate(cls, n: int) -> TieSpace:
        return cls(*[np.empty(shape, np.uint32) for shape in (n + 1, _LENGTH_CLASSES + 1, (n, 2))])


@kernel
def find_ties(x: Floats, space: TieSpace) -> int:
    """Put the runs of two or more equal x first in ``space.runs``, and return their number.

    They are ordered by length, so that the processor foresees where a loop over one will end.
    """
    starts, places, runs = space
    starts[0] = 0
    count = np.uint64(1)
    for j in range(x.size - 1):
        starts[count] = j + 1
        count += np.uint64(x[j + 1] != x[j])
    starts[count] = x.size

    for length in range(places.size):
        places[length] = 0
    for k in range(np.int64(count)):
        places[min(starts[k + 1] - starts[k], np.uint64(_LENGTH_CLASSES))] += 1
    place = 0
    for length in range(_LENGTH_CLASSES, 0, -1):
        places[length], place = place, place + places[length]
    tied = places[1]
    for k in range(np.int64(count)):
        size = min(starts[k + 1] - starts[k], np.uint64(_LENGTH_CLASSES))
        runs[places[size], 0], runs[places[size], 1] = starts[k], starts[k + 1]
        places[size] += 1
    return int(tied)


@kernel
def average_ties(runs: Rows, weights: Floats, fits: Floats) -> None:
    """Give each run its weighted mean, in a vector or an (n, 4) array of fits."""
    for run in range(len(runs)):
        start, end = runs[run, 0], runs[run, 1]
        total, weight = splat(0.0), 0.0
        for j in range(start, end):
            total += weights[j] * load_point(fits, j)
            weight += weights[j]
        mean = total / weight if weight > 0.0 else splat(0.0)
        for j in range(start, end):
            store_point(fits, j, mean)
