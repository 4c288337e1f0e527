"""Lets compiled code call a function whose machine code is written out by hand."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable

from .marks import AnyFunction, Function


def compiles_to(result: Any, emit: Function) -> Callable[[AnyFunction], AnyFunction]:
    """``emit(builder, *operands)`` writes LLVM's code, and `result` is numba's type for it."""

    def define(function: AnyFunction) -> AnyFunction:
        typer: Any = functools.wraps(function)(lambda *kinds: result)
        type_callable(function)(lambda _: typer)
        lower_builtin(function, types.VarArg(types.Any))(lowering(emit))
        return function

    return define


def lowering(emit: Function) -> Function:
    return lambda context, builder, signature, values: emit(builder, *values)
