"""A model on its way to the optimum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._base.arrays import Floats
from ..families import Family, Fitted
from ..parts.part import Part
from ..sample import Sample
from ..stored.summands import Predictor


class Iterate(NamedTuple):
    parts: Sequence[Part]
    family: Family
    eta: Floats  # With the offset.
    damping: float  # mu

    @classmethod
    def of(
        cls, sample: Sample, parts: Sequence[Part], family: Family, damping: float = 0.01
    ) -> Iterate:
        eta = Predictor([part.summand for part in parts]).eta(sample.x) + sample.offset
        return cls(parts, family, eta, damping)

    @property
    def predictor(self) -> Predictor:
        return Predictor([part.summand for part in self.parts])

    @property
    def precisions(self) -> Floats:
        return np.concatenate([part.precisions for part in self.parts])

    def shares(self, values: Floats) -> list[tuple[Part, Floats]]:
        """Pair each part with its own share of a vector that has an entry for each parameter."""
        pairs = zip(self.parts, self.predictor.spans, strict=True)
        return [(part, values[span]) for part, span in pairs]

    def moved(self, sample: Sample, theta: Floats) -> Iterate:
        parts = [part.moved(own) for part, own in self.shares(theta)]
        return Iterate.of(sample, parts, self.family, self.damping)

    def freedom(self, gamma: Floats) -> float:
        """Return the degrees of freedom that all the parts use."""
        return sum(part.freedom(own) for part, own in self.shares(gamma))

    def fitted(self, sample: Sample, gamma: Floats) -> Fitted:
        n = float(sample.weights.sum())
        degrees = max(n - self.freedom(gamma), 0.1 * n)  # A fit that is nearly exact keeps some.
        return Fitted(sample.observed, self.eta, degrees)
