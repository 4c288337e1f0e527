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
        require_that(fits, f"its array {name.strip('_')} does not fit the others")


def require_finite(record: Any, *, least: float = -np.inf, **shapes: tuple[int, ...]) -> None:
    """Do as `require_doubles`, and refuse values that are missing, infinite or below `least`."""
    require_doubles(record, **shapes)
    for name in shapes:
        array = getattr(record, name)
        is_sound = np.isfinite(array).all() and (array >= least).all()
        require_that(is_sound, f"its array {name.strip('_')} has an impossible value")


def require_positions(array: Any, shape: tuple[int, ...], count: int, name: str) -> None:
    fits = isinstance(array, np.ndarray) and array.dtype.kind in "iu" and array.shape == shape
    require_that(fits and ((array >= 0) & (array < count)).all(), f"its array {name} is invalid")
