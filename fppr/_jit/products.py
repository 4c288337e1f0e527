"""Where a product meets a sum, which R rounds twice on x86-64 and once on Arm.

Kernels write every such place with `plus_product` or `minus_product`, which round twice.
`fusing.py` compiles the same source with fused multiply-adds there. Both take numbers or lanes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from .lanes import LANES, Lanes, as_vector_code, splat, vector_intrinsic
from .marks import AnyFunction, Function


def _on_numbers_or_lanes(emit: Function) -> Callable[[AnyFunction], AnyFunction]:
    """Let compiled code call a function of three numbers, or of lanes if any operand is one."""

    def result_type(first: Any, second: Any, third: Any) -> Any:
        return LANES if LANES in (first, second, third) else types.float64

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if signature.return_type == LANES:
            return emit(builder, *(as_vector_code(builder, value) for value in values))
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(context.cast(builder, *each, types.float64) for each in operands))

    def define(function: AnyFunction) -> AnyFunction:
        type_callable(function)(lambda _: result_type)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return define


def _emit_fma(builder: Any, total: Any, left: Any, right: Any) -> Any:
    """On a processor without the instruction, LLVM calls the C library's, which is as exact."""
    if isinstance(total.type, ir.VectorType):
        return vector_intrinsic("fma")(builder, left, right, total)
    return builder.fma(left, right, total)


@_on_numbers_or_lanes(lambda builder, total, a, b: builder.fadd(total, builder.fmul(a, b)))
def plus_product(total: Lanes, left: Lanes, right: Lanes) -> Lanes:
    return total + left * right


@_on_numbers_or_lanes(lambda builder, total, a, b: builder.fsub(total, builder.fmul(a, b)))
def minus_product(total: Lanes, left: Lanes, right: Lanes) -> Lanes:
    return total - left * right


@_on_numbers_or_lanes(_emit_fma)
def _fused_plus(total: Lanes, left: Lanes, right: Lanes) -> Lanes:
    operands = np.broadcast_arrays(total, left, right)
    results = list(map(_rounded_once, *(operand.ravel().tolist() for operand in operands)))
    return splat(results) if operands[0].ndim else np.float64(results[0])


@_on_numbers_or_lanes(lambda builder, total, a, b: _emit_fma(builder, total, builder.fneg(a), b))
def _fused_minus(total: Lanes, left: Lanes, right: Lanes) -> Lanes:
    return _fused_plus(total, -left, right)


def _rounded_once(total: float, left: float, right: float) -> float:
    """Do what `math.fma` does from Python 3.13, but overflow to infinity."""
    if not (left and right and math.isfinite(left) and math.isfinite(right)):
        return total + left * right  # The product needs no rounding.
    if not math.isfinite(total):
        return total
    exact = Fraction(total) + Fraction(left) * Fraction(right)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


FUSED: dict[Function, Function] = {plus_product: _fused_plus, minus_product: _fused_minus}
