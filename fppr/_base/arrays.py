"""Names for the types of arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RowNumbers = NDArray[np.uint32]  # Unsigned, so that numba emits no test for a negative index.
Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]
# An array, or a pandas object where the input was one. A union would make callers assert which.
Labelled = Any
