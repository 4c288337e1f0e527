"""Whole numbers of 256 bits, with a sign. Without a compiler they are Python's own.

``Wide`` supports ``+ - * << >> &`` and ``== < >``, also with an ordinary whole number on the
right. A shift must be by 0 to 255 places, and nothing may overflow.
"""

from __future__ import annotations

import operator
from typing import Annotated, Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from .lowering import compiles_to
from .marks import Function

_INTEGER = ir.IntType(256)
_WORD = ir.IntType(64)


class _WideType(types.Type):
    pass


@register_model(_WideType)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _INTEGER)


_WIDE = _WideType("Wide")
Wide: TypeAlias = Annotated[int, _WIDE]


def _widened(builder: Any, value: Any) -> Any:
    return builder.sext(value, _INTEGER)


def _define_operator(symbol: Any, result: Any, emit: Function) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, values[0], _widened(builder, values[1]))

    type_callable(symbol)(lambda _: lambda left, right: result if left == _WIDE else None)
    for right in (_WIDE, types.Integer):
        lower_builtin(symbol, _WIDE, right)(lower)


def _comparison(name: str) -> Function:
    return lambda builder, left, right: builder.icmp_signed(name, left, right)


_define_operator(operator.add, _WIDE, ir.IRBuilder.add)
_define_operator(operator.sub, _WIDE, ir.IRBuilder.sub)
_define_operator(operator.mul, _WIDE, ir.IRBuilder.mul)
_define_operator(operator.lshift, _WIDE, ir.IRBuilder.shl)
_define_operator(operator.rshift, _WIDE, ir.IRBuilder.ashr)
_define_operator(operator.and_, _WIDE, ir.IRBuilder.and_)
_define_operator(operator.eq, types.boolean, _comparison("=="))
_define_operator(operator.lt, types.boolean, _comparison("<"))
_define_operator(operator.gt, types.boolean, _comparison(">"))


@compiles_to(_WIDE, _widened)
def wide(number: int) -> Wide:
    return int(number)


@compiles_to(types.int64, lambda builder, number: builder.trunc(number, _WORD))
def narrow(number: Wide) -> int:
    """Return a number that fits 64 bits as an ordinary one."""
    return number


def _emit_bit_length(builder: Any, number: Any) -> Any:
    is_negative = builder.icmp_signed("<", number, _INTEGER(0))
    size = builder.select(is_negative, builder.neg(number), number)
    zeros = builder.ctlz(size, ir.IntType(1)(0))
    return builder.sub(_WORD(_INTEGER.width), builder.trunc(zeros, _WORD))


@compiles_to(types.int64, _emit_bit_length)
def bit_length(number: Wide) -> int:
    return number.bit_length()
