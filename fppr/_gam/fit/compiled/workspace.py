"""A model as flat arrays, with room for all that a step works out.

Each row of eta has the same *design*, Z: first the plain columns, and then each spline's basis.
Its parameters are its coefficients for Z, and the directions, which all rows of eta share. The
levels of an absorbed factor come last in beta. The others are the *dense* parameters.
"""

from __future__ import annotations

from typing import NamedTuple

from ...._base.arrays import Floats, Mask, Positions, RowNumbers


class ModelMatrix(NamedTuple):
    x: Floats  # (p, n)
    offset: Floats
    columns: Positions  # Of x, for each plain column; -1 for the constant.
    levels: Positions  # The value that each plain column indicates, or -1.
    absorbed: int  # The column of x that numbers the absorbed levels, or -1.
    coefficients: RowNumbers  # (nlp, columns of Z): where each stands in beta.


class Splines(NamedTuple):
    """Their arrays stand end to end: spline j has those from ``starts[j]`` to ``starts[j + 1]``.

    The ridges, whose directions are fitted, come first.
    """

    ridges: int
    design_starts: Positions  # In Z.
    knots: Floats
    knot_starts: Positions
    tables: Floats  # A row for each power in each piece, and a column for each basis function.
    table_starts: Positions
    inputs: Positions  # The columns of x that are projected.
    input_starts: Positions
    is_cyclic: Mask
    directions: RowNumbers  # Where the index coefficient of each ridge's input stands in beta.
    covariances: Floats  # Of each ridge's inputs: a row for each.
    has_extra_penalty: Mask


class Penalty(NamedTuple):
    smoothing: Floats  # For each parameter.
    groups: Positions  # Its `PenaltyGroup`, or -1.
    rules: Positions  # For each group.
    totals: Floats  # Room for four sums over each group.


class Quadratic(NamedTuple):
    """The quadratic approximation to the objective. Its square matrices are of dense parameters.

    The Hessian, H, is the sum of those three and of diag(smoothing).
    """

    gradient: Floats  # Of the log likelihood.
    information: Floats  # J'WJ
    extra_penalty: Floats  # On a steep curve along an uncertain direction.
    constraint: Floats  # For identifiability. It moves no optimum, and so is not in the objective.
    cross: Floats  # J'WJ between the absorbed levels and the dense parameters.
    level_information: Floats  # Among the levels it is diagonal.
    block_ends: Positions  # For each parameter: of the run that is damped together with it.


class HessianFactor(NamedTuple):
    """H, with the levels eliminated: what is left of the dense block is its Schur complement."""

    upper: Floats  # R, where R'R is that complement.
    level_diagonal: Floats  # Of H.
    loadings: Floats  # The cross block over that diagonal: (levels, dense).
    square: Floats  # Room: (dense, dense),
    diagonal: Floats  # (dense,),
    whitened: Floats  # and (levels, dense).


class Block(NamedTuple):
    """The terms at some consecutive rows."""

    plain: Floats  # (plain columns, rows)
    inputs: Floats  # (inputs, rows)
    pieces: RowNumbers  # (splines, rows): between which knots each projection lies.
    powers: Floats  # (splines, rows, 4): of its distance from the piece's knot.
    slopes: Floats  # (ridges, nlp, rows): of the curves.


class Scratch(NamedTuple):
    per_row: Floats  # (2, rows)
    weighted_slopes: Floats  # W times one ridge's slopes: (nlp, rows).
    first_piece: RowNumbers  # A 0 for each row.
    slope_powers: Floats  # (rows, 4): the derivatives of one spline's powers.
    weighted: Floats  # Some columns, times weights: (columns, rows).
    penalty_gradient: Floats
    curve: Floats  # One spline as a cubic in each piece: (4 * pieces,).
    by_piece: Floats  # Sums for each power in each piece.
    by_basis: Floats  # The same, with one side turned into a basis.
    products: Floats
    roots: Floats  # For each ridge, the root of its direction's covariance, as in `covariances`.
    work_done: Floats  # For `count_work`.


class Workspace(NamedTuple):
    matrix: ModelMatrix
    splines: Splines
    penalty: Penalty
    quadratic: Quadratic
    factor: HessianFactor
    block: Block
    scratch: Scratch
