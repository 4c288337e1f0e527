"""The update of Fellner and Schall, towards the smoothing parameters that REML would choose."""

from __future__ import annotations

from ...._base.arrays import Floats
from ...._jit.modes import kernel
from ...terms.penalty import MAX_SMOOTHING, MIN_SMOOTHING, SHARED, SHARED_BY_DIRECTION, SPARSE
from .matrices import clear
from .workspace import Penalty

_EDF, _SQUARES, _SMOOTHING, _COUNT = range(4)  # What is added up over a group.


@kernel
def fellner_schall(penalty: Penalty, beta: Floats, edf: Floats, max_change: float) -> None:
    """Move each smoothing parameter, by at most a factor, to where the REML score is stationary."""
    smoothing, groups, rules, totals = penalty
    clear(totals, rules.size, 4)
    for i in range(beta.size):
        if groups[i] >= 0:
            totals[groups[i], _EDF] += edf[i]
            totals[groups[i], _SQUARES] += beta[i] * beta[i]
            totals[groups[i], _SMOOTHING] += smoothing[i]
            totals[groups[i], _COUNT] += 1
    for i in range(beta.size):
        if groups[i] >= 0:
            wanted = _stationary(rules[groups[i]], totals[groups[i]], beta[i], edf[i])
            smoothing[i] = min(max(wanted, smoothing[i] / max_change), smoothing[i] * max_change)


@kernel
def _stationary(rule: int, totals: Floats, beta: float, edf: float) -> float:
    if rule == SHARED:
        shared = totals[_EDF] / max(totals[_SQUARES], 1e-100)
        return min(max(shared, MIN_SMOOTHING), MAX_SMOOTHING)
    variance = totals[_SQUARES] / totals[_EDF]
    if rule == SHARED_BY_DIRECTION:
        return 1 / (2 * variance)
    if rule == SPARSE:  # Where most are near 0, the shared variance falls to theirs.
        typical = totals[_COUNT] / totals[_SMOOTHING]
        variance = min(max(typical, variance / 10), variance)
    return (edf + 1) / (beta * beta + variance)
