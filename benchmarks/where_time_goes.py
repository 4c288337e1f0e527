"""Which steps of the algorithm a fit with the supersmoother spends its time in.

    python -m benchmarks.where_time_goes

The loops of `smart.py` are run as Python, so that each compiled step below them can be timed.
"""

import time
from collections import Counter
from types import FunctionType
from unittest import mock

import numpy as np
import pandas as pd

import fppr
from fppr import smart
from fppr._jit.marks import KERNELS
from support.problems import regression

from .timing import hardware
from .workloads import WORKLOADS

LOOPS = ("_advance", "_add_term", "_drop_term", "_backfit", "_fit_term", "_fit_ridge", "_step")
STEPS = {
    "_smooth_trial": "Smoothing",
    "_sort_projections": "Projecting and sorting",
    "normal_equations": "The direction's step",
    "conjugate_gradients": "The direction's step",
    "ridge_slopes": "Slopes",
}


def timed(kernel, step, seconds):
    def call(*arguments):
        start = time.perf_counter()
        result = kernel(*arguments)
        seconds[step] += time.perf_counter() - start
        return result

    return call


def with_timed_steps(seconds):
    """Return the outermost loop. The loops get names of their own, so the steps compile as ever."""
    names = dict(vars(smart))
    for name, function in vars(smart).items():
        if name in LOOPS:
            names[name] = FunctionType(KERNELS.get(function, function).__code__, names)
        elif isinstance(function, FunctionType) and function in KERNELS:
            names[name] = timed(function, STEPS.get(name, "Other steps"), seconds)
    return names["_advance"]


def shares(workload):
    rng = np.random.default_rng(0)
    x, y = regression(workload.n, workload.p, workload.q, rng, tied=workload.kind == "tied")
    weights = rng.uniform(0.5, 1.5, workload.n) if workload.kind == "weighted" else None
    seconds = Counter()
    with mock.patch.object(smart, "_advance", with_timed_steps(seconds)):
        for _ in range(2):  # The first compiles.
            seconds.clear()
            fppr.ppr(x, y, weights=weights, nterms=3, max_terms=6)
    return {step: spent / seconds.total() for step, spent in seconds.most_common()}


def main():
    print(hardware())
    chosen = [w for w in WORKLOADS if w.name.startswith("1e4") and w.sm_method == "supsmu"]
    print(pd.DataFrame({w.name: shares(w) for w in chosen}).map("{:.0%}".format).to_string())


if __name__ == "__main__":
    main()
