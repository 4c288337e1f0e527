"""Keeps BLAS on one thread. For small matrices more only spin, and would move the last bits."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users = 0
_found: list[int] = []


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    of_process, of_thread = _libraries()
    with _shared_limit(of_process), of_thread.limit(limits=1):
        yield


@contextlib.contextmanager
def _shared_limit(libraries: ThreadpoolController) -> Iterator[None]:
    """The first thread to enter sets the limit, and the last to leave lifts it."""
    global _users, _found
    with _lock:
        if _users == 0:
            _found = [each.num_threads for each in libraries.lib_controllers]
            _set(libraries, [1] * len(_found))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _set(libraries, _found)


def _set(libraries: ThreadpoolController, counts: list[int]) -> None:
    """threadpoolctl heeds one thread at a time, so take control from it and then let go."""
    for library, count in zip(libraries.lib_controllers, counts, strict=True):
        library.clear_controlling_thread(force=True)
        library.set_num_threads(count)
        library.clear_controlling_thread()


@cache
def _libraries() -> tuple[ThreadpoolController, ThreadpoolController]:
    """Return those that have one limit for the process, and those with one for each thread."""
    import scipy.linalg  # noqa: F401  # It has a BLAS of its own.
    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    shared = blas.select(threading_layer=["pthreads", "windows"]).select(internal_api="openblas")
    others = [each.filepath for each in blas.lib_controllers if each not in shared.lib_controllers]
    return shared, blas.select(filepath=others)
