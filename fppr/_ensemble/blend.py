"""What an ensemble keeps of its `ppr_gam` members, and how either kind of model predicts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from .._base.arrays import Floats, Positions
from .._gam.families import FAMILIES
from .._gam.terms.predictor import LinearPredictor
from .._inputs.class_labels import probabilities
from .._numerics.blurring import blurred
from .._numerics.standardising import Scaling
from .._numerics.sum_of_ridges import RidgeSum
from .._storage.checks import require_doubles, require_finite, require_positions, require_that

_POINTS = 12


class NormalScores(NamedTuple):
    """For some columns, a broken line from values to normal scores. It is level beyond the data."""

    columns: Positions
    values: Floats  # (columns, points)
    scores: Floats

    @classmethod
    def learn(cls, x: Floats, columns: Sequence[int]) -> NormalScores:
        n = len(x)
        reach = scipy.special.ndtri(1 - 0.5 / n)
        ranks = (n * scipy.special.ndtr(np.linspace(-reach, reach, _POINTS))).astype(np.intp)
        values = np.empty((len(columns), _POINTS))
        scores = np.empty(values.shape)
        for j, column in enumerate(columns):
            ordered = np.sort(x[:, column])
            values[j] = ordered[ranks]
            below = ordered.searchsorted(values[j], "left")
            up_to = ordered.searchsorted(values[j], "right")
            scores[j] = scipy.special.ndtri((below + up_to) / (2 * n))  # Ties share a rank.
            values[j] = blurred(values[j])
        return cls(np.array(columns, np.intp), values, scores)

    def apply(self, x: Floats) -> Floats:
        mapped = x.copy()
        for column, values, scores in zip(*self, strict=True):
            mapped[:, column] = np.interp(x[:, column], values, scores)
        return mapped


class GamMember(NamedTuple):
    normal_scores: NormalScores
    scaling: Scaling  # Of what those give.
    predictor: LinearPredictor
    limits: Floats  # The least and the greatest mean that it may predict.

    def standardised(self, x: Floats) -> Floats:
        return self.scaling.apply(self.normal_scores.apply(x)).T


class Blend(NamedTuple):
    """A weighted average of the members' means."""

    family: str
    responses: int  # 1, or the number of classes.
    members: Sequence[GamMember]
    shares: Floats

    def predict(self, x: Floats) -> Floats:
        """Return (responses, n), with NaN in a row that is not finite."""
        link = FAMILIES[self.family].link
        mean = np.where(np.isfinite(x).all(axis=1), np.zeros((self.responses, 1)), np.nan)
        with np.errstate(all="ignore"):
            for member, share in zip(self.members, self.shares, strict=True):
                own = link.mean(member.predictor.eta(member.standardised(x)))[-self.responses :]
                mean += share * np.clip(own, *member.limits)
        return mean

    def check(self, q: int, p: int) -> None:
        family = FAMILIES[self.family]
        require_that(self.members and self.responses == q, "its members are invalid")
        require_finite(self, least=0, shares=(len(self.members),))
        for member in self.members:
            lines, scaling, predictor, limits = member
            require_doubles(member, limits=(2,))
            require_that(limits[0] <= limits[1], "its limits are invalid")
            predictor.check(max(family.link.nlp(q), 1), p)
            require_finite(scaling, centre=(p,))
            require_finite(scaling, least=math.ulp(0), scale=(p,))
            count, points = lines.values.shape
            require_positions(lines.columns, (count,), p, "columns")
            require_finite(lines, values=(count, points), scores=(count, points))


Model = RidgeSum | Blend


def outputs(model: Model, x: Floats) -> Floats:
    """Return the predictions, (q, n). For classes, those of `ppr` are not yet probabilities."""
    return model.predict(x) if isinstance(model, Blend) else model.owned().predict(x)


def as_chances(model: Model, predicted: Floats) -> Floats:
    return predicted if isinstance(model, Blend) else probabilities(predicted)


def limits(model: Model) -> tuple[float, float]:
    """Return the least and the greatest response."""
    if isinstance(model, Blend):
        return FAMILIES[model.family].link.limits
    return -math.inf, math.inf
