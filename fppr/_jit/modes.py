"""Runs kernels in one of three modes, which give the same bits.

- "accelerated", the default, compiles soonest, but uses numba's private parts.
- "plain" uses only what numba documents. ``FPPR_PLAIN_JIT=1`` or a failed accelerator selects it.
- "python" compiles nothing. ``NUMBA_DISABLE_JIT=1`` selects it.
"""

from __future__ import annotations

import functools
import os
import threading
from typing import Any, cast

import numba
import numpy as np

from .._base.warnings import warn
from . import plain
from .interrupts import Interrupted
from .marks import KERNELS, AcceleratorError, AnyFunction, Function

_PLAIN_WANTED = os.environ.get("FPPR_PLAIN_JIT", "0") not in ("", "0")
_mode = "python" if numba.config.DISABLE_JIT else "plain" if _PLAIN_WANTED else "accelerated"
_changing_mode = threading.Lock()
_REPEATABLE: set[Function] = set()


class LeftHalfDone(Exception):
    """The mode changed in the middle of a `kernel_with_state`. Its caller must start again."""


def mode() -> str:
    return _mode


def kernel(function: AnyFunction) -> AnyFunction:
    """Compile `function` when it is first called, and keep the result on disk.

    Other kernels take the type of its result from its annotation. If the accelerator fails
    part of the way through a call from Python, the call is made again.
    """
    return _as_kernel(function, repeatable=True)


def kernel_with_state(function: AnyFunction) -> AnyFunction:
    """Make a kernel that overwrites what it reads, so that a call cannot be made again."""
    return _as_kernel(function, repeatable=False)


def kernel_like(other: Function, function: AnyFunction) -> AnyFunction:
    """Make a kernel that has state if the kernel `other` has."""
    return _as_kernel(function, repeatable=other in _REPEATABLE)


def _as_kernel(function: AnyFunction, repeatable: bool) -> AnyFunction:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return _entry(function, _mode)(*arguments)
        except Interrupted:
            raise KeyboardInterrupt from None
        except AcceleratorError as error:
            cause = error.__cause__
        plain.compiled(function, numba.typeof(arguments))  # Raises if the kernel is at fault.
        _give_up_accelerator(cause)
        if not repeatable:
            raise LeftHalfDone
        return call(*arguments)

    KERNELS[call] = function
    if repeatable:
        _REPEATABLE.add(call)
    return cast(AnyFunction, call)


@functools.cache
def _entry(function: Function, mode: str) -> Function:
    if mode == "python":
        return np.errstate(all="ignore")(function)
    if mode == "plain":
        return lambda *arguments: plain.compiled(function, numba.typeof(arguments))(arguments)
    try:
        from .accelerator.calls import dispatcher

        return dispatcher(function)
    except Exception as error:
        raise AcceleratorError from error


def _give_up_accelerator(cause: BaseException | None) -> None:
    global _mode
    with _changing_mode:
        is_news = _mode != "plain"
        _mode = "plain"
    if is_news:
        first_line = str(cause).partition("\n")[0]
        warn(
            f"fppr's quick compiler does not work with numba {numba.__version__} "
            f"({type(cause).__name__}: {first_line}). The results are the same without it, but "
            "the first fit compiles for about 45 seconds. Upgrade fppr, or set FPPR_PLAIN_JIT=1 "
            "to silence this.",
            at_once=True,
        )
