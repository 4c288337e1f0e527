"""Refits counts or classes with the largest random intercept integrated out.

The joint mode of the coefficients and the intercepts is biased towards 0 where groups are small.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..families import Family
from ..families.counts import LOG_THETAS
from ..terms.penalty import UNPENALISED
from ..terms.random import RandomIntercept
from .quadrature import Integrated, Louis
from .result import MIN_DAMPING, FitResult, Model
from .solver import Solver

_MIN_SD = 1e-3
_MAX_SD = 30.0
_MAX_ROUNDS = 8
_MAX_STEPS = 30
# A level's posterior that is narrower than this is nearly normal, and needs few nodes. It is judged
# as if sd were at least the second, since sd is still to be found.
_NARROW, _LEAST_JUDGED_SD = 0.4, 0.3
# The search for sd starts away from 0, where the slope vanishes, and doubles its steps in log sd.
_LEAST_START, _FIRST_STEP = 0.1, 0.2
# Changes below these are far inside any standard error.
_SETTLED_LOG = 2e-3  # In log sd.
_SETTLED_EDF = 0.05
_SETTLED_LIKELIHOOD = 1e-3


class MarginalErrors(NamedTuple):
    covariance: Floats  # Of the dense parameters. It allows for not knowing sd.
    sd_variance: float
    sd_covariance: Floats  # Its covariance with the dense parameters.
    score: Floats  # Of each row, averaged over its level's posterior.


def integrated_place(model: Model) -> int | None:
    """Return the place of the random intercept that is integrated out, if there is one."""
    randoms = model.predictor.of_kind(RandomIntercept)
    if not (model.family.is_discrete and randoms):
        return None
    return max(randoms, key=lambda place: (randoms[place].is_absorbed, randoms[place].levels))


def integrated_sd(model: Model) -> float | None:
    place = integrated_place(model)
    return None if place is None else float(model.predictor.terms[place].smoothing[0]) ** -0.5


def integrate(sample: Sample, result: FitResult, sd: float | None = None) -> FitResult:
    """Refit with the largest random intercept integrated out.

    Given the standard deviation, hold it and the other smoothing parameters as they are.
    """
    place = integrated_place(result.model)
    if place is None:
        return result
    fit = _MarginalFit(sample, result, place, sd)
    fit.converge()
    for _ in range(_MAX_ROUNDS if sd is None else 0):
        fit.find_sd()
        if not fit.update_the_rest():
            break
    solver = Solver(sample, fit.with_levels())
    solver.approximate()
    return solver.result(fit.gain)


def marginal_errors(sample: Sample, result: FitResult) -> MarginalErrors | None:
    place = integrated_place(result.model)
    if place is None:
        return None
    fit = _MarginalFit(sample, result, place, None)
    louis = fit.approximate()
    sd = fit.likelihood.sd
    covariance = fit.solver.hessian().inverse()
    by_sd = covariance @ louis.cross_information
    information = float(louis.sd_information - louis.cross_information @ by_sd)
    sd_variance = 1 / information if information > 0 and sd > _MIN_SD * 1.01 else 0.0
    # With few levels, sd is too loose for its curvature to say much; their degrees of freedom do.
    with_sd = -sd_variance * (sd_variance < sd**2) * by_sd
    covariance = covariance - np.outer(with_sd, by_sd)
    if not result.terms[place].is_absorbed:
        covariance = _with_dense_levels(covariance, result, place)
        levels = result.predictor.spans[place]
        with_sd = np.insert(with_sd, levels.start, np.zeros(levels.stop - levels.start))
    score = fit.likelihood.derivatives(sample.observed, fit.solver.eta)[0]
    return MarginalErrors(covariance, sd_variance, with_sd, score)


def _with_dense_levels(of_others: Floats, result: FitResult, place: int) -> Floats:
    """Extend the other parameters' covariance to the levels.

    Given the other parameters, the levels vary as the joint fit says.
    """
    upper = result.hessian.upper
    hessian = upper.T @ upper
    is_level = np.zeros(len(hessian), bool)
    is_level[result.predictor.spans[place]] = True
    among_levels = np.ix_(is_level, is_level)
    conditional = np.linalg.inv(hessian[among_levels])
    by_others = np.eye(len(hessian))[:, ~is_level]
    by_others[is_level] = -conditional @ hessian[np.ix_(is_level, ~is_level)]
    covariance = by_others @ of_others @ by_others.T
    covariance[among_levels] += conditional
    return covariance


class _MarginalFit:
    def __init__(self, sample: Sample, joint: FitResult, place: int, sd: float | None) -> None:
        self._sample = sample
        self._place = place
        self._random = random = joint.predictor.of_kind(RandomIntercept)[place]
        sd = max(sd or random.smoothing[0] ** -0.5, _MIN_SD)
        codes = random.codes(sample.x)
        weight = np.einsum("aan->n", joint.derivatives(sample)[1]) / random.nlp
        widest = (np.bincount(codes, weight)[codes].min() + max(sd, _LEAST_JUDGED_SD) ** -2) ** -0.5
        order = 9 if widest < _NARROW else 25
        likelihood = Integrated(joint.family, codes, sd, order, random.coefficients.copy())
        others = [term for term in joint.terms if term is not random]
        self.solver = Solver(sample, Model.of(others, cast(Family, likelihood), MIN_DAMPING))
        self.gain = 0.0

    @property
    def likelihood(self) -> Integrated:
        return cast(Integrated, self.solver.family)

    def _change(self, **changes: Family | float) -> None:
        self.solver.family = replace(self.solver.family, **changes)  # type: ignore[arg-type]

    def approximate(self) -> Louis:
        """Expand the marginal likelihood, whose information lacks the variance of the score."""
        solver = self.solver
        solver.approximate()
        louis = self.likelihood.louis(self._sample, solver.predictor(), solver.eta)
        _, information, extra_penalty, constraint, *_ = solver.quadratic
        complete = information + extra_penalty + constraint + np.diag(solver.smoothing)
        for share in (1, 0.99, 0.9, 0.5):  # The quadrature's error can hide a small eigenvalue.
            hessian = complete - share * louis.score_variance
            if scipy.linalg.lapack.dpotrf(hessian + 1e-12 * np.diag(hessian.diagonal()))[1] == 0:
                information -= share * louis.score_variance
                break
        return louis

    def converge(self) -> Louis:
        """Return the last expansion, from which the last step gained next to nothing."""
        tolerance = 1e-2 if self.solver.start.ridges else 1e-5  # Directions converge slowly.
        for _ in range(_MAX_STEPS):
            louis = self.approximate()
            self.gain = self.solver.step()
            if self.gain < tolerance:
                break
        return louis

    def find_sd(self) -> None:
        """Find where the likelihood is greatest, with beta integrated out too, as REML does."""
        slopes: dict[float, float] = {}

        def slope(log_sd: float) -> float:
            if log_sd not in slopes:
                sd = math.exp(log_sd)
                self._change(sd=sd)
                louis = self.converge()
                of_beta = np.vdot(self.solver.hessian().inverse(), louis.with_z) / sd
                slopes[log_sd] = (louis.sd_score + of_beta) * (sd + 1 / sd)
            return slopes[log_sd]

        least, most = math.log(_MIN_SD), math.log(_MAX_SD)
        here = math.log(max(self.likelihood.sd, _LEAST_START))
        step = math.copysign(_FIRST_STEP, slope(here))
        while slope(there := min(max(here + step, least), most)) * step > 0 and there != here:
            here = there
            step *= 2
        if there != here:
            there = scipy.optimize.brentq(slope, here, there, xtol=_SETTLED_LOG)
        self._change(sd=math.exp(there))
        self.converge()

    def update_the_rest(self) -> bool:
        """Estimate any other smoothing parameters, and any theta. Tell whether that did much."""
        solver = self.solver
        has_moved = self._update_theta()
        if (solver.smoothing > UNPENALISED).any():
            self.approximate()
            before = solver.edf()
            solver.iterate_smoothing(40)
            has_moved |= bool(np.abs(solver.edf() - before).sum() > _SETTLED_EDF)
            self.converge()
        return has_moved

    def _update_theta(self) -> bool:
        family = self.likelihood.family
        observed = self._sample.observed
        if family.theta is None:
            return False

        def nll(log_theta: float) -> float:
            other = replace(family, theta=math.exp(log_theta))
            likelihood = replace(self.likelihood, family=other)
            return likelihood.half_deviance(observed, self.solver.eta) + other.saturated_nll(
                observed
            )

        best = scipy.optimize.minimize_scalar(nll, bounds=LOG_THETAS, options={"xatol": 1e-3})
        gain = nll(math.log(family.theta)) - best.fun
        self._change(family=replace(family, theta=math.exp(best.x)))
        return bool(gain > _SETTLED_LIKELIHOOD)

    def with_levels(self) -> Model:
        """Return the whole model, with each level at its mode."""
        likelihood = replace(self.likelihood)  # One without nodes yet finds the modes anew.
        likelihood.nodes(self._sample.observed, self.solver.eta)
        terms = list(self.solver.predictor().terms)
        random = self._random.with_beta(likelihood.modes.copy()).with_smoothing(likelihood.sd**-2)
        terms.insert(self._place, random)
        return Model.of(terms, likelihood.family)
