"""The free lines of the pursuit's columns, beside its terms."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..._base.arrays import Floats, Mask
from ..parts.part import Extras, Part
from ..parts.ridge import RidgePart
from ..parts.space import Space
from ..sample import Sample
from ..solver.iterate import Iterate
from ..solver.quadratic import expand
from ..solver.settle import Outcome
from ..stored.summands import PlainLines

_STIFFNESS = 1e4
_DISTINCT = 0.025  # The least variance of a combination of projections that are told apart.


def line_directions(iterate: Iterate, space: Space) -> list[Floats]:
    """Return where the lines rise. The residuals no longer show it, but a curve may bend there."""
    found = []
    for lines in iterate.predictor.of_kind(PlainLines).values():
        is_own = np.isin(space.columns, lines.columns)
        if is_own.any():
            direction = np.zeros(space.columns.size)
            direction[is_own] = np.linalg.svd(lines.coefficients, full_matrices=False)[2][0]
            found.append(space.normalised(direction))
    return found


@dataclass(frozen=True, eq=False)
class _Remainder(Part):
    """Lines that have given up their slopes along some projections, and are held at 0 there."""

    normals: Floats  # (projections, columns)

    def extras(self, information: Floats, x: Floats, weight: Floats) -> Extras:
        spring = np.kron(np.eye(len(self.summand.coefficients)), self.normals.T @ self.normals)
        stiffness = _STIFFNESS * information.diagonal().mean()
        return Extras(np.zeros(spring.shape), stiffness * spring, 0.0)


def with_lines_in_curves(sample: Sample, outcome: Outcome, space: Space) -> Outcome:
    """Give each term the slope that lies along it, so that its curve is the whole effect.

    The fit stays the same function of the training rows.
    """
    iterate = outcome.iterate
    for place, lines in iterate.predictor.of_kind(PlainLines).items():
        is_own = np.isin(space.columns, lines.columns)
        covariance = space.covariance[np.ix_(is_own, is_own)]
        directions = _takers(iterate, space, is_own, covariance)
        if not directions:
            break
        along = np.array(list(directions.values()))
        normals = along @ covariance
        slopes = np.linalg.solve(normals @ along.T, normals @ lines.coefficients.T)

        parts = list(iterate.parts)
        gamma = outcome.gamma.copy()
        spans = iterate.predictor.spans
        for term, slope in zip(directions, slopes, strict=True):
            parts[term] = _with_slope(parts[term], slope)
            ridge = iterate.predictor.terms[term]
            own = gamma[spans[term]][ridge.direction.size :: ridge.basis.size]
            gamma[spans[place]] -= (1 - own).sum() / lines.size
            own[:] = 1
        rest = replace(lines, coefficients=lines.coefficients - slopes.T @ along)
        parts[place] = _Remainder(rest, parts[place].precisions, normals)
        iterate = Iterate.of(sample, parts, iterate.family)
        return outcome._replace(iterate=iterate, near=expand(sample, iterate), gamma=gamma)
    return outcome


def _takers(iterate: Iterate, space: Space, is_own: Mask, covariance: Floats) -> dict[int, Floats]:
    """Return, over the lines' columns, the directions of the terms that can take a slope."""
    found: dict[int, Floats] = {}
    for place, ridge in iterate.predictor.terms.items():
        part = iterate.parts[place]
        assert isinstance(part, RidgePart)
        direction = np.linalg.lstsq(covariance, space.covariance[is_own] @ ridge.direction)[0]
        along = np.array([*found.values(), direction])
        overlaps = along @ covariance @ along.T
        is_within = abs(overlaps[-1, -1] - space.variances(ridge.direction)) < 1e-10
        has_ramps = ridge.basis.size >= part.knots  # Then its first column is not straight.
        if is_within and not has_ramps and np.linalg.eigvalsh(overlaps)[0] > _DISTINCT:
            found[place] = np.asarray(direction, np.float64)
    return found


def _with_slope(part: Part, slope: Floats) -> Part:
    assert isinstance(part, RidgePart)
    coefficients = part.summand.coefficients.copy()
    coefficients[:, 0] += slope
    return replace(part, summand=replace(part.summand, coefficients=coefficients)).with_free_line()
