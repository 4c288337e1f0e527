"""What is settled before any fitting, and so is the same for the full fit and for its halves."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.limits import check_memory
from .._base.warnings import warn
from .._numerics.standardising import Scaling
from .blocks import LONG_BLOCK
from .families import Family
from .layout import Layout, Named
from .lines import Lines, prepare_lines
from .parts.part import Part, unpenalised
from .parts.random import RandomPart
from .parts.smooth import SmoothPart
from .parts.space import Space
from .sample import Sample, Units, standardise
from .splines import basis_with_ramps
from .stored.predictor import Predictor
from .stored.summands import Linear, PlainLines, Random, Smooth

RIDGE_KNOTS = 15
_SMOOTH_KNOTS = 10
_DAYS_IN_A_YEAR = 366


class IndexPlan(NamedTuple):
    name: str
    space: Space
    knots: int
    signs: tuple[int, ...]
    shape: int
    is_free: bool  # Whether its entries and its line have no penalty.


class Blueprint(NamedTuple):
    family: Family
    parts: list[Part]  # Those in which eta is linear, all at 0.
    indices: list[IndexPlan]
    space: Space  # Of the pursuit.
    nterms: int | None
    max_terms: int
    units: Units
    lines: Lines

    def reported(self, predictor: Predictor) -> Predictor:
        """Return a predictor of the solver's in y's units, and on the standardised columns."""
        centre, spread = self.units.centre, self.units.spread
        intercept, *others = (summand.scaled(spread) for summand in predictor.summands)
        return self.lines.restored(
            Predictor([intercept.with_theta(intercept.theta + centre), *others])
        )


class Wishes(NamedTuple):
    """What the caller asks of the model, beyond its formula."""

    nterms: int | None
    max_terms: int
    only_predicts: bool = False  # Then a line may be penalised, as in an ensemble's member.


def set_up(
    raw: Sample, layout: Layout, names: Sequence[Hashable], family: Family, wishes: Wishes
) -> tuple[Sample, Blueprint]:
    """`raw` has the rows as they were given."""
    nterms, max_terms, only_predicts = wishes
    sample, units = standardise(raw, layout.roles, family)
    k = family.link.width(len(sample.observed.y))
    _check_size(sample, layout, k, max_terms if nterms is None else nterms)
    if nterms and not layout.pursuit:
        raise ValueError(f"nterms={nterms} counts the pursuit's terms: add plain terms to search")
    for part in layout.parts:
        if part.declared.shape and k > 1:
            raise ValueError(
                f"{part.declared.name} cannot have a shape with several classes, as some of their "
                "curves must fall where others rise. Drop shape=, or fit two classes."
            )
    is_study = bool(layout.parts) and not only_predicts
    sample, units, lines = prepare_lines(sample, units, layout, names, family, is_study)
    parts = _linear_parts(layout, lines, k)
    for part in layout.of_kind("smooth"):
        if only_predicts and np.unique(sample.x[part.columns]).size < 4:  # A fold may lack some.
            parts.append(Part(PlainLines(np.zeros((k, 1)), np.array(part.columns)), np.ones(k)))
        else:
            parts.append(_smooth_part(sample, part, units.scaling, k))
    parts += _random_parts(sample, layout, family, k, only_predicts)
    indices = [_index_plan(sample, part, is_study) for part in layout.of_kind("index")]
    space = Space.of(sample, layout.pursuit)
    return sample, Blueprint(family, parts, indices, space, nterms, max_terms, units, lines)


def _linear_parts(layout: Layout, lines: Lines, k: int) -> list[Part]:
    parts = []
    for part in layout.of_kind("linear"):
        if own := [column for column in part.columns if column in lines.linear]:
            zeros = np.zeros((k, len(own)))
            parts.append(unpenalised(Linear(zeros, np.array(own), part.declared.name)))
    if lines.plain.size:
        parts.append(unpenalised(PlainLines(np.zeros((k, lines.plain.size)), lines.plain)))
    return parts


def _smooth_part(sample: Sample, part: Named, scaling: Scaling, k: int) -> Part:
    declared = part.declared
    (column,) = part.columns
    values = _values_for_knots(sample, part, scaling)
    if values.size < 3 + declared.is_cyclic:
        raise ValueError(
            f"{declared.name} has only {values.size} distinct values, too few for a curve. "
            "Put its column in linear()."
        )
    if declared.k and declared.k > values.size:
        warn(
            f"{declared.name} has only {values.size} distinct values, so it gets that many knots, "
            f"not k={declared.k}. Lower k."
        )
    basis, ramps = basis_with_ramps(values, declared.k or _SMOOTH_KNOTS, declared.is_cyclic)
    smooth = Smooth(np.zeros((k, basis.size)), column, declared.name, basis, declared.is_cyclic)
    shares = sample.weights / sample.weights.sum()
    basis.table[:, 0] -= basis.sums(basis.moments(smooth.wrapped(sample.x[column]), shares[None]))[
        0
    ]
    return SmoothPart.of(smooth, declared.shape, ramps)


def _values_for_knots(sample: Sample, part: Named, scaling: Scaling) -> Floats:
    """Return the distinct values. With a period, they lie in one turn, and its end is added."""
    (column,) = part.columns
    declared = part.declared
    values = np.unique(sample.x[column])
    if declared.period is not None:
        period = declared.period / scaling.scale[column]
        turns = np.sort((values - values[0]) / period % 1)
        turns = turns[np.append(True, np.diff(turns) > 1e-8) & (turns < 1 - 1e-8)]
        return values[0] + period * np.append(turns, 1)
    steps = np.diff(values)
    are_counted_off = 2 < values.size <= _DAYS_IN_A_YEAR and np.allclose(steps, steps[0], atol=0)
    if declared.is_cyclic and are_counted_off:
        joined, apart = scaling.scale[column] * steps[0] * np.array([steps.size, values.size])
        warn(
            f"{declared.name} has no period, so its least and greatest values are taken for the "
            f"same point. If they are a step apart, pass period={apart:g}; if not, {joined:g}."
        )
    return values


def _random_parts(
    sample: Sample, layout: Layout, family: Family, k: int, only_predicts: bool
) -> list[Part]:
    largest = _absorbed(layout, k)
    parts: list[Part] = []
    for part in layout.of_kind("random"):
        name = part.declared.name
        (column,) = part.columns
        has_no_repeats = np.unique(sample.x[column]).size == sample.observed.rows
        if family.has_scale and has_no_repeats and not only_predicts:
            raise ValueError(
                f"each level of {name} has one row, so its random intercept cannot be told from "
                "the noise. Drop it."
            )
        random = Random(np.zeros((k, _levels(part))), column, name, 1.0, absorbed=part is largest)
        parts.append(RandomPart(random, np.ones(random.size)))
    return parts


def _levels(part: Named) -> int:
    return len(part.variables[0].levels or ())


def _absorbed(layout: Layout, k: int) -> Named | None:
    """Choose the random intercept whose levels are kept out of dense matrices."""
    return max(layout.of_kind("random"), key=_levels, default=None) if k == 1 else None


def _index_plan(sample: Sample, part: Named, is_free: bool) -> IndexPlan:
    declared = part.declared
    space = Space.of(sample, part.columns)
    if space.columns.size == 0:
        raise ValueError(f"every column of {declared.name} is constant. Drop it.")
    signs = tuple(part.signs[part.columns.index(column)] for column in space.columns)
    return IndexPlan(
        declared.name, space, declared.k or RIDGE_KNOTS, signs, declared.shape, is_free
    )


def _check_size(sample: Sample, layout: Layout, k: int, terms: int) -> None:
    p, n = sample.x.shape
    absorbed = _absorbed(layout, k)
    dense = k * (1 + len(layout.pursuit)) + terms * (len(layout.pursuit) + k * RIDGE_KNOTS)
    for part in layout.parts:
        if part.declared.kind != "random":
            dense += k * (len(part.columns) + (part.declared.k or 0))
        elif part is not absorbed:
            dense += k * _levels(part)
    for_rows = n * (3 * p + k * k + 8 * k + 8)
    for_matrices = 10 * dense**2 + (LONG_BLOCK + 8 * p) * p
    for_levels = 4 * dense * _levels(absorbed) if absorbed else 0
    what = f"a fit with {n:,} rows and up to {dense:,} parameters"
    check_memory(8 * (for_rows + for_matrices + for_levels), what)
