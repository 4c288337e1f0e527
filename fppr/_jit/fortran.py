"""Lets kernels call the BLAS and LAPACK that SciPy brings.

Fortran takes every argument by its address. A whole number is given 64 bits, of which a routine
may read the first 32 or, for a letter, the first 8.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any, cast

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, lower_builtin, type_callable

from .marks import AnyFunction


def routine_of(library: str) -> Callable[[AnyFunction], AnyFunction]:
    """Make a function stand for the routine of its name, in "blas" or "lapack".

    It returns LAPACK's last argument, `info`, which the caller leaves out; or else 0.
    """

    def define(declared: AnyFunction) -> AnyFunction:
        address = get_cython_function_address(f"scipy.linalg.cython_{library}", declared.__name__)
        symbol = f"fppr_{declared.__name__}"  # Cached code holds this, as the address changes.
        llvmlite.binding.add_symbol(symbol, address)
        has_info = library == "lapack"

        @functools.wraps(declared)
        def call(*arguments: Any) -> int:
            return _call_from_python(address, arguments, has_info)

        typer: Any = functools.wraps(declared)(lambda *kinds: types.int64)
        type_callable(call)(lambda _: typer)
        lower_builtin(call, types.VarArg(types.Any))(functools.partial(_emit, symbol, has_info))
        return cast(AnyFunction, call)

    return define


def _call_from_python(address: int, arguments: tuple[Any, ...], has_info: bool) -> int:
    info = np.zeros(1, np.int64)
    arrays = [np.asarray(value) for value in arguments] + [info] * has_info
    routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))(address)
    routine(*[array.ctypes.data for array in arrays])
    return int(info[0])


def _emit(
    symbol: str, has_info: bool, context: Any, builder: Any, signature: Any, values: Any
) -> Any:
    def address_of(kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        return cgutils.alloca_once_value(builder, value)

    info = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
    addresses = [*map(address_of, signature.args, values)] + [info] * has_info
    pointers = [builder.bitcast(address, cgutils.voidptr_t) for address in addresses]
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
    builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), pointers)
    return builder.load(info)
