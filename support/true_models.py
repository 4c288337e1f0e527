"""Single runs of `ppr_gam` where its model is true: coverage, stability and recovery."""

import numpy as np
from scipy.special import expit, softmax
from sklearn.metrics import r2_score

import fppr
from support.problems import regression
from support.repeating import gam, within

DIRECTIONS = np.array([[2.0, 1, 0, 0, 1], [0, -1, 2, 1, 0]]) / np.sqrt(6)
RIDGES = (lambda u: 1.2 * np.sin(1.5 * u), lambda u: 0.5 * u * u - 0.5)
CLASS_LOADINGS = np.array([[1.0, -1, 0], [0.5, 0.5, -1]])

# For each family: rows, how the terms add up to the link, the mean, and a draw.
SETTINGS = {
    "gaussian": (500, [1], lambda eta: eta, lambda mean, rng: rng.normal(mean, 0.5)),
    "t": (500, [1], lambda eta: eta, lambda mean, rng: mean + 0.4 * rng.standard_t(3, mean.size)),
    "huber": (500, [1], lambda eta: eta, lambda mean, rng: mean + 0.4 * rng.standard_t(3, mean.size)),
    "binomial": (1500, [1.5], expit, lambda mean, rng: rng.binomial(1, mean)),
    "multinomial": (1500, CLASS_LOADINGS, lambda eta: softmax(eta, axis=1), lambda mean, rng: rng.multinomial(1, mean).argmax(axis=1)),
    "poisson": (800, [0.6], lambda eta: 3 * np.exp(eta), lambda mean, rng: rng.poisson(mean)),
    "quasipoisson": (800, [0.6], lambda eta: 8 * np.exp(eta), lambda mean, rng: rng.negative_binomial(mean / 2, 1 / 3)),
    "negbin": (800, [0.6], lambda eta: 8 * np.exp(eta), lambda mean, rng: rng.negative_binomial(5, 5 / (5 + mean))),
    "gamma": (500, [0.6], lambda eta: 8 * np.exp(eta), lambda mean, rng: rng.gamma(5, mean / 5)),
    "tweedie": (800, [0.6], lambda eta: 8 * np.exp(eta), lambda mean, rng: rng.gamma(rng.poisson(2 * mean**0.5), mean**0.5 / 2)),
}  # fmt: skip


def ridges(x):
    pairs = zip(RIDGES, DIRECTIONS, strict=True)
    return np.column_stack([ridge(x[:, :5] @ a) for ridge, a in pairs])


def coverage(family, seed, resamples=None):
    """Return the shares that the intervals cover in one run, and their widths."""
    n, loadings, mean_of, draw = SETTINGS[family]
    rng = np.random.default_rng(seed)
    loadings = np.broadcast_to(loadings, (2, np.shape(loadings)[-1]))
    x = rng.normal(size=(n, 5))
    new = rng.normal(size=(200, 5))
    y = draw(mean_of(np.squeeze(ridges(x) @ loadings)), rng)
    fit = gam(x, y, family=family, resamples=resamples)
    mean = mean_of(np.squeeze(ridges(new) @ loadings))
    bounds = fit.confidence_interval(new)
    inside = {"directions": [], "curves": [], "mean": within(mean, *bounds)}
    if fit.classes is None:
        inside["new response, 90%"] = within(draw(mean, rng), *fit.predict_interval(new))
    table = fit.tidy()
    for ridge, a, loading in zip(RIDGES, DIRECTIONS, loadings, strict=True):
        cosines = a @ fit.alpha
        term = np.abs(cosines).argmax()
        sign = np.sign(cosines[term])
        own = table[table["term"] == term + 1]
        truth = sign * a * x.std(axis=0) / (x @ a).std()
        inside["directions"] += [*within(truth, own["lower"], own["upper"])]
        curve = np.squeeze(np.outer(ridge(new @ a) - ridge(x @ a).mean(), loading))
        inside["curves"] += [*within(curve, *fit.ridge_functions[term].band(sign * new @ a))]

    quick = gam(x, y, family=family, resamples=0).confidence_interval(new)
    shares = {name: np.mean(hits) for name, hits in inside.items()}
    shares["width over quick"] = np.ptp(bounds, axis=0).mean() / np.ptp(quick, axis=0).mean()
    return shares | {"quick fit's mean": within(mean, *quick).mean(), "two terms": fit.mu == 2}


def stability(seed):
    """Return how far each harmless change moves the predictions, over y's spread."""
    rng = np.random.default_rng(seed)
    x, y = regression(300, 8, 1, rng)
    rows = rng.permutation(300)
    changed = {
        "columns reordered": x[:, rng.permutation(8)],
        "columns rescaled": x * 10 ** rng.uniform(-6, 6, 8),
        "X moved by 1e-12": x * (1 + 1e-12 * rng.normal(size=x.shape)),
    }
    fitted = {name: gam(other, y, resamples=0).fitted_values for name, other in changed.items()}
    fitted["rows shuffled"] = gam(x[rows], y[rows], resamples=0).predict(x)
    usual = gam(x, y, resamples=0).fitted_values
    return {name: np.abs(values - usual).max() / y.std() for name, values in fitted.items()}


def recovery(seed):
    """Return R-squared against the truth on new rows, in harder settings."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(300, 45))
    new = rng.normal(size=(2000, 45))
    y = ridges(x).sum(axis=1) + rng.normal(0, 0.5, 300)
    wild = np.where(np.arange(300) < 15, y + rng.normal(0, 10, 300), y)

    def quick(columns, response, family=None):
        return gam(x[:, :columns], response, family=family, resamples=0).predict(new[:, :columns])

    predicted = {
        "40 noise columns": quick(45, y),
        "40 noise columns, the ensemble": fppr.ppr_ensemble(x, y, progress=False).predict(new),
        "clean": quick(5, y),
        "5% outliers": quick(5, wild),
        "5% outliers, t": quick(5, wild, "t"),
        "5% outliers, huber": quick(5, wild, "huber"),
    }
    return {name: r2_score(ridges(new).sum(axis=1), values) for name, values in predicted.items()}
