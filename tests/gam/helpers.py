"""What the tests of `ppr_gam` share."""

import numpy as np

import fppr

from ..reference.compare import quietly


def gam(*arguments, resamples=0, **options):
    """Make the quick fit, without the cautions. Those and the halves have tests of their own."""
    return quietly(fppr.ppr_gam, *arguments, resamples=resamples, **options)


def within(truth, bounds):
    lower, upper = bounds
    return (lower <= truth) & (truth <= upper)


def differences(function, at, step=1e-6):
    """Return the derivatives by each entry of a vector, along the first axis."""
    steps = step * np.eye(at.size)
    return np.array([(function(at + e) - function(at - e)) / (2 * step) for e in steps])
