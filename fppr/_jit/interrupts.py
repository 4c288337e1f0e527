"""Lets Ctrl-C stop a kernel, which runs without the GIL and would otherwise not notice."""

from __future__ import annotations

import numba

from .._base.arrays import Floats
from .marks import inlined

# About a tenth of a second. Taking the GIL more often would slow fits in parallel threads.
_OPERATIONS_BETWEEN_CHECKS = 3e8


def _enter_python() -> None:
    """Do nothing. Python runs its pending signal handlers when any function starts."""


@inlined
def run_signal_handlers() -> None:
    """Run Python's pending signal handlers, and pass on an exception that one raises."""
    with numba.objmode():
        _enter_python()


@inlined
def count_work(tally: Floats, operations: int) -> None:
    """Add to the work done in ``tally[0]``, and look for Ctrl-C when that is due."""
    tally[0] += operations
    if tally[0] > _OPERATIONS_BETWEEN_CHECKS:
        tally[0] = 0.0
        run_signal_handlers()
