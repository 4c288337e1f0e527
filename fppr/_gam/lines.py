"""The straight lines that no penalty touches, and how they are made safe for the solver.

The solver works with J'WJ, which squares a design's condition number. So the columns of linear()
are made orthonormal for it, and its coefficients are turned back afterwards.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from .._base.arrays import Floats, Positions
from .._base.text import listing
from .._base.warnings import warn
from .blocks import LONG_BLOCK, blocks
from .cholesky import triangle_of
from .families import Family
from .layout import Layout
from .sample import Sample, Units
from .stored.predictor import Predictor
from .stored.records import Aliases
from .stored.summands import Linear

_ALIASED = 1e-9  # The share of a column's standard deviation that the earlier ones leave.
_ROUNDING = 1e-14  # Of a value, relative to its size, with room for a few operations.
_NEARLY_EXACT = 1e-3  # The residuals' share of y's standard deviation.


class Lines(NamedTuple):
    linear: Positions  # The columns of linear() that have a coefficient.
    plain: Positions  # The pursuit's columns that have a free line.
    mixing: Floats  # The solver's linear columns are this times the standardised ones.
    taken_out: Floats  # Their coefficients that were moved into the offset, in y's units.
    aliases: Aliases | None

    def restored(self, predictor: Predictor) -> Predictor:
        """Return the same function of the standardised columns. `predictor` is in y's units."""
        linear = predictor.of_kind(Linear)
        if not linear:
            return predictor
        solved = np.hstack([summand.coefficients for summand in linear.values()])
        slopes = (solved + self.taken_out) @ self.mixing
        summands = list(predictor.summands)
        for place, summand in linear.items():
            own = slopes[:, np.isin(self.linear, summand.columns)]
            summands[place] = replace(summand, coefficients=np.ascontiguousarray(own))
        return Predictor(summands)

    def slopes_of_restoring(self, predictor: Predictor) -> Floats | None:
        """Return the derivatives of `restored` by the parameters."""
        spans = [predictor.spans[place] for place in predictor.of_kind(Linear)]
        if not spans:
            return None
        matrix = np.eye(predictor.dense_size)
        places = np.hstack([np.arange(s.start, s.stop).reshape(predictor.k, -1) for s in spans])
        for of_class in places:
            matrix[np.ix_(of_class, of_class)] = self.mixing.T
        return matrix


def prepare_lines(
    sample: Sample,
    units: Units,
    layout: Layout,
    names: Sequence[Hashable],
    family: Family,
    is_study: bool,
) -> tuple[Sample, Units, Lines]:
    """Change the sample's x in place. In a study, indices and plain terms have free lines too."""
    others = [part.columns[0] for part in layout.of_kind("smooth") if not part.declared.is_cyclic]
    searched = layout.columns("index") + layout.pursuit if is_study else []
    declared = layout.columns("linear")
    columns = np.array(others + searched + declared, np.intp)
    root = _triangle(sample, columns)
    centre, scale = units.scaling
    kept, relations = _independent(root, 1 + np.abs(centre / scale)[columns])
    if searched and len(kept) + 1 >= sample.observed.rows:
        raise ValueError(
            f"{sample.observed.rows:g} rows are too few to adjust for {columns.size} columns, each "
            "of which needs a free slope. Drop some columns; or, only to predict, use plain terms "
            "alone."
        )

    own = [j for j in kept if columns[j] in declared]
    linear = columns[own]
    mixing = np.eye(len(own))
    if own:
        mixing = scipy.linalg.solve_triangular(triangle_of(root[:, own]), mixing).T
        sample.x[linear] = mixing @ sample.x[linear]
    plain = np.array([columns[j] for j in kept if columns[j] in layout.pursuit], np.intp)
    aliases = _aliases(columns, relations, declared, names)
    sample, units, taken_out = _with_residual_units(sample, units, linear, family)
    return sample, units, Lines(linear, plain, mixing, taken_out, aliases)


def _triangle(sample: Sample, columns: Positions) -> Floats:
    """Return R of the weighted columns' QR: short columns with the same lengths and angles."""
    shares = sample.tempered_shares
    root = np.zeros((0, 1 + columns.size))
    for rows in blocks(sample.size, LONG_BLOCK) if columns.size else ():
        block = (sample.x[columns, rows] * np.sqrt(shares[rows])).T
        with_constant = np.column_stack([np.sqrt(shares[rows]), block])
        root = triangle_of(np.vstack([root, with_constant]))
    return root[1:, 1:]


def _independent(root: Floats, sizes: Floats) -> tuple[list[int], dict[int, Floats]]:
    """Keep each column that the earlier ones do not explain, as lm does.

    For each of the others, return the combination that is 0. `sizes` are before centring.
    """
    count = sizes.size
    left = root.copy()
    combinations = np.eye(count)
    kept = []
    relations = {}
    for j in range(count):
        length = np.linalg.norm(left[:, j])
        if length <= max(_ALIASED, _ROUNDING * float(np.abs(combinations[:, j]) @ sizes)):
            relations[j] = combinations[:, j]
            continue
        kept.append(j)
        overlaps = left[:, j] @ left[:, j + 1 :] / length**2
        left[:, j + 1 :] -= np.outer(left[:, j], overlaps)
        combinations[:, j + 1 :] -= np.outer(combinations[:, j], overlaps)
    return kept, relations


def _aliases(
    columns: Positions, relations: dict[int, Floats], declared: list[int], names: Sequence[Hashable]
) -> Aliases | None:
    own = [j for j in relations if columns[j] in declared]
    if not own:
        return None
    warn(
        f"the linear columns {listing(names[c] for c in columns[own])} are aliased: they are "
        "constant, or follow from other columns, and so get no coefficient. Drop them."
    )
    matrix = np.zeros((len(own), len(names)))
    matrix[:, columns] = [relations[j] for j in own]
    return Aliases(columns[own], matrix)


def _with_residual_units(
    sample: Sample, units: Units, linear: Positions, family: Family
) -> tuple[Sample, Units, Floats]:
    """Where lines explain nearly all of y, as of a timestamp, measure y by what they leave.

    The solver's floors and ceilings are set for a y of size 1, and would otherwise move the fit.
    """
    nothing = np.zeros(linear.size)
    if not (family.has_units and linear.size):
        return sample, units, nothing
    shares = sample.tempered_shares
    y = sample.observed.y[0]
    slopes = sample.x[linear] @ (shares * y)
    fitted = slopes @ sample.x[linear]
    spread = max(float(np.cov(y - fitted, aweights=shares, ddof=0)) ** 0.5, _ROUNDING)
    if spread > _NEARLY_EXACT:
        return sample, units, nothing
    observed = sample.observed._replace(y=sample.observed.y / spread)
    sample = sample._replace(observed=observed, offset=fitted / spread)
    return sample, units._replace(spread=units.spread * spread), slopes * units.spread
