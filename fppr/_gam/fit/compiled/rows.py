"""Works out the terms at a block of rows, and from them the linear predictor."""

from __future__ import annotations

from ...._base.arrays import Floats
from ...._jit.interrupts import count_work
from ...._jit.marks import inlined
from ...._jit.modes import kernel
from ...._numerics.pieces import locate
from .vectors import add_multiple, copy, dot, fill
from .workspace import Splines, Workspace


@inlined
def block_size(work: Workspace) -> int:
    return work.block.plain.shape[1]


@kernel
def table_of(splines: Splines, j: int) -> tuple[int, int, int]:
    """Return the first row of a spline's table, its number of rows, and the size of its basis."""
    first = splines.table_starts[j]
    size = splines.design_starts[j + 1] - splines.design_starts[j]
    return first, splines.table_starts[j + 1] - first, size


@kernel
def load_block(work: Workspace, beta: Floats, first: int) -> int:
    """Fill in the block that starts at a row, but for its slopes. Return its number of rows."""
    x = work.matrix.x
    count = min(block_size(work), x.shape[1] - first)
    count_work(work.scratch.work_done, count * beta.size * len(work.quadratic.information))
    _load_plain_columns(work, first, count)

    splines = work.splines
    inputs = work.block.inputs
    for c in range(len(inputs)):
        copy(inputs[c], x[splines.inputs[c], first:], count)
    u = work.scratch.per_row[0]
    for j in range(splines.is_cyclic.size):
        fill(u, 0.0, count)
        for c in range(splines.input_starts[j], splines.input_starts[j + 1]):
            index_coefficient = beta[splines.directions[c]] if j < splines.ridges else 1.0
            add_multiple(u, index_coefficient, inputs[c], count)
        knots = splines.knots[splines.knot_starts[j] : splines.knot_starts[j + 1]]
        if splines.is_cyclic[j]:
            _wrap(u, knots[0], knots[-1] - knots[0], count)
        locate(knots, u, work.block.pieces[j], work.block.powers[j], count)
    return count


@kernel
def _load_plain_columns(work: Workspace, first: int, count: int) -> None:
    matrix = work.matrix
    for c in range(matrix.columns.size):
        values = work.block.plain[c]
        if matrix.columns[c] < 0:
            fill(values, 1.0, count)
            continue
        copy(values, matrix.x[matrix.columns[c], first:], count)
        level = matrix.levels[c]
        if level >= 0:
            for i in range(count):
                values[i] = 1.0 if values[i] == level else 0.0


@kernel
def _wrap(u: Floats, start: float, period: float, count: int) -> None:
    for i in range(count):
        u[i] = start + (u[i] - start) % period


@kernel
def _set_curve(work: Workspace, beta: Floats, j: int, a: int) -> None:
    """Combine the basis of spline j by its coefficients for row a of eta."""
    tables = work.splines.tables
    coefficients = beta[work.matrix.coefficients[a, work.splines.design_starts[j]] :]
    first, rows, size = table_of(work.splines, j)
    for r in range(rows):
        work.scratch.curve[r] = dot(tables[first + r], coefficients, size)


@kernel
def load_slopes(work: Workspace, beta: Floats, count: int) -> None:
    curve = work.scratch.curve
    for j in range(work.splines.ridges):
        pieces = work.block.pieces[j]
        powers = work.block.powers[j]
        for a in range(len(work.matrix.coefficients)):
            _set_curve(work, beta, j, a)
            slopes = work.block.slopes[j, a]
            for i in range(count):
                at = 4 * pieces[i]
                t = powers[i, 1]
                slopes[i] = curve[at + 1] + t * (2 * curve[at + 2] + 3 * t * curve[at + 3])


@kernel
def _add_curve(work: Workspace, j: int, eta: Floats, count: int) -> None:
    curve = work.scratch.curve
    pieces = work.block.pieces[j]
    powers = work.block.powers[j]
    for i in range(count):
        at = 4 * pieces[i]
        t = powers[i, 1]
        eta[i] += curve[at] + t * (curve[at + 1] + t * (curve[at + 2] + t * curve[at + 3]))


@kernel
def linear_predictor(work: Workspace, beta: Floats, eta: Floats) -> None:
    """Fill in eta, with the offset."""
    matrix = work.matrix
    for first in range(0, eta.shape[1], block_size(work)):
        count = load_block(work, beta, first)
        for a in range(len(eta)):
            of_class = eta[a, first:]
            copy(of_class, matrix.offset[first:], count)
            for c in range(matrix.columns.size):
                add_multiple(of_class, beta[matrix.coefficients[a, c]], work.block.plain[c], count)
            for j in range(work.splines.is_cyclic.size):
                _set_curve(work, beta, j, a)
                _add_curve(work, j, of_class, count)
    if matrix.absorbed >= 0:
        dense = len(work.quadratic.information)
        for i in range(eta.shape[1]):
            eta[0, i] += beta[dense + int(matrix.x[matrix.absorbed, i])]
