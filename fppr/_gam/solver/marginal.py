"""Refits a binary or count response with the largest random intercept integrated out.

The joint mode of the coefficients and the intercepts is biased towards 0 where groups are small.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..families import Family
from ..families.counts import LOG_THETAS
from ..parts.part import FLAT
from ..sample import Sample
from .iterate import Iterate
from .quadratic import Quadratic, expand, freedoms
from .quadrature import Integrated, Louis
from .settle import Outcome
from .step import LEAST_DAMPING, anticipated, descend

_LEAST_SD = 1e-3
_MOST_SD = 30.0
_MOST_ROUNDS = 8


class Marginal(NamedTuple):
    covariance: Floats  # Of the parameters that are not absorbed. It allows for not knowing sd.
    sd_variance: float
    score: Floats  # Of each row, averaged over its level's posterior.


def is_integrated(iterate: Iterate) -> bool:
    return iterate.family.is_discrete and iterate.predictor.absorbed is not None


def integrate(sample: Sample, outcome: Outcome, sd: float | None = None) -> Outcome:
    """Given the standard deviation, hold it and the other precisions as they are."""
    if not is_integrated(outcome.iterate):
        return outcome
    fit = _Fit(sample, outcome.iterate, sd)
    fit.converge()
    for _ in range(_MOST_ROUNDS if sd is None else 0):
        fit.find_sd()
        if not fit.retune():
            break
    iterate = fit.with_levels()
    near = expand(sample, iterate)
    gamma = freedoms(iterate.precisions, near.factorised(iterate.precisions))
    return Outcome(iterate, near, gamma, outcome.cost, fit.gain)


def marginal_errors(sample: Sample, iterate: Iterate) -> Marginal:
    fit = _Fit(sample, iterate, None)
    near, louis = fit.expanded()
    covariance = near.factorised(fit.iterate.precisions).corner.inverse()
    following = covariance @ louis.cross
    information = float(louis.curvature - louis.cross @ following)
    sd_variance = (
        1 / information if information > 0 and fit.likelihood.sd > _LEAST_SD * 1.01 else 0.0
    )
    # With few levels, sd is too loose for its curvature to say much; their degrees of freedom do.
    if sd_variance < fit.likelihood.sd**2:
        covariance = covariance + sd_variance * np.outer(following, following)
    score = fit.likelihood.derivatives(sample.observed, fit.iterate.eta)[0]
    return Marginal(covariance, sd_variance, score)


class _Fit:
    def __init__(self, sample: Sample, joint: Iterate, sd: float | None) -> None:
        *parts, self._levels = joint.parts
        random = joint.predictor.absorbed
        assert random is not None
        sd = max(sd or self._levels.precisions[0] ** -0.5, _LEAST_SD)
        codes = random.codes(sample.x)
        weight = joint.family.derivatives(sample.observed, joint.eta)[1][0, 0]
        widest = (np.bincount(codes, weight)[codes].min() + max(sd, 0.3) ** -2) ** -0.5
        count = 9 if widest < 0.4 else 25  # A narrow posterior is nearly normal.
        modes = random.coefficients[0].copy()
        self._sample = sample
        self.likelihood = Integrated(joint.family, codes, sd, count, modes)
        self.iterate = Iterate.of(sample, parts, cast(Family, self.likelihood), LEAST_DAMPING)
        self.gain = 0.0

    def _change(self, **changes: Family | float) -> None:
        self.likelihood = replace(self.likelihood, **changes)  # type: ignore[arg-type]
        self.iterate = self.iterate._replace(family=cast(Family, self.likelihood))

    def expanded(self) -> tuple[Quadratic, Louis]:
        near = expand(self._sample, self.iterate)
        louis = self.likelihood.louis(self._sample, self.iterate.predictor, self.iterate.eta)
        for share in (1, 0.99, 0.9, 0.5):  # The quadrature's error can hide a small eigenvalue.
            lost = share * louis.score_variance
            hessian = near.unpenalised - lost + np.diag(self.iterate.precisions)
            if scipy.linalg.lapack.dpotrf(hessian + 1e-12 * np.diag(hessian.diagonal()))[1] == 0:
                reduced = near._replace(information=near.information - lost)
                return reduced._replace(unpenalised=near.unpenalised - lost), louis
        return near, louis

    def converge(self) -> tuple[Quadratic, Louis]:
        """Return the last expansion, from which the last step gained next to nothing."""
        least_gain = 1e-2 if self.iterate.predictor.ridges else 1e-5  # Directions converge slowly.
        for _ in range(30):
            near, louis = self.expanded()
            self.iterate, self.gain = descend(self._sample, self.iterate, near)
            if self.gain < least_gain:
                break
        return near, louis

    def find_sd(self) -> None:
        """Find where the likelihood is greatest, with theta integrated out too, as REML does."""
        slopes: dict[float, float] = {}

        def slope(log_sd: float) -> float:
            if log_sd not in slopes:
                sd = math.exp(log_sd)
                self._change(sd=sd)
                near, louis = self.converge()
                covariance = near.factorised(self.iterate.precisions).corner.inverse()
                slopes[log_sd] = (louis.slope + np.vdot(covariance, louis.tracking) / sd) * (
                    sd + 1 / sd
                )
            return slopes[log_sd]

        least, most = math.log(_LEAST_SD), math.log(_MOST_SD)
        here = math.log(max(self.likelihood.sd, 0.1))
        step = math.copysign(0.2, slope(here))
        while slope(there := min(max(here + step, least), most)) * step > 0 and there != here:
            here = there
            step *= 2
        if there != here:
            there = scipy.optimize.brentq(slope, here, there, xtol=2e-3)
        self._change(sd=math.exp(there))
        self.converge()

    def retune(self) -> bool:
        """Tune the other precisions, and any shape of the family. Tell whether that did much."""
        has_moved = self._retune_shape()
        if (self.iterate.precisions > FLAT).any():
            near, _ = self.expanded()
            before = freedoms(self.iterate.precisions, near.factorised(self.iterate.precisions))
            self.iterate = anticipated(self.iterate, near, 40, 0.0)
            after = freedoms(self.iterate.precisions, near.factorised(self.iterate.precisions))
            has_moved |= bool(np.abs(after - before).sum() > 0.05)
            self.converge()
        return has_moved

    def _retune_shape(self) -> bool:
        family = self.likelihood.family
        observed = self._sample.observed
        if family.shape is None:
            return False

        def cost(log_shape: float) -> float:
            other = replace(family, shape=math.exp(log_shape))
            loss = replace(self.likelihood, family=other).loss(observed, self.iterate.eta)
            return loss + other.perfect_loss(observed)

        best = scipy.optimize.minimize_scalar(cost, bounds=LOG_THETAS, options={"xatol": 1e-3})
        gain = cost(math.log(family.shape)) - best.fun
        self._change(family=replace(family, shape=math.exp(best.x)))
        return bool(gain > 1e-3)

    def with_levels(self) -> Iterate:
        """Return the whole model, with each level at its mode."""
        likelihood = self.likelihood
        likelihood.nodes(self._sample.observed, self.iterate.eta)
        levels = self._levels.moved(likelihood.modes.copy())
        levels = replace(levels, precisions=np.full(likelihood.modes.size, likelihood.sd**-2))
        return Iterate.of(self._sample, [*self.iterate.parts, levels], likelihood.family)
