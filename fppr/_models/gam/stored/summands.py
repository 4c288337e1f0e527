"""The functions that add up to the linear predictor. They take standardised x, (p, n)."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...._base.arrays import Floats, Mask, Positions
from ...._storage.checks import require_finite, require_positions, require_that
from ..basis import Basis
from ..blocks import LONG_BLOCK, blocks
from ..jacobian import Factors, Jacobian

_MARGIN = 0.1  # A curve is level from this share of its extent beyond the training rows.


@dataclass(frozen=True, eq=False)
class Summand(ABC):
    coefficients: Floats  # (k, size). The summand is linear in these.

    @property
    def theta(self) -> Floats:
        """All the parameters, with the coefficients last."""
        return self.coefficients.ravel()

    @property
    def size(self) -> int:
        return self.coefficients.size

    @property
    def is_coefficient(self) -> Mask:
        return np.arange(self.size) >= self.size - self.coefficients.size

    def with_theta(self, theta: Floats) -> Self:
        return replace(self, coefficients=theta.reshape(self.coefficients.shape))

    @abstractmethod
    def values(self, x: Floats) -> Floats:
        """Return what it adds to eta: (k, n), or (k, 1) if that is the same for every row."""

    @abstractmethod
    def derivatives(self, x: Floats) -> Factors: ...

    @abstractmethod
    def check(self, k: int, p: int) -> None:
        """Raise ValueError unless it is sound, for k rows of eta and p columns of x."""


@dataclass(frozen=True, eq=False)
class Intercept(Summand):
    def values(self, x: Floats) -> Floats:
        return self.coefficients

    def derivatives(self, x: Floats) -> Factors:
        return Factors.of_linear(np.ones((1, x.shape[1])), len(self.coefficients))

    def check(self, k: int, p: int) -> None:
        require_finite(self, coefficients=(k, 1))


@dataclass(frozen=True, eq=False)
class Ridge(Summand):
    """A curve of one projection: ``B(direction @ x[columns]) @ coefficients``."""

    columns: Positions
    direction: Floats
    basis: Basis
    extent: Floats  # The least and the greatest training projection.
    centres: Floats  # The mean of B over the training rows.

    @property
    def theta(self) -> Floats:
        return np.concatenate([self.direction, self.coefficients.ravel()])

    @property
    def size(self) -> int:
        return self.direction.size + self.coefficients.size

    def with_theta(self, theta: Floats) -> Self:
        p = self.direction.size
        coefficients = theta[p:].reshape(self.coefficients.shape)
        return replace(self, direction=theta[:p], coefficients=coefficients)

    def project(self, x: Floats) -> Floats:
        return self.direction @ x[self.columns]

    def clamped(self, u: Floats) -> Floats:
        low, high = self.extent.tolist()
        margin = _MARGIN * (high - low)
        return np.minimum(np.maximum(u, low - margin), high + margin)

    def centred_basis(self, u: Floats) -> Floats:
        return self.basis.values(self.clamped(u)) - self.centres[:, None]

    def values(self, x: Floats) -> Floats:
        return self.basis.combined(self.coefficients).values(self.clamped(self.project(x)))

    def derivatives(self, x: Floats) -> Factors:
        inputs = x[self.columns]
        u = self.clamped(self.direction @ inputs)
        slopes = self.basis.combined(self.coefficients).derivative().values(u)
        return Factors(self.basis.values(u), inputs, slopes)

    def mirrored(self) -> Self:
        """Return the same function, along the opposite direction."""
        basis = self.basis.mirrored()
        return replace(self, direction=-self.direction, basis=basis, extent=-self.extent[::-1])

    def check(self, k: int, p: int) -> None:
        knots = self.basis.knots.size
        size = self.basis.size
        require_that(knots > 0, "a curve has no knots")
        require_positions(self.columns, self.direction.shape, p, "columns")
        require_finite(self.basis, knots=(knots,), table=(knots + 1, 4, size))
        require_finite(self, direction=(self.columns.size,), coefficients=(k, size))
        require_finite(self, extent=(2,), centres=(size,))


class Predictor(NamedTuple):
    """A sum of summands, the intercept first. Their parameters, end to end, are theta."""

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
        edges = itertools.accumulate((summand.size for summand in self.summands), initial=0)
        return list(itertools.starmap(slice, itertools.pairwise(edges)))

    @property
    def terms(self) -> dict[int, Ridge]:
        """The ridge terms, by their place among the summands."""
        return {j: summand for j, summand in enumerate(self.summands) if isinstance(summand, Ridge)}

    def eta(self, x: Floats) -> Floats:
        eta = np.zeros((self.k, x.shape[1]))
        for rows in blocks(x.shape[1], LONG_BLOCK):
            for summand in self.summands:
                eta[:, rows] += summand.values(x[:, rows])
        return eta

    def jacobian(self, x: Floats) -> Jacobian:
        return Jacobian([summand.derivatives(x) for summand in self.summands])
