"""Moves lanes to and from contiguous arrays of doubles.

These say what each move means. The accelerator puts single instructions in their place.
"""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from .._base.arrays import Floats
from .lanes import Lanes, lane, pack, splat
from .marks import inlined


@inlined
def load(matrix: Floats, row: int, first: int) -> Lanes:
    """Return ``matrix[row, first : first + 4]``."""
    return load_four(matrix[row], first)


@inlined
def store(matrix: Floats, row: int, first: int, vector: Lanes) -> None:
    """Set ``matrix[row, first : first + 4]``."""
    store_four(matrix[row], first, vector)


@inlined
def load_four(values: Floats, first: int) -> Lanes:
    """Return ``values[first : first + 4]``."""
    return pack(values[first], values[first + 1], values[first + 2], values[first + 3])


@inlined
def store_four(values: Floats, first: int, vector: Lanes) -> None:
    """Set ``values[first : first + 4]``."""
    store_half(values, first, vector)
    values[first + 2], values[first + 3] = lane(vector, 2), lane(vector, 3)


@inlined
def store_half(values: Floats, first: int, vector: Lanes) -> None:
    """Set ``values[first : first + 2]`` to the first two lanes."""
    values[first], values[first + 1] = lane(vector, 0), lane(vector, 1)


@inlined
def load_point(series: Floats, point: int) -> Lanes:
    """Return ``series[point]``: a row of an (n, 4) array, or four copies of a vector's entry."""
    if series.ndim == 2:
        return load(series, point, 0)
    return splat(series[point])


@inlined
def store_point(series: Floats, point: int, vector: Lanes) -> None:
    """Set ``series[point]``: a row of an (n, 4) array, or a vector's entry from the first lane."""
    if series.ndim == 2:
        store(series, point, 0, vector)
    else:
        series[point] = lane(vector, 0)


@inlined
def load_column(matrix: Floats, first: int, column: int) -> Lanes:
    """Return ``matrix[first : first + 4, column]``."""
    return load_four(matrix[:, column], first)


@inlined
def load_pairs(pairs: Floats, i: int, j: int, k: int) -> tuple[Lanes, Lanes]:
    """Return the two columns of ``pairs[[i, j, k, j]]``, from an (n, 2) array."""
    return (
        pack(pairs[i, 0], pairs[j, 0], pairs[k, 0], pairs[j, 0]),
        pack(pairs[i, 1], pairs[j, 1], pairs[k, 1], pairs[j, 1]),
    )


@inlined
def transpose(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return the four columns of four rows."""
    return (
        pack(lane(a, 0), lane(b, 0), lane(c, 0), lane(d, 0)),
        pack(lane(a, 1), lane(b, 1), lane(c, 1), lane(d, 1)),
        pack(lane(a, 2), lane(b, 2), lane(c, 2), lane(d, 2)),
        pack(lane(a, 3), lane(b, 3), lane(c, 3), lane(d, 3)),
    )


@inlined
def prefetch(matrix: NDArray[Any], row: int, column: int) -> None:
    """Start fetching ``matrix[row, column]`` into the cache, or not. Any index is harmless."""
