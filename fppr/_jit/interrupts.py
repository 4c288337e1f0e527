"""Lets Ctrl-C stop a kernel, which runs without the GIL and would otherwise not notice."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from .._base.arrays import Floats
from .marks import inlined

# About a tenth of a second. Taking the GIL more often would slow fits in parallel threads.
_OPERATIONS_BETWEEN_CHECKS = 3e8


class Interrupted(Exception):
    """Stands for KeyboardInterrupt, which compiled code cannot raise."""


def _a_handler_raised() -> bool:
    """Run Python's pending signal handlers, and tell whether one raised. Python needs no help."""
    return False


type_callable(_a_handler_raised)(lambda _: lambda: types.boolean)


@lower_builtin(_a_handler_raised)
def _ask_python(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def call(name: str, result: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        return builder.call(builder.module.declare_intrinsic(name, (), kind), operands)

    gil = call("PyGILState_Ensure", ir.IntType(32))
    status = call("PyErr_CheckSignals", ir.IntType(32))
    call("PyErr_Clear", ir.VoidType())
    call("PyGILState_Release", ir.VoidType(), gil)
    return builder.icmp_signed("!=", status, status.type(0))


@inlined
def run_signal_handlers() -> None:
    """Stop if a signal's handler raises. Only the accelerator can pass on its very exception."""
    if _a_handler_raised():
        raise Interrupted


@inlined
def count_work(tally: Floats, operations: int) -> None:
    """Add to the work done in ``tally[0]``, and look for Ctrl-C when that is due."""
    tally[0] += operations
    if tally[0] > _OPERATIONS_BETWEEN_CHECKS:
        tally[0] = 0.0
        run_signal_handlers()
