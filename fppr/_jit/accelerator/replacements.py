"""The accelerator's own code for some of the `inlined` functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from ..marks import AnyFunction, Function

Types = tuple[Any, ...]


class Definition(NamedTuple):
    """A function as numba needs it."""

    result_type: Callable[[Types], Any]  # From the arguments' types.
    emit: Function  # Writes LLVM's code, from a context, a builder, a signature and the values.


REPLACEMENTS: dict[Function, Definition] = {}


def replaces(function: Function, result: Any) -> Callable[[AnyFunction], AnyFunction]:
    """Have the decorated emitter stand for `function`, whose result has the type `result`."""

    def define(emit: AnyFunction) -> AnyFunction:
        REPLACEMENTS[function] = Definition(lambda _: result, emit)
        return emit

    return define


def call_llvm(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)
