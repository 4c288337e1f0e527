"""Takes steps until a model settles."""

from __future__ import annotations

from typing import NamedTuple

from ..sample import Sample
from .iterate import Iterate
from .quadratic import evidence_cost, expand, freedoms
from .step import descend, retune

_LEAST_STEPS = 4  # The precisions need a few to find their level.


class Patience(NamedTuple):
    steps: int
    least_gain: float = 0.001  # A step that gains less log likelihood is the last.


class Outcome(NamedTuple):
    iterate: Iterate
    cost: float  # Minus the log evidence.
    gain: float  # Of the last step.


def settle(sample: Sample, iterate: Iterate, patience: Patience) -> Outcome:
    for number in range(1, patience.steps + 1):
        near = expand(sample, iterate)
        gamma = freedoms(iterate, near)
        iterate, gain = descend(sample, iterate, near)
        iterate = retune(sample, iterate, gamma)
        if number < _LEAST_STEPS:
            continue
        alive = [part for part, own in iterate.shares(gamma) if not part.has_faded(own)]
        if len(alive) < len(iterate.parts):
            iterate = Iterate.of(sample, alive, iterate.family)
        elif gain < patience.least_gain:
            break
    return Outcome(iterate, evidence_cost(sample, iterate, expand(sample, iterate)), gain)
