"""The derivatives of eta by beta, J, at a few rows. The compiled step has its own way to J'WJ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Mask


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

    def dense(self) -> Floats:
        """Return J, (parameters, n), where eta has one row."""
        return self.times(np.ones((1, 1)))

    def premultiplied(self, matrix: Floats) -> Floats:
        """Return a matrix, (m, parameters), times J: (nlp, m, n). It skips J's zeros."""
        products = []
        for a in range(len(self.terms[0].slopes)):
            rows = [
                block
                for term in self.terms
                for block in (term.inputs * term.slopes[a], term.design)
            ]
            products.append(matrix[:, self._moves(a)] @ np.concatenate(rows))
        return np.array(products)

    def _moves(self, a: int) -> Mask:
        """Tell which parameters move row a of eta."""
        moves: list[bool] = []
        for design, inputs, slopes in self.terms:
            moves += [True] * len(inputs)
            moves += [b == a for b in range(len(slopes)) for _ in range(len(design))]
        return np.array(moves)

    def gradient(self, score: Floats) -> Floats:
        """Return J'score, for a score of shape (nlp, n)."""
        sums = []
        for design, inputs, slopes in self.terms:
            sums.append(inputs @ (slopes * score).sum(axis=0))
            sums.append(np.ravel(score @ design.T))
        return np.concatenate(sums)
