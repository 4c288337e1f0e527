"""A finished fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from ..._base.arrays import Floats, Mask, Positions
from ..._base.hints import PerRow
from ..._inputs.class_labels import Classes
from ..._inputs.model_data import ModelData
from ..._numerics.standardising import Scaling, original_axes
from ..._results.scores import Scores
from ..families import FAMILIES, Experience, Family, Observations
from .predictor import Predictor


class Aliases(NamedTuple):
    """Combinations of the standardised columns that are 0 in every training row."""

    columns: Positions  # The linear column that each explains, and that has no coefficient.
    matrix: Floats  # (aliases, p)

    def are_broken(self, x: Floats) -> Mask:
        """Tell, (aliases, n), where rows are like none in training, as in an empty cell."""
        return np.abs(self.matrix @ x) > 1e-7 * (1 + np.abs(self.matrix) @ np.abs(x))


class VarianceComponents(NamedTuple):
    """How well the variances of the random intercepts, and then phi, are known."""

    covariance: Floats  # The model's own, of the parameters.
    uncertainty: Floats  # The covariance of the variances' logarithms.
    bounds: Floats  # At 95%, of each random intercept's standard deviation: (parts, 2).


class Posterior(NamedTuple):
    """The fitted predictor, in y's units, with the normal approximation to its posterior."""

    predictor: Predictor  # Its terms fall in importance.
    covariance: Floats  # Of the parameters that are not absorbed.
    scaling: Scaling
    edf: Floats  # Of each summand's coefficients.
    total_edf: float
    scale: float
    degrees: float  # Of freedom, left for the residuals.
    shape: float | None  # The family's.
    spread: Floats  # The covariance of the standardised columns.
    loadings: Floats | None = None  # Of the absorbed levels, as in `BorderedCholesky`.
    level_variances: Floats | None = None  # Theirs, given the other parameters.
    groups: int | None = None  # How many the sandwich left out in turn.
    # The covariances and loadings are of parameters that are well conditioned. This matrix gives
    # the predictor's own from those; if it is None, they are the same.
    mixing: Floats | None = None
    aliases: Aliases | None = None
    components: VarianceComponents | None = None
    is_saturated: bool = False  # Whether no row is left to tell the size of the noise.

    def standardised(self, x: Floats) -> Floats:
        """Return rows of the model matrix, (n, p), as the predictor takes them."""
        return self.scaling.apply(x).T

    @property
    def directions(self) -> Floats:
        """The ridges' directions over all the columns: (ridges, p)."""
        ridges = self.predictor.ridges.values()
        directions = np.zeros((len(ridges), self.scaling.scale.size))
        for direction, ridge in zip(directions, ridges, strict=True):
            direction[ridge.columns] = ridge.direction
        return directions

    @property
    def axes(self) -> tuple[Floats, Floats, Floats]:
        """The `original_axes` of the ridges."""
        return original_axes(self.directions, self.scaling)


class Half(NamedTuple):
    """A fit to half of the rows, with its counterpart to each summand of the full fit."""

    predictor: Predictor
    matches: Positions  # Their places, or -1.
    correlations: Floats  # Between the two projections, or 1 where there are none.

    def aligned(self, full: Predictor) -> Predictor:
        """Return the counterparts, in the full fit's order. They need not add up to anything."""
        summands = [self.predictor.summands[match] for match in self.matches]
        ridges = self.predictor.ridges
        for place, ridge in full.ridges.items():
            match = int(self.matches[place])
            if match < 0:
                summands[place] = replace(ridge.scaled(0.0), direction=0 * ridge.direction)
            elif self.correlations[place] < 0:
                summands[place] = ridges[match].mirrored()
        return Predictor(summands)


class Resampling(NamedTuple):
    halves: Sequence[Half]
    score: float  # Of each on the rows that it lacks: the log loss for classes, or else R-squared.

    @property
    def recurrence(self) -> Floats:
        """For each summand, the share of the halves that found much the same projection."""
        return np.mean([np.abs(half.correlations) > 0.9 for half in self.halves], axis=0)


class GamOptions(NamedTuple):
    family: str
    nterms: int | None = None
    max_terms: int = 8
    offset: PerRow | None = None  # As it was given, apart from those in a formula.
    resamples: int | None = None
    robust: bool | None = None
    groups: PerRow | None = None  # As they were given.
    counted: bool | None = None
    random_state: int = 0


class Statistics(NamedTuple):
    """What the training rows showed."""

    deviance: float
    aic: float
    scores: Scores
    ranges: Floats  # The least and the greatest value of each column: (2, p).
    are_binary: Mask  # Whether a column holds only 0 and 1.
    experience: Experience
    tests: Floats  # The rows of `anova`.


PENDING = cast(Statistics, None)  # Until the last stage of a fit.


class GamFit(NamedTuple):
    data: ModelData
    classes: Classes | None
    options: GamOptions
    offset: Floats  # The whole offset of each fitted row.
    usual_offset: float | None  # The mean over the fitted rows of one that was an array.
    groups: Positions | None  # The number of each fitted row's group.
    counted: bool  # Whether a weight is a number of repeats, not a relative precision.
    mean_weight: float  # By which relative weights were divided.
    is_sandwich: bool  # Whether the weights made it so; `robust` and `groups` also do.
    signs: Floats  # For each column, the sign to which intervals keep its entry, or 0.
    shapes: Floats  # Likewise, that of the slope of its curve.
    posterior: Posterior
    unshrunk: Posterior | None  # Of the same model with a free line in each column.
    undersmoothed: Posterior | None  # Of the same model with freer bends in its ridges.
    resampling: Resampling | None
    statistics: Statistics
    remarks: Sequence[str]
    cautions: list[str]

    @property
    def is_robust(self) -> bool:
        return self.is_sandwich or bool(self.options.robust or self.posterior.groups)

    @property
    def family(self) -> Family:
        return FAMILIES[self.options.family](self.posterior.scale, self.posterior.shape)

    @property
    def observed(self) -> Observations:
        data = self.data.training
        return self.family.observe(data.y, data.weights, self.counted)
