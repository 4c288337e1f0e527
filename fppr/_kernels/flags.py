"""The processor's record of underflow and overflow, on x86 with fused multiply-add.

`window.divide` is exact unless one of those occurs. Asking afterwards costs far less than
checking every operand first. Elsewhere that division is not used, and these do nothing.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .lanes import HAS_FMA

_OUT_OF_RANGE = 0b11000  # The sticky flags for underflow and overflow, in MXCSR.


@intrinsic
def went_out_of_range(typing: Any) -> Any:
    """Tell whether a result underflowed or overflowed since the last call, in this thread.

    Only arithmetic in kernels that were called in between is sure to count: LLVM may move the
    caller's own.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not HAS_FMA:
            return cgutils.false_bit
        register = cgutils.alloca_once(builder, cgutils.int32_t)
        kind = ir.FunctionType(ir.VoidType(), [register.type])
        read, write = (
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{verb}mxcsr")
            for verb in ("st", "ld")
        )
        builder.call(read, [register])
        state = builder.load(register)
        flags = builder.and_(state, state.type(_OUT_OF_RANGE))
        raised = cgutils.is_not_null(builder, flags)
        with cgutils.if_unlikely(builder, raised):
            builder.store(builder.xor(state, flags), register)
            builder.call(write, [register])
        return raised

    return types.boolean(), emit
