"""A model on its way to the optimum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..families import Family, Fitted
from ..parts.part import FLAT, Part
from ..sample import Sample
from ..stored.predictor import Predictor


class Iterate(NamedTuple):
    parts: Sequence[Part]
    family: Family
    predictor: Predictor  # Of the parts' summands.
    eta: Floats  # With the offset.
    damping: float  # mu

    @classmethod
    def of(
        cls, sample: Sample, parts: Sequence[Part], family: Family, damping: float = 0.01
    ) -> Iterate:
        parts = sorted(parts, key=lambda part: part.summand.is_absorbed)
        predictor = Predictor([part.summand for part in parts])
        return cls(parts, family, predictor, predictor.eta(sample.x) + sample.offset, damping)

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
        return sum([part.freedom(own) for part, own in self.shares(gamma)])

    def fitted(self, sample: Sample, gamma: Floats) -> Fitted:
        n = sample.observed.rows
        used = self.freedom(gamma)
        degrees = max(n - used, min(0.1 * n, 1))  # A fit that is nearly exact keeps some.
        smoothed = used - float(gamma[self.precisions == FLAT].sum())
        return Fitted(sample.observed, self.eta, degrees, smoothed)
