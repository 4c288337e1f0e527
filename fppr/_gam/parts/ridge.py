"""A ridge term: a curve, along a direction that is fitted with it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ..._base.arrays import Floats
from ..blocks import LONG_BLOCK, blocks
from ..cholesky import Cholesky
from ..splines import ridge_basis
from ..stored.summands import Ridge
from .part import FLAT, LEAST_PRECISION, MOST_PRECISION, Extras, Part, common_precision, monotone
from .space import Space

FADED = 0.05  # A curve with fewer degrees of freedom is flat.
_STIFFNESS = 1e4  # Of the constraint on a direction's length, against the data's own curvature.
_OF_FREE_ENTRY = 1e-7  # A precision that only keeps the direction of a flat curve defined.
_UNBOUNDED = np.array([-math.inf, math.inf])


@dataclass(frozen=True, eq=False)
class RidgePart(Part):
    """Each entry of the direction has a precision; so have the curve's line, bends and ramps."""

    summand: Ridge
    space: Space
    knots: int
    is_optional: bool = False  # Whether it leaves the model if its curve fades.
    is_sharp: bool = False  # Whether small entries are shrunk harder where most are small.
    is_charged: bool = True  # Whether its curve pays for an uncertain direction.
    has_even_knots: ClassVar[bool] = False

    @classmethod
    def flat(
        cls, x: Floats, space: Space, direction: Floats, knots: int, k: int, variance: float
    ) -> Self:
        """Start with k curves of zero, which may grow to about this variance."""
        basis = ridge_basis(direction @ x[space.columns], knots, cls.has_even_knots).basis
        coefficients = np.zeros((k, basis.size))
        ridge = Ridge(coefficients, space.columns, direction, basis, _UNBOUNDED, coefficients[0])
        of_entries = np.full(direction.size, direction.size / (direction @ direction))
        of_curve = np.full(coefficients.size, min(1 / variance, MOST_PRECISION))
        return cls(ridge, np.concatenate([of_entries, of_curve]), space, knots)

    @property
    def has_free_line(self) -> bool:
        return bool(self.precisions[self.summand.direction.size] == FLAT)

    def with_free_line(self) -> Self:
        precisions = self.precisions.copy()
        precisions[self.summand.direction.size :: self.summand.basis.size] = FLAT
        return replace(self, precisions=precisions)

    def with_new_knots(self, x: Floats, knots: int) -> tuple[Self, Floats]:
        """Carry the curve over to knots that suit its projections. Also return a constant, (k,).

        No basis has one, so the intercept must take it.
        """
        ridge = self.summand
        basis, ramps, anchors = ridge_basis(ridge.project(x), knots, self.has_even_knots)
        values = ridge.basis.combined(ridge.coefficients).values(anchors)
        design = np.vstack([np.ones(anchors.size), basis.values(anchors)])
        solved = np.linalg.solve(design.T, values.T)
        curve = solved[1:].T.copy()

        p = ridge.direction.size
        of_curve = np.full(curve.shape, self.precisions[p + 1])
        of_curve[:, 0] = self.precisions[p]
        for group in (slice(0, 1), slice(1, None)):  # New knots move a little between the groups.
            tightest = common_precision(curve[:, group], np.ones(curve[:, group].shape))
            of_curve[:, group] = np.minimum(of_curve[:, group], tightest)
        if self.has_free_line:
            of_curve[:, 0] = FLAT
        if ramps:
            rises = curve[:, -ramps:]
            of_curve[:, -ramps:] = max(1 / (1 + np.mean(rises**2)), LEAST_PRECISION)
        precisions = np.concatenate([self.precisions[:p], of_curve.ravel()])
        ridge = replace(ridge, coefficients=curve, basis=basis, centres=np.zeros(basis.size))
        return replace(self, summand=ridge, precisions=precisions, knots=knots), solved[0]

    def extras(self, information: Floats, x: Floats, weight: Floats) -> Extras:
        direction = self.summand.direction
        p = direction.size
        restraint = np.zeros(information.shape)
        charge = np.zeros(information.shape)

        # A stiff spring along Sigma a keeps the projection's variance at 1.
        curvature = information[:p, :p] + np.diag(self.precisions[:p])
        normal = self.space.covariance @ direction
        stiffness = _STIFFNESS * float(direction @ curvature @ direction)
        restraint[:p, :p] = stiffness * normal[:, None] * normal

        # Where the projection is uncertain, a steep curve adds to the error. Q charges for that.
        uncertainty = Cholesky(curvature + restraint[:p, :p]).inverse_root()
        is_charged = self.is_charged & (self.precisions[p:] > FLAT)
        charge[p:, p:] = self._charge(uncertainty, x, weight) * np.outer(is_charged, is_charged)

        spread = float(normal**2 @ (1 / self.precisions[:p]))  # Of the length, under the prior.
        return Extras(charge, restraint, (math.log1p(stiffness * spread) + 1 / spread) / 2)

    def _charge(self, uncertainty: Floats, x: Floats, weight: Floats) -> Floats:
        """Return Q: the sum over the rows of W, the variance of u, and B'(u) B'(u)'."""
        ridge = self.summand
        k, size = ridge.coefficients.shape
        slopes = ridge.basis.derivative()
        moments = []
        for rows in blocks(x.shape[1], LONG_BLOCK):
            inputs = ridge.inputs(x[:, rows])
            errors = uncertainty @ inputs
            weights = weight[:, :, rows].reshape(k * k, -1) * np.einsum("pi,pi->i", errors, errors)
            moments.append(slopes.moments(ridge.direction @ inputs, weights))
        by_classes = slopes.products(sum(moments[1:], moments[0])).reshape(k, k, size, size)
        return by_classes.swapaxes(1, 2).reshape(k * size, k * size)

    def moved(self, theta: Floats) -> Self:
        p = self.summand.direction.size
        direction = theta[:p]
        theta = theta.copy()
        theta[:p] /= math.sqrt(direction @ self.space.covariance @ direction)
        return super().moved(theta)

    def wanted_precisions(self, theta: Floats, gamma: Floats) -> Floats:
        p = self.summand.direction.size
        shape = self.summand.coefficients.shape
        wanted = np.empty(theta.size)
        wanted[:p] = self._precisions_of_entries(theta[:p] ** 2, gamma[:p])
        curve, shares, of_curve = (values[p:].reshape(shape) for values in (theta, gamma, wanted))
        for group in self._groups():
            of_curve[:, group] = common_precision(curve[:, group], shares[:, group])
        if self.has_free_line:
            of_curve[:, 0] = FLAT
        return wanted

    def _groups(self) -> list[slice]:
        """Return the columns of the line, of the bends, and of any ramps."""
        groups = [slice(0, 1), slice(1, self.knots - 1), slice(self.knots - 1, None)]
        return groups if self.summand.basis.size >= self.knots else groups[:2]

    def _precisions_of_entries(self, squares: Floats, gamma: Floats) -> Floats:
        """Give each entry its own precision, but draw it towards their common one."""
        usual = float(squares.sum() / gamma.sum())
        if self.is_sharp:  # Where most entries are near 0, the common variance falls to theirs.
            typical = gamma.size / float(self.precisions[: gamma.size].sum())
            usual = min(max(typical, usual / 10), usual)
        return (gamma + 1) / (squares + usual)

    def freedom(self, gamma: Floats) -> float:
        return super().freedom(gamma) - 1  # The direction's length is fixed.

    def has_faded(self, gamma: Floats) -> bool:
        return self.is_optional and self.edf(gamma) < FADED


@dataclass(frozen=True, eq=False)
class IndexPart(RidgePart):
    """A ridge term that the formula names. With a free line, its entries are free too."""

    signs: tuple[int, ...] = ()  # For each entry: 1, -1, or 0 if it is free.
    shape: int = 0  # 1 for increasing, -1 for decreasing, or 0.
    has_even_knots = True

    @property
    def is_oriented(self) -> bool:
        """Whether its constraints decide the sign of its direction."""
        return any(self.signs) or bool(self.shape)

    def freed(self) -> Self:
        """Return an index that, without its bends, is the linear model in its columns."""
        precisions = self.precisions.copy()
        precisions[: self.summand.direction.size] = _OF_FREE_ENTRY
        return replace(self, precisions=precisions).with_free_line()

    def inequalities(self) -> Floats | None:
        if not self.is_oriented:
            return None
        ridge = self.summand
        of_entries = self._inequalities_of_entries()
        rows = [np.pad(of_entries, [(0, 0), (0, ridge.coefficients.size)])]
        if self.shape:
            of_curve = monotone(ridge.basis, self.shape)
            rows.append(np.pad(of_curve, [(0, 0), (ridge.direction.size, 0)]))
        return np.vstack(rows)

    def _inequalities_of_entries(self) -> Floats:
        if any(self.signs):
            return np.diag(np.array(self.signs, float))[np.flatnonzero(self.signs)]
        # A shape refers to the direction whose largest entry is positive. Keep it so.
        spreads = self.space.spreads
        largest = np.argmax(self.summand.direction * spreads)
        rows = np.diag(spreads)
        rows[:, largest] = spreads[largest]
        return rows

    def moved(self, theta: Floats) -> Self:
        theta = theta.copy()
        entries = theta[: len(self.signs)]
        entries[entries * self.signs < 0] = 0  # A step meets its inequalities only to rounding.
        return super().moved(theta)

    def _precisions_of_entries(self, squares: Floats, gamma: Floats) -> Floats:
        if self.has_free_line:
            return self.precisions[: gamma.size]
        return np.full(gamma.size, gamma.sum() / squares.sum() / 2)
