"""The derivatives of eta by beta, J, at a few rows. The compiled step has its own way to J'WJ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats


class TermDerivatives(NamedTuple):
    """One term's derivatives. Any direction comes before its coefficients.

    By index coefficient c, row a of eta has the derivative ``slopes[a] * inputs[c]``. Each row of
    eta also has coefficients of its own, by which its derivatives are `design`.
    """

    design: Floats  # (coefficients, n)
    inputs: Floats  # (index coefficients, n)
    slopes: Floats  # (nlp, n)


class Jacobian(NamedTuple):
    """J is never formed whole: with several rows of eta, most of it is zero."""

    terms: Sequence[TermDerivatives]

    def times(self, weights: Floats) -> Floats:
        """Return, (parameters, n), the derivatives of ``(weights * eta).sum(axis=0)``."""
        rows = []
        for design, inputs, slopes in self.terms:
            rows.append(inputs * (slopes * weights).sum(axis=0))
            rows += [design * weight for weight in weights]
        return np.concatenate(rows)

    def of_row(self, a: int = 0) -> Floats:
        """Return, (parameters, n), the derivatives of one row of eta."""
        nlp = len(self.terms[0].slopes)
        return self.times(np.eye(nlp)[a, :, None])

    def gradient(self, score: Floats) -> Floats:
        """Return J'score, for a score of shape (nlp, n)."""
        sums = []
        for design, inputs, slopes in self.terms:
            sums.append(inputs @ (slopes * score).sum(axis=0))
            sums.append(np.ravel(score @ design.T))
        return np.concatenate(sums)
