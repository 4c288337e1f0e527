"""Penalties are diagonal: parameter j adds ``smoothing[j] * beta[j]**2 / 2`` to the objective.

Each basis is built so that this is its usual penalty. A smoothing parameter, lambda, is thus also
the precision of a normal prior.
"""

from __future__ import annotations

from typing import NamedTuple

from ..._base.arrays import Positions

UNPENALISED = 1e-10  # The smoothing parameter that stands for none.
MIN_SMOOTHING = 1e-9
MAX_SMOOTHING = 1e9
STIFFNESS = 1e4  # Of an identifiability constraint, over the data's own curvature.

# How the smoothing parameters of a group are estimated.
SHARED = 0  # One for the group.
SHARED_BY_DIRECTION = 1  # The same, for a direction, whose length is fixed.
SEPARATE = 2  # One for each parameter, drawn towards the shared one.
SPARSE = 3  # The same, and larger where most of the parameters are near 0.


class PenaltyGroup(NamedTuple):
    """Parameters whose smoothing is estimated together. That of any others stays as it is."""

    parameters: Positions  # Among the term's own.
    rule: int = SHARED
