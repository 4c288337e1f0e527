"""The limit on memory, which turns a hopeless request into an error instead of a crash."""

from __future__ import annotations

import os

_VARIABLE = "FPPR_MEMORY_LIMIT_GIB"
_DEFAULT_GIB = 16


class MemoryLimitError(ValueError):
    """For a caller that rewords other errors, and must let this one through."""


def check_memory(size_in_bytes: int, what: str) -> None:
    setting = os.environ.get(_VARIABLE, _DEFAULT_GIB)
    try:
        limit = float(setting)
    except ValueError:
        raise ValueError(f"{_VARIABLE} must be a number, not {setting!r}") from None
    if size_in_bytes > limit * 2**30:
        raise MemoryLimitError(
            f"{what} needs {size_in_bytes / 2**30:,.1f} GiB, above the limit of {limit:g} GiB. "
            f"Make the problem smaller, or raise the limit in the environment variable {_VARIABLE}."
        )
