"""How Python calls a kernel, and how kernels call each other.

numba copies a callee into each of its callers and optimises it there again, so the time to
compile multiplies with the depth of the calls. A kernel is instead compiled by itself, and
linked as a shared library's function is: when the first call reaches it. So a fit without ties
or weights never waits for the code that handles them.
"""

from __future__ import annotations

import contextlib
import functools
import typing
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.caching import FunctionCache, NullCache
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import as_numba_type, lower_builtin

from .. import cache
from ..marks import CHOICES, INLINED, KERNELS, Function
from . import loads, processor, references  # noqa: F401  # They fill REPLACEMENTS.
from .compiler import (
    LEAN_OPTIONS,
    KernelCompiler,
    compile_for_inlining,
    compile_for_linking,
    compiling,
)
from .linking import emit_lookup
from .replacements import REPLACEMENTS, Definition, Types

_offered: set[Function] = set()


@functools.cache
def dispatcher(function: Function) -> Any:
    """Return numba's dispatcher, through which Python calls a kernel."""
    made = numba.njit(**LEAN_OPTIONS, pipeline_class=KernelCompiler)(function)
    made._cache = _EntryCache(function)
    made.compile = compiling()(made.compile)
    return made


class _EntryCache(NullCache):
    """numba's cache, with the names and the digests of `cache`."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = cache.name_for(self._function, "entry", sig)
        # The public method first imports all of numba's compiler, which takes half a second.
        found = cache.is_intact(name) and self._files(name)._load_overload(sig, target_context)
        if found:
            return found
        cache.announce_compilation()
        _offer_to_numba()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        name = cache.name_for(self._function, "entry", sig)
        cache.discard(name)
        if cache.folder():
            with contextlib.suppress(OSError):
                self._files(name).save_overload(sig, cres)
                cache.seal(name)

    def _files(self, name: str) -> FunctionCache:
        stand_in = FunctionType(cache.digest.__code__, vars(cache))  # It decides the folder.
        stand_in.__qualname__ = name
        return FunctionCache(stand_in)


def _offer_to_numba() -> None:
    """Let compiled code call every function that has been marked so far."""
    for functions, define in ((KERNELS, _linked), (INLINED, _inlined), (CHOICES, _chosen)):
        for function in set(functions) - _offered:
            _offer(function, REPLACEMENTS.get(function) or define(function))
            _offered.add(function)


def _offer(function: Function, definition: Definition) -> None:
    class Typing(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, args: Any, kws: Any) -> Any:
            plain = tuple(map(types.unliteral, args))  # Or each constant would compile anew.
            return definition.result_type(plain)(*plain)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(definition.emit)


def _linked(call: Function) -> Definition:
    function = KERNELS[call]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, shape = context.call_conv, (signature.return_type, signature.args)
        name = cache.name_for(function, "linked", signature.args)
        make = functools.partial(_object_file, call, signature.args, name)
        address = emit_lookup(context, builder, name, make)
        callee = builder.inttoptr(address, convention.get_function_type(*shape).as_pointer())
        values = [_without_owner(builder, *pair) for pair in zip(shape[1], values, strict=True)]
        status, result = convention.call_function(builder, callee, *shape, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return Definition(lambda _: _result_type(function), emit)


def _inlined(function: Function) -> Definition:
    compiled = functools.cache(functools.partial(compile_for_inlining, function))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = compiled(signature.args)
        context.add_linking_libs([code.library])
        return context.call_internal(builder, code.fndesc, signature, values)

    return Definition(lambda arguments: compiled(arguments).signature.return_type, emit)


def _chosen(function: Function) -> Definition:
    def choose(arguments: Types) -> Definition:
        first: Any = getattr(arguments[0], "target", arguments[0])  # It may come by reference.
        return _linked(CHOICES[function][first.instance_class])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return choose(signature.args).emit(context, builder, signature, values)

    return Definition(lambda arguments: choose(arguments).result_type(arguments), emit)


def _object_file(call: Any, argument_types: Types, name: str) -> bytes:
    _offer_to_numba()
    function = KERNELS[call]  # Pickle finds `call` by its name, but not what it wraps.
    return compile_for_linking(function, _result_type(function)(*argument_types), name)


def _without_owner(builder: Any, kind: Any, value: Any) -> Any:
    """Leave undefined the two fields of an array that only reference counting reads."""
    for field in (0, 1) if isinstance(kind, types.Array) else ():
        value = builder.insert_value(value, value.type.elements[field](ir.Undefined), field)
    return value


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
