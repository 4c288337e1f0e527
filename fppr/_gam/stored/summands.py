"""The functions that add up to the linear predictor. They take standardised x, (p, n)."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._base.arrays import Floats, Mask, Positions
from ..._storage.checks import require_finite, require_positions, require_that
from ..basis import Basis
from ..columns import BasisAt, Block, worked_out
from ..jacobian import Factors

_MARGIN = 0.1  # A ridge is level from this share of its extent beyond the training rows.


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

    @property
    def is_absorbed(self) -> bool:
        """Whether its parameters are kept out of dense matrices. Only the last summand's can be."""
        return False

    @property
    def mean(self) -> Floats:
        """Its mean over the training rows, (k,), which is shown as a part of the intercept."""
        return np.zeros(len(self.coefficients))

    def with_theta(self, theta: Floats) -> Self:
        return replace(self, coefficients=theta.reshape(self.coefficients.shape))

    def scaled(self, factor: float) -> Self:
        return replace(self, coefficients=self.coefficients * factor)

    def collapsed(self) -> Self:
        """Return the same function in less space. Its parameters need not keep their meaning."""
        return self

    @abstractmethod
    def design(self, x: Floats) -> Block:
        """Return what the coefficients multiply: (size, n)."""

    def values(self, x: Floats) -> Floats:
        """Return what it adds to eta: (k, n), or (k, 1) if that is the same for every row."""
        return self.coefficients @ worked_out(self.design(x))

    def derivatives(self, x: Floats) -> Factors:
        n = x.shape[1]
        return Factors(self.design(x), np.empty((0, n)), np.zeros((len(self.coefficients), n)))

    @abstractmethod
    def check(self, k: int, p: int) -> None:
        """Raise ValueError unless it is sound, for k rows of eta and p columns of x."""


@dataclass(frozen=True, eq=False)
class Intercept(Summand):
    @property
    def mean(self) -> Floats:
        return self.coefficients[:, 0]

    def design(self, x: Floats) -> Floats:
        return np.ones((1, x.shape[1]))

    def values(self, x: Floats) -> Floats:
        return self.coefficients

    def check(self, k: int, p: int) -> None:
        require_finite(self, coefficients=(k, 1))


@dataclass(frozen=True, eq=False)
class Slopes(Summand):
    """A slope for each of some columns."""

    columns: Positions

    def design(self, x: Floats) -> Floats:
        return x[self.columns]

    def check(self, k: int, p: int) -> None:
        require_positions(self.columns, (self.columns.size,), p, "columns")
        require_finite(self, coefficients=(k, self.columns.size))


@dataclass(frozen=True, eq=False)
class Linear(Slopes):
    """One term of a linear model."""

    name: str


@dataclass(frozen=True, eq=False)
class PlainLines(Slopes):
    """What is straight in the pursuit's columns, and lies along none of its terms."""


@dataclass(frozen=True, eq=False)
class Random(Summand):
    """An intercept for each level. Its column numbers them, and a new level comes after all."""

    column: int
    name: str
    deviation: float  # The standard deviation of the intercepts.
    absorbed: bool

    @property
    def levels(self) -> int:
        return self.coefficients.shape[1]

    @property
    def is_absorbed(self) -> bool:
        return self.absorbed

    def codes(self, x: Floats) -> Positions:
        return np.fmin(x[self.column], self.levels).astype(np.intp)  # Missing counts as new.

    def scaled(self, factor: float) -> Self:
        return replace(super().scaled(factor), deviation=self.deviation * factor)

    def design(self, x: Floats) -> Floats:
        return (np.arange(self.levels)[:, None] == self.codes(x)).astype(np.float64)

    def values(self, x: Floats) -> Floats:
        codes = self.codes(x)
        return self.coefficients.take(codes, axis=1, mode="clip") * (codes < self.levels)

    def check(self, k: int, p: int) -> None:
        require_that(0 <= self.column < p and self.deviation >= 0, "a random intercept is invalid")
        require_finite(self, coefficients=(k, self.levels))


@dataclass(frozen=True, eq=False)
class Smooth(Summand):
    """A curve of one column, with mean 0 over the training rows. Beyond them it is straight."""

    column: int
    name: str
    basis: Basis
    is_cyclic: bool

    @property
    def extent(self) -> Floats:
        return self.basis.knots[[0, -1]]

    def project(self, x: Floats) -> Floats:
        return x[self.column]

    def wrapped(self, u: Floats) -> Floats:
        if not self.is_cyclic:
            return u
        low, high = self.extent
        return low + (u - low) % (high - low)

    def centred_basis(self, u: Floats) -> Floats:
        return self.basis.values(self.wrapped(u))

    def design(self, x: Floats) -> BasisAt:
        return BasisAt(self.basis, self.wrapped(self.project(x)))

    def values(self, x: Floats) -> Floats:
        return self.basis.combined(self.coefficients).values(self.wrapped(self.project(x)))

    def collapsed(self) -> Self:
        curves = self.basis.combined(self.coefficients)
        return replace(self, coefficients=np.eye(curves.size), basis=curves)

    def check(self, k: int, p: int) -> None:
        require_that(0 <= self.column < p, "a smooth has no column")
        _check_curve(self, k)


@dataclass(frozen=True, eq=False)
class Ridge(Summand):
    """A curve of one projection: ``B(direction @ x[columns]) @ coefficients``."""

    columns: Positions
    direction: Floats
    basis: Basis
    extent: Floats  # The least and the greatest training projection.
    centres: Floats  # The mean of B over the training rows.
    name: str | None = None  # Of an index. The pursuit's terms have none.

    @property
    def theta(self) -> Floats:
        return np.concatenate([self.direction, self.coefficients.ravel()])

    @property
    def size(self) -> int:
        return self.direction.size + self.coefficients.size

    @property
    def mean(self) -> Floats:
        return self.coefficients @ self.centres

    def with_theta(self, theta: Floats) -> Self:
        p = self.direction.size
        coefficients = theta[p:].reshape(self.coefficients.shape)
        return replace(self, direction=theta[:p], coefficients=coefficients)

    def project(self, x: Floats) -> Floats:
        return self.direction @ self.inputs(x)

    def inputs(self, x: Floats) -> Floats:
        return x if self.columns.size == len(x) else x[self.columns]

    def clamped(self, u: Floats) -> Floats:
        low, high = self.extent.tolist()
        if high == math.inf:  # It is still being fitted.
            return u
        margin = _MARGIN * (high - low)
        return np.minimum(np.maximum(u, low - margin), high + margin)

    def centred_basis(self, u: Floats) -> Floats:
        return self.basis.values(self.clamped(u)) - self.centres[:, None]

    def design(self, x: Floats) -> BasisAt:
        return BasisAt(self.basis, self.clamped(self.project(x)))

    def values(self, x: Floats) -> Floats:
        return self.basis.combined(self.coefficients).values(self.clamped(self.project(x)))

    def derivatives(self, x: Floats) -> Factors:
        inputs = self.inputs(x)
        u = self.clamped(self.direction @ inputs)
        slopes = self.basis.combined(self.coefficients).derivative().values(u)
        return Factors(BasisAt(self.basis, u), inputs, slopes)

    def mirrored(self) -> Self:
        """Return the same function, along the opposite direction."""
        basis = self.basis.mirrored()
        return replace(self, direction=-self.direction, basis=basis, extent=-self.extent[::-1])

    def collapsed(self) -> Self:
        curves = self.basis.combined(self.coefficients)
        return replace(self, coefficients=np.eye(curves.size), basis=curves, centres=self.mean)

    def check(self, k: int, p: int) -> None:
        _check_curve(self, k)
        require_positions(self.columns, self.direction.shape, p, "columns")
        require_finite(self, direction=(self.columns.size,))
        require_finite(self, extent=(2,), centres=(self.basis.size,))


def _check_curve(curve: Smooth | Ridge, k: int) -> None:
    knots = curve.basis.knots.size
    size = curve.basis.size
    require_that(knots > 0, "a curve has no knots")
    require_finite(curve.basis, knots=(knots,), table=(knots + 1, 4, size))
    require_finite(curve, coefficients=(k, size))
