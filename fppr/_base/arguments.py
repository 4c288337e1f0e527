"""Checks of arguments that are single values."""

from __future__ import annotations

import functools
import math
import numbers
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from .text import listing

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _is_number(value: Any) -> bool:
    # The abstract class comes last, as asking it is slow enough to show in a small fit.
    return isinstance(value, (int, float, numbers.Real)) and not isinstance(value, bool)


def check_number(value: Any, name: str, least: float, greatest: float = math.inf) -> float:
    is_number = _is_number(value)
    if not (is_number and least <= value <= min(greatest, sys.float_info.max)):
        bounds = f"from {least} to {greatest}" if greatest < math.inf else f"of at least {least}"
        raise ValueError(f"{name} must be a finite number {bounds}, not {value!r}")
    return float(value)


def check_span(span: Any) -> float:
    """Return the span, with 0 for cross-validation."""
    return 0.0 if isinstance(span, str) and span == "cv" else check_number(span, "span", 0, 1)


def check_whole(value: Any, name: str, least: int, greatest: float = math.inf) -> int:
    is_number = _is_number(value)
    if not (is_number and least <= value <= min(greatest, sys.maxsize) and value == int(value)):
        bounds = f"from {least} to {greatest}" if greatest < math.inf else f"of at least {least}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def check_flag(value: Any, name: str) -> bool:
    if not (isinstance(value, (int, np.bool_, np.integer)) and value in (0, 1)):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_choice(value: Any, name: str, choices: Sequence[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {listing(choices)}, not {value!r}")
    return str(value)


def check_level(level: Any) -> float:
    if check_number(level, "level", 0, 1) in (0, 1):
        raise ValueError(f"level must be between 0 and 1, not {level}")
    return float(level)


def also_named(**aliases: str) -> Callable[[_Function], _Function]:
    """Let a function take R's name for an argument too: ``also_named(newdata="new")``."""
    ((alias, name),) = aliases.items()

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def call(*arguments: Any, **named: Any) -> Any:
            if alias in named:
                if name in named:
                    raise ValueError(f"{alias} is another name for {name}; pass only one of them")
                named[name] = named.pop(alias)
            return function(*arguments, **named)

        return cast(_Function, call)

    return decorate
