"""The distributions that a response can have. doc/development.md says how to add one."""

from __future__ import annotations

from typing import Literal

from .amounts import Gamma, Tweedie
from .classes import Binomial, Multinomial
from .counts import NegativeBinomial, Poisson, QuasiPoisson
from .family import Family
from .measurements import Gaussian, Huber, StudentT
from .observations import Experience, Fitted, Forecast, Observations

__all__ = [
    "FAMILIES",
    "Experience",
    "Family",
    "FamilyName",
    "Fitted",
    "Forecast",
    "Observations",
    "natural_family",
]

FamilyName = Literal[
    "gaussian", "t", "huber", "binomial", "multinomial",
    "poisson", "quasipoisson", "negbin", "gamma", "tweedie",
]  # fmt: skip

FAMILIES: dict[str, type[Family]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "multinomial": Multinomial,
    "poisson": Poisson,
    "quasipoisson": QuasiPoisson,
    "negbin": NegativeBinomial,
    "gamma": Gamma,
    "tweedie": Tweedie,
    "t": StudentT,
    "huber": Huber,
}


def natural_family(classes: int) -> str:
    """Return the default for a response with so many classes; 0 for numbers."""
    return {0: "gaussian", 2: "binomial"}.get(classes, "multinomial")
