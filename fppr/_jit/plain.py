"""Compiles kernels with only the interface that numba documents.

Each function gets a twin that numba knows, whose global names lead to the other twins. So nothing
that a failed accelerator has registered for the originals can get in the way.
"""

from __future__ import annotations

import contextlib
import functools
from types import FunctionType
from typing import Any

import numba
from numba.extending import overload, register_jitable

from . import cache
from .marks import CHOICES, INLINED, KERNELS, OPTIONS, Function


def _enter(arguments: tuple[Any, ...]) -> Any:
    """Call a kernel. As a function of this folder, it is cached where all the others are."""
    return callee(*arguments)  # type: ignore[name-defined]  # noqa: F821


@functools.cache
def compiled(function: Function, arguments: Any) -> Function:
    """Return a function of one tuple, of the type `arguments`, that calls a kernel with those."""
    name = cache.name_for(function, "plain", arguments)
    entry = FunctionType(_enter.__code__, {"__name__": __name__, "callee": _twin(function)})
    entry.__qualname__ = name
    compile_it = functools.partial(numba.njit, (arguments,), nogil=True, **OPTIONS)
    if not cache.is_intact(name):
        cache.announce_compilation()
        cache.discard(name)
    with contextlib.suppress(OSError):  # The disk may be full.
        made = compile_it(cache=cache.folder() is not None)(entry)
        cache.seal(name)
        return made
    return compile_it()(entry)


@functools.cache
def _twin(function: Function) -> Function:
    names = function.__globals__
    used = {name: _for_numba(names[name]) for name in function.__code__.co_names if name in names}
    twin = FunctionType(function.__code__, used | {"__name__": function.__module__})
    return register_jitable(**OPTIONS)(twin)


def _for_numba(value: Any) -> Any:
    if not isinstance(value, FunctionType):
        return value
    if value in CHOICES:
        return _choice(value)
    return _twin(KERNELS.get(value, value)) if value in KERNELS or value in INLINED else value


@functools.cache
def _choice(function: Function) -> Function:
    twins = {kind: _for_numba(kernel) for kind, kernel in CHOICES[function].items()}

    def call(*arguments: Any) -> Any:
        return function(*arguments)

    @overload(call, jit_options=OPTIONS, strict=False)
    def _choose(*kinds: Any) -> Function:
        return twins[kinds[0].instance_class]

    return call
