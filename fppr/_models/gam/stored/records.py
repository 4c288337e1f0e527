"""A finished fit. Pickles hold these fields by position, so a new one goes last, with a default."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ...._base.arrays import Floats
from ...._base.hints import PerRow
from ...._inputs.classes import Classes
from ...._inputs.training import Training
from ...._numerics.scaling import Scaling, original_axes
from ..families import FAMILIES, Family, Observations
from ..families.family import relative_weights
from .summands import Predictor


class Posterior(NamedTuple):
    """The fitted predictor, in y's units, with the normal approximation to its posterior."""

    predictor: Predictor  # Its terms fall in importance.
    covariance: Floats  # Of `predictor.theta`.
    scaling: Scaling
    edf: Floats  # Of each summand's coefficients.
    total_edf: float
    scale: float
    degrees: float  # Of freedom, left for the residuals.

    def standardised(self, x: Floats) -> Floats:
        """Return rows of the model matrix, (n, p), as the predictor takes them."""
        return self.scaling.apply(x).T

    @property
    def directions(self) -> Floats:
        """The terms' directions over all the columns: (terms, p)."""
        terms = self.predictor.terms.values()
        directions = np.zeros((len(terms), self.scaling.scale.size))
        for direction, term in zip(directions, terms, strict=True):
            direction[term.columns] = term.direction
        return directions

    @property
    def axes(self) -> tuple[Floats, Floats, Floats]:
        """The `original_axes` of the terms."""
        return original_axes(self.directions, self.scaling)


class GamOptions(NamedTuple):
    family: str
    nterms: int | None = None
    max_terms: int = 8
    offset: PerRow | None = None  # As it was given, apart from those in a formula.


class GamFit(NamedTuple):
    data: Training
    classes: Classes | None
    options: GamOptions
    offset: Floats  # The whole offset of each fitted row.
    posterior: Posterior
    cautions: list[str]
    collinear: list[Hashable]
    counted: bool  # Whether a weight is a number of repeats, not a relative precision.

    @property
    def family(self) -> Family:
        return FAMILIES[self.options.family](self.posterior.scale)

    @property
    def observed(self) -> Observations:
        weights = self.data.weights if self.counted else relative_weights(self.data.weights)
        return Observations(self.family.as_response(self.data.y), weights)
