"""Work arrays that start on a cache line.

numpy aligns to 16 bytes, so half of the rows of four doubles would straddle two lines.
"""

from __future__ import annotations

import numpy as np

from .._base.arrays import Floats

_LINE = 8  # Doubles.
_WORTH_ALIGNING = 1024  # For fewer doubles, asking for the address costs more than it saves.


def aligned(rows: int, columns: int) -> Floats:
    """Return an array like ``np.empty((rows, columns))``."""
    size = rows * columns
    if size < _WORTH_ALIGNING:
        return np.empty((rows, columns))
    padded = np.empty(size + _LINE)
    first = -(padded.ctypes.data // padded.itemsize) % _LINE
    return padded[first : first + size].reshape(rows, columns)
