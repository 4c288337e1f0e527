"""Passes over the rows go a block at a time, so that memory does not grow with rows by columns."""

from __future__ import annotations

SHORT_BLOCK = 1000  # So that a block's derivatives stay in the processor's cache.
LONG_BLOCK = 5000  # For passes that hold only a few numbers for each row.


def blocks(n: int, rows: int = SHORT_BLOCK) -> list[slice]:
    """Cut n rows into slices. No rows give one empty slice, so that results keep their shape."""
    return [slice(first, first + rows) for first in range(0, max(n, 1), rows)]
