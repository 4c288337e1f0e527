"""Keeps compiled kernels on disk, and says so when one has to be compiled.

A cache that cannot be read or written only costs a compilation.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.registry import cpu_target

from .sources import compiled_sources


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


# Read at import: if the files are upgraded later, this process still compiles the old code.
_SOURCES = digest(b"".join(compiled_sources().values()))


def cached_code(name: str, make: Callable[[], bytes]) -> bytes:
    """Return the object file of a kernel that other kernels call.

    This is far quicker than numba's cache, which would also restore types and LLVM's code.
    A file starts with its digest, so one that is damaged or half written is never run.
    """
    folder, file = _folder(), f"{name}.{_stamp()}.nbo"
    if folder:
        with contextlib.suppress(OSError):
            stored, _, code = Path(folder, file).read_bytes().partition(b"\n")
            if stored == digest(code).encode():
                return code
    _announce_compilation()
    code = make()
    if folder:
        with contextlib.suppress(OSError):
            Path(folder, file).write_bytes(digest(code).encode() + b"\n" + code)
            _remove_outdated(folder)
    return code


class EntryCache(NullCache):
    """numba's cache, for a kernel that Python calls, with files named by `_stamp`.

    numba alone misses an edit to a callee in another file, and two processes that compile
    different signatures of one function can claim the same file.
    """

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = None
        with contextlib.suppress(Exception):  # No writable folder, or a damaged file.
            # The public method first imports all of numba's compiler, which takes half a second.
            compiled = self._files(sig)._load_overload(sig, target_context)
        if compiled is None:
            _announce_compilation()
        return compiled

    def save_overload(self, sig: Any, cres: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            files = self._files(sig)
            files.flush()  # The index may be the damaged file.
            files.save_overload(sig, cres)
            _remove_outdated(files.cache_path)

    def _files(self, signature: Any) -> FunctionCache:
        twin = FunctionType(self._function.__code__, self._function.__globals__)
        twin.__qualname__ += f"_{digest(repr(signature).encode())}.{_stamp()}"
        return FunctionCache(twin)


@functools.cache
def _stamp() -> str:
    """Return a name for all that machine code depends on, besides the types of its arguments."""
    machine = cpu_target.target_context.codegen().magic_tuple()
    build = machine, numba.config.BOUNDSCHECK, numba.__version__, llvmlite.__version__, sys.version
    return f"fppr_{_SOURCES}_{digest(repr(build).encode())}"


@functools.cache
def _folder() -> str | None:
    """Return where numba would keep this file's code, if it can write anywhere."""
    try:
        return FunctionCache(digest).cache_path
    except RuntimeError:
        return None


@functools.cache  # Once for each folder.
def _remove_outdated(folder: str) -> None:
    for path in Path(folder).glob("*.fppr_*.nb[cio]"):
        if _SOURCES not in path.name:
            path.unlink(missing_ok=True)


@functools.cache  # Once in a process.
def _announce_compilation() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("fppr: compiling for this machine; later runs reuse the result.", file=sys.stderr)
