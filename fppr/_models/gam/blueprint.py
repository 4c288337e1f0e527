"""What is settled before any fitting, and so is the same for the full fit and for its halves."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.limits import check_memory
from ..._base.text import listing
from ..._base.warnings import warn
from .blocks import LONG_BLOCK
from .families import Family
from .layout import Layout, Named
from .parts.part import Part, unpenalised
from .parts.random import RandomPart
from .parts.smooth import SmoothPart
from .parts.space import Space, covariance
from .sample import Sample
from .splines import smooth_basis
from .stored.summands import Linear, Random, Smooth

RIDGE_KNOTS = 15
_SMOOTH_KNOTS = 10
_ALIASED = 1e-12  # The share of a column's variance that the earlier ones leave.


class IndexPlan(NamedTuple):
    name: str
    space: Space
    knots: int
    signs: tuple[int, ...]
    shape: int


class Blueprint(NamedTuple):
    family: Family
    parts: list[Part]  # Those in which eta is linear, all at 0.
    indices: list[IndexPlan]
    space: Space  # Of the pursuit.
    nterms: int | None
    max_terms: int


def draw_blueprint(
    sample: Sample,
    layout: Layout,
    names: Sequence[Hashable],
    family: Family,
    nterms: int | None,
    max_terms: int,
) -> Blueprint:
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
    parts = [
        *_linear_parts(sample, layout, names, k),
        *(_smooth_part(sample, part, k) for part in layout.of_kind("smooth")),
        *_random_parts(sample, layout, family, k),
    ]
    indices = [_index_plan(sample, part) for part in layout.of_kind("index")]
    return Blueprint(family, parts, indices, Space.of(sample, layout.pursuit), nterms, max_terms)


def _linear_parts(sample: Sample, layout: Layout, names: Sequence[Hashable], k: int) -> list[Part]:
    """Leave out each column that the earlier ones explain, as lm does."""
    lines = [part.columns[0] for part in layout.of_kind("smooth") if not part.declared.is_cyclic]
    columns = np.array(lines + layout.columns("linear"), np.intp)
    left = covariance(sample.x, columns, sample.tempered_shares)
    aliased = []
    for j, column in enumerate(columns):
        if left[j, j] > _ALIASED:
            left[j:, j:] -= left[j:, j, None] * left[j, j:] / left[j, j]
        elif column not in lines:
            aliased.append(column)
    if aliased:
        warn(
            f"the linear columns {listing([names[c] for c in aliased])} are aliased: they are "
            "constant, or follow from other columns, and so get no coefficient. Drop them."
        )
    parts = []
    for part in layout.of_kind("linear"):
        if own := [column for column in part.columns if column not in aliased]:
            zeros = np.zeros((k, len(own)))
            parts.append(unpenalised(Linear(zeros, np.array(own), part.declared.name)))
    return parts


def _smooth_part(sample: Sample, part: Named, k: int) -> Part:
    declared = part.declared
    (column,) = part.columns
    values = np.unique(sample.x[column])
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
    basis = smooth_basis(values, min(declared.k or _SMOOTH_KNOTS, values.size), declared.is_cyclic)
    shares = sample.weights / sample.weights.sum()
    basis.table[:, 0] -= basis.sums(basis.moments(sample.x[column], shares[None]))[0]
    smooth = Smooth(np.zeros((k, basis.size)), column, declared.name, basis, declared.is_cyclic)
    return SmoothPart.of(smooth, declared.shape)


def _random_parts(sample: Sample, layout: Layout, family: Family, k: int) -> list[Part]:
    largest = _absorbed(layout, k)
    parts: list[Part] = []
    for part in layout.of_kind("random"):
        name = part.declared.name
        (column,) = part.columns
        if family.has_scale and np.unique(sample.x[column]).size == sample.observed.rows:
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


def _index_plan(sample: Sample, part: Named) -> IndexPlan:
    declared = part.declared
    space = Space.of(sample, part.columns)
    if space.columns.size == 0:
        raise ValueError(f"every column of {declared.name} is constant. Drop it.")
    signs = tuple(part.signs[part.columns.index(column)] for column in space.columns)
    return IndexPlan(declared.name, space, declared.k or RIDGE_KNOTS, signs, declared.shape)


def _check_size(sample: Sample, layout: Layout, k: int, terms: int) -> None:
    p, n = sample.x.shape
    absorbed = _absorbed(layout, k)
    dense = k + terms * (len(layout.pursuit) + k * RIDGE_KNOTS)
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
