"""Five-fold scores of fppr's models beside boosting and a linear model, on public data.

python -m benchmarks.accuracy [SEED]        (needs R with MASS, and scikit-learn)
"""

import sys
import warnings
from functools import partial

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegressionCV
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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
CLASSES_FROM_R = {
    "iris": ("iris", "Species ~ ."),
    "MASS::fgl": ("MASS::fgl", "type ~ ."),
    "MASS::Pima": ("rbind(MASS::Pima.tr, MASS::Pima.te)", "type ~ ."),
    "MASS::biopsy": ("MASS::biopsy[-1]", "class ~ ."),
    "MASS::crabs": ("MASS::crabs", "sex ~ FL + RW + CL + CW + BD"),
    "MASS::synth": ("MASS::synth.te", "yc ~ ."),
}
CLASSIFIERS = {
    "`ppr_gam`": fppr.PPRGamClassifier,
    "Ensemble": fppr.PPREnsembleClassifier,
    "`ppr_classify`, 3 of 6": lambda: fppr.PPRClassifier(3, max_terms=6, standardize=True),
    "Boosting": HistGradientBoostingClassifier,
    "Logistic": lambda: make_pipeline(
        StandardScaler(), LogisticRegressionCV(cv=3, scoring="neg_log_loss", max_iter=2000)
    ),
}
RIVALS = {
    "`ppr_gam`": fppr.PPRGamRegressor,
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
    """Return each model's R-squared, and the coverage of the ensemble's 90% intervals."""
    predicted = np.empty((1 + len(RIVALS), len(y)))
    covered = np.empty(len(y), bool)
    for train, test in KFold(5, shuffle=True, random_state=seed).split(x):
        ensemble = fppr.ppr_ensemble(x[train], y[train], progress=False)
        lower, upper = ensemble.predict_interval(x[test], level=0.9)
        covered[test] = (lower <= y[test]) & (y[test] <= upper)
        models = [ensemble, *(make().fit(x[train], y[train]) for make in RIVALS.values())]
        predicted[:, test] = [model.predict(x[test]) for model in models]
    return [r2_score(y, row) for row in predicted], covered.mean()


def log_losses(seed):
    with RSession() as r:
        problems = {
            name: r.call("regression_problem", data=data, formula=formula)
            for name, (data, formula) in CLASSES_FROM_R.items()
        }
    problems = {
        name: (problem["x"], problem["y"].astype(int)) for name, problem in problems.items()
    }
    problems |= {"wine": load_wine(return_X_y=True), "wdbc": load_breast_cancer(return_X_y=True)}
    print(f"\n| Log loss | n | p | {' | '.join(CLASSIFIERS)} |\n|---" + "|--:" * 7 + "|")
    folds, rows = StratifiedKFold(5, shuffle=True, random_state=seed), []
    for name, (x, y) in problems.items():
        held_out = partial(cross_val_predict, X=x, y=y, cv=folds, method="predict_proba")
        rows.append([log_loss(y, held_out(make())) for make in CLASSIFIERS.values()])
        print(f"| {name} | {len(y)} | {x.shape[1]} | {cells(rows[-1])} |", flush=True)
    print(f"| Mean | | | {cells(np.mean(rows, axis=0))} |")


def cells(values):
    return " | ".join(f"{value:.3f}" for value in values)


def main():
    warnings.simplefilter("ignore")
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    print(f"| R² | n | p | Ensemble | {' | '.join(RIVALS)} | Coverage |")
    print("|---" + "|--:" * 8 + "|")
    rows = []
    for name, x, y in data_sets():
        scores, coverage = evaluate(x, y, seed)
        rows.append([*scores, coverage])
        print(f"| {name} | {len(y)} | {x.shape[1]} | {cells(rows[-1])} |", flush=True)
    print(f"| Mean | | | {cells(np.mean(rows, axis=0))} |")
    log_losses(seed)


if __name__ == "__main__":
    main()
