"""The two ways in which a function is compiled: as a `kernel`, or `inlined` into kernels.

numba copies a callee into each of its callers and optimises it there again, so the time to
compile multiplies with the depth of the calls. A kernel is instead compiled by itself, and
linked as a shared library's function is: when the first call reaches it. So a fit without ties
or weights never waits for the code that handles them.
"""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import as_numba_type, lower_builtin
from numpy.typing import NDArray

from .cache import EntryCache, digest
from .compiler import (
    OPTIONS,
    KernelCompiler,
    compile_for_inlining,
    compile_for_linking,
    without_garbage_collection,
)
from .linking import emit_lookup

Floats = NDArray[np.float64]
Rows = NDArray[np.uint32]  # Unsigned, so that numba emits no test for a negative index.
Smoothed = tuple[float, bool]  # A smoother's degrees of freedom, and whether its fit is sound.

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Types = tuple[Any, ...]


def kernel(function: _Function) -> _Function:
    """Compile `function` when it is first called, and keep the result on disk.

    Other kernels take the type of its result from its annotation.
    """

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return dispatcher(function)(*arguments)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, shape = context.call_conv, (signature.return_type, signature.args)
        name = _linked_name(function, signature.args)
        make = functools.partial(_object_file, call, signature.args, name)
        address = emit_lookup(context, builder, name, make)
        callee = builder.inttoptr(address, convention.get_function_type(*shape).as_pointer())
        values = [_without_owner(builder, *pair) for pair in zip(shape[1], values, strict=True)]
        status, result = convention.call_function(builder, callee, *shape, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    offer_to_kernels(call, lambda _: _result_type(function), emit)
    return cast(_Function, call)


def inlined(function: _Function) -> _Function:
    """Compile a few lines into each kernel that uses them. Python cannot call the result."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        raise TypeError(f"{function.__name__} can only be called from a kernel")

    compiled = functools.cache(functools.partial(compile_for_inlining, function))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = compiled(signature.args)
        context.add_linking_libs([code.library])
        return context.call_internal(builder, code.fndesc, signature, values)

    offer_to_kernels(call, lambda arguments: compiled(arguments).signature.return_type, emit)
    return cast(_Function, call)


@functools.cache
def dispatcher(function: Callable[..., Any]) -> Any:
    """Return numba's dispatcher, through which Python calls a kernel."""
    made = numba.njit(**OPTIONS, pipeline_class=KernelCompiler)(function)
    made._cache = EntryCache(function)
    made.compile = without_garbage_collection()(made.compile)
    return made


def _linked_name(function: Any, argument_types: _Types) -> str:
    """Return a name that is the same in every process, unlike numba's."""
    code = function.__code__
    identity = function.__module__, code.co_code, code.co_consts, argument_types
    return f"{function.__name__}_{digest(repr(identity).encode())}"


def _object_file(call: Any, argument_types: _Types, name: str) -> bytes:
    function = call.__wrapped__  # Pickle finds `call` by its name, but not what it wraps.
    return compile_for_linking(function, _result_type(function)(*argument_types), name)


def _without_owner(builder: Any, kind: Any, value: Any) -> Any:
    """Leave undefined the two fields of an array that only reference counting reads."""
    for field in (0, 1) if isinstance(kind, types.Array) else ():
        value = builder.insert_value(value, value.type.elements[field](ir.Undefined), field)
    return value


def offer_to_kernels(call: Any, result_type: Callable[[_Types], Any], emit: Any) -> None:
    """Let compiled code use `call`, for which `emit` writes LLVM's code."""

    class Typing(AbstractTemplate):
        key = staticmethod(call)

        def generic(self, args: Any, kws: Any) -> Any:
            plain = tuple(map(types.unliteral, args))  # Or each constant would compile anew.
            return result_type(plain)(*plain)

    infer_global(call, types.Function(Typing))
    lower_builtin(call, types.VarArg(types.Any))(emit)


@functools.cache
def _result_type(function: Callable[..., Any]) -> Any:
    return _numba_type(typing.get_type_hints(function, include_extras=True)["return"])


def _numba_type(hint: Any) -> Any:
    if typing.get_origin(hint) is typing.Annotated:
        return hint.__metadata__[0]
    if typing.get_origin(hint) is tuple:
        return types.BaseTuple.from_types([_numba_type(item) for item in typing.get_args(hint)])
    if hasattr(hint, "_fields"):
        fields = typing.get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)
    return as_numba_type(hint)
