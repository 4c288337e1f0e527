"""The derivatives of eta by the parameters, J, and the products that are needed of them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions


class Factors(NamedTuple):
    """One summand's derivatives at some rows. Its shared parameters come before its coefficients.

    By shared parameter l, row a of eta has the derivative ``slopes[a] * inputs[l]``. Each row of
    eta also has coefficients of its own, by which its derivatives are `design`.
    """

    design: Floats  # (coefficients, n)
    inputs: Floats  # (shared parameters, n)
    slopes: Floats  # (k, n)

    @classmethod
    def of_linear(cls, design: Floats, k: int) -> Factors:
        n = design.shape[1]
        return cls(design, np.empty((0, n)), np.zeros((k, n)))


class Jacobian:
    """J at some rows. It is never formed whole: with k rows of eta, most of it is zero."""

    def __init__(self, summands: Sequence[Factors]) -> None:
        self._summands = summands
        self._k, self._n = summands[0].slopes.shape

    def times(self, weights: Floats) -> Floats:
        """Return, (parameters, n), the derivatives of ``(weights * eta).sum(axis=0)``."""
        rows = []
        for design, inputs, slopes in self._summands:
            rows.append(inputs * (slopes * weights).sum(axis=0))
            rows += [design * weight for weight in weights]
        return np.concatenate(rows)

    def gradient(self, score: Floats) -> Floats:
        """Return J'score, for a score of shape (k, n)."""
        pieces = []
        for design, inputs, slopes in self._summands:
            pieces.append(inputs @ (slopes * score).sum(axis=0))
            pieces.append((score @ design.T).ravel())
        return np.concatenate(pieces)

    def information(self, weight: Floats) -> Floats:
        """Return J'WJ, for W of shape (k, k, n)."""
        if self._k == 1:
            root = self.times(np.sqrt(np.maximum(weight[0], 0)))  # Rounding can take W below 0.
            return root @ root.T
        order = self._order()
        return self._information_by_class(weight)[np.ix_(order, order)]

    def _information_by_class(self, weight: Floats) -> Floats:
        """Return J'WJ with all shared parameters first, and then each row of eta's coefficients."""
        design = np.concatenate([summand.design for summand in self._summands])
        shared = sum(len(summand.inputs) for summand in self._summands)
        edges = shared + len(design) * np.arange(self._k + 1)
        own = list(itertools.starmap(slice, itertools.pairwise(edges)))
        upper = np.zeros((edges[-1], edges[-1]))
        for a, unit in enumerate(np.eye(self._k)):
            weighted = self._shared_times(weight[a])
            upper[:shared, :shared] += weighted @ self._shared_times(unit[:, None]).T
            upper[:shared, own[a]] = weighted @ design.T
            for b in range(a, self._k):
                upper[own[a], own[b]] = (design * weight[a, b]) @ design.T
        return np.where(np.tri(len(upper), dtype=bool), upper.T, upper)

    def _shared_times(self, weights: Floats) -> Floats:
        rows = [inputs * (slopes * weights).sum(axis=0) for _, inputs, slopes in self._summands]
        return np.concatenate(rows)

    def _order(self) -> Positions:
        """Return where each parameter stands in `_information_by_class`."""
        shared = [len(summand.inputs) for summand in self._summands]
        widths = [len(summand.design) for summand in self._summands]
        of_shared = np.split(np.arange(sum(shared)), np.cumsum(shared)[:-1])
        by_class = sum(shared) + np.arange(self._k * sum(widths)).reshape(self._k, -1)
        of_coefficients = np.split(by_class, np.cumsum(widths)[:-1], axis=1)
        pairs = zip(of_shared, of_coefficients, strict=True)
        return np.concatenate([positions.ravel() for pair in pairs for positions in pair])
