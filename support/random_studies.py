"""Random studies of a treatment, with known truths, for checking `ppr_gam`'s inference."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

# A value that is listed twice is drawn twice as often.
FEATURES = {
    "family": [
        "gaussian", "gaussian", "gaussian", "binomial", "binomial", "poisson", "quasipoisson",
        "negbin", "gamma", "tweedie", "t", "multinomial",
    ],
    "rows": [150, 150, 400, 400, 400, 1000, 2000],
    "columns": ["normal", "skewed", "tied", "zeros"],
    "weights": ["none", "none", "frequencies", "survey"],
    "clusters": ["none", "none", "none", "groups", "random intercept"],
    "terms": ["linear", "smooth", "index", "pursuit"],
    "curve": ["absent", "weak", "strong"],
    "shape": ["U", "step", "wave"],
    "treatment": ["binary", "dose"],
    "assignment": ["random", "confounded", "confounded"],
    "effect": ["none", "some"],
}  # fmt: skip

FORMULAS = {
    "linear": "linear(t + a + b + c + d)",
    "smooth": "linear(t + c + d) + s(a) + s(b)",
    "index": "linear(t + d) + index(a, b, c, name='mix')",
    "pursuit": "linear(t) + a + b + c + d",
}
_SHAPES = {
    "U": lambda u: np.minimum(u**2, 6),
    "step": lambda u: np.tanh(2 * u),
    "wave": lambda u: np.sin(2 * u),
}
_STRENGTHS = {"absent": 0.0, "weak": 0.2, "strong": 0.7}  # The curve's standard deviation.
_CLUSTER_SD = 0.6
_NODES, _SHARES = np.polynomial.hermite_e.hermegauss(21)


class Design(NamedTuple):
    family: str
    rows: int
    columns: str
    weights: str
    clusters: str
    terms: str
    curve: str
    shape: str
    treatment: str
    assignment: str
    effect: str

    @classmethod
    def drawn(cls, rng):
        design = cls(*(values[rng.integers(len(values))] for values in FEATURES.values()))
        # One intercept for each class would be needed, and the draws below make only one.
        return design._replace(clusters="none") if design.family == "multinomial" else design


@dataclass
class Study:
    """`data` also has the true curves, as `of_y` and `of_t`, and the linear predictor, as `eta`."""

    design: Design
    data: pd.DataFrame
    effect: float
    curve: object  # The part of eta that the confounders give, as a function of a table.

    def formula(self, right=None):
        intercept = " + (1 | g)" * (self.design.clusters == "random intercept")
        return f"y ~ {right or FORMULAS[self.design.terms]}{intercept}"

    @property
    def options(self):
        options = {"data": self.data, "family": self.design.family}
        if self.design.weights != "none":
            options |= {"weights": "w", "counted": self.design.weights == "frequencies"}
        return options | ({"groups": "g"} if self.design.clusters == "groups" else {})

    def true_contrast(self, name, before, after):
        means = [self._mean(self.data.assign(**{name: value})) for value in (before, after)]
        return np.average(means[1] - means[0], weights=self.data.w)

    def _mean(self, data):
        eta = (self.curve(data) + self.effect * data.t).to_numpy()
        sd = _CLUSTER_SD * (self.design.clusters == "random intercept")
        return (
            _inverse_link(self.design.family, eta[:, None] + sd * _NODES) @ _SHARES / _SHARES.sum()
        )


def draw_study(design, rng):
    n = design.rows
    g = rng.integers(0, max(30, n // 10), n)
    # Half of the clustered studies treat whole clusters, whose columns are then the cluster's.
    unit = g if design.clusters != "none" and rng.random() < 0.5 else np.arange(n)
    if design.weights == "frequencies" and design.clusters == "none":
        unit = rng.integers(0, n // 2, n)
    data = pd.DataFrame(_columns(design.columns, rng, n)[unit], columns=list("abcd")).assign(g=g)

    is_of_one = design.terms == "smooth" or (design.terms == "pursuit" and rng.random() < 0.5)
    u = _standardised(lambda rows: rows.a if is_of_one else rows.a + rows.b + rows.c, data)
    bend = _standardised(lambda rows: _SHAPES[design.shape](u(rows)), data)
    of_y = u if design.terms == "linear" else bend
    data["of_y"] = of_y(data)
    data["of_t"], data["t"] = _treatment(design, bend(data).to_numpy(), unit, rng)

    def curve(rows):
        return _STRENGTHS[design.curve] * of_y(rows) + 0.2 * rows.d

    effect = 0.4 * (design.effect == "some")
    data["y"] = _response(design, (curve(data) + effect * data.t).to_numpy(), g, rng)
    data["w"] = rng.lognormal(0, 0.9, n) if design.weights == "survey" else 1.0
    if design.weights == "frequencies":
        data = data.groupby(list(data.columns.drop("w")), as_index=False).w.sum()
    return Study(design, data, effect, curve)


def _columns(kind, rng, n):
    x = rng.normal(size=(n, 4)) + 0.5 * rng.normal(size=(n, 1))
    if kind == "tied":
        return np.clip(x.round(), -2, 2)
    if kind == "normal":
        return x
    return np.minimum(np.exp(0.7 * x), 9) * (rng.random((n, 4)) < (0.6 if kind == "zeros" else 1))


def _standardised(function, data):
    values = function(data)
    return lambda rows: (function(rows) - values.mean()) / values.std()


def _treatment(design, bend, unit, rng):
    """Return its mean, given the confounders, and its value."""
    pull = bend * (design.assignment == "confounded")
    if design.treatment == "dose":
        return 0.5 * pull, 0.5 * pull + 0.6 * rng.normal(size=unit.size)[unit]
    return expit(1.5 * pull), 1.0 * (rng.random(unit.size)[unit] < expit(1.5 * pull))


def _inverse_link(family, eta):
    if family in ("binomial", "multinomial"):
        return expit(eta - np.log(2))  # The last of three classes has these odds too.
    return eta if family in ("gaussian", "t") else np.exp(eta)


def _response(design, eta, g, rng):
    n = eta.size
    family = design.family
    shared = rng.normal(size=n)[g] * (design.clusters != "none")
    uniform = rng.random(n)
    if design.clusters == "groups" and family == "binomial":  # So that eta stays the marginal one.
        uniform = ndtr(0.5 * shared + np.sqrt(0.75) * rng.normal(size=n))
    else:
        is_centred = design.clusters == "groups" and family not in ("gaussian", "t")
        eta = eta + _CLUSTER_SD * shared - is_centred * _CLUSTER_SD**2 / 2
    mean = _inverse_link(family, eta)
    match family:
        case "gaussian":
            y = mean + rng.normal(size=n)
            return (2 * y).round() / 2 if design.weights == "frequencies" else y
        case "t":
            return mean + rng.standard_t(4, n)
        case "binomial":
            return 1 * (uniform < mean)
        case "multinomial":
            return np.where(uniform < mean, "c", rng.choice(["a", "b"], n))
        case "poisson":
            return rng.poisson(mean)
        case "quasipoisson":
            return rng.poisson(rng.gamma(mean, 1.0))
        case "negbin":
            return rng.poisson(mean * rng.gamma(2, 1 / 2, n))
        case "gamma":
            return mean * rng.gamma(2, 1 / 2, n)
    return rng.gamma(rng.poisson(2 * np.sqrt(mean)), np.sqrt(mean) / 2)  # Tweedie, of power 1.5.
