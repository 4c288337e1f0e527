"""Runs of equal x, within which a smooth has one value.

The runs that start within the same few hundred points make a group, which can be averaged as
soon as its fits are known. In a group they are ordered by length, so that the processor
foresees where a loop over one will end.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, RowNumbers
from .._jit.lanes import splat
from .._jit.loads import load_point, store_point
from .._jit.modes import kernel
from .._jit.products import plus_product

_GROUP = 512
_LENGTH_CLASSES = 16


class Ties(NamedTuple):
    """What `find_ties` finds among n points."""

    # The start and end of each run. A group's are listed from the row of its first point.
    runs: RowNumbers
    groups: RowNumbers  # How many runs of two or more each has, and its end.
    scratch: RowNumbers

    @classmethod
    def allocate(cls, n: int) -> Ties:
        shapes = (n, 2), (n // _GROUP + 1, 2), (2, _GROUP + 1)
        return cls(*[np.empty(shape, np.uint32) for shape in shapes])


@kernel
def find_ties(x: Floats, ties: Ties) -> None:
    runs = ties.runs
    starts = ties.scratch[0]
    places = ties.scratch[1]
    longest = np.uint64(_LENGTH_CLASSES)
    one = np.uint64(1)
    first = 0
    while first < x.size:
        end = min((first // _GROUP + 1) * _GROUP, x.size)
        starts[0] = first
        count = one
        for j in range(np.uint64(first + 1), np.uint64(end)):
            starts[count] = j
            count += np.uint64(x[j] != x[j - one])
        while end < x.size and x[end] == x[end - 1]:
            end += 1
        starts[count] = end

        for length in range(_LENGTH_CLASSES + 1):
            places[length] = 0
        for k in range(np.int64(count)):
            places[min(starts[k + 1] - starts[k], longest)] += 1
        place = first
        for length in range(_LENGTH_CLASSES, 0, -1):
            of_this_length = places[length]
            places[length] = place
            place += of_this_length
        ties.groups[first // _GROUP, 0] = places[1] - first
        ties.groups[first // _GROUP, 1] = end
        for k in range(np.int64(count)):
            size = min(starts[k + 1] - starts[k], longest)
            runs[places[size], 0], runs[places[size], 1] = starts[k], starts[k + 1]
            places[size] += 1
        first = end


@kernel
def average_ties(ties: Ties, weights: Floats, fits: Floats, first: int, known: int) -> int:
    """Give each run its weighted mean, in a series of which `known` points are fitted.

    Starts at `first`, which is 0 or an earlier result, and returns how far it came.
    """
    runs = ties.runs
    groups = ties.groups
    while first < known and groups[first // _GROUP, 1] <= known:
        for run in range(np.uint64(first), np.uint64(first + groups[first // _GROUP, 0])):
            start, end = runs[run, 0], runs[run, 1]
            total = splat(0.0)
            weight = 0.0
            for j in range(start, end):
                total = plus_product(total, weights[j], load_point(fits, j))
                weight += weights[j]
            mean = total / weight if weight > 0.0 else splat(0.0)
            for j in range(start, end):
                store_point(fits, j, mean)
        first = int(groups[first // _GROUP, 1])
    return first
