"""Whether a fit of `ppr` survives changes to X at the level of rounding."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._base.arguments import check_whole
from .._base.arrays import Floats
from .._base.hints import (
    Seed,
)
from .._base.warnings import collect_warnings
from .._inputs.folds import generator
from .._inputs.training_data import Training, near_one
from .._numerics.fit_options import Options
from .._results.parallel import portable, run_fits
from .._storage.pickles import Stored
from .._storage.records import register
from ..smart import SmartFit
from .fitting import fit_path

_STABLE_WITHIN = 0.05
_DIRECTIONS_WITHIN = 0.01  # An entry that moves less keeps two decimals.


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity(Stored):
    """What `PPRModel.sensitivity` found.

    Attributes
    ----------
    gof : ndarray of shape (repeats,)
        Of each refit.
    prediction_spread : float
        How far the fitted values moved in the refit that moved them most: their root mean square
        change, over the standard deviation of y.
    is_stable : bool
        Whether that spread is below 0.05, and every `gof` is within 5% of the model's.
    direction_spread : float
        The largest change in an entry of `alpha`, whose directions have length 1. The terms of a
        refit are first matched to the model's, in order and in sign. Directions can move much
        even where the fitted values do not, so look at this before you interpret them.

    Examples
    --------
    >>> import fppr
    >>> fppr.ppr([1, 2, 3], [3, 1, 0], nterms=1).sensitivity(2)
    Stable. In 2 refits with X moved in its last bits, gof ran from 0.1667 to 0.1667,
    ...
    """

    gof: Floats
    prediction_spread: float
    is_stable: bool
    direction_spread: float

    def __repr__(self) -> str:
        lines = [
            f"{'Stable' if self.is_stable else 'Not stable'}. In {self.gof.size} refits with X "
            f"moved in its last bits, gof ran from {self.gof.min():.4g} to {self.gof.max():.4g},",
            f"and predictions moved by up to {self.prediction_spread:.2g} of y's spread.",
        ]
        if not math.isnan(self.direction_spread):
            lines.append(
                f"The entries of the directions moved by up to {self.direction_spread:.2g}."
            )
        return "\n".join([*lines, self._advice()])

    def _advice(self) -> str:
        if not self.is_stable:
            return "Rounding decides this model: do not interpret its directions. Try fppr.ppr_gam."
        if self.direction_spread > _DIRECTIONS_WITHIN:
            return (
                "Rounding changes the predictions little, but do not quote the directions closely."
            )
        return "Rounding does not change this model much."


def measure_sensitivity(
    data: Training,
    options: Options,
    solution: SmartFit,
    repeats: int,
    random_state: Seed,
    n_jobs: int | None,
    progress: bool | None,
) -> Sensitivity:
    seeds = generator(random_state).integers(2**63, size=check_whole(repeats, "repeats", 1))
    jobs = [(portable(data), options, solution.fitted, _alpha(solution), seed) for seed in seeds]
    with collect_warnings():  # The fit itself gave these.
        gof, moves, turns = np.array(run_fits(_refit, jobs, n_jobs, progress)).T
    exact = 1e-12 * data.y.shape[1] * solution.model.ys * solution.model.ys  # Then gof is rounding.
    is_alike = np.isclose(gof, solution.gof, _STABLE_WITHIN, exact).all()
    is_stable = bool(is_alike and moves.max() < _STABLE_WITHIN)
    return Sensitivity(gof, float(moves.max()), is_stable, float(turns.max()))


def _refit(
    data: Training, options: Options, fitted: Floats, alpha: Floats, seed: int
) -> tuple[float, float, float]:
    """Return a refit's gof, and how far its fitted values and its directions moved."""
    values, which = np.unique(data.x, return_inverse=True)
    steps = np.random.default_rng(seed).integers(-2, 3, values.size)
    moved = values + steps * np.spacing(values) * (values != 0)
    x = moved[which].reshape(data.x.shape)
    (solution,) = fit_path(data._replace(x=x), options, [options.nterms])
    squares = data.ww @ ((solution.fitted - fitted) / (solution.model.ys or 1.0)) ** 2
    move = math.sqrt(np.average(squares, weights=near_one(data.weights)))
    return solution.gof, move, _largest_change(alpha, _alpha(solution))


def _alpha(solution: SmartFit) -> Floats:
    return solution.model.original_axes()[0]


def _largest_change(before: Floats, after: Floats) -> float:
    """Match two sets of directions, (terms, p), and return the largest change in an entry."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and `ppr` needs no scipy.

    changes = np.minimum(
        *(np.abs(before[:, None] - sign * after).max(axis=2) for sign in (1.0, -1.0))
    )
    return float(changes[linear_sum_assignment(changes)].max())


register("sensitivity", Sensitivity)
