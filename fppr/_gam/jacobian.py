"""The derivatives of eta by the parameters, J, and the products that are needed of them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Positions
from .columns import Block, Columns, width, worked_out


def end_to_end(sizes: Sequence[int]) -> list[slice]:
    """Return where runs of parameters of these sizes stand, one after another."""
    edges = itertools.accumulate(sizes, initial=0)
    return list(itertools.starmap(slice, itertools.pairwise(edges)))


class Factors(NamedTuple):
    """One summand's derivatives at some rows. Its shared parameters come before its coefficients.

    By shared parameter l, row a of eta has the derivative ``slopes[a] * inputs[l]``. Each row of
    eta also has coefficients of its own, by which its derivatives are `design`.
    """

    design: Block  # (coefficients, n)
    inputs: Floats  # (shared parameters, n)
    slopes: Floats  # (k, n)


class Jacobian:
    """J at some rows. It is never formed whole: with k rows of eta, most of it is zero."""

    def __init__(self, summands: Sequence[Factors]) -> None:
        self._summands = summands
        self._k, self._n = summands[0].slopes.shape

    def times(self, weights: Floats) -> Floats:
        """Return, (parameters, n), the derivatives of ``(weights * eta).sum(axis=0)``."""
        rows = []
        for (_, inputs, slopes), design in zip(self._summands, self._designs, strict=True):
            rows.append(inputs * (slopes * weights).sum(axis=0))
            rows += [design * weight for weight in weights]
        return np.concatenate(rows)

    def gradient(self, score: Floats) -> Floats:
        """Return J'score, for a score of shape (k, n)."""
        if self._k == 1:
            return self._whole.sums(score)[0]
        of_shared = self._shared_times(score).sum(axis=1)
        return np.append(of_shared, self._of_each_class.sums(score))[self._order]

    def information(self, weight: Floats) -> Floats:
        """Return J'WJ, for W of shape (k, k, n)."""
        if self._k == 1:
            return self._whole.products(np.maximum(weight[0], 0))[0]  # Rounding can take W below 0.
        return self._information_by_class(weight)[np.ix_(self._order, self._order)]

    @cached_property
    def _shared_sizes(self) -> list[int]:
        return [len(summand.inputs) for summand in self._summands]

    @cached_property
    def _designs(self) -> list[Floats]:
        return [worked_out(summand.design) for summand in self._summands]

    @cached_property
    def _whole(self) -> Columns:
        """J itself, where eta has one row."""
        blocks: list[Block] = []
        for design, inputs, slopes in self._summands:
            blocks += [inputs * slopes, design]
        return Columns(blocks, self._n, self._k)

    @cached_property
    def _of_each_class(self) -> Columns:
        """The derivatives of a row of eta by its own coefficients."""
        return Columns([summand.design for summand in self._summands], self._n, self._k)

    def _information_by_class(self, weight: Floats) -> Floats:
        """Return J'WJ with all shared parameters first, and then each row of eta's coefficients."""
        design = self._of_each_class
        shared, *own = end_to_end([sum(self._shared_sizes)] + [design.size] * self._k)
        size = own[-1].stop
        upper = np.zeros((size, size))
        upper[shared, shared] = self._among_shared(weight)
        for a in range(self._k):
            upper[shared, own[a]] = design.sums(self._shared_times(weight[a]))
            upper[own[a], own[a].start :] = np.hstack(list(design.products(weight[a, a:])))
        return np.where(np.tri(size, dtype=bool), upper.T, upper)

    def _among_shared(self, weight: Floats) -> Floats:
        """Return the upper triangle of J'WJ for the shared parameters, by pairs of summands."""
        pairs = zip(end_to_end(self._shared_sizes), self._summands, strict=True)
        sharing = [(span, summand) for span, summand in pairs if len(summand.inputs)]
        size = sum(self._shared_sizes)
        upper = np.zeros((size, size))
        for place, (rows, one) in enumerate(sharing):
            pulls = np.einsum("abn,bn->an", weight, one.slopes)
            for columns, other in sharing[place:]:
                weights = np.einsum("an,an->n", pulls, other.slopes)
                upper[rows, columns] = one.inputs * weights @ other.inputs.T
        return upper

    def _shared_times(self, weights: Floats) -> Floats:
        rows = [inputs * np.einsum("an,an->n", s, weights) for _, inputs, s in self._summands]
        return np.concatenate(rows)

    @cached_property
    def _order(self) -> Positions:
        """Where each parameter stands in `_information_by_class`."""
        shared = self._shared_sizes
        widths = [width(summand.design) for summand in self._summands]
        of_shared = np.split(np.arange(sum(shared)), np.cumsum(shared)[:-1])
        by_class = sum(shared) + np.arange(self._k * sum(widths)).reshape(self._k, -1)
        of_coefficients = np.split(by_class, np.cumsum(widths)[:-1], axis=1)
        pairs = zip(of_shared, of_coefficients, strict=True)
        return np.concatenate([positions.ravel() for pair in pairs for positions in pair])
