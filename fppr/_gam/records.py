"""A finished fit, as files and pickles hold it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Mask, Positions
from .._base.hints import PerRow
from .._base.lazy import Lazy
from .._inputs.class_labels import Classes
from .._inputs.model_data import ModelData
from .._numerics.standardising import Scaling, original_axes
from .._results.scores import Scores
from .data.formula_terms import FormulaTerms
from .families import FAMILIES, Family, Observations, ResidualSummary
from .fit.linear_columns import Aliases
from .terms.predictor import LinearPredictor

_RARE = 0.5  # A term's recurrence.


class VarianceComponents(NamedTuple):
    """How well the variances of the random intercepts, and then phi, are known."""

    covariance: Floats  # The model's own, of the parameters.
    uncertainty: Floats  # The covariance of the variances' logarithms.
    bounds: Floats  # At 95%, of each random intercept's standard deviation: (terms, 2).
    sd_variances: Floats | None = None  # Of those standard deviations,
    sd_covariances: Floats | None = None  # and their covariances with the parameters.


class Posterior(NamedTuple):
    """The fitted predictor, in y's units, with the normal approximation to its posterior."""

    predictor: LinearPredictor  # Its ridge terms fall in importance.
    covariance: Floats  # Of the dense parameters.
    scaling: Scaling
    edf: Floats  # Of each term's coefficients.
    total_edf: float
    scale: float
    residual_df: float
    theta: float | None  # The family's.
    x_covariance: Floats  # Of the standardised columns.
    loadings: Floats | None = None  # Of the absorbed levels, as in `HessianFactor`.
    level_variances: Floats | None = None  # Theirs, given the other parameters.
    groups: int | None = None  # How many the sandwich left out in turn.
    # The covariances and loadings are of parameters that are well conditioned. This matrix gives
    # the predictor's own from those; if it is None, they are the same.
    reparameterisation: Floats | None = None
    aliases: Aliases | None = None
    components: VarianceComponents | None = None
    is_saturated: bool = False  # Whether no row is left to tell the size of the noise.

    def standardised(self, x: Floats) -> Floats:
        """Return rows of the model matrix, (n, p), as the predictor takes them."""
        return self.scaling.apply(x).T

    @property
    def directions(self) -> Floats:
        return self.predictor.directions(self.scaling.scale.size)

    @property
    def axes(self) -> tuple[Floats, Floats, Floats]:
        """The `original_axes` of the ridges."""
        return original_axes(self.directions, self.scaling)


class HalfSample(NamedTuple):
    """A fit to half of the rows, with its counterpart to each term of the full fit."""

    predictor: LinearPredictor
    matches: Positions  # Their places, or -1.
    correlations: Floats  # Between the two projections, or 1 where there are none.

    def aligned(self, full: LinearPredictor) -> LinearPredictor:
        """Return the counterparts, in the full fit's order. They need not add up to anything."""
        terms = [self.predictor.terms[match] for match in self.matches]
        ridges = self.predictor.ridges
        for place, ridge in full.ridges.items():
            match = int(self.matches[place])
            if match < 0:
                terms[place] = replace(ridge.scaled(0.0), direction=0 * ridge.direction)
            elif self.correlations[place] < 0:
                terms[place] = ridges[match].mirrored()
        return LinearPredictor(terms)


class HalfSamples(NamedTuple):
    halves: Sequence[HalfSample]
    score: float  # Of each on the rows that it lacks: the log loss for classes, or else R-squared.

    @property
    def recurrence(self) -> Floats:
        """For each term, the share of the halves that found much the same projection."""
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


class FitStatistics(NamedTuple):
    """What the training rows showed."""

    deviance: float
    aic: float
    scores: Scores
    ranges: Floats  # The least and the greatest value of each column: (2, p).
    are_binary: Mask  # Whether a column holds only 0 and 1.
    residual_summary: ResidualSummary
    tests: Floats | None = None  # The rows of `anova`. They need the halves, so only saving does.


class GamFit(NamedTuple):
    data: ModelData
    classes: Classes | None
    options: GamOptions
    offset: Floats  # The whole offset of each fitted row.
    usual_offset: float | None  # The mean over the fitted rows of one that was an array.
    groups: Positions | None  # The number of each fitted row's group.
    counted: bool  # Whether a weight is a frequency, and not relative.
    mean_weight: float  # By which relative weights were divided.
    has_survey_weights: bool  # Whether relative weights alone asked for the sandwich.
    signs: Floats  # For each column, the sign to which intervals keep its index coefficient, or 0.
    shapes: Floats  # Likewise, that of the slope of its curve.
    posterior: Posterior
    unshrunk: Posterior | None  # Of the same model with a free slope in each column.
    lazy_half_samples: Lazy[HalfSamples] | None
    statistics: FitStatistics
    remarks: Sequence[str]
    diagnostics: list[str]
    # A fit from before release 0.5 keeps the intervals that it was reported with.
    is_earlier: bool = False
    undersmoothed: Posterior | None = None  # Only it has this: its ridges smoothed less.

    @property
    def half_samples(self) -> HalfSamples | None:
        """The first use fits them."""
        return self.lazy_half_samples.get() if self.lazy_half_samples else None

    @property
    def unstable(self) -> list[int]:
        """The places of the pursuit's terms that most halves do not find."""
        halves = self.half_samples
        pursuit = self.posterior.predictor.pursuit
        return [place for place in pursuit if halves and halves.recurrence[place] < _RARE]

    @property
    def is_robust(self) -> bool:
        return self.has_survey_weights or bool(self.options.robust or self.posterior.groups)

    @property
    def family(self) -> Family:
        return FAMILIES[self.options.family](self.posterior.scale, self.posterior.theta)

    @property
    def formula_terms(self) -> FormulaTerms:
        return FormulaTerms.of(self.data.predictors)

    @property
    def shown(self) -> Floats:
        """The combinations of eta's rows that tables and curves show."""
        return self.family.link.shown(self.posterior.predictor.nlp)

    @property
    def observed(self) -> Observations:
        data = self.data.training
        return self.family.observe(data.y, data.weights, self.counted)
