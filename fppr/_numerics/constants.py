"""The constants of R's algorithms, six of which depend on R's version."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .r_build import RBuild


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


def generation(r: RBuild) -> Generation:
    return _SINCE_4_6 if r.is_at_least(4, 6) else _BEFORE_4_6
