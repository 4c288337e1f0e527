"""Where compiled kernels are kept, under what names, and whether the files are sound.

numba alone would miss an edit to a callee in another file, would let two processes that compile
different signatures claim one file, and would run damaged machine code. So a name here stands for
all that the code depends on, and each entry has a digest. A cache that cannot be read or written
only costs a compilation.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba

from .marks import Function
from .sources import compiled_sources

_DIGEST = ".nbd"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


# Read at import: if the files are upgraded later, this process still compiles the old code.
_SOURCES = digest(b"".join(compiled_sources().values()))[:8]


def name_for(function: Function, *details: Any) -> str:
    """Return a name that is the same in every process, and short, for the sake of Windows."""
    code = function.__code__
    source = function.__module__, function.__qualname__, code.co_code, code.co_consts
    identity = source, details, _build()
    return f"{function.__name__[:16]}.{_SOURCES}{digest(repr(identity).encode())}"


@functools.cache
def _build() -> str:
    config = numba.config
    llvm = llvmlite.binding
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list every processor's.
        features = ""
    host = llvm.get_process_triple(), llvm.get_host_cpu_name(), features
    chosen = config.CPU_NAME, config.CPU_FEATURES, config.ENABLE_AVX, config.BOUNDSCHECK
    return repr((host, chosen, numba.__version__, llvmlite.__version__, sys.version))


@functools.cache
def folder() -> Path | None:
    """Return where numba keeps this folder's code, if it can write anywhere."""
    try:
        return Path(numba.njit(cache=True)(digest).stats.cache_path)
    except RuntimeError:
        return None


def read(name: str) -> bytes | None:
    """Return the object file that `write` stored, unless it is missing or damaged."""
    if place := folder():
        with contextlib.suppress(OSError):
            stored, _, code = (place / f"{name}.nbo").read_bytes().partition(b"\n")
            if stored == digest(code).encode():
                return code
    return None


def write(name: str, code: bytes) -> None:
    if place := folder():
        with contextlib.suppress(OSError):
            (place / f"{name}.nbo").write_bytes(digest(code).encode() + b"\n" + code)


def seal(name: str) -> None:
    """Note the digest of the files that numba wrote for a function of this name."""
    if (place := folder()) and not is_intact(name):
        with contextlib.suppress(OSError):
            (place / f"{name}{_DIGEST}").write_text(_digest_of_files(name))
            _remove_outdated(place)


def is_intact(name: str) -> bool:
    """Tell whether those files are as they were sealed."""
    if place := folder():
        with contextlib.suppress(OSError):
            return (place / f"{name}{_DIGEST}").read_bytes() == _digest_of_files(name).encode()
    return False


def discard(name: str) -> None:
    for path in _files(name):
        with contextlib.suppress(OSError):
            path.unlink()


def _files(name: str) -> list[Path]:
    place = folder()
    return sorted(place.glob(f"*.{name}-*.nb[ci]")) if place else []


def _digest_of_files(name: str) -> str:
    return digest(b"".join(path.read_bytes() for path in _files(name)))


@functools.cache  # Once in a process.
def _remove_outdated(place: Path) -> None:
    for path in place.glob("*.nb[cdio]"):
        if _SOURCES not in path.name:
            path.unlink(missing_ok=True)


@functools.cache  # Once in a process.
def announce_compilation() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("fppr: compiling for this machine; later runs reuse the result.", file=sys.stderr)
