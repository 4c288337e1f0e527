"""One run of a study with an index, a smooth and a confounded treatment."""

import numpy as np
import pandas as pd
from scipy.special import expit

from support.repeating import gam, within

DIRECTION = np.array([0.7, 0.5, 0.3, 0])
EFFECT = 0.4
FORMULA = "y ~ index(a, b, c, d, name='mixture') + s(z) + linear(treated)"

# For each setting: the family, the rows, the columns' correlation, the mean and a draw.
SETTINGS = {
    "normal": ("gaussian", 500, 0.3, lambda eta: eta, lambda mean, rng: rng.normal(mean, 0.7)),
    "counts": ("poisson", 800, 0.3, np.exp, lambda mean, rng: rng.poisson(mean)),
    "binary": ("binomial", 1500, 0.3, expit, lambda mean, rng: rng.binomial(1, mean)),
    "normal, n = 200, correlated": ("gaussian", 200, 0.8, lambda eta: eta, lambda mean, rng: rng.normal(mean, 0.7)),
}  # fmt: skip


def study(setting, seed):
    family, n, correlation, mean_of, draw = SETTINGS[setting]
    rng = np.random.default_rng(seed)
    x = rng.multivariate_normal(np.zeros(4), correlation + (1 - correlation) * np.eye(4), n)
    u = x @ DIRECTION / (x @ DIRECTION).std()
    z = rng.uniform(-2, 2, n)
    treated = rng.binomial(1, expit(u + z / 2))
    d = pd.DataFrame(x, columns=list("abcd")).assign(z=z, treated=treated)
    effects = {"mixture": np.tanh(u) + 0.15 * u**2, "s(z)": 0.6 * np.sin(1.5 * z)}
    effects["treated"] = EFFECT * treated

    def fitted(eta):
        return gam(FORMULA, d.assign(y=draw(mean_of(eta), rng)), family=family)

    eta = sum(effects.values())
    fit = fitted(eta)
    effect = fit.coefficients().loc["treated"]
    entries = fit.tidy()
    truth = DIRECTION * x.std(axis=0) / (x @ DIRECTION).std()
    found = {
        "effect over truth": effect.estimate / EFFECT,
        "covers effect": within(EFFECT, effect.lower, effect.upper),
        "index coefficients": within(truth, entries.lower, entries.upper).mean(),
        "mean": within(mean_of(eta), *fit.confidence_interval()).mean(),
    }
    for name, own in effects.items():
        found[f"rejects {name}"] = fitted(eta - own).anova().p_value[name] < 0.05
    return found
