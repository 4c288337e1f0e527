"""How often fits to two disjoint halves of a real table agree within their stated errors.

python -m benchmarks.gam_agreement [SPLITS]        (needs R with MASS, and scikit-learn)

The truth is unknown, but honest 95% intervals agree at least 95% of the time.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes

from support.r_session import RSession
from support.repeating import gam, repeated, seeds_wanted, show

FROM_R = {
    "Boston": ("MASS::Boston", "medv ~ .", "gaussian"),
    "Boston, nox": ("MASS::Boston", "nox ~ . - medv", "gaussian"),
    "quakes, depth": ("quakes", "depth ~ .", "gaussian"),
    "cpus": ("MASS::cpus", "log(perf) ~ syct + mmin + mmax + cach + chmin + chmax", "gaussian"),
    "GAGurine": ("MASS::GAGurine", "GAG ~ Age", "gamma"),
    "quakes, stations": ("quakes", "stations ~ .", "quasipoisson"),
    "epil": ("MASS::epil", "y ~ trt + base + age + period", "quasipoisson"),
    "Pima": ("rbind(MASS::Pima.tr, MASS::Pima.te)", "I(1 * (type == 'Yes')) ~ .", "binomial"),
}


def tables():
    with RSession(Path(__file__).parent) as r:
        for name, (data, formula, family) in FROM_R.items():
            problem = r.call("regression_problem", data=data, formula=formula)
            yield name, (problem["x"].reshape(len(problem["y"]), -1), problem["y"], family)
    yield "diabetes", (*load_diabetes(return_X_y=True), "gaussian")
    x, y = load_breast_cancer(return_X_y=True)
    yield "wdbc", (x[:, :10], y, "binomial")


def agree(first, second):
    """Each is estimates with their bounds. Compare the distance with the margins that face it."""
    (a, a_low, a_high), (b, b_low, b_high) = first, second
    margins = np.where(a < b, np.hypot(a_high - a, b - b_low), np.hypot(a - a_low, b_high - b))
    return np.mean(np.abs(a - b) <= margins)


def means(fit, x):
    mean = fit.predict(x) if fit.classes is None else fit.predict_proba(x)[:, 1]
    return mean, *fit.confidence_interval(x)


def effects(fit, x):
    pieces = [fit.partial_dependence(name, x[:200], points=5) for name in fit.xnames]
    return pd.concat(pieces)[["prediction", "lower", "upper"]].to_numpy().T


def directions(fits, x):
    """Yield the agreement of each term with the other fit's most correlated one."""
    first, second = fits
    if not (first.mu and second.mu):
        return
    entries = [fit.tidy().set_index("term")[["estimate", "lower", "upper"]] for fit in fits]
    correlations = np.corrcoef(first.project(x).T, second.project(x).T)[: first.mu, first.mu :]
    for term, own in enumerate(correlations, 1):
        match = np.abs(own).argmax()
        other = entries[1].loc[[match + 1]].to_numpy().T
        other = other if own[match] > 0 else -other[[0, 2, 1]]
        yield agree(entries[0].loc[[term]].to_numpy().T, other)


def agreement(x, y, family, seed):
    rows = np.random.default_rng(seed).permutation(len(y))
    found = {}
    widths = []
    for kind, resamples in (("default", None), ("quick", 0)):
        fits = [
            gam(x[own], y[own], family=family, resamples=resamples)
            for own in (rows[::2], rows[1::2])
        ]
        shares = list(directions(fits, x))
        bands = [means(fit, x) for fit in fits]
        widths.append(np.median([upper - lower for _, lower, upper in bands]))
        found[kind, "means"] = agree(*bands)
        found[kind, "effects"] = agree(*(effects(fit, x[rows]) for fit in fits))
        found[kind, "first direction"] = shares[0] if shares else np.nan
        found[kind, "later ones"] = np.mean(shares[1:]) if shares[1:] else np.nan
    return found | {("default", "width over quick"): widths[0] / widths[1]}


def main():
    seeds = seeds_wanted(4)
    table = pd.DataFrame({name: repeated(agreement, seeds, *own).mean() for name, own in tables()})
    show(f"Agreement, over {len(seeds)} splits", table.assign(mean=table.mean(axis=1)).T)


if __name__ == "__main__":
    main()
