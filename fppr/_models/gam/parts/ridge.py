"""A ridge term: a curve, along a direction that is fitted with it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...._base.arrays import Floats, Positions
from ..basis import standard_basis
from ..blocks import LONG_BLOCK, blocks
from ..cholesky import Cholesky
from ..sample import Sample
from ..stored.summands import Ridge
from .part import MOST_PRECISION, Extras, Part, common_precision

FADED = 0.05  # A curve with fewer degrees of freedom is flat.
_STIFFNESS = 1e4  # Of the constraint on a direction's length, against the data's own curvature.


class Space(NamedTuple):
    """The columns that a direction combines."""

    columns: Positions
    covariance: Floats  # Sigma

    @classmethod
    def of(cls, sample: Sample) -> Space:
        """Take the columns that vary."""
        columns = np.flatnonzero(sample.x.any(axis=1))
        x = sample.x[columns]
        return cls(columns, (x * sample.weights) @ x.T / sample.weights.sum())

    def variances(self, directions: Floats) -> Floats:
        """Return the variance of each projection."""
        return (directions @ self.covariance * directions).sum(axis=-1)

    def normalised(self, directions: Floats) -> Floats:
        return directions / np.sqrt(self.variances(directions))[..., None]


@dataclass(frozen=True, eq=False)
class RidgePart(Part):
    """Each entry of the direction has a precision; so has the curve's line, and so its bends."""

    summand: Ridge
    space: Space
    is_optional: bool  # Whether it leaves the model if its curve fades.
    is_sharp: bool = False  # Whether small entries are shrunk harder where most are small.

    @classmethod
    def flat(cls, space: Space, direction: Floats, k: int, scale: float, is_optional: bool) -> Self:
        """Start with a curve of zero, which may grow to the size of the noise."""
        basis = standard_basis()
        ridge = Ridge(
            coefficients=np.zeros((k, basis.size)),
            columns=space.columns,
            direction=direction,
            basis=basis,
            extent=np.array([-math.inf, math.inf]),
            centres=np.zeros(basis.size),
        )
        of_entries = np.full(direction.size, direction.size / (direction @ direction))
        of_curve = np.full(ridge.coefficients.size, min(1 / scale, MOST_PRECISION))
        return cls(ridge, np.concatenate([of_entries, of_curve]), space, is_optional)

    def extras(self, curvature: Floats, x: Floats, weight: Floats) -> Extras:
        direction = self.summand.direction
        p = direction.size
        restraint = np.zeros(curvature.shape)
        charge = np.zeros(curvature.shape)

        # A stiff spring along Sigma a keeps the projection's variance at 1.
        normal = self.space.covariance @ direction
        stiffness = _STIFFNESS * float(direction @ curvature[:p, :p] @ direction)
        restraint[:p, :p] = stiffness * normal[:, None] * normal

        # Where the projection is uncertain, a steep curve adds to the error. Q charges for that.
        uncertainty = Cholesky(curvature[:p, :p] + restraint[:p, :p]).inverse()
        charge[p:, p:] = self._charge(uncertainty, x, weight)

        spread = float(normal**2 @ (1 / self.precisions[:p]))  # Of the length, under the prior.
        return Extras(charge, restraint, (math.log1p(stiffness * spread) + 1 / spread) / 2)

    def _charge(self, uncertainty: Floats, x: Floats, weight: Floats) -> Floats:
        """Return Q: the sum over the rows of W, the variance of u, and B'(u) B'(u)'."""
        ridge = self.summand
        k, size = ridge.coefficients.shape
        slopes = ridge.basis.derivative()
        moments = []
        for rows in blocks(x.shape[1], LONG_BLOCK):
            inputs = x[ridge.columns, rows]
            variances = np.einsum("pi,pi->i", uncertainty @ inputs, inputs)
            weights = weight[:, :, rows].reshape(k * k, -1) * variances
            moments.append(slopes.moments(ridge.direction @ inputs, weights))
        by_classes = slopes.products(sum(moments[1:], moments[0])).reshape(k, k, size, size)
        return by_classes.swapaxes(1, 2).reshape(k * size, k * size)

    def moved(self, theta: Floats) -> Self:
        p = self.summand.direction.size
        direction = self.space.normalised(theta[:p])
        return super().moved(np.concatenate([direction, theta[p:]]))

    def wanted_precisions(self, gamma: Floats) -> Floats:
        p = self.summand.direction.size
        curve = self.summand.coefficients
        of_curve = np.empty(curve.shape)
        for group in (np.s_[:, :1], np.s_[:, 1:]):  # The line, and the bends.
            of_curve[group] = common_precision(curve[group], gamma[p:].reshape(curve.shape)[group])
        return np.concatenate([self._precisions_of_entries(gamma[:p]), of_curve.ravel()])

    def _precisions_of_entries(self, gamma: Floats) -> Floats:
        """Give each entry its own precision, but draw it towards their common one."""
        squares = self.summand.direction**2
        usual = float(squares.sum() / gamma.sum())
        if self.is_sharp:  # Where most entries are near 0, the common variance falls to theirs.
            typical = gamma.size / float(self.precisions[: gamma.size].sum())
            usual = min(max(typical, usual / 10), usual)
        return (gamma + 1) / (squares + usual)

    def freedom(self, gamma: Floats) -> float:
        return super().freedom(gamma) - 1  # The direction's length is fixed.

    def has_faded(self, gamma: Floats) -> bool:
        return self.is_optional and self.edf(gamma) < FADED

    def sharpened(self) -> Self:
        return replace(self, is_sharp=True)
