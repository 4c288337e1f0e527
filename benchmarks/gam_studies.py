"""Coverage in designs that `gam_calibration` does not draw: weak effects, and few or small groups.

python -m benchmarks.gam_studies [RUNS [WORD]]

Each design is run for normal, count and binary responses. A word keeps the designs that have it.
Halves only widen an interval, so they are fitted only where the quick fit's misses the truth.
The shares of misses are then the default's, and most widths are the quick fit's.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from support.repeating import gam, repeated, seeds_wanted, show, within

COLUMNS = [f"x{k}" for k in range(8)]
PLAIN = " + ".join(COLUMNS)
INDEX = f"index({', '.join(COLUMNS)}, name='mix')"

# For each response: its family, its mean, and a draw.
RESPONSES = {
    "normal": ("gaussian", lambda eta: eta, lambda mean, rng: rng.normal(mean)),
    "counts": ("poisson", np.exp, lambda mean, rng: rng.poisson(mean)),
    "binary": ("binomial", expit, lambda mean, rng: rng.binomial(1, mean)),
}


def fitted(response, formula, data, eta, rng):
    family, mean_of, draw = RESPONSES[response]
    data = data.assign(y=draw(mean_of(eta), rng))
    return gam(formula, data, family=family, resamples=0)


def judged(fit, ask, truth):
    row = ask(fit)
    if fit.mu and not within(truth, row.lower, row.upper):
        row = ask(fit.update(resamples=None, progress=False))
    return {
        "misses": not within(truth, row.lower, row.upper),
        "bias": row.estimate - truth,
        "width": row.upper - row.lower,
    }


def coefficient(name):
    return lambda fit: fit.coefficients().loc[name]


def weak_contrast(formula, changes, response, seed):
    """Three of eight columns have slopes of 0.06, or else one has 0.12."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(400, 8)), columns=COLUMNS)
    slopes = np.zeros(8)
    slopes[: 1 if formula == PLAIN else 3] = 0.12 if formula == PLAIN else 0.06
    eta = data.to_numpy() @ slopes
    fit = fitted(response, f"y ~ {formula}", data, eta, rng)
    if changes == {"mix": "iqr"}:
        before, after = np.quantile(eta, [[0.25], [0.75]])
    else:
        before, after = (data.assign(**dict.fromkeys(changes, v)) @ slopes for v in (0, 1))
    mean_of = RESPONSES[response][1]
    truth = mean_of(after).mean() - mean_of(before).mean()
    return judged(fit, lambda fit: fit.contrast(changes).iloc[0], truth)


def clusters(count, response, seed):
    """Half of a few clusters of 30 get a treatment with no effect."""
    rng = np.random.default_rng(seed)
    g = np.arange(count).repeat(30)
    data = pd.DataFrame({"g": g, "t": g % 2})
    fit = fitted(response, "y ~ linear(t) + (1 | g)", data, rng.normal(0, 0.7, count)[g], rng)
    effect = fit.random_effects["g"]
    covers = within(0.7, effect.lower, effect.upper)
    return judged(fit, coefficient("t"), 0) | {"misses sd": not covers}


def small_groups(people, times, slope, sd, response, seed):
    rng = np.random.default_rng(seed)
    sd = sd if response == "binary" else sd / 4
    g = np.arange(people).repeat(len(times))
    data = pd.DataFrame({"g": g, "x": np.tile(times, people)})
    eta = -1 + slope * data.x + rng.normal(0, sd, people)[g]
    fit = fitted(response, "y ~ linear(x) + (1 | g)", data, eta, rng)
    effect = fit.random_effects["g"]
    covers = within(sd, effect.lower, effect.upper)
    return judged(fit, coefficient("x"), slope) | {"misses sd": not covers}


THREE = dict.fromkeys(COLUMNS[:3], (0, 1))
SIGNED = INDEX.replace(")", ", sign='+', shape='increasing')")
DESIGNS = {
    "contrast of a weak column": partial(weak_contrast, PLAIN, {"x0": (0, 1)}),
    "contrast of a weak mixture": partial(weak_contrast, INDEX, THREE),
    "contrast of a weak mixture, with signs": partial(weak_contrast, SIGNED, THREE),
    "contrast of its quartiles": partial(weak_contrast, INDEX, {"mix": "iqr"}),
    "contrast of its quartiles, with signs": partial(weak_contrast, SIGNED, {"mix": "iqr"}),
    "6 clusters": partial(clusters, 6),
    "10 clusters": partial(clusters, 10),
    "small groups: 300 of 7": partial(small_groups, 300, [0, 1, 2, 3, 6, 9, 12], -0.4, 4),
    "small groups: 1,500 pairs": partial(small_groups, 1500, [0, 1], 1, 2),
}


def main():
    seeds = seeds_wanted(400)
    word = sys.argv[2] if sys.argv[2:] else ""
    for name, design in DESIGNS.items():
        if word in name:
            runs = {response: repeated(design, seeds, response) for response in RESPONSES}
            table = {
                k: own.mean().to_dict() | {"width": own.width.median()} for k, own in runs.items()
            }
            show(f"{name}: 95% intervals in {len(seeds)} runs", pd.DataFrame(table).T)


if __name__ == "__main__":
    main()
