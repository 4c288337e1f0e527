"""Five-fold R-squared of the ensemble beside one fit, boosting and a linear model, on public data.

python -m benchmarks.accuracy [SEED]        (needs R with MASS, and scikit-learn)
"""

import statistics
import sys
import time
import warnings

import numpy as np
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

import fppr
from tests.reference.r_session import RSession

FROM_R = {
    "rock": ("rock", "log(perm) ~ ."),
    "mtcars": ("mtcars", "mpg ~ ."),
    "swiss": ("swiss", "Fertility ~ ."),
    "trees": ("trees", "Volume ~ ."),
    "LifeCycleSavings": ("LifeCycleSavings", "sr ~ ."),
    "airquality": ("airquality", "Ozone ~ ."),
    "MASS::cpus": ("MASS::cpus", "log(perf) ~ syct + mmin + mmax + cach + chmin + chmax"),
    "MASS::Boston": ("MASS::Boston", "medv ~ ."),
    "quakes": ("quakes", "stations ~ ."),
}
RIVALS = {
    "One fit, 3 of 6": lambda: fppr.PPRRegressor(3, max_terms=6),
    "Boosting": HistGradientBoostingRegressor,
    "Linear": LinearRegression,
}


def data_sets():
    with RSession() as r:
        for name, (data, formula) in FROM_R.items():
            problem = r.call("regression_problem", data=data, formula=formula)
            yield name, problem["x"], problem["y"]
    yield "diabetes", *load_diabetes(return_X_y=True)
    yield "Friedman #1", *make_friedman1(1000, noise=1, random_state=0)


def evaluate(x, y, seed):
    """Return each model's R-squared, the coverage of 90% intervals, and the seconds of a fit."""
    predicted = np.empty((1 + len(RIVALS), len(y)))
    covered, seconds = np.empty(len(y), bool), []
    for train, test in KFold(5, shuffle=True, random_state=seed).split(x):
        start = time.perf_counter()
        ensemble = fppr.ppr_ensemble(x[train], y[train], progress=False)
        seconds.append(time.perf_counter() - start)
        lower, upper = ensemble.predict_interval(x[test], level=0.9)
        covered[test] = (lower <= y[test]) & (y[test] <= upper)
        models = [ensemble, *(make().fit(x[train], y[train]) for make in RIVALS.values())]
        predicted[:, test] = [model.predict(x[test]) for model in models]
    return [r2_score(y, row) for row in predicted], covered.mean(), statistics.median(seconds)


def main():
    warnings.simplefilter("ignore", fppr.PPRWarning)
    print(f"| Data | n | p | Ensemble | {' | '.join(RIVALS)} | Coverage | Seconds |")
    print("|---" + "|--:" * 8 + "|")
    rows = []
    for name, x, y in data_sets():
        scores, coverage, seconds = evaluate(x, y, int(sys.argv[1]) if sys.argv[1:] else 0)
        rows.append([*scores, coverage])
        cells = " | ".join(f"{value:.3f}" for value in rows[-1])
        print(f"| {name} | {len(y)} | {x.shape[1]} | {cells} | {seconds:.2f} |", flush=True)
    print(f"| Mean | | | {' | '.join(f'{value:.3f}' for value in np.mean(rows, axis=0))} | |")


if __name__ == "__main__":
    main()
