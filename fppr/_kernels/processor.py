"""Whether the processor has x86's fused multiply-add, and its record of underflow and overflow.

`window.divide` needs the first, and is exact unless one of the other two occurs. Asking
afterwards costs far less than checking every operand. Other processors divide plainly.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

#: Whether `lanes.fused_multiply_add` is one instruction. Otherwise it is correct but very slow.
HAS_FMA = bool(
    not numba.config.CPU_NAME
    and numba.config.CPU_FEATURES is None
    and numba.config.ENABLE_AVX
    and llvmlite.binding.get_host_cpu_features().get("fma")
)

_OUT_OF_RANGE = 0b11000  # The sticky flags for underflow and overflow, in the register MXCSR.


def _move_flags(builder: Any, instruction: str, memory: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [memory.type])
    name = f"llvm.x86.sse.{instruction}"
    builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [memory])


@intrinsic
def went_out_of_range(typing: Any) -> Any:
    """Tell whether a result underflowed or overflowed since the last call, in this thread.

    Only arithmetic in kernels that were called in between is sure to count: LLVM may move the
    caller's own.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not HAS_FMA:
            return cgutils.false_bit
        memory = cgutils.alloca_once(builder, cgutils.int32_t)
        _move_flags(builder, "stmxcsr", memory)
        state = builder.load(memory)
        flags = builder.and_(state, state.type(_OUT_OF_RANGE))
        raised = cgutils.is_not_null(builder, flags)
        with cgutils.if_unlikely(builder, raised):
            builder.store(builder.xor(state, flags), memory)
            _move_flags(builder, "ldmxcsr", memory)
        return raised

    return types.boolean(), emit


@contextlib.contextmanager
def keeping_flags(builder: Any) -> Iterator[None]:
    """Emit code that leaves the flags as they were. numpy, for one, would clear them."""
    memory = cgutils.alloca_once(builder, cgutils.int32_t)
    if HAS_FMA:
        _move_flags(builder, "stmxcsr", memory)
    yield
    if HAS_FMA:
        _move_flags(builder, "ldmxcsr", memory)
