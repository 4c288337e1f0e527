"""fppr's warning class, and how warnings reach the user."""

from __future__ import annotations

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from types import FrameType

from .arrays import Floats

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_collected: ContextVar[list[str] | None] = ContextVar("fppr_warnings", default=None)


class PPRWarning(UserWarning):
    """A result is valid but probably not what was wanted. The message says what to do.

    Examples
    --------
    >>> import warnings, fppr
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", fppr.PPRWarning)
    ...     fppr.supsmu([1, 2, float("nan")], [5, 7, 9]).x
    array([1., 2.])
    """


def warn(message: str, at_once: bool = False) -> None:
    """Issue a `PPRWarning` at the line that called into fppr; `at_once`, even if collecting."""
    collected = _collected.get()
    if collected is not None and not at_once:
        collected.append(message)
        return
    warnings.warn(message, PPRWarning, stacklevel=calling_frame()[1])


def calling_frame() -> tuple[FrameType | None, int]:
    """Return the nearest frame outside fppr, and its stack level as seen by the caller."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
        level += 1
    return frame, level


@contextlib.contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Hold back this thread's warnings in a list. `warnings.catch_warnings` is not thread-safe."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def warn_of_tiny_weights(weights: Floats, name: str) -> None:
    """Warn if the supersmoother's flatness test, which is not scale-free, will take over."""
    if weights[0] < 1e-3 and weights.max() < 1e-3:
        warn(
            f"{name} is at most {weights.max():.3g}, and the supersmoother flattens its lines "
            f"when all weights are tiny. Divide {name} by its mean."
        )
