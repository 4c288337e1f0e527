"""Operations that the accelerator can do in a quicker way than is written here."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from .lanes import Lanes
from .marks import inlined

_Tuple = TypeVar("_Tuple")


@inlined
def reference(value: _Tuple) -> _Tuple:
    """Hand a large named tuple down through kernels; if possible, by its address."""
    return value


@inlined
def lowest_bit(word: np.uint64) -> int:
    """Return the position of the lowest bit that is set, of which there must be one."""
    position = 0
    while not word >> np.uint64(position) & np.uint64(1):
        position += 1
    return position


@inlined
def fuses() -> bool:
    """Tell whether `multiply_add` rounds only once, and `went_out_of_range` keeps watch."""
    return False


@inlined
def multiply_add(left: Lanes, right: Lanes, addend: Lanes) -> Lanes:
    return left * right + addend


@inlined
def went_out_of_range() -> bool:
    """If `fuses`, tell whether a result underflowed or overflowed since the last call.

    Only arithmetic in kernels that this thread called in between is sure to count: LLVM may
    move the caller's own.
    """
    return False
