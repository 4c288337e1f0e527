"""The distributions that a response can have. doc/development.md says how to add one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import pandas as pd

from ..._base.arguments import check_choice
from ..._inputs.class_labels import holds_categories
from .amounts import Gamma, Tweedie
from .classes import Binomial, Multinomial
from .counts import NegativeBinomial, Poisson, QuasiPoisson
from .family import Family
from .measurements import Gaussian, Huber, StudentT
from .observations import Fitted, Forecast, Observations, ResidualSummary

__all__ = [
    "FAMILIES",
    "Family",
    "FamilyName",
    "Fitted",
    "Forecast",
    "Observations",
    "ResidualSummary",
    "class_test",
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


def class_test(family: str | None) -> Callable[[pd.Series], bool]:
    """Return the test of whether a response holds classes."""
    if family is None:
        return holds_categories
    return FAMILIES[check_choice(family, "family", list(FAMILIES))].are_classes
