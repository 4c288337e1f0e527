"""Keeps compiled kernels on disk, and says so when one has to be compiled."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache

_PACKAGE = Path(__file__).parent.parent
_COMPILED_SOURCES = ["_kernels/*", "_constants", "_spline", "_workspace", "smart", "supsmu"]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


# Read at import: if the files are upgraded later, this process still compiles the old code.
_SOURCES = digest(
    b"".join(
        p.read_bytes() for stem in _COMPILED_SOURCES for p in sorted(_PACKAGE.glob(f"{stem}.py"))
    )
)


class KernelCache(NullCache):
    """numba's cache, with files named after everything that the machine code depends on.

    numba alone misses an edit to a callee in another file, and two processes that compile
    different signatures of one function can claim the same file. A cache that cannot be
    read or written only costs a compilation.
    """

    def __init__(self, function: Any, variant: str) -> None:
        self._function, self._variant = function, variant

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = None
        with contextlib.suppress(Exception):  # No writable folder, or a damaged file.
            # The public method first imports all of numba's compiler, which takes half a second.
            compiled = self._files(sig, target_context)._load_overload(sig, target_context)
        if compiled is None:
            _announce_compilation()
        return compiled

    def save_overload(self, sig: Any, cres: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            files = self._files(sig, cres.target_context)
            files.flush()  # The index may be the damaged file.
            files.save_overload(sig, cres)
            _remove_outdated(files.cache_path)

    def _files(self, signature: Any, context: Any) -> FunctionCache:
        build = signature, self._variant, context.codegen().magic_tuple(), numba.config.BOUNDSCHECK
        twin = FunctionType(self._function.__code__, self._function.__globals__)
        twin.__qualname__ += f".fppr_{_SOURCES}_{digest(repr(build).encode())}"
        return FunctionCache(twin)


@functools.cache  # Once for each folder.
def _remove_outdated(folder: str) -> None:
    for path in Path(folder).glob("*.fppr_*.nb[ci]"):
        if _SOURCES not in path.name:
            path.unlink(missing_ok=True)


@functools.cache  # Once in a process.
def _announce_compilation() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("fppr: compiling for this machine; later runs reuse the result.", file=sys.stderr)
