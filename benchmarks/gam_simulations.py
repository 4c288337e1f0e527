"""Coverage, stability, sparsity, outliers and pure noise for `ppr_gam`, on simulated data.

python -m benchmarks.gam_simulations [RUNS]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import softmax
from sklearn.metrics import r2_score

import fppr
from benchmarks.workloads import regression

DIRECTIONS = np.array([[2.0, 1, 0, 0, 1], [0, -1, 2, 1, 0]]) / np.sqrt(6)
RIDGES = (lambda u: 1.2 * np.sin(1.5 * u), lambda u: 0.5 * u * u - 0.5)
CLASS_LOADINGS = np.array([[1.0, -1, 0], [0.5, 0.5, -1]])

# For each family: rows, how the terms add up to the link, the mean, and a draw.
SETTINGS = {
    "gaussian": (500, [1], lambda eta: eta, lambda mean, rng: rng.normal(mean, 0.5)),
    "t": (500, [1], lambda eta: eta, lambda mean, rng: mean + 0.4 * rng.standard_t(3, mean.size)),
    "huber": (500, [1], lambda eta: eta, lambda mean, rng: mean + 0.4 * rng.standard_t(3, mean.size)),
    "binomial": (1500, [1.5], lambda eta: 1 / (1 + np.exp(-eta)), lambda mean, rng: rng.binomial(1, mean)),
    "poisson": (800, [0.6], lambda eta: 3 * np.exp(eta), lambda mean, rng: rng.poisson(mean)),
    "quasipoisson": (800, [0.6], lambda eta: 8 * np.exp(eta), lambda mean, rng: rng.negative_binomial(mean / 2, 1 / 3)),
    "multinomial": (1500, CLASS_LOADINGS, lambda eta: softmax(eta, axis=1), lambda mean, rng: rng.multinomial(1, mean).argmax(axis=1)),
}  # fmt: skip


def gam(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=fppr.PPRWarning):
        return fppr.ppr_gam(*arguments, progress=False, **options)


def ridges(x):
    return np.column_stack(
        [ridge(x[:, :5] @ a) for ridge, a in zip(RIDGES, DIRECTIONS, strict=True)]
    )


def coverage(family, seed):
    """Return the shares that the intervals cover in one run, and the number of terms chosen."""
    n, loadings, mean_of, draw = SETTINGS[family]
    rng, loadings = (
        np.random.default_rng(seed),
        np.broadcast_to(loadings, (2, np.shape(loadings)[-1])),
    )
    x, new = rng.normal(size=(n, 5)), rng.normal(size=(200, 5))
    fit = gam(x, draw(mean_of(np.squeeze(ridges(x) @ loadings)), rng), family=family)
    mean = mean_of(np.squeeze(ridges(new) @ loadings))
    inside = {"directions": [], "curves": [], "mean": within(mean, *fit.confidence_interval(new))}
    if fit.classes is None:
        inside["new response, 90%"] = within(draw(mean, rng), *fit.predict_interval(new))
    table = fit.tidy()
    for ridge, a, loading in zip(RIDGES, DIRECTIONS, loadings, strict=True):
        cosines = a @ fit.alpha
        term = np.abs(cosines).argmax()
        sign, own = np.sign(cosines[term]), table[table["term"] == term + 1]
        truth = sign * a * x.std(axis=0) / (x @ a).std()
        inside["directions"] += [*within(truth, own["lower"], own["upper"])]
        curve = np.squeeze(np.outer(ridge(new @ a) - ridge(x @ a).mean(), loading))
        inside["curves"] += [*within(curve, *fit.ridge_functions[term].band(sign * new @ a))]
    return {name: np.mean(hits) for name, hits in inside.items()} | {"two terms": fit.mu == 2}


def within(truth, lower, upper):
    return (lower <= truth) & (truth <= upper)


def stability(seed):
    """Return how far each harmless change moves the predictions, over y's spread."""
    rng = np.random.default_rng(seed)
    x, y = regression(300, 8, 1, rng)
    rows, columns, units = rng.permutation(300), rng.permutation(8), 10 ** rng.uniform(-6, 6, 8)
    changed = {
        "rows shuffled": gam(x[rows], y[rows]).predict(x),
        "columns reordered": gam(x[:, columns], y).fitted_values,
        "columns rescaled": gam(x * units, y).fitted_values,
        "X moved by 1e-12": gam(x * (1 + 1e-12 * rng.normal(size=x.shape)), y).fitted_values,
    }
    usual = gam(x, y).fitted_values
    return {name: np.abs(fitted - usual).max() / y.std() for name, fitted in changed.items()}


def recovery(seed):
    """Return R-squared against the truth on new rows, in harder settings."""
    rng = np.random.default_rng(seed)
    x, new = rng.normal(size=(300, 45)), rng.normal(size=(2000, 45))
    y = ridges(x).sum(axis=1) + rng.normal(0, 0.5, 300)
    wild = np.where(np.arange(300) < 15, y + rng.normal(0, 10, 300), y)
    predicted = {
        "40 noise columns": gam(x, y).predict(new),
        "40 noise columns, the ensemble": fppr.ppr_ensemble(x, y, progress=False).predict(new),
        "clean": gam(x[:, :5], y).predict(new[:, :5]),
        "5% outliers": gam(x[:, :5], wild).predict(new[:, :5]),
        "5% outliers, t": gam(x[:, :5], wild, family="t").predict(new[:, :5]),
        "5% outliers, huber": gam(x[:, :5], wild, family="huber").predict(new[:, :5]),
    }
    return {name: r2_score(ridges(new).sum(axis=1), values) for name, values in predicted.items()}


def noise(seed):
    rng = np.random.default_rng(seed)
    found = {}
    for n, p in ((100, 5), (300, 10), (300, 40), (1000, 10)):
        found[f"gaussian, n = {n}, p = {p}"] = gam(rng.normal(size=(n, p)), rng.normal(size=n)).mu
    for family, (_, loadings, mean_of, draw) in list(SETTINGS.items())[1:]:
        y = draw(mean_of(np.squeeze(np.zeros((300, np.shape(loadings)[-1])))), rng)
        found[f"{family}, n = 300, p = 10"] = gam(rng.normal(size=(300, 10)), y, family=family).mu
    return {name: terms == 0 for name, terms in found.items()}


def main():
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)

    def runs(measure, *arguments):
        return pd.DataFrame(Parallel(-1)(delayed(measure)(*arguments, seed) for seed in seeds))

    covered = pd.DataFrame({family: runs(coverage, family).mean() for family in SETTINGS})
    print(
        f"Coverage of 95% intervals, in {len(seeds)} runs", covered.T.round(3).to_string(), sep="\n"
    )
    print("\nThe most that predictions moved", runs(stability).max().to_string(), sep="\n")
    print("\nR-squared against the truth", runs(recovery).mean().round(3).to_string(), sep="\n")
    print("\nPure noise: runs with no term", runs(noise).mean().to_string(), sep="\n")


if __name__ == "__main__":
    main()
