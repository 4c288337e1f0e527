"""Every JIT option, the cache of compiled code, and the notice shown while compiling."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.types import unliteral
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.uint32]  # Unsigned, so that numba emits no test for a negative index.

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Never fastmath: it reorders sums and fuses operations, and R's bits are lost.
# Kernels allocate nothing, so they do without reference counting (_nrt), whose atomic
# operations would dominate small fits and double the time to compile.
OPTIONS = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, "_nrt": False}

_PACKAGE = Path(__file__).parent.parent
_COMPILED_SOURCES = ("_kernels/*.py", "_constants.py", "_spline.py", "smart.py", "supsmu.py")


def kernel(function: _Function) -> _Function:
    """Compile `function` when it is first needed, and keep the machine code on disk."""
    dispatcher = _dispatcher(function)
    dispatcher._cache = _KernelCache(cast(FunctionType, function))
    return cast(_Function, dispatcher)


def subkernel(function: _Function) -> _Function:
    """Compile `function` for kernels to call. Without an entry from Python it compiles faster."""
    return cast(_Function, _dispatcher(function, no_cpython_wrapper=True))


def inlined(function: _Function) -> _Function:
    """Compile a subkernel into the loops of its callers."""
    return cast(_Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))


def expanded(function: _Function) -> _Function:
    """Make a kernel whose source is pasted into compiled callers.

    numba optimises a callee again inside each level of callers, so the middle levels of
    a deep call chain cost seconds to compile unless they are expanded.
    """
    dispatcher = _dispatcher(function, inline="always")
    dispatcher._cache = _KernelCache(cast(FunctionType, function))
    return cast(_Function, dispatcher)


def _dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(**OPTIONS, **options)(function)
    # numba would compile again for each constant that a kernel passes as an argument.
    for_types = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: for_types(tuple(map(unliteral, args)), kws)
    return dispatcher


class _KernelCache(NullCache):
    """numba's cache, with files named after everything that the machine code depends on.

    numba alone misses an edit to a callee in another file, and two processes that compile
    different signatures of one function can claim the same file. A cache that cannot be
    read or written only costs a compilation.
    """

    def __init__(self, function: FunctionType) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = None
        with contextlib.suppress(Exception):  # No writable folder, or a damaged file.
            compiled = self._files(sig, target_context).load_overload(sig, target_context)
        if compiled is None:
            _announce_compilation()
        return compiled

    def save_overload(self, sig: Any, cres: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            files = self._files(sig, cres.target_context)
            files.save_overload(sig, cres)
            for path in Path(files.cache_path).glob("*.fppr_*.nb[ci]"):
                if _source_digest() not in path.name:
                    path.unlink()

    def _files(self, signature: Any, context: Any) -> FunctionCache:
        build = (signature, context.codegen().magic_tuple(), numba.config.BOUNDSCHECK)
        twin = FunctionType(self._function.__code__, self._function.__globals__)
        twin.__qualname__ += f".fppr_{_source_digest()}_{_digest(repr(build).encode())}"
        return FunctionCache(twin)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


@functools.cache
def _source_digest() -> str:
    paths = sorted(path for pattern in _COMPILED_SOURCES for path in _PACKAGE.glob(pattern))
    return _digest(b"".join(path.read_bytes() for path in paths))


@functools.cache  # Once in a process.
def _announce_compilation() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("fppr: compiling for this machine; later runs reuse the result.", file=sys.stderr)


# Read the sources now: after an upgrade on disk, this process still compiles the old code.
_source_digest()
