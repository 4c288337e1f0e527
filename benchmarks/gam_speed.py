"""Times `ppr_gam` beside the ensemble and mgcv, and the ensemble's intervals beside its predict.

python -m benchmarks.gam_speed        (needs R with mgcv; takes some minutes)
"""

import multiprocessing
import resource
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

import fppr
from benchmarks.timing import cpu_time, hardware
from benchmarks.workloads import regression
from tests.reference.r_session import RSession


def held_out_problem(n, p=10):
    x, y = regression(n + 10_000, p, 1, np.random.default_rng(0))
    return x[:n], y[:n], x[n:], y[n:]


def timed(fit, *data):
    """Return the model and the CPU seconds that it took."""
    start = time.process_time()
    return fit(*data, progress=False), time.process_time() - start


def beside_peers(r):
    print(
        "| n | `ppr_gam`, s | Ensemble over it | mgcv over it | Held-out R²: it, ensemble, mgcv |"
    )
    print("|--:|--:|--:|--:|---|")
    for n in (1000, 10_000, 100_000):
        x, y, new, truth = held_out_problem(n)
        (gam, seconds), (ensemble, theirs) = (
            timed(f, x, y) for f in (fppr.ppr_gam, fppr.ppr_ensemble)
        )
        mgcv = r.call("time_mgcv", x=x, y=y, new=new)
        predictions = gam.predict(new), ensemble.predict(new), mgcv["predicted"]
        scores = ", ".join(
            f"{1 - np.mean((truth - p) ** 2) / truth.var():.3f}" for p in predictions
        )
        ratios = f"{theirs / seconds:.1f} | {mgcv['seconds'][0] / seconds:.1f}"
        print(f"| {n:,} | {seconds:.2f} | {ratios} | {scores} |", flush=True)


def cost(n, p, classes):
    """Fit in this process, which is new, and return a row with its peak memory."""
    warm_up()
    x, y, _, _ = held_out_problem(n, p)
    fit, seconds = timed(fppr.ppr_gam, x, pd.qcut(y, classes) if classes else y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"| {n:,} | {p} | {classes or ''} | {fit.mu} | {seconds:.1f} | {peak:.0f} |"


def intervals():
    for n in (1000, 10_000):
        ensemble = fppr.ppr_ensemble(*held_out_problem(n)[:2], progress=False)
        new = np.random.default_rng(1).normal(size=(100_000, 10))
        calls = (partial(method, new) for method in (ensemble.predict_interval, ensemble.predict))
        slow, fast = (min(cpu_time(call, 0) for _ in range(3)) for call in calls)
        print(f"predict_interval over predict, 1e5 rows, trained on {n:,}: {slow / fast:.1f}")


def warm_up():
    warnings.simplefilter("ignore", fppr.PPRWarning)
    for fit in (fppr.ppr_gam, fppr.ppr_ensemble):
        timed(fit, *held_out_problem(100)[:2])


def main():
    warm_up()
    print(hardware(), end="\n\n")
    intervals()
    print("\n| n | p | Classes | Terms | Seconds | Peak of the process, MB |\n" + "|--:" * 6 + "|")
    sizes = [(10**k, 10, 0) for k in (4, 5, 6)] + [(2000, 200, 0), (10_000, 10, 10)]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for size in sizes:
            print(pool.apply(cost, size), flush=True)
    print()
    with RSession(time_limit=1800) as r:
        beside_peers(r)


if __name__ == "__main__":
    main()
