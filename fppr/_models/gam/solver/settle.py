"""Takes steps until a model settles."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.arrays import Floats
from ..sample import Sample
from .iterate import Iterate
from .laplace import drift
from .quadratic import Quadratic, evidence_cost, expand, freedoms
from .step import anticipated, descend, retuned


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
    gain = 0.0
    for number in range(1, patience.steps + 1):
        correction = drift(sample, iterate, near) if patience.is_exact and number > 1 else 0.0
        iterate = anticipated(iterate, near, patience.rounds, correction)
        gamma = freedoms(iterate.precisions, near.factorised(iterate.precisions))
        iterate, gain = descend(sample, iterate, near)
        iterate = retuned(iterate, iterate.predictor.theta, gamma, correction)
        iterate = iterate._replace(family=iterate.family.retuned(iterate.fitted(sample, gamma)))

        may_stop = number >= patience.least_steps
        alive = [part for part, own in iterate.shares(gamma) if not part.has_faded(own)]
        has_shrunk = may_stop and len(alive) < len(iterate.parts)
        if has_shrunk:
            iterate = Iterate.of(sample, alive, iterate.family)
        near = expand(sample, iterate)
        if may_stop and not has_shrunk and gain < patience.least_gain:
            break

    hessian = near.factorised(iterate.precisions)
    cost = evidence_cost(sample, iterate, hessian) - near.log_normaliser
    return Outcome(iterate, near, freedoms(iterate.precisions, hessian), cost, gain)
