"""Tests a model on rows that it has not seen, since the REML score trusts the family."""

from __future__ import annotations

import math

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..fit.leave_one_out import leave_one_out
from ..fit.result import FitResult
from ..fit.solver import quadratic_at
from ..tuning import TUNING

_CAPS = (1, 0.99, 0.95, 0.8)  # Quantiles of the gains.


def predicts_better(sample: Sample, larger: FitResult, smaller: FitResult) -> bool:
    """Tell whether the larger model's held-out deviance is lower, beyond chance."""
    if not _survives_overdispersion(sample, larger, smaller):
        return False
    if _gains_beyond_chance(sample, larger, smaller):
        return True
    # A level's other rows give away whatever is the same for all of them, so leave out levels too.
    random = larger.predictor.absorbed
    if random is None or sample.groups is not None:
        return False
    return _gains_beyond_chance(sample._replace(groups=random.codes(sample.x)), larger, smaller)


def _gains_beyond_chance(sample: Sample, larger: FitResult, smaller: FitResult) -> bool:
    """Make a one-sided paired t test.

    A few huge gains raise the standard error more than the mean. So the gains are also tried with
    the largest cut down, which can only lower their mean.
    """
    gains, copies = held_out_gains(sample, larger, smaller)
    count = copies.sum()
    if count < 2:
        return False
    confidence = TUNING.confidence if sample.groups is None else TUNING.confidence_with_groups
    critical = scipy.special.stdtrit(count - 1, confidence)
    for cap in np.quantile(gains, _CAPS):
        capped = np.minimum(gains, cap)
        mean = copies @ capped / count
        error = math.sqrt(copies @ (capped - mean) ** 2 / (count * (count - 1)))
        if mean > critical * error:
            return True
    return False


def _survives_overdispersion(sample: Sample, larger: FitResult, smaller: FitResult) -> bool:
    """Tell whether the larger model pays for itself, if the rows vary more than its family says."""
    family = larger.family
    if family.overdispersion(larger.fitted(sample)) == 1:
        return True
    # The larger model has fitted some of the noise, and so understates it.
    overdispersion = family.overdispersion(smaller.fitted(sample))
    before, after = (family.half_deviance(sample.observed, fit.eta) for fit in (smaller, larger))
    extra_edf = larger.total_edf - smaller.total_edf
    return (before - after) / overdispersion > TUNING.gain_per_edf * extra_edf


def held_out_gains(sample: Sample, larger: FitResult, smaller: FitResult) -> tuple[Floats, Floats]:
    """Return the held-out gain in log likelihood of each row or group, and its frequency."""
    observed = sample.observed
    family = larger.family.for_comparison(observed, larger.eta)
    before = family.half_deviances(observed, _held_out_eta(sample, smaller))
    after = family.half_deviances(observed, _held_out_eta(sample, larger))
    gains = observed.frequencies * (before - after)
    if sample.groups is None:
        return gains / observed.copies, observed.copies
    totals = np.bincount(np.unique(sample.groups, return_inverse=True)[1], gains).astype(float)
    return totals, np.ones(totals.size)


def _held_out_eta(sample: Sample, fit: FitResult) -> Floats:
    score, weight = fit.derivatives(sample)
    if fit.family.is_robust:
        weight = fit.family.leave_out_weight(sample.observed, fit.eta)
        fit = fit.with_hessian_of(quadratic_at(sample, fit.model, weight))
    change = leave_one_out(sample, fit, score, weight).eta - fit.eta
    # One step extrapolates without limit, whereas a fitted curve levels off.
    most = max(float(np.ptp(fit.eta - sample.offset, axis=1).max()), 1.0)
    return fit.eta + np.clip(change, -most, most)
