"""The likelihood with a factor's random intercepts integrated out, by adaptive Gauss-Hermite.

A level's intercept is sd * z, for a standard normal z. The score is its mean under z's posterior,
and the information is the mean information less the score's variance (Louis, 1982).
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats, Positions
from ..blocks import LONG_BLOCK
from ..families import Family, Observations
from ..sample import Sample
from ..stored.predictor import Predictor

_LONGEST_STEP = 2.0  # In eta, towards a level's mode.


class Nodes(NamedTuple):
    z: Floats  # (nodes, levels)
    chances: Floats  # Their posterior probabilities.
    loss: float


class Louis(NamedTuple):
    """What the posterior of the levels says about the other parameters, theta, and about sd."""

    score_variance: Floats  # Of theta's score, summed over the levels.
    tracking: Floats  # The sum of the outer products of that score's covariance with z.
    slope: float  # Of the log likelihood, by sd.
    cross: Floats  # The information between theta and sd.
    curvature: float  # That of sd.


@dataclass(frozen=True, eq=False)
class Integrated:
    """Stands in for a family, for the solver's steps. Its eta lacks the random intercepts."""

    family: Family
    codes: Positions  # Each row's level.
    sd: float
    count: int  # Of nodes.
    modes: Floats  # Of sd * z for each level. Each search starts from the last one's result.

    def loss(self, observed: Observations, eta: Floats) -> float:
        return self.nodes(observed, eta).loss

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        nodes = self.nodes(observed, eta)
        score = np.zeros(eta.shape)
        weight = np.zeros((1, *eta.shape))
        for z, chances in zip(nodes.z, nodes.chances, strict=True):
            at_node = self.family.exact_derivatives(observed, eta + self.sd * z[self.codes])
            score += chances[self.codes] * at_node[0]
            weight += chances[self.codes] * at_node[1]
        return score, weight

    def nodes(self, observed: Observations, eta: Floats) -> Nodes:
        """Put the nodes about each level's mode, as far apart as its curvature suggests."""
        widths = self._find_modes(observed, eta) ** -0.5
        points, log_weights = _hermite(self.count)
        z = self.modes / self.sd + np.outer(points, widths)
        logs = log_weights[:, None] + np.log(widths) - z**2 / 2
        for own, at_node in zip(logs, z, strict=True):
            losses = self.family.losses(observed, eta + self.sd * at_node[self.codes])
            own -= self._by_level(observed.counts * losses)
        totals = scipy.special.logsumexp(logs, axis=0)
        return Nodes(z, np.exp(logs - totals), -float(totals.sum()))

    def _find_modes(self, observed: Observations, eta: Floats) -> Floats:
        """Move `modes` by Newton's method, and return the curvatures there, by z."""
        longest = np.full(self.modes.size, _LONGEST_STEP)
        step = np.zeros(self.modes.size)
        for _ in range(100):
            score, weight = self.family.exact_derivatives(observed, eta + self.modes[self.codes])
            curvature = self._by_level(weight[0, 0]) + self.sd**-2
            wanted = (self._by_level(score[0]) - self.modes / self.sd**2) / curvature
            longest[(wanted * step < 0) & (np.abs(wanted) > longest / 2)] /= 2  # It overshot.
            step = np.clip(wanted, -longest, longest)
            self.modes[:] += step
            if (wanted**2 * curvature).max() < 1e-10:
                break
        return curvature * self.sd**2

    def _by_level(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, self.modes.size).astype(np.float64)

    def louis(self, sample: Sample, predictor: Predictor, eta: Floats) -> Louis:
        nodes = self.nodes(sample.observed, eta)
        pieces = [self._louis_at(sample, predictor, eta, nodes, rows) for rows in self._batches()]
        return Louis(*(sum(terms[1:], terms[0]) for terms in zip(*pieces, strict=True)))

    def _batches(self) -> Iterator[Positions]:
        """Yield the rows of whole levels, level by level."""
        order = np.argsort(self.codes, kind="stable")
        ordered = self.codes[order]
        edges = np.unique(ordered.searchsorted(ordered[::LONG_BLOCK]))
        yield from (order[a:b] for a, b in itertools.pairwise([*edges, order.size]))

    def _louis_at(
        self, sample: Sample, predictor: Predictor, eta: Floats, nodes: Nodes, rows: Positions
    ) -> Louis:
        levels, starts, level_of_row = np.unique(self.codes[rows], True, True)
        z = nodes.z[:, levels]
        chances = nodes.chances[:, levels]
        observed = sample.observed.at(rows)
        at_nodes = [
            self.family.exact_derivatives(observed, eta[:, rows] + self.sd * own[level_of_row])
            for own in z
        ]
        scores = np.array([score[0] for score, _ in at_nodes])
        weights = np.array([weight[0, 0] for _, weight in at_nodes])
        jacobian = predictor.jacobian(sample.x[:, rows]).times(np.ones((1, 1)))

        of_sd = z * np.add.reduceat(scores, starts, axis=1)
        slopes = (chances * of_sd).sum(axis=0)
        deviations = scores - (chances[:, level_of_row] * scores).sum(axis=0)
        variance = np.zeros((len(jacobian), len(jacobian)))
        with_z = np.zeros((len(jacobian), levels.size))
        cross = jacobian @ ((chances * z)[:, level_of_row] * weights).sum(axis=0)
        for k, deviation in enumerate(deviations):
            of_theta = np.add.reduceat(jacobian * deviation, starts, axis=1)
            weighted = of_theta * chances[k]
            variance += weighted @ of_theta.T
            with_z += weighted * z[k]
            cross -= weighted @ of_sd[k]
        curvature = z**2 * np.add.reduceat(weights, starts, axis=1) - (of_sd - slopes) ** 2
        return Louis(variance, with_z @ with_z.T, slopes.sum(), cross, (chances * curvature).sum())


@cache
def _hermite(count: int) -> tuple[Floats, Floats]:
    """Return the points, and the logs of the weights, that integrate over the whole line."""
    points, weights = scipy.special.roots_hermitenorm(count)
    return points, np.log(weights / weights.sum()) + points**2 / 2
