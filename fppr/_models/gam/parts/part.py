"""What the solver may ask of a part, and the simplest one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...._base.arrays import Floats
from ..stored.summands import Intercept, Summand

LEAST_PRECISION = 1e-6
MOST_PRECISION = 1e9


class Extras(NamedTuple):
    """What a part adds, near one fit, to its prior's diagonal of precisions."""

    charge: Floats | float = 0.0  # To the penalty.
    restraint: Floats | float = 0.0  # To H alone: it holds a constraint, and moves no optimum.
    log_normaliser: float = 0.0  # Of the prior, for being conditioned on that constraint.


@dataclass(frozen=True, eq=False)
class Part:
    """A summand whose parameters have independent normal priors. Here those are fixed.

    `gamma`, below, is the share of each parameter that the data decide, not its prior.
    """

    summand: Summand
    precisions: Floats  # lambda

    def extras(self, curvature: Floats, x: Floats, weight: Floats) -> Extras:
        """`curvature` is the part's own block of J'WJ + diag(lambda), and `weight` is W."""
        return Extras()

    def moved(self, theta: Floats) -> Self:
        """Take new parameters, and put them back on any constraint."""
        return replace(self, summand=self.summand.with_theta(theta))

    def wanted_precisions(self, gamma: Floats) -> Floats:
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


def intercept_part(values: Floats) -> Part:
    return Part(Intercept(values), np.full(values.size, LEAST_PRECISION))


def common_precision(coefficients: Floats, gamma: Floats) -> float:
    """Return the precision of a group of coefficients, by the update of Fellner and Schall."""
    return float(gamma.sum()) / max(float(np.vdot(coefficients, coefficients)), 1e-100)
