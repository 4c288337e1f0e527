"""Times `ppr_gam` beside mgcv on the same models; its half-samples; and its growth.

python -m benchmarks.gam_speed [mgcv] [halves] [growth] [intervals]

It needs Linux, two idle cores, and R with mgcv, and takes ten minutes.
"""

import multiprocessing
import re
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import fppr
from benchmarks.timing import cpu_time, hardware
from support.problems import regression
from support.r_session import RSession
from support.repeating import gam

SEEDS = range(3)


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


def smooths(r, n, family, rng):
    x = rng.uniform(size=(n, 4))
    eta = np.sin(6 * x[:, 0]) + x[:, 1] ** 2 + np.exp(-30 * (x[:, 2] - 0.5) ** 2) - x[:, 3] / 2
    y = rng.normal(eta) if family == "gaussian" else rng.poisson(np.exp(eta))
    d = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    fit, seconds = timed(partial(gam, "y ~ s(a) + s(b) + s(c) + s(d)", d, family=family))
    return fit, seconds, r.call("time_mgcv", x=x, y=y, family=family, discrete=n > 100_000)


def index(r, n, family, rng):
    x = rng.multivariate_normal(np.zeros(10), 0.3 + 0.7 * np.eye(10), n)
    z = rng.normal(size=(n, 6))
    u = x @ np.linspace(0.6, -0.3, 10)
    y = rng.normal(np.tanh(u) + 0.1 * u**2 + z @ np.full(6, 0.2), 0.7)
    d = pd.DataFrame(np.hstack([x, z])).add_prefix("v").assign(y=y)
    formula = f"y ~ index({', '.join(d.columns[:10])}) + linear({' + '.join(d.columns[10:16])})"
    fit, seconds = timed(partial(gam, formula, d, family=family))
    return fit, seconds, r.call("time_index", x=x, z=z, y=y)


def beside_mgcv():
    print("| Model | n | mgcv, s | fppr, s | Ratio | Fits differ by, in sd of y |")
    models = [(smooths, n, family) for n in (10**4, 10**6) for family in ("gaussian", "poisson")]
    with RSession(Path(__file__).parent, time_limit=1800) as r:
        smooths(r, 1000, "gaussian", np.random.default_rng(0))
        for compare, n, family in [*models, (index, 800, "gaussian")]:
            runs = []
            for seed in SEEDS:
                fit, seconds, peer = compare(r, n, family, np.random.default_rng(seed))
                gaps = fit.fitted_values[:1000] - peer["result"]
                spread = (fit.fitted_values + fit.residuals).std()
                runs.append([peer["seconds"][0], seconds, np.sqrt(np.mean(gaps**2)) / spread])
            theirs, ours, gap = np.mean(runs, axis=0)
            times = f"{theirs:.2f} | {ours:.3f} | {theirs / ours:.1f}"
            print(f"| {compare.__name__}, {family} | {n:,} | {times} | {gap:.4f} |", flush=True)


def pursuit(n, classes, seed, p=10):
    x, y = regression(n, p, 1, np.random.default_rng(seed))
    return x, pd.qcut(y, classes, labels=False).astype(str) if classes else y


def wall_time_of_halves(data, n_jobs):
    fit = gam(*data, n_jobs=n_jobs)
    start = time.perf_counter()
    fit.tidy()
    return time.perf_counter() - start


def halves():
    print("| n | Classes | Fit, s | Its 20 halves, s | On one thread over on two |")
    for n, classes in ((1000, 0), (10_000, 0), (100_000, 0), (4000, 8)):
        runs = []
        for seed in SEEDS:
            data = pursuit(n, classes, seed)
            seconds = timed(partial(gam, *data))[1]
            runs.append([seconds, *(wall_time_of_halves(data, n_jobs) for n_jobs in (1, 2))])
        fit, one, two = np.mean(runs, axis=0)
        print(f"| {n:,} | {classes or ''} | {fit:.2f} | {one:.1f} | {one / two:.2f} |", flush=True)


def with_levels(n):
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"x": rng.normal(size=n), "g": rng.integers(n // 10, size=n)})
    d["y"] = rng.normal(np.sin(d.x) + rng.normal(size=n // 10)[d.g])
    return "y ~ s(x) + (1 | g)", d


def cost(name, make):
    """Fit in this process, which is new, and return a row with its peak memory."""
    warm_up()
    seconds = timed(partial(gam, *make(), resamples=0))[1]
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    return f"| {name} | {seconds:.2f} | {peak:.0f} |"


def growth():
    print("| Quick fit | Seconds | Peak of the process, MB |")
    fits = {f"n = {10**k:,}, p = 10": partial(pursuit, 10**k, 0, 0) for k in (3, 4, 5, 6)}
    fits["n = 2,000, p = 200"] = partial(pursuit, 2000, 0, 0, 200)
    fits["n = 100,000, a smooth and 10,000 random intercepts"] = partial(with_levels, 10**5)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for fit in fits.items():
            print(pool.apply(cost, fit), flush=True)


def intervals():
    def least_time(call):
        return min(cpu_time(call, 0.1) for _ in range(3))

    new = np.random.default_rng(1).normal(size=(100_000, 10))
    for n in (1000, 10_000):
        ensemble = fppr.ppr_ensemble(*pursuit(n, 0, 0), progress=False)
        calls = (partial(method, new) for method in (ensemble.predict_interval, ensemble.predict))
        slow, fast = map(least_time, calls)
        print(f"An ensemble's intervals over its predict, trained on {n:,}: {slow / fast:.1f}")

    x, y = pursuit(1000, 0, 0)
    fit = gam(x, y > 0, resamples=0)
    times = {k: least_time(partial(fit.predict_interval, x, trials=10**k)) for k in (3, 1, 6, 9)}
    for k, seconds in sorted(times.items()):
        print(f"Binomial intervals for 1e{k} trials, over those for 1e3: {seconds / times[3]:.2f}")


def warm_up():
    threadpool_limits(1)
    for classes in (0, 3):
        gam(*pursuit(200, classes, 0), resamples=2).tidy()
    gam(*with_levels(200))


def main():
    warm_up()
    print(hardware())
    parts = {
        "mgcv": beside_mgcv,
        "halves": halves,
        "growth": growth,
        "intervals": intervals,
    }
    for name in sys.argv[1:] or parts:
        print()
        parts[name]()


if __name__ == "__main__":
    main()
