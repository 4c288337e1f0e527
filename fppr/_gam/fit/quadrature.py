"""The likelihood with a factor's random intercepts integrated out, by adaptive Gauss-Hermite.

A level's intercept is sd * z, for a standard normal z with an entry for each row of eta. The score
is its mean under z's posterior, and the information is the mean information less the score's
variance (Louis, 1982).
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats, Positions
from ..._base.blocks import LONG_BLOCK
from ..data.sample import Sample
from ..families import Family, Observations
from ..terms.predictor import LinearPredictor

_LONGEST_STEP = 2.0  # In eta, towards a level's mode.
_GRID_NODES = 128  # At most, unless that leaves under three on an axis.
_MAX_GRID_DIMENSION = 5
_SOBOL_NODES = 512  # With 128, or a rule of degree five, slopes were several percent out.


class Nodes(NamedTuple):
    eta: Floats  # For which they were placed.
    z: Floats  # (nodes, nlp, levels)
    posterior: Floats  # Their probabilities: (nodes, levels).
    half_deviance: float


class Louis(NamedTuple):
    """What the posterior of the levels says about the other parameters, beta, and about sd."""

    score_variance: Floats  # Of beta's score, summed over the levels.
    with_z: Floats  # The sum of the outer products of that score's covariance with z.
    sd_score: float
    cross_information: Floats  # Between beta and sd.
    sd_information: float


@dataclass(frozen=True, eq=False)
class Integrated:
    """Stands in for a family, for the solver's steps. Its eta lacks the random intercepts."""

    family: Family
    codes: Positions  # Each row's level.
    sd: float
    order: int  # The number of nodes along one axis.
    modes: Floats  # Of sd * z: (nlp, levels). Each search starts from the last one's result.
    _latest: list[Nodes] = field(default_factory=list, init=False)

    def half_deviance(self, observed: Observations, eta: Floats) -> float:
        return self.nodes(observed, eta).half_deviance

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        nodes = self.nodes(observed, eta)
        score = np.zeros(eta.shape)
        weight = np.zeros((len(eta), *eta.shape))
        for z, posterior in zip(nodes.z, nodes.posterior, strict=True):
            at_node = self.family.exact_derivatives(observed, eta + self._by_row(self.sd * z))
            probabilities = self._by_row(posterior)
            score += probabilities * at_node[0]
            weight += probabilities * at_node[1]
        return score, weight

    def nodes(self, observed: Observations, eta: Floats) -> Nodes:
        if not (self._latest and np.array_equal(self._latest[0].eta, eta)):  # A step asks again.
            self._latest[:] = [self._placed(observed, eta)]
        return self._latest[0]

    def _placed(self, observed: Observations, eta: Floats) -> Nodes:
        """Put the nodes about each level's mode, as far apart as its curvature suggests."""
        lower = np.linalg.cholesky(self._find_modes(observed, eta))
        points, log_weights = _standard_nodes(self.order, len(eta))
        z = self.modes / self.sd + np.einsum("ka,lab->kbl", points, np.linalg.inv(lower))
        log_volumes = -np.log(np.einsum("laa->al", lower)).sum(axis=0)
        logs = log_weights[:, None] + log_volumes - (z**2).sum(axis=1) / 2
        for by_level, at_node in zip(logs, z, strict=True):
            by_row = self.family.half_deviances(observed, eta + self._by_row(self.sd * at_node))
            by_level -= np.bincount(self.codes, observed.frequencies * by_row, by_level.size)
        totals = scipy.special.logsumexp(logs, axis=0)
        return Nodes(eta.copy(), z, np.exp(logs - totals), -float(totals.sum()))

    def _find_modes(self, observed: Observations, eta: Floats) -> Floats:
        """Move `modes` by Newton's method. Return their curvatures, by z: (levels, nlp, nlp)."""
        modes = self.modes.T
        longest = np.full(len(modes), _LONGEST_STEP)
        step = np.zeros(modes.shape)
        for _ in range(100):
            score, weight = self.family.exact_derivatives(observed, eta + self._by_row(self.modes))
            curvature = self._by_level(weight) + np.eye(len(eta)) / self.sd**2
            gradient = self._by_level(score) - modes / self.sd**2
            newton = np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
            lengths = np.linalg.norm(newton, axis=1)
            has_overshot = ((newton * step).sum(axis=1) < 0) & (lengths > longest / 2)
            longest[has_overshot] /= 2
            step = newton * (longest / np.maximum(lengths, longest))[:, None]
            modes += step
            if (newton * gradient).sum(axis=1).max() < 1e-10:
                break
        return curvature * self.sd**2

    def _by_row(self, of_levels: Floats) -> Floats:
        return of_levels.take(self.codes, axis=-1)

    def _by_level(self, of_rows: Floats) -> Floats:
        """Add up values, (..., n), into (levels, ...)."""
        levels = self.modes.shape[1]
        flat = of_rows.reshape(-1, self.codes.size)
        sums = np.array([np.bincount(self.codes, values, levels) for values in flat])
        return sums.T.reshape(levels, *of_rows.shape[:-1])

    def louis(self, sample: Sample, predictor: LinearPredictor, eta: Floats) -> Louis:
        nodes = self.nodes(sample.observed, eta)
        pieces = [self._louis_at(sample, predictor, nodes, rows) for rows in self._batches()]
        return Louis(*(sum(terms[1:], terms[0]) for terms in zip(*pieces, strict=True)))

    def _batches(self) -> Iterator[Positions]:
        """Yield the rows of whole levels, level by level."""
        order = np.argsort(self.codes, kind="stable")
        ordered = self.codes[order]
        edges = np.unique(ordered.searchsorted(ordered[::LONG_BLOCK]))
        yield from (order[a:b] for a, b in itertools.pairwise([*edges, order.size]))

    def _louis_at(
        self, sample: Sample, predictor: LinearPredictor, nodes: Nodes, rows: Positions
    ) -> Louis:
        levels, starts, level_of_row = np.unique(self.codes[rows], True, True)

        def by_level(of_rows: Floats) -> Floats:
            return np.add.reduceat(of_rows, starts, axis=-1)

        z = nodes.z[:, :, levels]
        posterior = nodes.posterior[:, levels]
        observed = sample.observed.at(rows)
        eta = nodes.eta[:, rows]
        scores = np.empty((len(z), *eta.shape))
        weighted_z = np.empty(scores.shape)  # W z
        for node, of_rows in enumerate(z[:, :, level_of_row]):
            scores[node], weight = self.family.exact_derivatives(observed, eta + self.sd * of_rows)
            weighted_z[node] = (weight * of_rows).sum(axis=1)

        of_sd = (z * by_level(scores)).sum(axis=1)
        sd_scores = (posterior * of_sd).sum(axis=0)
        sd_information = (z * by_level(weighted_z)).sum(axis=1) - (of_sd - sd_scores) ** 2
        probabilities = posterior[:, None, level_of_row]
        jacobian = predictor.jacobian(sample.x[:, rows])
        cross = jacobian.gradient((probabilities * weighted_z).sum(axis=0))

        variance = np.zeros((cross.size, cross.size))
        with_z = np.zeros((cross.size, *z.shape[1:]))
        for node, deviation in enumerate(scores - (probabilities * scores).sum(axis=0)):
            of_beta = by_level(jacobian.times(deviation))
            weighted = of_beta * posterior[node]
            variance += weighted @ of_beta.T
            with_z += weighted[:, None] * z[node]
            cross -= weighted @ of_sd[node]
        with_z = with_z.reshape(cross.size, -1)
        of_levels = sd_scores.sum(), cross, (posterior * sd_information).sum()
        return Louis(variance, with_z @ with_z.T, *of_levels)


@cache
def _standard_nodes(order: int, dimension: int) -> tuple[Floats, Floats]:
    """Return the points, and the logs of the weights, that integrate over the whole space."""
    points, shares = normal_nodes(order, dimension)
    return points, np.log(shares) + (points**2).sum(axis=1) / 2


@cache
def normal_nodes(order: int, dimension: int) -> tuple[Floats, Floats]:
    """Return the points, and the weights, that average over a standard normal distribution."""
    if dimension <= _MAX_GRID_DIMENSION:
        order = min(order, max(int(_GRID_NODES ** (1 / dimension)), 3))
        on_axis, of_axis = scipy.special.roots_hermitenorm(order)
        grid = np.array(list(itertools.product(range(order), repeat=dimension)))
        points = on_axis[grid]
        weights = of_axis[grid].prod(axis=1)
    else:  # Take Sobol's points, adjusted to have a normal's first three moments.
        uniform = scipy.stats.qmc.Sobol(dimension, seed=0).random(_SOBOL_NODES // 2)
        left, _, right = np.linalg.svd(scipy.special.ndtri(uniform), full_matrices=False)
        half = left @ right * np.sqrt(len(uniform))
        points = np.vstack([half, -half])
        weights = np.ones(len(points))
    return points, weights / weights.sum()
