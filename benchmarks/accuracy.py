"""Five-fold scores of fppr's models beside a Gaussian process, trees and a linear model.

python -m benchmarks.accuracy [SEED]        (needs R with MASS, scikit-learn, and half an hour)
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine, make_friedman1
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LinearRegression, LogisticRegressionCV
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fppr
from support.r_session import RSession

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


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def gaussian_process(p):
    """It learns a length for each column."""
    kernel = 1.0 * RBF(np.full(p, np.sqrt(p))) + WhiteKernel(0.1)
    return scaled(GaussianProcessRegressor(kernel, normalize_y=True))


_BOUNDED = ConstantKernel(1.0, (1e-2, 1e3))  # Larger, and separable classes get wild probabilities.

CLASSIFIERS = {
    "`gam` ensemble": lambda: fppr.PPREnsembleClassifier(base="gam"),
    "`ppr` ensemble": fppr.PPREnsembleClassifier,
    "`ppr_gam`": fppr.PPRGamClassifier,
    "`ppr_classify`": lambda: fppr.PPRClassifier(3, max_terms=6, standardize=True),
    "Gaussian process": lambda: scaled(GaussianProcessClassifier(_BOUNDED * RBF(3.0))),
    "Extra trees": lambda: ExtraTreesClassifier(500, random_state=0),
    "Logistic": lambda: scaled(LogisticRegressionCV(cv=3, scoring="neg_log_loss", max_iter=2000)),
}
BASES = ("gam", "ppr")
RIVALS = {
    "`ppr_gam`": lambda p: fppr.PPRGamRegressor(),
    "`ppr`": lambda p: fppr.PPRRegressor(3, max_terms=6),
    "Gaussian process": gaussian_process,
    "Extra trees": lambda p: ExtraTreesRegressor(500, random_state=0),
    "Linear": lambda p: LinearRegression(),
}


def data_sets():
    with RSession(Path(__file__).parent) as r:
        for name, (data, formula) in FROM_R.items():
            problem = r.call("regression_problem", data=data, formula=formula)
            yield name, problem["x"], problem["y"]
    yield "diabetes", *load_diabetes(return_X_y=True)
    yield "Friedman #1", *make_friedman1(1000, noise=1, random_state=0)


def evaluate(x, y, seed):
    """Return each model's R-squared, and the coverage of each ensemble's 90% intervals."""
    predicted = np.empty((len(BASES) + len(RIVALS), len(y)))
    covered = np.empty((len(BASES), len(y)), bool)
    for train, test in KFold(5, shuffle=True, random_state=seed).split(x):
        models = [fppr.ppr_ensemble(x[train], y[train], base=b, progress=False) for b in BASES]
        for row, ensemble in zip(covered, models, strict=True):
            lower, upper = ensemble.predict_interval(x[test], level=0.9)
            row[test] = (lower <= y[test]) & (y[test] <= upper)
        models += [make(x.shape[1]).fit(x[train], y[train]) for make in RIVALS.values()]
        predicted[:, test] = [model.predict(x[test]) for model in models]
    return [r2_score(y, row) for row in predicted], covered.mean(axis=1)


def log_losses(seed):
    with RSession(Path(__file__).parent) as r:
        problems = {
            name: r.call("regression_problem", data=data, formula=formula)
            for name, (data, formula) in CLASSES_FROM_R.items()
        }
    problems = {
        name: (problem["x"], problem["y"].astype(int)) for name, problem in problems.items()
    }
    problems |= {"wine": load_wine(return_X_y=True), "wdbc": load_breast_cancer(return_X_y=True)}
    print(f"\n| Log loss | n | p | {' | '.join(CLASSIFIERS)} |\n|---" + "|--:" * 9 + "|")
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    rows = []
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
    names = [*(f"`{base}` ensemble" for base in BASES), *RIVALS]
    print(f"| R² | n | p | {' | '.join(names)} |\n|---" + "|--:" * 9 + "|")
    rows = []
    coverages = []
    for name, x, y in data_sets():
        scores, coverage = evaluate(x, y, seed)
        rows.append(scores)
        coverages.append(coverage)
        print(f"| {name} | {len(y)} | {x.shape[1]} | {cells(scores)} |", flush=True)
    print(f"| Mean | | | {cells(np.mean(rows, axis=0))} |\n")
    for base, own in zip(BASES, np.transpose(coverages), strict=True):
        spread = f"{own.min():.3f} to {own.max():.3f}"
        print(f"90% intervals of the {base} ensemble cover {own.mean():.3f}, from {spread}")
    log_losses(seed)


if __name__ == "__main__":
    main()
