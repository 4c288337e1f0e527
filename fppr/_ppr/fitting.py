"""Runs SMART on checked data, and warns where R's answer is valid but probably unwanted."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from .._base.arrays import Floats
from .._base.limits import check_memory
from .._base.text import listing
from .._base.warnings import warn, warn_of_tiny_weights
from .._formula.arithmetic import column_mean, root_mean_square
from .._inputs.training_data import Training
from .._numerics.fit_options import Options
from .._numerics.r_build import RBuild
from .._numerics.spline import MAX_BASIS
from .._numerics.standardising import Scaling
from .._numerics.workspace import work_bytes
from ..smart import SMOOTHERS, SmartFit
from .repair import fit_sizes

_DWARFING_RATIO = 2e3


def fit_path(
    data: Training,
    options: Options,
    sizes: Sequence[int],
    trace: bool = False,
    scaling: Scaling | None = None,
) -> list[SmartFit]:
    """Fit once, and return the model at each of the falling `sizes`.

    `scaling` takes the place of the one that ``standardize=True`` would learn.
    """
    _check_size(data, options)
    _warn_before(data, options)
    if options.standardize and scaling is None:
        scaling = standardizing(data.x, data.weights, options.r)
    x = scaling.apply(data.x) if scaling else data.x
    # Arrays that were unpickled or memory-mapped can be read-only, which would compile anew.
    y, weights, ww = (
        a if a.flags.writeable else np.array(a) for a in (data.y, data.weights, data.ww)
    )
    solutions = fit_sizes(x, y, weights, ww, options, sizes, _print if trace else None)
    if scaling:
        solutions = [fit._replace(model=fit.model._replace(scaling=scaling)) for fit in solutions]
    return solutions


def fit_one(data: Training, options: Options, trace: bool = False) -> SmartFit:
    """Fit the model of ``options.nterms`` terms."""
    (solution,) = fit_path(data, options, [options.nterms], trace)
    warn_of_result(data, options, solution)
    return solution


def standardizing(x: Floats, weights: Floats, r: RBuild) -> Scaling:
    """Without weights, do the arithmetic of R's ``scale``. A constant column becomes zero."""
    if (weights != 1).any():
        return Scaling.learn(x, weights)
    return Scaling(*np.array([_centre_and_scale(column, r) for column in x.T]).T.copy())


def _centre_and_scale(column: Floats, r: RBuild) -> tuple[float, float]:
    size = math.ldexp(0.5, math.frexp(np.abs(column).max())[1])  # Moves no bit; squares fit.
    centre = column_mean(column / size, r)
    scale = root_mean_square(column / size - centre, r) * size
    varies = (column != column[0]).any() and 0 < scale < math.inf
    return (centre * size, scale) if varies else (column[0], 1.0)


def _print(event: str) -> None:
    print(f"ppr: {event}", flush=True)


def _check_size(data: Training, options: Options) -> None:
    n, p = data.x.shape
    if n >= 2**31:
        raise ValueError(f"x has {n} rows; the limit is {2**31 - 1}")
    what = f"a fit with {n} rows, {p} columns and max_terms={options.most_terms}"
    check_memory(work_bytes(n, p, len(data.y), options, SMOOTHERS[options.sm_method]), what)


def _warn_before(data: Training, options: Options) -> None:
    if options.sm_method == "supsmu":
        warn_of_tiny_weights(data.weights, "weights")
    elif options.sm_method == "spline" and not 2 <= options.df <= MAX_BASIS:
        warn(
            f"df={options.df:g} is out of the spline's reach, so it will get as near as it can. "
            f"Choose df from 2 to {MAX_BASIS}."
        )
    elif options.sm_method == "gcvspline" and not 0.5 <= _mean_weight(data) <= 2:
        warn(
            f"the weights average {_mean_weight(data):.3g}, and gcvspline takes their sum for the "
            "sample size. Unless they count repeated rows, divide them by their mean."
        )
    ends_agree = data.x[0].tolist() == data.x[-1].tolist()  # Spares most fits the whole pass.
    if ends_agree and (data.x == data.x[0]).all():
        warn("every column of x is constant, so the model is the mean of y. Check the predictors.")
    elif data.x.shape[1] > 1 and not options.standardize:
        _warn_of_dwarfing_columns(data)


def _mean_weight(data: Training) -> float:
    """Return the mean weight of the rows that count."""
    return float((data.weights / np.count_nonzero(data.weights)).sum())


def _warn_of_dwarfing_columns(data: Training) -> None:
    columns = data.x[:: len(data.x) // 1000 + 1].T.copy()  # numpy reduces far faster along a row.
    extremes = list(zip(columns.min(axis=1).tolist(), columns.max(axis=1).tolist(), strict=True))
    ranges = sorted(high - low for low, high in extremes if high > low)
    usual = ranges[(len(ranges) - 1) // 2] if ranges else math.inf
    dwarfs = [max(high, -low) > _DWARFING_RATIO * usual for low, high in extremes]
    if any(dwarfs):
        large = itertools.compress(data.predictors.names, dwarfs)
        warn(
            f"the mean or scale of column {listing(large)} dwarfs the spread of the others, which "
            "can make the fit much worse. Pass standardize=True, or centre and scale x."
        )


def warn_of_result(data: Training, options: Options, solution: SmartFit) -> None:
    if solution.grown < options.nterms:
        warn(
            f"growth stopped at {solution.grown} of nterms={options.nterms} terms, as more did not "
            "improve the fit. The other columns of alpha and beta are zero; lower nterms."
        )
    elif solution.grown > options.nterms:
        warn(
            f"optlevel=0 does not prune, so the model keeps all {solution.grown} terms that grew, "
            f"not nterms={options.nterms}. Set max_terms to nterms, or raise optlevel."
        )
    if options.sm_method == "gcvspline":
        spent = options.gcvpen * solution.edf.max()
        total = float(data.weights.sum())
        if spent > 0.75 * total:
            warn(
                f"gcvpen times edf ({spent:.3g}) is near or above the total weight ({total:.3g}), "
                "where GCV breaks down. Lower gcvpen, or use sm_method='spline'."
            )
    if math.isinf(solution.gof):
        warn("y is so large that gof overflows, though the fit is sound. Rescale y to see gof.")
