"""Checks of arguments that are single values."""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Sequence
from typing import TypeGuard, TypeVar

import numpy as np

from .hints import Data
from .text import listing

_Argument = TypeVar("_Argument")


def _is_number(value: object) -> TypeGuard[float]:
    # The abstract class comes last, as asking it is slow enough to show in a small fit.
    return isinstance(value, (int, float, numbers.Real)) and not isinstance(value, bool)


def _bounds(least: float, greatest: float) -> str:
    return f"from {least} to {greatest}" if greatest < math.inf else f"of at least {least}"


def check_number(value: object, name: str, least: float, greatest: float = math.inf) -> float:
    if _is_number(value) and least <= value <= min(greatest, sys.float_info.max):
        return float(value)
    raise ValueError(f"{name} must be a finite number {_bounds(least, greatest)}, not {value!r}")


def check_span(span: object) -> float:
    """Return the span, with 0 for cross-validation."""
    return 0.0 if isinstance(span, str) and span == "cv" else check_number(span, "span", 0, 1)


def check_whole(value: object, name: str, least: int, greatest: float = math.inf) -> int:
    ceiling = min(greatest, sys.maxsize)
    if _is_number(value) and least <= value <= ceiling and value == int(value):
        return int(value)
    raise ValueError(f"{name} must be a whole number {_bounds(least, greatest)}, not {value!r}")


def check_flag(value: object, name: str) -> bool:
    if not (isinstance(value, (int, np.bool_, np.integer)) and value in (0, 1)):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(value: object, name: str, choices: Sequence[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {listing(choices)}, not {value!r}")
    return str(value)


def check_level(level: object) -> float:
    number = check_number(level, "level", 0, 1)
    if number in (0, 1):
        raise ValueError(f"level must be between 0 and 1, not {level}")
    return number


def either(
    ours: _Argument | None, rs: _Argument | None, names: tuple[str, str] = ("new", "newdata")
) -> _Argument | None:
    """Return an argument that may come under our name for it, or under R's."""
    if ours is not None and rs is not None:
        raise ValueError(f"{names[1]} is another name for {names[0]}; pass only one of them")
    return rs if ours is None else ours


def given_x(x: Data | None, formula: str | None) -> Data:
    """Return the first argument of a fit: its predictors, or its formula."""
    given = either(x, formula, ("x", "formula"))
    if given is None:
        raise TypeError("a fit needs x and y, or a formula and data")
    return given


def is_per_row(argument: object) -> bool:
    """Tell whether an argument such as `offset` was given row by row, and not by name."""
    return not isinstance(argument, str | None)
