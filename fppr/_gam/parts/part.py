"""What the solver may ask of a part."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..._base.arrays import Floats
from ..basis import Basis
from ..stored.summands import Summand

FLAT = 1e-10  # The precision of a parameter that is not penalised.
LEAST_PRECISION = 1e-9
MOST_PRECISION = 1e9
_INTERVALS = 3  # Of each piece of a monotone curve.


class Extras(NamedTuple):
    """What a part adds, near one fit, to its prior's diagonal of precisions."""

    charge: Floats  # To the penalty.
    restraint: Floats  # To H alone: it holds a constraint, and moves no optimum.
    log_normaliser: float  # Of the prior, for being conditioned on that constraint.


@dataclass(frozen=True, eq=False)
class Part:
    """A summand whose parameters have independent normal priors. Here those are fixed.

    `gamma`, below, is the share of each parameter that the data decide, not its prior.
    """

    summand: Summand
    precisions: Floats  # lambda

    def extras(self, information: Floats, x: Floats, weight: Floats) -> Extras | None:
        """`information` is the part's own block of J'WJ, and `weight` is W."""
        return None

    def inequalities(self) -> Floats | None:
        """Return rows whose products with the part's parameters must not be negative."""
        return None

    def moved(self, theta: Floats) -> Self:
        """Take new parameters, and put them back on any constraint."""
        return replace(self, summand=self.summand.with_theta(theta))

    def wanted_precisions(self, theta: Floats, gamma: Floats) -> Floats:
        """Return the precisions at which the evidence would be stationary."""
        return self.precisions

    def freedom(self, gamma: Floats) -> float:
        """Return the degrees of freedom that the part uses."""
        return float(gamma.sum())

    def edf(self, gamma: Floats) -> float:
        """Return those of its coefficients alone."""
        return float(gamma[gamma.size - self.summand.coefficients.size :].sum())

    def has_faded(self, gamma: Floats) -> bool:
        """Tell whether the part should leave the model."""
        return False


def unpenalised(summand: Summand) -> Part:
    return Part(summand, np.full(summand.size, FLAT))


def common_precision(coefficients: Floats, gamma: Floats) -> float:
    """Return the precision of a group of coefficients, by the update of Fellner and Schall."""
    wanted = float(gamma.sum()) / max(float(np.vdot(coefficients, coefficients)), 1e-100)
    return min(max(wanted, LEAST_PRECISION), MOST_PRECISION)


def monotone(basis: Basis, shape: int) -> Floats:
    """Return rows whose products with a curve's coefficients, if none is negative, keep its shape.

    On an interval the slope is a quadratic, which lies above the least of its three Bernstein
    coefficients: its values at the ends, and where the tangents there meet.
    """
    constant, linear, square, _ = basis.derivative().table.swapaxes(0, 1)
    width = np.diff(basis.knots)[:, None] / _INTERVALS
    inner = slice(1, -1)
    rows = [constant[[0, -1]]]  # Beyond the knots the curve is straight.
    for start in (step * width for step in range(_INTERVALS)):
        slope = constant[inner] + start * (linear[inner] + start * square[inner])
        rows += [slope, slope + width / 2 * (linear[inner] + 2 * start * square[inner])]
    ends = constant[inner] + _INTERVALS * width * (
        linear[inner] + _INTERVALS * width * square[inner]
    )
    rows.append(ends[~np.isclose(ends, constant[2:]).all(axis=1)])  # Where a ramp starts.
    slopes = np.vstack(rows)
    lengths = np.linalg.norm(slopes, axis=1, keepdims=True)
    return shape * slopes[lengths[:, 0] > 0] / lengths[lengths[:, 0] > 0]
