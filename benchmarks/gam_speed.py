"""Times `ppr_gam` beside the ensemble and mgcv, and the ensemble's intervals beside its predict.

python -m benchmarks.gam_speed        (needs Linux, and R with mgcv; takes some minutes)
"""

import multiprocessing
import re
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import fppr
from benchmarks.timing import cpu_time, hardware
from benchmarks.workloads import regression
from tests.reference.r_session import RSession


def held_out_problem(n, p=10, seed=0):
    x, y = regression(n + 10_000, p, 1, np.random.default_rng(seed))
    return x[:n], y[:n], x[n:], y[n:]


def timed(fit, *data):
    """Return the model and the CPU seconds that it took."""
    start = time.process_time()
    return fit(*data, progress=False), time.process_time() - start


def beside_peers(r):
    """Print means over three seeds."""
    print("| n | `ppr_gam`, s | Ensemble over it | mgcv over it | R² of it, ensemble, mgcv |")
    print("|--:|--:|--:|--:|---|")
    for n in (1000, 10_000, 100_000):
        seconds, scores = np.zeros((2, 3))
        for seed in range(3):
            x, y, new, truth = held_out_problem(n, seed=seed)
            models, ours = zip(
                *(timed(f, x, y) for f in (fppr.ppr_gam, fppr.ppr_ensemble)), strict=True
            )
            mgcv = r.call("time_mgcv", x=x, y=y, new=new)
            predicted = [*(model.predict(new) for model in models), mgcv["predicted"]]
            seconds += [*ours, mgcv["seconds"][0]]
            scores += 1 - ((truth - predicted) ** 2).mean(axis=1) / truth.var()
        ratios = " | ".join(f"{ratio:.1f}" for ratio in seconds[1:] / seconds[0])
        shown = ", ".join(f"{score:.3f}" for score in scores / 3)
        print(f"| {n:,} | {seconds[0] / 3:.2f} | {ratios} | {shown} |", flush=True)


def cost(n, p, classes):
    """Fit in this process, which is new, and return a row with its peak memory."""
    warm_up()
    x, y, _, _ = held_out_problem(n, p)
    fit, seconds = timed(fppr.ppr_gam, x, pd.qcut(y, classes) if classes else y)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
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
