"""Weighted sums of a spline's basis times other columns, over a block of rows.

A basis has a dozen columns or more, but a row touches only the four powers of one piece. So those
are added up, four at a time, and the spline's table then turns the totals into its basis.
"""

from __future__ import annotations

from ...._base.arrays import Floats, RowNumbers
from ...._jit.lanes import Lanes
from ...._jit.loads import load, store
from ...._jit.marks import inlined
from ...._jit.modes import kernel
from .matrices import clear, multiply
from .rows import table_of
from .workspace import Workspace


@inlined
def _add(totals: Floats, row: int, first: int, values: Lanes) -> None:
    store(totals, row, first, load(totals, row, first) + values)


@kernel
def columns_by_spline(work: Workspace, columns: int, j: int, count: int, out: Floats) -> None:
    """Multiply the first `weighted` columns by the basis of spline j: (columns, its size)."""
    weighted = work.scratch.weighted
    by_piece = work.scratch.by_piece
    pieces = work.block.pieces[j]
    powers = work.block.powers[j]
    first, rows, size = table_of(work.splines, j)
    clear(by_piece, columns, rows)
    for i in range(count):
        row_powers = load(powers, i, 0)
        at = 4 * pieces[i]
        for c in range(columns):
            _add(by_piece, c, at, weighted[c, i] * row_powers)
    multiply(by_piece[:columns, :rows], work.splines.tables[first : first + rows, :size], out)


@kernel
def spline_by_spline(
    work: Workspace, j: int, other: int, weights: Floats, count: int, out: Floats
) -> None:
    """Multiply the bases of two splines."""
    block = work.block
    by_piece = work.scratch.by_piece
    first, rows, size = table_of(work.splines, other)
    own_rows = table_of(work.splines, j)[1]
    clear(by_piece, own_rows, rows)
    left = block.powers[j]
    right = block.powers[other]
    _add_by_piece(block.pieces[j], left, block.pieces[other], right, weights, count, by_piece)
    table = work.splines.tables[first : first + rows, :size]
    multiply(by_piece[:own_rows, :rows], table, work.scratch.by_basis)
    _into_basis(work, j, size, out)


@kernel
def spline_by_itself(
    work: Workspace, j: int, powers: Floats, weights: Floats, count: int, out: Floats
) -> None:
    """Multiply a basis by itself; or its slopes, given those of the powers.

    A piece then meets only itself, so it needs four columns of totals.
    """
    scratch = work.scratch
    by_piece = scratch.by_piece
    first, rows, size = table_of(work.splines, j)
    clear(by_piece, rows, 4)
    pieces = work.block.pieces[j]
    _add_by_piece(pieces, powers, scratch.first_piece, powers, weights, count, by_piece)
    clear(scratch.by_basis, rows, size)
    for r in range(rows):
        totals = scratch.by_basis[r]
        for power in range(4):
            basis = work.splines.tables[first + r // 4 * 4 + power]
            total = by_piece[r, power]
            for s in range(size):
                totals[s] += total * basis[s]
    _into_basis(work, j, size, out)


@kernel
def _add_by_piece(
    left_pieces: RowNumbers,
    left: Floats,
    right_pieces: RowNumbers,
    right: Floats,
    weights: Floats,
    count: int,
    totals: Floats,
) -> None:
    for i in range(count):
        weighted = weights[i] * load(right, i, 0)
        column = 4 * right_pieces[i]
        row = 4 * left_pieces[i]
        _add(totals, row, column, left[i, 0] * weighted)
        _add(totals, row + 1, column, left[i, 1] * weighted)
        _add(totals, row + 2, column, left[i, 2] * weighted)
        _add(totals, row + 3, column, left[i, 3] * weighted)


@kernel
def _into_basis(work: Workspace, j: int, columns: int, out: Floats) -> None:
    first, rows, size = table_of(work.splines, j)
    table = work.splines.tables[first : first + rows, :size]
    multiply(table.T, work.scratch.by_basis[:rows, :columns], out)
