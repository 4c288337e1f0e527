"""The linear predictor, eta: a sum of summands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..._base.arrays import Floats
from ..blocks import LONG_BLOCK, blocks
from ..jacobian import Jacobian, end_to_end
from .summands import Linear, Random, Ridge, Smooth, Summand

Tested = Linear | Smooth | Ridge

_Kind = TypeVar("_Kind", bound=Summand)


class Predictor(NamedTuple):
    """The intercept comes first. The summands' parameters, end to end, are theta."""

    summands: Sequence[Summand]

    @property
    def k(self) -> int:
        return len(self.summands[0].coefficients)

    @property
    def theta(self) -> Floats:
        return np.concatenate([summand.theta for summand in self.summands])

    @property
    def spans(self) -> list[slice]:
        """Where each summand's parameters stand in theta."""
        return end_to_end([summand.size for summand in self.summands])

    @property
    def absorbed(self) -> Random | None:
        last = self.summands[-1]
        return last if isinstance(last, Random) and last.is_absorbed else None

    @property
    def dense_size(self) -> int:
        """The number of parameters that are not absorbed."""
        return sum([summand.size for summand in self.summands if not summand.is_absorbed])

    @property
    def terms(self) -> dict[int, Ridge]:
        """The pursuit's terms, by their place among the summands."""
        return {j: ridge for j, ridge in self.of_kind(Ridge).items() if ridge.name is None}

    @property
    def ridges(self) -> dict[int, Ridge]:
        """The pursuit's terms, and then the named indices."""
        return self.terms | self.of_kind(Ridge)

    @property
    def tested(self) -> dict[int, Tested]:
        """The named parts that have a test."""
        summands = enumerate(self.summands)
        return {j: own for j, own in summands if isinstance(own, Tested) and own.name}

    def of_kind(self, kind: type[_Kind]) -> dict[int, _Kind]:
        return {j: summand for j, summand in enumerate(self.summands) if isinstance(summand, kind)}

    def eta(self, x: Floats) -> Floats:
        eta = np.zeros((self.k, x.shape[1]))
        for rows in blocks(x.shape[1], LONG_BLOCK):
            block = x[:, rows]
            total = eta[:, rows]
            for summand in self.summands:
                total += summand.values(block)
        return eta

    def jacobian(self, x: Floats) -> Jacobian:
        """Return the derivatives by the parameters that are not absorbed."""
        return Jacobian([each.derivatives(x) for each in self.summands if not each.is_absorbed])
