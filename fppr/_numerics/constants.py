"""The constants of R's algorithms, six of which depend on R's version."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

import numpy as np


def _single(value: float) -> float:
    """Return `value` as R's Fortran has it when the literal is single precision."""
    return float(np.float32(value))


_BEFORE_NUMBER = r'\s*(\[1\] )?"?((R|Rscript \(R\)) (version )?)?'  # As R may print it.
_VERSION = re.compile(_BEFORE_NUMBER + r'(?P<number>\d+\.\d+(\.\d+)?)([\s"].*)?', re.DOTALL)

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


def version_number(r_version: object) -> str:
    """Return "4.4.1", from that or from a line such as "R version 4.4.1 (2024-06-14)"."""
    found = _VERSION.fullmatch(r_version) if isinstance(r_version, str) else None
    if not found:
        raise ValueError(
            'r_version must be a string such as "4.6", "4.4.3" or what R.version.string holds, '
            f"not {r_version!r}"
        )
    return found["number"]


def is_at_least(r_version: str, major: int, minor: int) -> bool:
    return _major_and_minor(version_number(r_version)) >= (major, minor)


@functools.lru_cache
def _major_and_minor(number: str) -> tuple[int, ...]:
    return tuple(map(int, number.split(".")[:2]))


def generation(r_version: str) -> Generation:
    return _SINCE_4_6 if is_at_least(r_version, 4, 6) else _BEFORE_4_6
