"""The processor's own instructions for `_jit.shortcuts`, and the interpreter's for Ctrl-C.

`window.divide` can use x86's fused multiply-add, and is then exact unless a result underflows or
overflows. Asking the processor afterwards costs far less than checking every operand.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils, types

from ..interrupts import run_signal_handlers
from ..lanes import LANES, as_vector_code, vector_intrinsic
from ..shortcuts import fuses, lowest_bit, multiply_add, went_out_of_range
from .replacements import call_llvm, replaces

HAS_FMA = bool(
    not numba.config.CPU_NAME
    and numba.config.CPU_FEATURES is None
    and numba.config.ENABLE_AVX
    and llvmlite.binding.get_host_cpu_features().get("fma")
)

_OUT_OF_RANGE = 0b11000  # The sticky flags for underflow and overflow, in the register MXCSR.


def _move_flags(builder: Any, instruction: str, memory: Any) -> None:
    address = builder.bitcast(memory, cgutils.voidptr_t)
    call_llvm(builder, f"llvm.x86.sse.{instruction}", ir.VoidType(), address)


def _went_out_of_range(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    memory = cgutils.alloca_once(builder, cgutils.int32_t)
    _move_flags(builder, "stmxcsr", memory)
    state = builder.load(memory)
    flags = builder.and_(state, state.type(_OUT_OF_RANGE))
    raised = cgutils.is_not_null(builder, flags)
    with cgutils.if_unlikely(builder, raised):
        builder.store(builder.xor(state, flags), memory)
        _move_flags(builder, "ldmxcsr", memory)
    return raised


def _multiply_add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return vector_intrinsic("fma")(builder, *(as_vector_code(builder, value) for value in values))


if HAS_FMA:
    replaces(went_out_of_range, types.boolean)(_went_out_of_range)
    replaces(multiply_add, LANES)(_multiply_add)
    replaces(fuses, types.boolean)(lambda *_: cgutils.true_bit)


@replaces(lowest_bit, types.int64)
def _lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], cgutils.false_bit)


@replaces(run_signal_handlers, types.void)
def _run_signal_handlers(context: Any, builder: Any, signature: Any, values: Any) -> None:
    python = context.get_python_api(builder)
    gil = python.gil_ensure()
    status = call_llvm(builder, "PyErr_CheckSignals", cgutils.int32_t)
    python.gil_release(gil)
    with builder.if_then(cgutils.is_not_null(builder, status), likely=False):
        context.call_conv.return_exc(builder)


@contextlib.contextmanager
def keeping_flags(builder: Any) -> Iterator[None]:
    """Emit code that leaves the flags as they were. numpy, for one, would clear them."""
    memory = cgutils.alloca_once(builder, cgutils.int32_t)
    if HAS_FMA:
        _move_flags(builder, "stmxcsr", memory)
    yield
    if HAS_FMA:
        _move_flags(builder, "ldmxcsr", memory)
