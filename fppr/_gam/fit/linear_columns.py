"""The slopes that no penalty touches: which can be estimated, and how the solver is given them.

The solver works with J'WJ, which squares a design's condition number. So the columns of linear()
are made orthonormal for it, and its coefficients are turned back afterwards.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats, Mask, Positions
from ..._base.blocks import LONG_BLOCK, blocks
from ..._base.text import listing
from ..._base.warnings import warn
from ..data.formula_terms import FormulaTerms
from ..data.sample import Sample
from ..data.standardising import Standardisation
from ..families import Family
from ..terms.linear import Linear
from ..terms.predictor import LinearPredictor

_ALIASED = 1e-9  # The share of a column's standard deviation that the earlier ones leave.
_ROUNDING = 1e-14  # Of a value, relative to its size, with room for a few operations.
_NEARLY_EXACT = 1e-3  # The residuals' share of y's standard deviation.


class Aliases(NamedTuple):
    """Combinations of the standardised columns that are 0 in every training row."""

    columns: Positions  # The linear column that each explains, and that has no coefficient.
    matrix: Floats  # (aliases, p)

    def are_broken(self, x: Floats) -> Mask:
        """Tell, (aliases, n), where rows are like none in training, as in an empty cell."""
        return np.abs(self.matrix @ x) > 1e-7 * (1 + np.abs(self.matrix) @ np.abs(x))


class LinearColumns(NamedTuple):
    estimable: Positions  # The columns of linear() that have a coefficient.
    plain: Positions  # The pursuit's columns that have an unpenalised slope.
    orthonormalising: Floats  # The solver's linear columns are this times the standardised ones.
    taken_out: Floats  # Their coefficients that were moved into the offset, in y's units.
    aliases: Aliases | None

    def restored(self, predictor: LinearPredictor) -> LinearPredictor:
        """Return the same function of the standardised columns. `predictor` is in y's units."""
        linear = predictor.of_kind(Linear)
        if not linear:
            return predictor
        solved = np.hstack([term.coefficients for term in linear.values()])
        slopes = (solved + self.taken_out) @ self.orthonormalising
        restored = {
            place: term.with_beta(slopes[:, np.isin(self.estimable, term.columns)].ravel())
            for place, term in linear.items()
        }
        return predictor.with_terms(restored)

    def reparameterisation(self, predictor: LinearPredictor) -> Floats | None:
        """Return the derivatives of `restored` by the parameters."""
        spans = [predictor.spans[place] for place in predictor.of_kind(Linear)]
        if not spans:
            return None
        matrix = np.eye(predictor.dense_size)
        places = np.hstack([np.arange(s.start, s.stop).reshape(predictor.nlp, -1) for s in spans])
        for of_class in places:
            matrix[np.ix_(of_class, of_class)] = self.orthonormalising.T
        return matrix


def prepare_linear_columns(
    sample: Sample,
    standardisation: Standardisation,
    formula_terms: FormulaTerms,
    family: Family,
    is_study: bool,
) -> tuple[Sample, Standardisation, LinearColumns]:
    """Make the linear columns orthonormal, and find the aliased ones.

    This changes the sample's x. In a study, indices and plain terms have free slopes too.
    """
    smooths = formula_terms.of_kind("smooth")
    in_null_spaces = [term.columns[0] for term in smooths if not term.spec.is_cyclic]
    searched = formula_terms.columns("index") + formula_terms.pursuit if is_study else []
    in_linear = formula_terms.columns("linear")
    columns = np.array(in_null_spaces + searched + in_linear, np.intp)
    root = _triangle(sample, columns)
    centre, scale = standardisation.scaling
    kept, relations = _independent(root, 1 + np.abs(centre / scale)[columns])
    if searched and len(kept) + 1 >= sample.observed.nobs:
        raise ValueError(
            f"{sample.observed.nobs:g} rows are too few to adjust for {columns.size} columns, each "
            "of which needs a free slope. Drop some columns; or, only to predict, use plain terms "
            "alone."
        )

    linear_kept = [j for j in kept if columns[j] in in_linear]
    estimable = columns[linear_kept]
    matrix = np.eye(len(linear_kept))
    if linear_kept:
        triangle = np.linalg.qr(root[:, linear_kept], mode="r")
        matrix = scipy.linalg.solve_triangular(triangle, matrix).T
        sample.x[estimable] = matrix @ sample.x[estimable]
    plain = np.array([columns[j] for j in kept if columns[j] in formula_terms.pursuit], np.intp)
    aliases = _aliases(columns, relations, in_linear, formula_terms.names)
    sample, standardisation, taken_out = _in_residual_scale(
        sample, standardisation, estimable, family
    )
    return sample, standardisation, LinearColumns(estimable, plain, matrix, taken_out, aliases)


def _triangle(sample: Sample, columns: Positions) -> Floats:
    """Return R of the weighted columns' QR: short columns with the same lengths and angles."""
    shares = sample.robust_shares
    root = np.zeros((0, 1 + columns.size))
    for rows in blocks(sample.size, LONG_BLOCK) if columns.size else ():
        block = (sample.x[columns, rows] * np.sqrt(shares[rows])).T
        with_constant = np.column_stack([np.sqrt(shares[rows]), block])
        root = np.asarray(np.linalg.qr(np.vstack([root, with_constant]), mode="r"))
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
    columns: Positions,
    relations: dict[int, Floats],
    in_linear: list[int],
    names: Sequence[Hashable],
) -> Aliases | None:
    aliased = [j for j in relations if columns[j] in in_linear]
    if not aliased:
        return None
    warn(
        f"the linear columns {listing(names[c] for c in columns[aliased])} are aliased: they are "
        "constant, or follow from other columns, and so get no coefficient. Drop them."
    )
    matrix = np.zeros((len(aliased), len(names)))
    matrix[:, columns] = [relations[j] for j in aliased]
    return Aliases(columns[aliased], matrix)


def _in_residual_scale(
    sample: Sample, standardisation: Standardisation, linear: Positions, family: Family
) -> tuple[Sample, Standardisation, Floats]:
    """Where slopes explain nearly all of y, as of a timestamp, measure y by what they leave.

    The solver's floors and ceilings are set for a y of size 1, and would otherwise move the fit.
    """
    nothing = np.zeros(linear.size)
    if not (family.is_location_scale and linear.size):
        return sample, standardisation, nothing
    shares = sample.robust_shares
    y = sample.observed.y[0]
    slopes = sample.x[linear] @ (shares * y)
    fitted = slopes @ sample.x[linear]
    sd = max(float(np.cov(y - fitted, aweights=shares, ddof=0)) ** 0.5, _ROUNDING)
    if sd > _NEARLY_EXACT:
        return sample, standardisation, nothing
    observed = replace(sample.observed, y=sample.observed.y / sd)
    sample = sample._replace(observed=observed, offset=fitted / sd)
    y_scale = standardisation.y_scale
    return sample, standardisation._replace(y_scale=y_scale * sd), slopes * y_scale
