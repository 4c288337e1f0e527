"""What SMART asks of a smoother. `smart.SMOOTHERS` lists those that there are."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._base.arrays import Floats

Smoothed = tuple[float, bool]  # A smoother's degrees of freedom, and whether its fit is sound.


class Smoother(NamedTuple):
    """A kernel that smooths, and the named tuple of settings and work arrays that it takes first.

    The tuple's class has ``allocate(n, options, unit_weights, repair)``, and ``vectors(options)``
    for the number of n-vectors that this takes. `repair` is set in a second run, where R has no
    answer. The kernel's other arguments are sorted x, not all equal; y; positive weights; and
    the output.
    """

    space: Any
    smooth: Callable[[Any, Floats, Floats, Floats, Floats], Smoothed]
