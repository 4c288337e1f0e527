"""Lays a list of terms out as the compiled step's workspace."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions, RowNumbers
from ..data.sample import Sample
from ..terms.forms import AbsorbedForm, ColumnsForm, ComputedForm, Form, SplineForm
from ..terms.predictor import LinearPredictor
from .compiled.workspace import Block, ModelMatrix, Penalty, Quadratic, Scratch, Splines, Workspace
from .hessian import empty_factor

_BLOCK = 2000  # Rows. A block's columns then stay in the processor's cache.


class _Placed(NamedTuple):
    """A term's form, and where its parameters stand in beta."""

    form: Form
    direction: RowNumbers
    coefficients: RowNumbers  # (nlp, size)


def flatten(sample: Sample, predictor: LinearPredictor) -> Workspace:
    spans = predictor.spans
    parameters = np.arange(spans[-1].stop, dtype=np.uint32)
    block_ends = np.empty(parameters.size, np.intp)
    placed = []
    x = sample.x
    for term, span in zip(predictor.terms, spans, strict=True):
        middle = span.stop - term.coefficients.size
        coefficients = parameters[middle : span.stop].reshape(term.coefficients.shape)
        x, form = _as_columns(x, term.form())
        placed.append(_Placed(form, parameters[span.start : middle], coefficients))
        block_ends[span.start : middle] = middle
        block_ends[middle : span.stop] = span.stop

    placed.sort(key=_order_in_design)
    matrix = _model_matrix(sample._replace(x=x), placed)
    splines = _splines(placed, matrix.columns.size)
    dense = predictor.dense_size
    levels = parameters.size - dense
    quadratic = Quadratic(
        gradient=np.empty(parameters.size),
        information=np.empty((dense, dense)),
        extra_penalty=np.zeros((dense, dense)),
        constraint=np.zeros((dense, dense)),
        cross=np.empty((levels, dense)),
        level_information=np.empty(levels),
        block_ends=block_ends,
    )
    rows = min(sample.size, _BLOCK)
    return Workspace(
        matrix,
        splines,
        _penalty(predictor, spans),
        quadratic,
        empty_factor(dense, levels),
        _empty_block(matrix, splines, rows),
        _empty_scratch(matrix, splines, rows, parameters.size),
    )


def _as_columns(x: Floats, form: Form) -> tuple[Floats, Form]:
    """Append computed columns to x, so that the step need not know of them."""
    if not isinstance(form, ComputedForm):
        return x, form
    computed = form.design(x)
    columns = len(x) + np.arange(len(computed))
    return np.vstack([x, computed]), ColumnsForm(columns, np.full(columns.size, -1))


def _order_in_design(term: _Placed) -> tuple[bool, bool]:
    """Return a key that sorts plain columns first, then ridges, and then other splines."""
    return isinstance(term.form, SplineForm), term.direction.size == 0


def _model_matrix(sample: Sample, placed: Sequence[_Placed]) -> ModelMatrix:
    plain = [form for form, *_ in placed if isinstance(form, ColumnsForm)]
    absorbed = [form.column for form, *_ in placed if isinstance(form, AbsorbedForm)]
    dense = [term for term in placed if not isinstance(term.form, AbsorbedForm)]
    return ModelMatrix(
        x=np.ascontiguousarray(sample.x),
        offset=np.ascontiguousarray(sample.offset),
        columns=_joined(form.columns for form in plain),
        levels=_joined(form.levels for form in plain),
        absorbed=int(absorbed[0]) if absorbed else -1,
        coefficients=np.concatenate([term.coefficients for term in dense], axis=1),
    )


def _splines(placed: Sequence[_Placed], plain_columns: int) -> Splines:
    forms = [form for form, *_ in placed if isinstance(form, SplineForm)]
    bases = [form.basis for form in forms]
    tables = [basis.table.reshape(-1, basis.size) for basis in bases]
    covariances = [form.covariance for form in forms if form.covariance is not None]
    return Splines(
        ridges=len(covariances),
        design_starts=_starts((basis.size for basis in bases), plain_columns),
        knots=np.concatenate([np.empty(0), *(basis.knots for basis in bases)]),
        knot_starts=_starts(basis.knots.size for basis in bases),
        tables=_stacked(tables),
        table_starts=_starts(map(len, tables)),
        inputs=_joined(form.columns for form in forms),
        input_starts=_starts(form.columns.size for form in forms),
        is_cyclic=np.array([form.is_cyclic for form in forms], bool),
        directions=np.concatenate([term.direction for term in placed]),
        covariances=_stacked(covariances),
        has_extra_penalty=np.array([form.has_extra_penalty for form in forms], bool),
    )


def _penalty(predictor: LinearPredictor, spans: Sequence[slice]) -> Penalty:
    smoothing = predictor.smoothing
    if smoothing.size != spans[-1].stop:
        raise ValueError("a term lacks its smoothing parameters")
    groups = np.full(smoothing.size, -1)
    rules: list[int] = []
    for term, span in zip(predictor.terms, spans, strict=True):
        for parameters, rule in term.penalty_groups():
            groups[span][parameters] = len(rules)
            rules.append(rule)
    return Penalty(smoothing, groups, np.array(rules, np.intp), np.empty((len(rules), 4)))


def _empty_block(matrix: ModelMatrix, splines: Splines, rows: int) -> Block:
    count = splines.is_cyclic.size
    return Block(
        plain=np.empty((matrix.columns.size, rows)),
        inputs=np.empty((splines.inputs.size, rows)),
        pieces=np.empty((count, rows), np.uint32),
        powers=_aligned(count * rows, 4).reshape(count, rows, 4),
        slopes=np.empty((splines.ridges, len(matrix.coefficients), rows)),
    )


def _empty_scratch(matrix: ModelMatrix, splines: Splines, rows: int, parameters: int) -> Scratch:
    nlp, design = matrix.coefficients.shape
    weighted = max(matrix.columns.size, 1 + splines.directions.size)
    table_starts = splines.table_starts.tolist()
    powers = max((stop - start for start, stop in itertools.pairwise(table_starts)), default=0)
    return Scratch(
        per_row=np.empty((2, rows)),
        weighted_slopes=np.empty((nlp, rows)),
        first_piece=np.zeros(rows, np.uint32),
        slope_powers=np.empty((rows, 4)),
        weighted=np.empty((weighted, rows)),
        penalty_gradient=np.empty(parameters),
        curve=np.empty(powers),
        by_piece=_aligned(max(weighted, powers), powers + 4),  # Rows 4 kB apart would clash.
        by_basis=np.empty((powers, splines.tables.shape[1])),
        products=np.empty((max(weighted, design), design + splines.directions.size)),
        roots=np.empty(splines.covariances.shape),
        work_done=np.zeros(1),
    )


def _aligned(rows: int, columns: int) -> Floats:
    """Return an empty matrix in which no four lanes straddle two lines of the cache."""
    room = np.empty(rows * columns + 4)
    first = -room.__array_interface__["data"][0] // room.itemsize % 4
    return room[first : first + rows * columns].reshape(rows, columns)


def _starts(sizes: Iterable[int], first: int = 0) -> Positions:
    return np.array(list(itertools.accumulate(sizes, initial=first)), np.intp)


def _joined(arrays: Iterable[Positions]) -> Positions:
    return np.concatenate([np.empty(0, np.intp), *arrays])


def _stacked(matrices: Sequence[Floats]) -> Floats:
    """Put one below another, with zeros to the right of the narrower ones."""
    width = max((matrix.shape[1] for matrix in matrices), default=0)
    stacked = np.zeros((sum(map(len, matrices)), width))
    start = 0
    for matrix in matrices:
        stacked[start : start + len(matrix), : matrix.shape[1]] = matrix
        start += len(matrix)
    return stacked
