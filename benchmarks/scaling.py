"""Measures start-up, growth with n, memory and threads.

python -m benchmarks.scaling
"""

import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import fppr
from benchmarks.timing import hardware
from support.problems import regression

ROCK = Path(__file__).parent.parent / "examples" / "rock.py"


def wall_time(call, times=3):
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def in_turn(calls, times):
    """Return each call's timings. Taking turns spreads the machine's load over all of them."""
    return zip(*([wall_time(call, 1) for call in calls] for _ in range(times)), strict=True)


def start_up():
    def python(cache, *arguments, **variables):
        # An installed package has its bytecode; a clone has it only if Python may write.
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
        environment |= variables
        return lambda: subprocess.check_output([sys.executable, *arguments], env=environment)

    compiling, later, imports = [], [], []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:
            first = wall_time(python(cache, ROCK), 1)
            warm, bare = in_turn(
                [python(cache, ROCK), python(cache, "-c", "import numba, pandas")], 3
            )
        compiling.append(first - statistics.median(warm))
        later += warm
        imports += bare
    yield "Compiling at first use, three runs", ", ".join(f"{s:.1f}" for s in compiling) + " s"
    with tempfile.TemporaryDirectory() as cache:
        plain = python(cache, ROCK, FPPR_PLAIN_JIT="1")
        yield (
            "The first and a later process in plain mode",
            f"{wall_time(plain, 1):.0f} s, {wall_time(plain):.2f} s",
        )
    whole, share = statistics.median(later), statistics.median(imports)
    result = f"{whole:.2f} s; importing numba and pandas alone, {share:.2f} s"
    yield "A later process: import and fit the rock data, median of nine", result


def fit_of_fixed_steps(n):
    """Return a fit of a linear y, which takes seven smooths at both of the sizes timed."""
    x = np.random.default_rng(0).normal(size=(n, 10))
    y = x @ np.arange(10.0) + np.random.default_rng(1).normal(size=n)
    return lambda: fppr.ppr(x, y, nterms=1)


def growth():
    small, large = map(min, in_turn([fit_of_fixed_steps(n) for n in (100_000, 1_000_000)], 15))
    yield "Time of the same steps at n = 1e6 over n = 1e5", f"{large / small:.1f}"
    x, y = regression(1_000_000, 10, 1, np.random.default_rng(0))
    tracemalloc.start()
    fppr.ppr(x, y, nterms=3, max_terms=6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield "Peak memory at n = 1e6, p = 10, 3 of 6 terms", f"{peak / 1e6:.0f} MB"


def sorting():
    rng = np.random.default_rng(0)
    normal, y = rng.normal(size=(2, 1_000_000))
    shapes = {
        "sorted": np.sort(normal),
        "reversed": np.sort(normal)[::-1].copy(),
        "Cauchy": rng.standard_cauchy(y.size),
        "mostly tied": normal.round(),
        "one outlier": np.append(normal[1:], 1e12),
    }
    usual = wall_time(lambda: fppr.ppr(normal, y, nterms=1))
    ratios = {k: wall_time(lambda x=x: fppr.ppr(x, y, nterms=1)) / usual for k, x in shapes.items()}
    yield (
        "Time on awkward x over normal x, n = 1e6",
        ", ".join(f"{k} {r:.1f}" for k, r in ratios.items()),
    )


def threads():
    x, y = regression(10_000, 10, 1, np.random.default_rng(0))

    def fit(_=None):
        return fppr.ppr(x, y, nterms=3, max_terms=6)

    with ThreadPoolExecutor(2) as pool:
        alone, together = map(min, in_turn([fit, lambda: list(pool.map(fit, range(2)))], 50))
    yield "Two fits on two threads over one fit, n = 1e4", f"{together / alone:.2f}"
    one, two = (
        wall_time(lambda k=k: fppr.ppr_ensemble(x, y, n_jobs=k, progress=False), 2) for k in (1, 2)
    )
    yield "Ensemble at n = 1e4: `n_jobs=1` over `n_jobs=2`", f"{one / two:.2f}"


def ensemble_size():
    x, y = regression(100_000, 10, 1, np.random.default_rng(0))
    ensemble = fppr.ppr_ensemble(x, y, n_jobs=2, progress=False)
    with tempfile.TemporaryDirectory() as folder:
        ensemble.save(path := Path(folder, "ensemble"))
        sizes = f"{path.stat().st_size / 1e6:.1f} MB, {len(pickle.dumps(ensemble)) / 1e6:.1f} MB"
    yield "Ensemble at n = 1e5: on disk, in memory (pickled)", sizes


if __name__ == "__main__":
    print(f"{hardware()}\n\n| Measure | Result |\n|---|---|")
    for part in (start_up, growth, sorting, threads, ensemble_size):
        for measure, result in part():
            print(f"| {measure} | {result} |", flush=True)
