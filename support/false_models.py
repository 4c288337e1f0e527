"""Single runs of `ppr_gam` on noise, false models and awkward columns."""

import numpy as np

from support.repeating import gam, within
from support.true_models import ridges

N = 600
CLUSTERS = np.arange(N) // 10


def costs(rng):
    """Mostly small and sometimes 0, with a long tail, as medical costs are."""
    return np.round(np.exp(rng.normal(7, 1.5, N)) * (rng.random(N) > 0.15))


# For each kind: a response from x, and the options of its fit.
NOISES = {
    "normal": (lambda x, rng: rng.normal(size=N), {}),
    "costs, quasipoisson": (lambda x, rng: costs(rng), {"family": "quasipoisson"}),
    "costs, gaussian": (lambda x, rng: costs(rng), {}),
    "log-normal": (lambda x, rng: rng.lognormal(size=N), {}),
    "log-normal, gamma": (lambda x, rng: rng.lognormal(size=N), {"family": "gamma"}),
    "spread grows with a column": (lambda x, rng: rng.normal(0, np.exp(x[:, 0] / 1.5)), {}),
    "Cauchy, huber": (lambda x, rng: rng.standard_cauchy(N), {"family": "huber"}),
    "overdispersed, quasipoisson": (lambda x, rng: rng.negative_binomial(0.5, 0.1, N), {"family": "quasipoisson"}),
    "overdispersed, poisson": (lambda x, rng: rng.negative_binomial(0.5, 0.1, N), {"family": "poisson"}),
    "two classes": (lambda x, rng: rng.random(N) < 0.2, {}),
    "four classes": (lambda x, rng: rng.choice(list("abcd"), N), {}),
    "60 clusters, with groups": (lambda x, rng: rng.normal(size=60)[CLUSTERS] + rng.normal(size=N), {"groups": CLUSTERS}),
    "a weak true signal": (lambda x, rng: 0.27 * np.sin(x[:, 0] + x[:, 1]) + rng.normal(size=N), {}),
}  # fmt: skip

# For each input: x, its true mean, and the noise's spread.
AWKWARD = {
    "x in 0 to 10, and one 999": (lambda rng: np.append(rng.uniform(0, 10, 299), 999), np.sin, 0.2),
    "sin(8 pi x)": (lambda rng: rng.uniform(0, 1, 1000), lambda x: np.sin(8 * np.pi * x), 0.3),
    "log(x), x log-normal": (lambda rng: rng.lognormal(0, 1.5, 400), np.log, 0.3),
    "tanh(x1 - x2), x = exp(2 normal)": (lambda rng: rng.lognormal(0, 2, (400, 4)), lambda x: 1.5 * np.tanh(x[:, 0] - x[:, 1]), 0.3),
    "a line in Cauchy columns": (lambda rng: rng.standard_cauchy((400, 3)), lambda x: x[:, 0] - x[:, 1], 1),
    "tied columns": (lambda rng: rng.integers(0, 4, (400, 4)), lambda x: np.sin(x[:, 0] - x[:, 1]), 0.3),
}  # fmt: skip


def clustered_columns(rng, clusters, p):
    """Columns that vary mostly between clusters."""
    between = rng.normal(size=(clusters.max() + 1, p))[clusters]
    return 0.9 * between + 0.44 * rng.normal(size=between.shape)


def finds_a_term(kind, seed):
    rng = np.random.default_rng(seed)
    draw, options = NOISES[kind]
    x = clustered_columns(rng, CLUSTERS, 8) if "groups" in options else rng.normal(size=(N, 8))
    return {kind: gam(x, draw(x, rng), resamples=0, **options).mu > 0}


def bands(x, truth, y, resamples=None, **options):
    """Return the coverage and the width of the default fit's bands, and the quick fit's."""
    usual = gam(x, y, resamples=resamples, **options).confidence_interval()
    quick = gam(x, y, resamples=0).confidence_interval()
    return {
        "covers": within(truth, *usual).mean(),
        "width over quick": np.ptp(usual, axis=0).mean() / np.ptp(quick, axis=0).mean(),
        "quick fit covers": within(truth, *quick).mean(),
    }


def awkward(kind, seed, resamples=None):
    rng = np.random.default_rng(seed)
    draw, mean_of, spread = AWKWARD[kind]
    x = draw(rng)
    return bands(x, mean_of(x), rng.normal(mean_of(x), spread), resamples)


def false_model(kind, seed):
    rng = np.random.default_rng(seed)
    clusters = np.arange(400) // 8
    x = clustered_columns(rng, clusters, 5) if "clusters" in kind else rng.normal(size=(400, 5))
    truth = ridges(x).sum(axis=1)
    noise = rng.normal(0, 0.5, 400)
    if "clusters" in kind:
        shared = rng.normal(0, 0.5, 50)[clusters]
        return bands(x, truth, truth + shared + noise, groups=clusters)
    if "grows" in kind:
        return bands(x, truth, truth + noise * np.exp(x[:, 0] / 2))
    truth = np.sin(2 * x[:, 0]) * x[:, 1] + np.maximum(x[:, 2], x[:, 3]) * np.cos(x[:, 4])
    return bands(x, truth, truth + noise)
