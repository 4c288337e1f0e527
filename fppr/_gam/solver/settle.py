"""Takes steps until a model settles."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..._base.arrays import Floats
from ..sample import Sample
from .iterate import Iterate
from .laplace import drift
from .quadratic import Quadratic, evidence_cost, expand, freedoms
from .step import anticipated, descend, retuned

_NEAR = 0.005  # A step's gain in log likelihood, for each row.
_MOST_APPROACHES = 4
_STEADY = 1e-3  # The relative change in a family's shape.


class Patience(NamedTuple):
    steps: int
    least_steps: int = 4  # The precisions need a few to find their level.
    least_gain: float = 0.001  # A step that gains less log likelihood is the last.
    rounds: int = 0  # Of tuning the precisions before each step.
    is_exact: bool = False  # Whether they are tuned with `drift`, as REML does.


class Outcome(NamedTuple):
    iterate: Iterate
    near: Quadratic
    gamma: Floats
    cost: float  # Minus the log evidence.
    gain: float  # Of the last step.


def settle(sample: Sample, iterate: Iterate, patience: Patience) -> Outcome:
    near = expand(sample, iterate)
    if patience.is_exact and not iterate.family.has_units:
        iterate, near = _approached(sample, iterate, near)
    gain = 0.0
    for number in range(1, patience.steps + 1):
        correction = drift(sample, iterate, near) if patience.is_exact else 0.0
        iterate = anticipated(iterate, near, patience.rounds, correction)
        gamma = freedoms(iterate.precisions, near.factorised(iterate.precisions))
        iterate, gain = descend(sample, iterate, near)
        iterate = retuned(iterate, iterate.predictor.theta, gamma, correction)
        family = iterate.family.retuned(iterate.fitted(sample, gamma))
        is_steady = math.isclose(family.shape or 0, iterate.family.shape or 0, rel_tol=_STEADY)
        iterate = iterate._replace(family=family)

        may_stop = number >= patience.least_steps
        alive = [part for part, own in iterate.shares(gamma) if not part.has_faded(own)]
        has_shrunk = may_stop and len(alive) < len(iterate.parts)
        if has_shrunk:
            iterate = Iterate.of(sample, alive, iterate.family)
        near = expand(sample, iterate)
        if may_stop and is_steady and not has_shrunk and gain < patience.least_gain:
            break

    hessian = near.factorised(iterate.precisions)
    cost = evidence_cost(sample, iterate, hessian) - near.log_normaliser
    return Outcome(iterate, near, freedoms(iterate.precisions, hessian), cost, gain)


def _approached(sample: Sample, iterate: Iterate, near: Quadratic) -> tuple[Iterate, Quadratic]:
    """Step with the precisions held. Tuned far from the fit, a curve can stiffen for good."""
    for _ in range(_MOST_APPROACHES):
        iterate, gain = descend(sample, iterate, near)
        near = expand(sample, iterate)
        if gain < _NEAR * sample.observed.rows:
            break
    return iterate, near
