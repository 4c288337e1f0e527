"""Adds up the gradient, J'score, and the information, J'WJ, a block of rows at a time.

For row a of eta, J is the design Z by that row's coefficients, and ``slope[a] * input`` by an index
coefficient. So the sums come in three kinds: Z by Z, directions by Z, and directions by directions.
"""

from __future__ import annotations

from ...._base.arrays import Floats, RowNumbers
from ...._jit.modes import kernel
from .matrices import clear, multiply
from .rows import block_size, load_block, load_slopes, table_of
from .spline_products import columns_by_spline, spline_by_itself, spline_by_spline
from .vectors import copy, fill, set_product
from .workspace import Workspace


@kernel
def cross_products(
    work: Workspace, beta: Floats, score: Floats, weight: Floats, ridges: int
) -> None:
    """Add up J'score and J'WJ.

    `score` is (nlp, n), and W is (nlp, nlp, n). Only the first `ridges` directions get sums.
    """
    quadratic = work.quadratic
    levels, dense = quadratic.cross.shape
    fill(quadratic.gradient, 0.0, beta.size)
    clear(quadratic.information, dense, dense)
    clear(quadratic.cross, levels, dense)
    fill(quadratic.level_information, 0.0, levels)

    nlp, n = score.shape
    for first in range(0, n, block_size(work)):
        count = load_block(work, beta, first)
        load_slopes(work, beta, count)
        for b in range(nlp):
            for a in range(b + 1):
                _design_by_design(work, a, b, weight[a, b, first:], count)
            _directions_by_design(work, ridges, b, score, weight, first, count)
        for j in range(ridges):
            _directions_by_direction(work, j, score, weight, first, count)
        if levels:
            _levels_by_all(work, ridges, score[0, first:], weight[0, 0, first:], first, count)


@kernel
def _weighted_by_design(work: Workspace, columns: int, count: int) -> None:
    """Multiply the first `weighted` columns by Z, into the first rows of `products`."""
    products = work.scratch.products
    plain = work.block.plain[:, :count]
    multiply(work.scratch.weighted[:columns, :count], plain.T, products[:, 0:])
    for j in range(work.splines.is_cyclic.size):
        columns_by_spline(work, columns, j, count, products[:, work.splines.design_starts[j] :])


@kernel
def _design_by_design(work: Workspace, a: int, b: int, weights: Floats, count: int) -> None:
    """Add Z' diag(weights) Z, between the coefficients of rows a and b of eta."""
    plain = work.block.plain
    for c in range(len(plain)):
        set_product(work.scratch.weighted[c], plain[c], weights, count)
    _weighted_by_design(work, len(plain), count)

    products = work.scratch.products
    starts = work.splines.design_starts
    for j in range(starts.size - 1):
        out = products[starts[j] :, starts[j] :]
        spline_by_itself(work, j, work.block.powers[j], weights, count, out)
        for other in range(j + 1, starts.size - 1):
            spline_by_spline(work, j, other, weights, count, products[starts[j] :, starts[other] :])

    of_a = work.matrix.coefficients[a]
    of_b = work.matrix.coefficients[b]
    for r in range(of_a.size):  # Only the upper triangle was filled in.
        for c in range(r):
            products[r, c] = products[c, r]
    _add_at(work.quadratic.information, of_a, of_b, products)
    if a != b:
        _add_at(work.quadratic.information, of_b, of_a, products)


@kernel
def _add_at(totals: Floats, rows: RowNumbers, columns: RowNumbers, values: Floats) -> None:
    for r in range(rows.size):
        row = totals[rows[r]]
        row_values = values[r]
        for c in range(columns.size):
            row[columns[c]] += row_values[c]


@kernel
def _slopes_times(work: Workspace, j: int, values: Floats, out: Floats, count: int) -> None:
    """Add up, over the rows of eta, a ridge's slopes times `values`, (nlp, rows)."""
    fill(out, 0.0, count)
    for a in range(len(values)):
        slopes = work.block.slopes[j, a]
        of_class = values[a]
        for i in range(count):
            out[i] += slopes[i] * of_class[i]


@kernel
def _weigh_inputs(work: Workspace, j: int, weights: Floats, count: int) -> None:
    """Put a ridge's inputs, times weights, among the `weighted` columns: after the score's."""
    for c in range(work.splines.input_starts[j], work.splines.input_starts[j + 1]):
        set_product(work.scratch.weighted[1 + c], work.block.inputs[c], weights, count)


@kernel
def _directions_by_design(
    work: Workspace, ridges: int, b: int, score: Floats, weight: Floats, first: int, count: int
) -> None:
    """Add what links the directions to the coefficients of row b of eta, and their gradient."""
    directions = work.splines.directions[: work.splines.input_starts[ridges]]
    weights = work.scratch.per_row[0]
    copy(work.scratch.weighted[0], score[b, first:], count)
    for j in range(ridges):
        _slopes_times(work, j, weight[b, :, first:], weights, count)
        _weigh_inputs(work, j, weights, count)
    _weighted_by_design(work, 1 + directions.size, count)
    _add_products(work, directions, work.matrix.coefficients[b], directions.size)


@kernel
def _directions_by_direction(
    work: Workspace, j: int, score: Floats, weight: Floats, first: int, count: int
) -> None:
    """Add what links the directions up to ridge j's to that one, and its gradient."""
    scratch = work.scratch
    weighted_slopes = scratch.weighted_slopes
    for b in range(len(score)):
        _slopes_times(work, j, weight[b, :, first:], weighted_slopes[b], count)
    _slopes_times(work, j, score[:, first:], scratch.weighted[0], count)
    for other in range(j + 1):
        _slopes_times(work, other, weighted_slopes[:, 0:], scratch.per_row[0], count)
        _weigh_inputs(work, other, scratch.per_row[0], count)

    start = work.splines.input_starts[j]
    stop = work.splines.input_starts[j + 1]
    inputs = work.block.inputs[start:stop, :count]
    multiply(scratch.weighted[: 1 + stop, :count], inputs.T, scratch.products[:, 0:])
    directions = work.splines.directions
    _add_products(work, directions[:stop], directions[start:stop], start)


@kernel
def _add_products(work: Workspace, rows: RowNumbers, columns: RowNumbers, mirrored: int) -> None:
    """Add the first row of `products` to the gradient, and the others to the information.

    The first `mirrored` of those lie off the diagonal, and so are also added transposed.
    """
    products = work.scratch.products
    gradient = work.quadratic.gradient
    for c in range(columns.size):
        gradient[columns[c]] += products[0, c]
    _add_at(work.quadratic.information, rows, columns, products[1:])
    _add_at(work.quadratic.information, columns, rows[:mirrored], products[1:].T)


@kernel
def _levels_by_all(
    work: Workspace, ridges: int, score: Floats, weights: Floats, first: int, count: int
) -> None:
    """Add each row to the sums of its absorbed level. Then eta has one row."""
    quadratic = work.quadratic
    splines = work.splines
    block = work.block
    dense = len(quadratic.information)
    coefficients = work.matrix.coefficients[0]
    codes = work.matrix.x[work.matrix.absorbed, first:]
    for i in range(count):
        level = int(codes[i])
        quadratic.gradient[dense + level] += score[i]
        quadratic.level_information[level] += weights[i]
        for c in range(len(block.plain)):
            quadratic.cross[level, coefficients[c]] += weights[i] * block.plain[c, i]

    for j in range(splines.is_cyclic.size):
        first_row, _, size = table_of(splines, j)
        for i in range(count):
            totals = quadratic.cross[int(codes[i]), coefficients[splines.design_starts[j]] :]
            for power in range(4):
                basis = splines.tables[first_row + 4 * block.pieces[j, i] + power]
                factor = weights[i] * block.powers[j, i, power]
                for s in range(size):
                    totals[s] += factor * basis[s]

    for j in range(ridges):
        for i in range(count):
            totals = quadratic.cross[int(codes[i])]
            factor = weights[i] * block.slopes[j, 0, i]
            for c in range(splines.input_starts[j], splines.input_starts[j + 1]):
                totals[splines.directions[c]] += factor * block.inputs[c, i]
