"""What the simulations share."""

import sys
import warnings

import pandas as pd
from joblib import Parallel, delayed

import fppr


def gam(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=fppr.PPRWarning):
        return fppr.ppr_gam(*arguments, progress=False, **options)


def within(truth, lower, upper):
    return (lower <= truth) & (truth <= upper)


def seeds_wanted(usual):
    return range(int(sys.argv[1]) if sys.argv[1:] else usual)


def repeated(measure, seeds, *arguments):
    """Return a row for each seed, from every core."""

    def quietly(seed):
        with warnings.catch_warnings(action="ignore", category=fppr.PPRWarning):
            return measure(*arguments, seed)

    return pd.DataFrame(Parallel(-1)(delayed(quietly)(seed) for seed in seeds))


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}\n", flush=True)
