"""Every JIT option, and the two ways in which a function is compiled.

numba copies a callee into each of its callers and optimises it there again, so the time to
compile multiplies with the depth of the calls. A `kernel` is instead compiled once, and other
kernels call it by name, as they would a C function.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin
from numpy.typing import NDArray

from .cache import KernelCache, digest

Floats = NDArray[np.float64]
Rows = NDArray[np.uint32]  # Unsigned, so that numba emits no test for a negative index.
Smoothed = tuple[float, bool]  # A smoother's degrees of freedom, and whether its fit is sound.

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Never fastmath: it reorders sums and fuses operations, and R's bits are lost.
# Kernels allocate nothing, so they do without reference counting (_nrt), whose atomic
# operations would dominate small fits.
OPTIONS = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, "_nrt": False}

_linked: dict[str, Callable[[], Any]] = {}  # How to compile or load each symbol.


def inlined(function: _Function) -> _Function:
    """Compile a few lines of arithmetic into the kernels that use them."""
    dispatcher = numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function)
    # numba would compile again for each constant that is passed as an argument.
    for_types = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: for_types(_plain(args), kws)
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    """Compile `function` when Python or a kernel first needs it, and keep the result on disk."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return dispatcher(function, from_python=True)(*arguments)

    class Typing(AbstractTemplate):
        key = staticmethod(call)

        def generic(self, args: Any, kws: Any) -> Any:
            return _link(call, _plain(args))[1]

    infer_global(call, types.Function(Typing))

    @lower_builtin(call, types.VarArg(types.Any))
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, shape = context.call_conv, (signature.return_type, signature.args)
        callee = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(*shape), _link(call, signature.args)[0]
        )
        status, result = convention.call_function(builder, callee, *shape, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return cast(_Function, call)


@functools.cache
def dispatcher(function: Callable[..., Any], from_python: bool) -> Any:
    """Return numba's dispatcher. Without an entry from Python, it compiles faster."""
    made = numba.njit(no_cpython_wrapper=not from_python, **OPTIONS)(function)
    made._cache = KernelCache(function, f"from_python={from_python}", _callees)
    made.compile = _without_garbage_collection()(made.compile)
    return made


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the collector, which would spend seconds scanning the compiler's live objects."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _plain(argument_types: Any) -> tuple[Any, ...]:
    return tuple(map(types.unliteral, argument_types))


@functools.cache
def _link(call: Any, argument_types: tuple[Any, ...]) -> tuple[str, Any]:
    """Compile or load a kernel, and return a symbol for it that is the same in every process."""
    compiler = dispatcher(call.__wrapped__, from_python=False)
    compiler.compile(argument_types)
    compiled = compiler.overloads[argument_types]
    symbol = f"fppr_{call.__name__}_{digest(repr((call.__module__, argument_types)).encode())}"
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    llvmlite.binding.add_symbol(symbol, address)
    _linked[symbol] = functools.partial(_link, call, argument_types)
    return symbol, compiled.signature.replace(pysig=None)


def _callees(llvm_text: str) -> list[Callable[[], Any]]:
    return [_linked[symbol] for symbol in sorted(set(re.findall(r"@(fppr_\w+)", llvm_text)))]
