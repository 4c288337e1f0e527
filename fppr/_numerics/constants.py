"""The constants of R's algorithms, six of which depend on R's version."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

import numpy as np


def _single(value: float) -> float:
    """Return `value` as R's Fortran has it when the literal is single precision."""
    return float(np.float32(value))


HUGE = _single(1e20)
TINY = 1.0 / HUGE
LARGE_SPAN = 0.5
BASS_FLOOR = _single(1e-7)
FLATNESS = _single(1e-3)


class Generation(NamedTuple):
    """The constants that R 4.6.0 changed from single to double precision."""

    small_span: float
    middle_span: float
    tolerance: float  # The least relative improvement that counts as progress.
    shortest_step: float
    pooling_fraction: float
    spline_tolerance: float


_SINCE_4_6 = Generation(0.05, 0.2, 0.005, 0.1, 0.02, 0.000244)
_BEFORE_4_6 = Generation(*map(_single, _SINCE_4_6))


def is_at_least(r_version: str, major: int, minor: int) -> bool:
    """Compare an R version, such as ``"4.2"`` or ``"4.4.3"``."""
    version = _major_and_minor(r_version) if isinstance(r_version, str) else None
    if version is None:
        raise ValueError(f'r_version must be a string such as "4.6" or "4.4.3", not {r_version!r}')
    return version >= (major, minor)


@functools.lru_cache
def _major_and_minor(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"(\d+)\.(\d+)(\.\d+)?", text)
    return (int(match[1]), int(match[2])) if match else None


def generation(r_version: str) -> Generation:
    return _SINCE_4_6 if is_at_least(r_version, 4, 6) else _BEFORE_4_6
