"""Refits of the model with less of a penalty, which show what shrinking may hide.

A penalty takes a weak effect to 0, and its variance with it; so does a constraint that binds.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .._base.arrays import Floats
from .blueprint import RIDGE_KNOTS, Blueprint
from .parts.part import MOST_PRECISION, Part
from .parts.ridge import IndexPart, RidgePart
from .posterior import in_order, infer
from .sample import Sample
from .search.plain_lines import line_directions
from .solver.iterate import Iterate
from .solver.marginal import integrate
from .solver.quadratic import expand, freedoms
from .solver.settle import Outcome
from .solver.step import LEAST_DAMPING, descend
from .stored.records import Posterior
from .stored.summands import Linear, PlainLines, Smooth

_PRECISION = 1.0  # Of a standardised slope. It matters only with about as many columns as rows.
_MOST_STEPS = 4
_CLEAR = 25.0  # The chi-square of a curve that is surely not flat.
_FREE_BENDS = 4  # So many of a curve's smoothest bends are left to the data.


def unshrunk(
    sample: Sample, outcome: Outcome, blueprint: Blueprint, robust: bool
) -> Posterior | None:
    """Give a free line to each column whose effect may have been shrunk away."""
    columns = _doubtful_columns(outcome, blueprint)
    if not columns:
        return None
    iterate = outcome.iterate
    lines = PlainLines(np.zeros((iterate.predictor.k, len(columns))), np.array(columns))
    parts = [*iterate.parts, Part(lines, np.full(lines.size, _PRECISION))]
    return _refitted(sample, outcome, parts, blueprint, robust)


def undersmoothed(
    sample: Sample, outcome: Outcome, blueprint: Blueprint, robust: bool
) -> Posterior | None:
    """Let the ridges bend more than predicts best.

    What smoothing takes from a confounder's curve goes to a treatment that depends on it.
    """
    iterate = outcome.iterate
    predictor = iterate.predictor
    if not any(isinstance(summand, (Linear, Smooth)) for summand in predictor.summands):
        return None
    parts = list(iterate.parts)
    if not predictor.terms and blueprint.nterms != 0:
        for direction in line_directions(iterate, blueprint.space):
            parts.append(_bends_along(direction, sample, blueprint, predictor.k))
    bent = Iterate.of(sample, parts, iterate.family)
    if not bent.predictor.ridges:
        return None
    information = expand(sample, bent).information
    parts = [
        _loosened(part, information[span, span]) if isinstance(part, RidgePart) else part
        for part, span in zip(bent.parts, bent.predictor.spans, strict=True)
    ]
    return _refitted(sample, outcome, parts, blueprint, robust)


def _doubtful_columns(outcome: Outcome, blueprint: Blueprint) -> list[int]:
    """Return those of a pursuit without free lines, and of constrained indices that may be flat."""
    iterate = outcome.iterate
    has_free_lines = bool(blueprint.parts or blueprint.indices)
    columns = [] if has_free_lines else blueprint.space.columns.tolist()
    for part, span in zip(iterate.parts, iterate.predictor.spans, strict=True):
        if isinstance(part, IndexPart) and part.is_oriented:
            curve = part.summand.coefficients.ravel()
            own = slice(span.stop - curve.size, span.stop)
            if curve @ outcome.near.information[own, own] @ curve < _CLEAR:
                columns += part.summand.columns.tolist()
    return columns


def _bends_along(direction: Floats, sample: Sample, blueprint: Blueprint, k: int) -> RidgePart:
    """Return a flat term, which is yet to be loosened."""
    return RidgePart.flat(sample.x, blueprint.space, direction, RIDGE_KNOTS, k, 1 / MOST_PRECISION)


def _loosened(part: RidgePart, information: Floats) -> RidgePart:
    ridge = part.summand
    p = ridge.direction.size
    k = len(ridge.coefficients)
    places = p + np.arange(ridge.coefficients.size).reshape(k, -1)
    bends = places[:, 1 : part.knots - 1].ravel()
    strengths = np.linalg.eigvalsh(information[np.ix_(bends, bends)])[-_FREE_BENDS * k :]
    precisions = part.precisions.copy()
    precisions[bends] = np.minimum(precisions[bends], max(strengths[0], 1e-6 * strengths[-1]))
    return replace(part, precisions=precisions, is_charged=False)


def _refitted(
    sample: Sample, outcome: Outcome, parts: list[Part], blueprint: Blueprint, robust: bool
) -> Posterior:
    """Take a few steps, with the penalties as they are."""
    iterate = Iterate.of(sample, parts, outcome.iterate.family, LEAST_DAMPING)
    near = expand(sample, iterate)
    for _ in range(_MOST_STEPS):
        iterate, gain = descend(sample, iterate, near)
        near = expand(sample, iterate)
        if gain < 0.1:
            break
    gamma = freedoms(iterate.precisions, near.factorised(iterate.precisions))
    sd = iterate.parts[-1].precisions[0] ** -0.5  # Of any random intercept that is integrated out.
    freed = integrate(sample, Outcome(iterate, near, gamma, outcome.cost, gain), sd)
    return infer(sample, *in_order(sample, freed), blueprint, robust)
