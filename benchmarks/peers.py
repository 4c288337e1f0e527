"""Optional rows of the benchmark: other Python packages, where they are installed.

pip install supsmu supersmoother projection-pursuit
python -m benchmarks.peers
"""

import importlib.metadata

import numpy as np

import fppr
from benchmarks.timing import cpu_time, hardware
from support.problems import curve, regression


def smoother_row(smooth, n):
    x, y = curve(n, np.random.default_rng(0))
    x, y = np.sort(x), y[np.argsort(x)]  # One peer needs sorted x.
    gap = np.abs(smooth(x, y) - fppr.supsmu(x, y).y).max()
    return (
        f"n = {n:,}",
        lambda: smooth(x, y),
        lambda: fppr.supsmu(x, y),
        f"differs by up to {gap:.1e}",
    )


def supsmu_row():
    import supsmu

    return smoother_row(supsmu.supsmu, 1_000_000)


def supersmoother_row():
    from supersmoother import SuperSmoother

    return smoother_row(lambda x, y: SuperSmoother().fit(x, y, 1.0).predict(x), 100_000)


def projection_pursuit_row():
    from skpp import ProjectionPursuitRegressor

    x, y = regression(20_000, 10, 1, np.random.default_rng(0))
    train, test = slice(10_000), slice(10_000, None)
    fits = (
        lambda: ProjectionPursuitRegressor(r=3, random_state=0).fit(x[train], y[train]),
        lambda: fppr.ppr(x[train], y[train], nterms=3, max_terms=6),
    )
    theirs, ours = (
        1 - np.mean((fit().predict(x[test]) - y[test]) ** 2) / y[test].var() for fit in fits
    )
    return "1e4, 10, 1; 3 terms", *fits, f"another model: held-out R² {theirs:.3f}, fppr {ours:.3f}"


def main():
    print(
        f"{hardware()}\n\n| Package | Workload | Its time over fppr's | Output |\n|---|---|--:|---|"
    )
    rows = {
        "supsmu": supsmu_row,
        "supersmoother": supersmoother_row,
        "projection-pursuit": projection_pursuit_row,
    }
    for package, row in rows.items():
        try:
            version = importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            print(f"| {package} | not installed | | |")
            continue
        workload, theirs, ours, output = row()
        theirs, ours = (min(cpu_time(call, 0.5) for _ in range(3)) for call in (theirs, ours))
        print(f"| {package} {version} | {workload} | {theirs / ours:.1f} | {output} |", flush=True)


if __name__ == "__main__":
    main()
