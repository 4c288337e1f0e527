"""Four doubles that are computed side by side.

Each lane is rounded exactly as the same scalar operation would be, so independent sums and
recurrences can share an instruction without changing a bit. LLVM splits the vectors on a
processor that has no 256-bit registers.

``Lanes`` supports ``+ - * /`` and ``abs``, and ``== < > >=`` give a mask for `where`. A number
stands for four copies of itself. Without a compiler they are numpy arrays.
"""

from __future__ import annotations

import operator
from typing import Annotated, Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from .lowering import compiles_to, lowering
from .marks import Function

WIDTH = 4
DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)


class _LanesType(types.Type):
    element = ir.DoubleType()


class _MaskType(types.Type):
    element = ir.IntType(1)


@register_model(_LanesType)
@register_model(_MaskType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(kind.element, WIDTH))


LANES = _LanesType("Lanes")
_MASK = _MaskType("LaneMask")
Lanes: TypeAlias = Annotated[Any, LANES]


class _Four(np.ndarray):
    """Lanes in Python. Like a number, and unlike an array, they never change."""

    __iadd__ = np.ndarray.__add__  # type: ignore[assignment]


def as_vector_code(builder: Any, *values: Any) -> Any:
    """Emit a vector of four signed numbers, or of four copies of one. A vector passes through."""
    if isinstance(values[0].type, ir.VectorType):
        return values[0]
    vector = DOUBLES(ir.Undefined)
    for position, value in enumerate(values * (WIDTH // len(values))):
        if isinstance(value.type, ir.IntType):
            value = builder.sitofp(value, ir.DoubleType())
        vector = builder.insert_element(vector, value, ir.IntType(32)(position))
    return vector


def _on_vectors(emit: Function) -> Function:
    return lambda builder, *values: emit(builder, *(as_vector_code(builder, v) for v in values))


def _define_operator(symbol: Any, result: Any, emit: Function) -> None:
    type_callable(symbol)(lambda _: lambda a, b: result if LANES in (a, b) else None)
    for kinds in ((LANES, LANES), (LANES, types.Number), (types.Number, LANES)):
        lower_builtin(symbol, *kinds)(lowering(_on_vectors(emit)))


def _comparison(name: str) -> Function:
    return lambda builder, left, right: builder.fcmp_ordered(name, left, right)


def vector_intrinsic(name: str) -> Function:
    """Return an emitter of one of LLVM's functions from vectors to a vector."""

    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(DOUBLES, [DOUBLES] * len(vectors))
        return builder.call(
            builder.module.declare_intrinsic(f"llvm.{name}.v4f64", (), kind), vectors
        )

    return emit


_define_operator(operator.add, LANES, ir.IRBuilder.fadd)
_define_operator(operator.iadd, LANES, ir.IRBuilder.fadd)
_define_operator(operator.sub, LANES, ir.IRBuilder.fsub)
_define_operator(operator.mul, LANES, ir.IRBuilder.fmul)
_define_operator(operator.truediv, LANES, ir.IRBuilder.fdiv)
_define_operator(operator.eq, _MASK, _comparison("=="))
_define_operator(operator.lt, _MASK, _comparison("<"))
_define_operator(operator.gt, _MASK, _comparison(">"))
_define_operator(operator.ge, _MASK, _comparison(">="))
type_callable(abs)(lambda _: lambda value: LANES if value == LANES else None)
lower_builtin(abs, LANES)(lowering(vector_intrinsic("fabs")))


@compiles_to(LANES, as_vector_code)
def splat(value: Any) -> Lanes:
    """Return four copies of a number."""
    return np.full(WIDTH, value, np.float64).view(_Four)


@compiles_to(LANES, as_vector_code)
def pack(a: float, b: float, c: float, d: float) -> Lanes:
    """Return four numbers as lanes."""
    return np.array([a, b, c, d], np.float64).view(_Four)


@compiles_to(types.float64, ir.IRBuilder.extract_element)
def lane(vector: Lanes, position: int) -> float:
    """Return the number in lane 0, 1, 2 or 3."""
    return vector[position]


@compiles_to(LANES, _on_vectors(ir.IRBuilder.select))
def where(mask: Any, chosen: Lanes, otherwise: Lanes) -> Lanes:
    """Choose lane by lane, without a branch."""
    return splat(np.where(mask, chosen, otherwise))
