"""The arrays that SMART works on. Kernels allocate nothing, so all are made here."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, RowNumbers
from .._jit.lanes import WIDTH
from .constants import TINY, Generation
from .direction import StepSpace, padded, padded_width
from .fit_options import Options
from .smoother import Smoother
from .sorting import SortSpace
from .vectors import add_up

# No trial was accepted, so a term's function is left over from another direction; or the
# smoother failed, and the function is left over from another smooth; or all is well.
UNFITTED, STALE, SOUND = range(3)


class Problem(NamedTuple):
    x: Floats  # See `padded`.
    y: Floats  # (q, n)
    weights: Floats
    ww: Floats
    means: Floats  # Of the responses.
    scale: Floats  # One entry: their joint standard deviation.
    residuals: Floats  # What the current terms leave of the standardised responses.
    total_weight: float
    unit_weights: bool
    optlevel: int
    constants: Generation
    repair: bool


class Terms(NamedTuple):
    """A slot for each term, and a last one for the copy that backfitting works on."""

    directions: Floats
    loadings: Floats
    values: Floats  # The ridge function, in row order.
    status: NDArray[np.int64]  # One of the three states above.
    edf: Floats  # As in R, by position: it does not move with its term.
    sorts: NDArray[np.int64]  # Each slot's row in the next two, which have one spare for a trial.
    knots: Floats  # Sorted projections.
    orders: RowNumbers  # The rows of x that those came from.
    losses: Floats  # After backfitting a model of 1, 2, ... terms.
    scores: Floats  # With `ranking`, work space for sorting the terms by importance.
    ranking: RowNumbers


class Work(NamedTuple):
    target: Floats
    positive_weights: Floats  # What the smoother gets in place of the case weights.
    row_values: Floats  # Projections before they are sorted, then residuals for the step.
    slopes: Floats
    step: Floats
    trial_direction: Floats
    padded_direction: Floats  # The same memory, between zeros for the columns that pad x.
    sorted_target: Floats  # These three are in the order of the trial's projections.
    sorted_weights: Floats
    smooth: Floats
    saw_ties: NDArray[np.bool_]  # Whether the last sort found any; the next then will too.
    pools: Floats
    sorting: SortSpace
    stepping: StepSpace
    smoother: Any  # See `Smoother`.


def work_bytes(n: int, p: int, q: int, options: Options, smoother: Smoother) -> int:
    """Return the memory that a fit needs, apart from the caller's arrays and their copies."""
    vectors = (
        padded_width(p) + 2 * q + smoother.space.vectors(options) + 16 + 4.5 * options.most_terms
    )
    small = padded_width(p) ** 2 + (p + q + 6) * (options.most_terms + 1)
    return int(8 * (n * vectors + small))


def allocate(
    x: Floats,
    y: Floats,
    weights: Floats,
    ww: Floats,
    options: Options,
    smoother: Smoother,
    repair: bool,
) -> tuple[Problem, Terms, Work]:
    (n, p) = x.shape
    q = len(y)
    most = options.most_terms
    unit_weights = not np.count_nonzero(weights != 1.0)
    problem = Problem(
        x=padded(x),
        y=y,
        weights=weights,
        ww=ww,
        means=np.empty(q),
        scale=np.empty(1),
        residuals=np.empty((q, n)),
        total_weight=float(n) if unit_weights else add_up(weights),
        unit_weights=unit_weights,
        optlevel=options.optlevel,
        constants=options.constants,
        repair=repair,
    )
    terms = Terms(
        directions=np.zeros((most + 1, p)),
        loadings=np.zeros((most + 1, q)),
        values=np.zeros((most + 1, n)),
        status=np.zeros(most + 1, np.int64),
        edf=np.zeros(most),
        sorts=np.zeros(most + 1, np.int64),
        knots=np.empty((most + 2, n)),
        orders=np.empty((most + 2, n), np.uint32),
        losses=np.zeros(most),
        scores=np.empty(most),
        ranking=np.empty(most, np.uint32),
    )
    direction = np.zeros(padded_width(p))
    work = Work(
        target=np.empty(n),
        positive_weights=weights if unit_weights else np.maximum(weights, TINY),
        row_values=np.empty(n),
        slopes=np.empty(n),
        step=np.empty(p),
        trial_direction=direction[1 : p + 1],
        padded_direction=direction,
        sorted_target=np.empty(n),
        sorted_weights=weights if unit_weights else np.empty(n),
        smooth=np.empty(n),
        saw_ties=np.zeros(1, np.bool_),
        pools=np.empty((n, WIDTH)),
        sorting=SortSpace.allocate(max(n, most)),
        stepping=StepSpace.allocate(p),
        smoother=smoother.space.allocate(n, options, unit_weights, repair),
    )
    return problem, terms, work
