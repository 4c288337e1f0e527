"""Times fppr beside R on arrays and on scripts, checks that the bits agree, and prints the ratios.

python -m benchmarks.against_r [--seeds 3] [--only TEXT] [--chart FILE]
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

import fppr
from benchmarks.scripts import SCRIPTS, Script
from benchmarks.timing import cpu_time, hardware
from benchmarks.workloads import WORKLOADS
from support.problems import curve, regression
from support.r_session import RSession

SECONDS = 0.2  # Short calls are repeated for this long.
FOLDER = tempfile.TemporaryDirectory()


def contenders(workload, seed, r, r_version):
    """Return a function that runs fppr, and one that times the same call in R."""
    rng = np.random.default_rng(seed)
    if isinstance(workload, Script):
        path = os.path.join(FOLDER.name, "data.csv")
        workload.write(r, path, rng)
        code = {"setup": workload.setup, "code": workload.in_r}
        return (
            workload.in_python(fppr.read_csv(path, strings_as_factors=True), path, r_version),
            lambda: r.call("time_script", path=path, seconds=SECONDS, **code),
        )
    if workload.kind == "supsmu":
        x, y = curve(workload.n, rng)
        return (
            lambda: fppr.supsmu(x, y, r_version=r_version).y,
            lambda: r.call("time_supsmu", x=x, y=y, seconds=SECONDS),
        )
    x, y = regression(workload.n, workload.p, workload.q, rng, tied=workload.kind == "tied")
    options = {"nterms": 3, "max_terms": 6, "sm_method": workload.sm_method}
    if workload.kind == "weighted":
        options["weights"] = rng.uniform(0.5, 1.5, workload.n)
    problem = {"x": x, "y": y, "options": options, "seconds": SECONDS}
    if workload.kind == "predict":
        fit = fppr.ppr(x, y, r_version=r_version, **options)
        new = rng.normal(size=(1_000_000, workload.p))
        return lambda: fit.predict(new), lambda: r.call("time_predict", new=new, **problem)
    return (
        lambda: fppr.ppr(x, y, r_version=r_version, **options).fitted_values,
        lambda: r.call("time_ppr", **problem),
    )


def measure(workload, seeds, r, r_version):
    """Return R's and fppr's mean CPU seconds over the seeds, each the best of three timings."""
    r_seconds, our_seconds = [], []
    for seed in range(seeds):
        ours, theirs = contenders(workload, seed, r, r_version)
        result = np.asarray(ours())  # Also warms up.
        timings = [(theirs(), cpu_time(ours, SECONDS)) for _ in range(3)]
        if result.tobytes() != timings[0][0]["result"].tobytes():
            sys.exit(f"{workload.name}, seed {seed}: fppr and R differ")
        r_seconds.append(min(in_r["seconds"][0] for in_r, _ in timings))
        our_seconds.append(min(seconds for _, seconds in timings))
    return statistics.mean(r_seconds), statistics.mean(our_seconds)


def draw(ratios, title, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5.2), layout="constrained")
    ax = figure.subplots()
    ax.bar_label(ax.barh(list(ratios), list(ratios.values())), fmt="%.1f", padding=3)
    ax.invert_yaxis()
    ax.set(xlabel="R's CPU time over fppr's", ylabel="workload (n, p, q)", title=title)
    ax.margins(x=0.1)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="", help="time the workloads whose name holds this")
    parser.add_argument("--chart", help="write a bar chart to this file")
    arguments = parser.parse_args()

    if hasattr(os, "sched_setaffinity"):  # R inherits this, so both meet the same load.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    ratios = {}
    with RSession(Path(__file__).parent, time_limit=900) as r:
        r_version = r.call("describe")["version"][0]
        print(f"R {r_version}; {hardware()}; {arguments.seeds} seeds\n")
        print("| Workload (n, p, q) | R, ms | fppr, ms | Ratio |\n|---|--:|--:|--:|")
        for workload in SCRIPTS + WORKLOADS:
            if arguments.only in workload.name:
                theirs, ours = measure(workload, arguments.seeds, r, r_version)
                ratios[workload.name] = theirs / ours
                cells = f"{1e3 * theirs:,.2f} | {1e3 * ours:,.2f} | {theirs / ours:.1f}"
                print(f"| {workload.name} | {cells} |", flush=True)
    mean = statistics.geometric_mean([ratios[w.name] for w in WORKLOADS if w.name in ratios] or [1])
    print(f"\nGeometric mean on arrays: {mean:.1f}. Every result equals R's, bit for bit.")
    if arguments.chart:
        draw(ratios, f"fppr beside R {r_version}", arguments.chart)


if __name__ == "__main__":
    main()
