"""Random designs, on which `ppr_gam` meets lm, glm, sandwich, nlme, lme4 and mgcv in a live R.

python -m tests.reference.gam_designs [COUNT [SEED]]        (COUNT designs for each peer)
"""

import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import fppr
from support.r_session import RError, RSession

from .compare import quietly

_TERMS = [
    "x",
    "x + z",
    "x + f",
    "x * f",
    "f * h",
    "z + f * h",
    "x * z + h",
    "f / x",
    "poly(x, 2) + h",
]
_SIMPLE_TERMS = ["x", "x + t", "x * h", "t + f"]
_R_FAMILIES = {"gamma": "Gamma('log')"}
_CONVERGED = "control = list(epsilon = 1e-12, maxit = 200)"


class Design(NamedTuple):
    data: pd.DataFrame
    formula: str
    options: dict
    call: str  # R's, on the frame d.


class Unanswered(Exception):
    """The peer stopped, complained, or has an estimate at infinity."""


def table(rng, family, groups, sd=0.0, rows=(40, 300)):
    """Return odd scales, a rare level, uneven groups, and at times an empty cell."""
    n = rng.integers(*rows)
    g = np.unique(rng.choice(groups, n, p=rng.dirichlet(np.full(groups, 8))), return_inverse=True)[
        1
    ]
    skewed = rng.lognormal(0, 0.7, n)
    d = pd.DataFrame({"x": rng.normal(size=n).round(rng.choice([1, 8])), "t": g % 2 * 1.0})
    d["z"] = (skewed + rng.choice([0, 100])) * 10.0 ** rng.integers(-6, 7)
    d["f"] = rng.permutation(np.resize(rng.permutation(list("aaaaaabbbbbccccd")), n))
    d["h"] = rng.permutation(np.resize(list("uv"), n))
    if rng.random() < 0.3:
        d.loc[d.f == rng.choice(list("abc")), "h"] = "u"
    d["g"] = [f"g{k:03}" for k in g]
    d["k"] = rng.choice(list("pqrstu"), n)
    d["o"] = rng.normal(0, 0.3, n)
    d["w"] = rng.gamma(4, 10.0 ** rng.integers(-3, 4), n)
    d["m"] = rng.integers(1, 6, n) * 1.0
    signal = 0.4 * d.x + 0.3 * np.log(skewed) + 0.5 * (d.f == "b") + 0.4 * np.sin(2 * d.x)
    eta = rng.choice([0, 0.3, 1]) * signal + d.o + rng.normal(0, sd, groups)[g]
    return d.assign(y=response(rng, family, eta.to_numpy()))


def response(rng, family, eta):
    match family:
        case "gaussian":
            return (rng.normal(eta) + rng.choice([0, 1000])) * 10.0 ** rng.integers(-2, 5)
        case "binomial":
            return rng.binomial(1, expit(eta)) * 1.0
        case "gamma":
            return rng.gamma(3, np.exp(eta)) * 10.0 ** rng.integers(-4, 5)
    return rng.poisson(np.exp(eta + 0.7)) * 1.0


def _unpenalised(rng, family, weights, options):
    terms = rng.choice(_TERMS)
    offset = rng.choice(["", " + offset(o)"])
    formula = f"y ~ {terms}{offset}, data = d, weights = {weights or 'NULL'}"
    r_family = _R_FAMILIES.get(family, family)
    if weights == "w" and family == "binomial":
        r_family = "quasibinomial"
    call = f"lm({formula})" if family == "gaussian" else f"glm({formula}, {r_family}, {_CONVERGED})"
    data = table(rng, family, rng.integers(5, 30))
    options = {"family": family, "weights": weights, **options}
    return Design(data, f"y ~ linear({terms}){offset}", options, call)


def for_lm(rng):
    return _unpenalised(rng, "gaussian", rng.choice([None, "w", "m"]), {"robust": False})


def for_glm(rng):
    family = str(rng.choice(["poisson", "binomial", "quasipoisson", "gamma"]))
    counted = family in ("poisson", "binomial")
    options = {"counted": counted, "robust": False}
    return _unpenalised(rng, family, rng.choice([None, "m"]), options)


def for_sandwich(rng):
    return _unpenalised(rng, str(rng.choice(["gaussian", "poisson", "binomial"])), "w", {})


def for_jackknife(rng):
    return _unpenalised(rng, "gaussian", rng.choice([None, "w"]), {"groups": "g"})


def _mixed(rng, family, groups, call, randoms="(1 | g)"):
    terms = rng.choice(_SIMPLE_TERMS)
    data = table(rng, family, groups, rng.choice([0, 0.5, 1]), (4 * groups + 40, 8 * groups + 100))
    call = call.format(terms=terms, randoms=randoms)
    return Design(data, f"y ~ linear({terms}) + {randoms}", {"family": family}, call)


def for_lme(rng):
    return _mixed(rng, "gaussian", rng.integers(4, 40), "nlme::lme(y ~ {terms}, d, ~ 1 | g)")


def for_lmer(rng):
    call = "lme4::lmer(y ~ {terms} + {randoms}, d)"
    return _mixed(rng, "gaussian", rng.integers(7, 40), call, "(1 | g) + (1 | k)")


def for_glmer(rng):
    family = str(rng.choice(["binomial", "poisson"]))
    call = f"lme4::glmer(y ~ {{terms}} + {{randoms}}, d, {family}, nAGQ = 25)"
    return _mixed(rng, family, rng.integers(20, 100), call)


def for_mgcv(rng):
    family = str(rng.choice(["gaussian", "poisson", "binomial"]))
    terms = rng.choice(["h", "t + f"])
    smooth = f"s(x, bs = 'cr', k = {rng.choice([5, 10])})"
    call = f"mgcv::gam(y ~ {smooth} + {terms}, {family}, d, method = 'REML')"
    data = table(rng, family, 2, rows=(150, 600))
    return Design(data, f"y ~ {smooth} + linear({terms})", {"family": family}, call)


def _distance(ours, theirs, unit):
    return np.max(np.abs(np.asarray(ours) - theirs) / unit)


def _of_coefficients(fit, theirs, errors="se"):
    """Return the largest distance of an estimate in standard errors, and of an error as a share."""
    found = fit.coefficients().dropna(subset="estimate")
    assert list(found.index) == theirs["names"], f"{list(found.index)} are not {theirs['names']}"
    return {
        "estimate": _distance(found.estimate, theirs["estimate"], theirs["se"]),
        "se": _distance(found.se, theirs[errors], theirs[errors]),
    }


def beside_lm(fit, theirs):
    ours = fit.anova().statistic.to_numpy()
    f = theirs["f"]
    assert (np.isnan(ours) == np.isnan(f)).all(), f"F is {ours}, not {f}"
    return beside_glm(fit, theirs) | {"F": np.nanmax(np.abs(ours - f) / (1 + f))}


def beside_glm(fit, theirs):
    has_the_same_aic = fit.family in ("gaussian", "poisson", "binomial")
    return _of_coefficients(fit, theirs) | {
        "p": _distance(fit.coefficients().p_value.dropna(), theirs["p"], 1),
        "aic": _distance(fit.aic, theirs["aic"], 1) if has_the_same_aic else 0.0,
    }


def beside_sandwich(fit, theirs):
    if theirs["leverage"] > 0.99:
        raise Unanswered
    return _of_coefficients(fit, theirs, "hc3")


def beside_jackknife(fit, theirs):
    if np.isnan(theirs["jackknife"]).any():
        raise Unanswered
    return _of_coefficients(fit, theirs, "jackknife")


def beside_mixed(fit, theirs):
    effect = fit.random_effects["g"]
    width = effect.upper**2 - effect.lower**2  # Near 0, the likelihood is flat in the deviation.
    variance = _distance(effect.sd**2, theirs["sd"] ** 2, width)
    return _of_coefficients(fit, theirs) | {"variance": variance}


def beside_mgcv(fit, theirs):
    link = {"gaussian": np.asarray, "binomial": logit}.get(fit.family, np.log)
    distances = (link(fit.fitted_values) - theirs["eta"]) / theirs["eta_se"]
    return _of_coefficients(fit, theirs) | {"eta": np.sqrt(np.mean(distances**2))}


_EXACT = dict.fromkeys(["estimate", "se", "p", "aic", "F"], 1e-4)
_MIXED = {"estimate": 0.02, "se": 0.02, "variance": 0.02}

# For each peer: its designs, our distances from it, and the most that those may be.
PEERS = {
    "lm": (for_lm, beside_lm, _EXACT),
    "glm": (for_glm, beside_glm, dict.fromkeys(_EXACT, 0.01)),
    "sandwich": (for_sandwich, beside_sandwich, {"estimate": 0.01, "se": 0.01}),
    "jackknife": (for_jackknife, beside_jackknife, _EXACT),
    "lme": (for_lme, beside_mixed, _MIXED),
    "lmer": (for_lmer, beside_mixed, _MIXED),
    "glmer": (for_glmer, beside_mixed, {"estimate": 0.2, "se": 0.2, "variance": 0.5}),
    "mgcv": (for_mgcv, beside_mgcv, {"estimate": 0.1, "se": 0.05, "eta": 0.25}),
}


def distances(r, peer, design):
    columns = {name: np.array(column.tolist()) for name, column in design.data.items()}
    try:
        theirs = r.call("fit_design", columns=columns, call=design.call)
    except RError as error:
        if "no package" in str(error):
            raise
        raise Unanswered from error
    has_a_link = design.options["family"] in ("binomial", "poisson", "quasipoisson")
    is_of_a_level = ["z" not in name and name != "(Intercept)" for name in theirs["names"]]
    if theirs["doubts"] or (has_a_link and (theirs["se"][is_of_a_level] > 30).any()):
        raise Unanswered
    fit = quietly(fppr.ppr_gam, design.formula, data=design.data, **design.options)
    return PEERS[peer][1](fit, theirs)


def trial(r, peer, seed):
    """Return "agrees", "unanswered", or else what differs."""
    draw, _, limits = PEERS[peer]
    design = draw(np.random.default_rng(seed))
    try:
        found = distances(r, peer, design)
    except Unanswered:
        return "unanswered"
    except (AssertionError, ValueError) as error:
        return f"{peer} {seed}, {design.call}: {error}"
    beyond = {name: float(value) for name, value in found.items() if not value <= limits[name]}
    return f"{peer} {seed}, {design.call}: {beyond}" if beyond else "agrees"


def main():
    count, seed = (int(word) for word in [*sys.argv[1:], *["400", "0"][len(sys.argv) - 1 :]])
    with RSession(Path(__file__).parent) as r:
        for peer in PEERS:
            results = Counter(trial(r, peer, [seed, k]) for k in range(count))
            agreed, unanswered = (results.pop(kind, 0) for kind in ("agrees", "unanswered"))
            print(f"{peer}: {agreed} agree, {unanswered} unanswered, {len(results)} differ")
            print(*(f"  {text}\n" for text in results), sep="", end="", flush=True)


if __name__ == "__main__":
    main()
