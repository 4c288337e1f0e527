"""What the checks of loaded records share. Kernels do not check their bounds, so these must."""

from __future__ import annotations

import numpy as np

from .._base.arrays import Positions


def require_that(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_doubles(record: object, **shapes: tuple[int, ...]) -> None:
    """Refuse a record unless the named fields are float64 arrays of these shapes."""
    for name, shape in shapes.items():
        array = getattr(record, name)
        are_doubles = isinstance(array, np.ndarray) and array.dtype == np.float64
        fault = f"its array {name.strip('_')} does not fit the others"
        require_that(are_doubles and array.shape == shape, fault)


def require_finite(record: object, *, least: float = -np.inf, **shapes: tuple[int, ...]) -> None:
    """Do as `require_doubles`, and refuse values that are missing, infinite or below `least`."""
    require_doubles(record, **shapes)
    for name in shapes:
        array = getattr(record, name)
        is_sound = np.isfinite(array).all() and (array >= least).all()
        require_that(is_sound, f"its array {name.strip('_')} has an impossible value")


def require_positions(array: Positions, shape: tuple[int, ...], count: int, name: str) -> None:
    fault = f"its array {name} is invalid"
    are_whole = isinstance(array, np.ndarray) and array.dtype.kind in "iu"
    require_that(are_whole and array.shape == shape, fault)
    require_that(((array >= 0) & (array < count)).all(), fault)
