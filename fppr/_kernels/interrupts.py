"""Lets Ctrl-C stop a kernel, which runs without the GIL and would otherwise not notice."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .jit import Floats, inlined

# About a tenth of a second. Taking the GIL more often would slow fits in parallel threads.
_OPERATIONS_BETWEEN_CHECKS = 3e8


@intrinsic
def _run_signal_handlers(typing: Any) -> Any:
    """Run Python's pending signal handlers, and pass on an exception that one raises."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        python = context.get_python_api(builder)
        check = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(cgutils.int32_t, []), "PyErr_CheckSignals"
        )
        gil = python.gil_ensure()
        status = builder.call(check, [])
        python.gil_release(gil)
        with builder.if_then(cgutils.is_not_null(builder, status), likely=False):
            context.call_conv.return_exc(builder)

    return types.void(), emit


@inlined
def count_work(tally: Floats, operations: int) -> None:
    """Add to the work done in ``tally[0]``, and look for Ctrl-C when that is due."""
    tally[0] += operations
    if tally[0] > _OPERATIONS_BETWEEN_CHECKS:
        tally[0] = 0.0
        _run_signal_handlers()
