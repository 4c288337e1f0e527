"""Checks a model on rows that it has not seen, since the evidence trusts the family."""

from __future__ import annotations

import math

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..sample import Sample
from ..solver.influence import leave_out
from ..solver.quadratic import expand
from ..solver.settle import Outcome

_CONFIDENCE = 0.95
_CONFIDENCE_WITH_GROUPS = 0.99  # One step cannot undo a search that a whole group has steered.
_SEARCH_PREMIUM = 1.5  # Akaike's criterion asks 1 for each degree of freedom, and knows no search.
_CAPS = (1, 0.99, 0.95, 0.8)  # Quantiles of the gains.


def predicts_better(sample: Sample, larger: Outcome, smaller: Outcome) -> bool:
    """Tell whether the larger model's held-out loss is lower, beyond chance."""
    if not _survives_overdispersion(sample, larger, smaller):
        return False
    if _gains_beyond_chance(sample, larger, smaller):
        return True
    # A level's other rows give away whatever is the same for all of them, so leave out levels too.
    random = larger.iterate.predictor.absorbed
    if random is None or sample.groups is not None:
        return False
    return _gains_beyond_chance(sample._replace(groups=random.codes(sample.x)), larger, smaller)


def _gains_beyond_chance(sample: Sample, larger: Outcome, smaller: Outcome) -> bool:
    """A few huge gains raise the standard error more than the mean.

    So the gains are also tried with the largest cut down, which can only lower their mean.
    """
    gains, copies = held_out_gains(sample, larger, smaller)
    count = copies.sum()
    if count < 2:
        return False
    confidence = _CONFIDENCE if sample.groups is None else _CONFIDENCE_WITH_GROUPS
    needed = scipy.special.stdtrit(count - 1, confidence)
    for cap in np.quantile(gains, _CAPS):
        capped = np.minimum(gains, cap)
        mean = copies @ capped / count
        error = math.sqrt(copies @ (capped - mean) ** 2 / (count * (count - 1)))
        if mean > needed * error:
            return True
    return False


def _survives_overdispersion(sample: Sample, larger: Outcome, smaller: Outcome) -> bool:
    """Tell whether the larger model pays for itself, if the rows vary more than its family says."""
    family = larger.iterate.family
    if family.excess(larger.iterate.fitted(sample, larger.gamma)) == 1:
        return True
    # The larger model has fitted some of the noise, and so understates it.
    excess = family.excess(smaller.iterate.fitted(sample, smaller.gamma))
    before, after = (family.loss(sample.observed, o.iterate.eta) for o in (smaller, larger))
    extra_freedom = larger.iterate.freedom(larger.gamma) - smaller.iterate.freedom(smaller.gamma)
    return (before - after) / excess > _SEARCH_PREMIUM * extra_freedom


def held_out_gains(sample: Sample, larger: Outcome, smaller: Outcome) -> tuple[Floats, Floats]:
    """Return the fall in held-out loss for each row or group, and how many each stands for."""
    observed = sample.observed
    family = larger.iterate.family.judge(observed, larger.iterate.eta)
    before, after = (family.losses(observed, _held_out(sample, o)) for o in (smaller, larger))
    gains = observed.counts * (before - after)
    if sample.groups is None:
        return gains / observed.copies, observed.copies
    totals = np.bincount(np.unique(sample.groups, return_inverse=True)[1], gains).astype(float)
    return totals, np.ones(totals.size)


def _held_out(sample: Sample, outcome: Outcome) -> Floats:
    iterate = outcome.iterate
    weight = iterate.family.curvature(sample.observed, iterate.eta)
    near = expand(sample, iterate, weight) if iterate.family.is_robust else outcome.near
    change = leave_out(sample, iterate, near, weight).eta - iterate.eta
    # One step extrapolates without limit, whereas a fitted curve levels off.
    most = max(float(np.ptp(iterate.eta - sample.offset, axis=1).max()), 1.0)
    return iterate.eta + np.clip(change, -most, most)
