"""What the checks of loaded records share. Kernels do not check their bounds, so these must."""

from __future__ import annotations

from typing import Any

import numpy as np


def require_that(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_doubles(record: Any, **shapes: tuple[int, ...]) -> None:
    """Refuse a record unless the named fields are float64 arrays of these shapes."""
    for name, shape in shapes.items():
        array = getattr(record, name)
        fits = isinstance(array, np.ndarray) and array.dtype == np.float64 and array.shape == shape
        require_that(fits, f"its array {name} does not fit the others")
