"""The distributions that a response can have. doc/development.md says how to add one."""

from __future__ import annotations

from typing import Literal

from .classes import Binomial, Multinomial
from .counts import Poisson, QuasiPoisson
from .family import Family, Fitted, Forecast, Observations
from .measurements import Gaussian, Huber, StudentT

__all__ = [
    "FAMILIES",
    "Family",
    "FamilyName",
    "Fitted",
    "Forecast",
    "Observations",
    "natural_family",
]

FamilyName = Literal["gaussian", "binomial", "multinomial", "poisson", "quasipoisson", "t", "huber"]

FAMILIES: dict[str, type[Family]] = {
    "gaussian": Gaussian,
    "binomial": Binomial,
    "multinomial": Multinomial,
    "poisson": Poisson,
    "quasipoisson": QuasiPoisson,
    "t": StudentT,
    "huber": Huber,
}


def natural_family(classes: int) -> str:
    """Return the default for a response with so many classes; 0 for numbers."""
    return {0: "gaussian", 2: "binomial"}.get(classes, "multinomial")
