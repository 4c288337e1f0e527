"""Fits an ensemble: several configurations on repeated subsamples, stacked by held-out error."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import numpy as np

from ..._base.arguments import check_whole, given_x
from ..._base.arrays import Floats
from ..._base.hints import (
    Configurations,
    Contrasts,
    Data,
    Frame,
    NaAction,
    PerRow,
    ResponseWeights,
    Seed,
    Subset,
    TaskName,
    Weighting,
)
from ..._inputs.classes import probabilities
from ..._inputs.folds import Split, are_labels, generator, labelled_folds, random_folds
from ..._inputs.task import read_task
from ..._inputs.training import Training
from ..._numerics.ridge_sum import RidgeSum
from ..parallel import portable, run_fits
from ..result import describe_call
from ..scores import score, task_remarks
from .conformal import MOST_ROWS, Calibration
from .insight import match_directions, permutation_importance
from .members import DEFAULTS, fit_member, read_configurations
from .model import Findings, PPREnsemble


def ppr_ensemble(
    x: Data | str | None = None,
    y: Data | None = None,
    *,
    formula: str | None = None,
    configurations: Configurations | None = None,
    folds: int | PerRow = 5,
    repeats: int = 4,
    groups: PerRow | None = None,
    task: TaskName = "auto",
    weights: PerRow | None = None,
    ww: ResponseWeights | None = None,
    loss: Data | None = None,
    weighting: Weighting = "corrected",
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    data: Frame | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
) -> PPREnsemble:
    """Fit an ensemble that needs no tuning, and is steadier and more accurate than one fit.

    Configurations from nearly linear to flexible are fitted, on standardised predictors, to
    the training rows of repeated folds. They are combined with the non-negative weights, adding
    up to 1, that give the least squared error on the held-out rows.

    Parameters
    ----------
    x, y, formula
        As for `ppr` or `ppr_classify`.
    configurations : list of dict, optional
        Options of `ppr` for each kind of member, in place of the six built in. Two more
        may be set to True: `shrink` confines the directions to those of ridge regression, and
        `extrapolate` lets the ridge functions go on beyond the training rows.
    folds : int or labels, default 5
        Each member is fitted to all folds but one. Labels give each row's fold, with no repeats.
    repeats : int, default 4
        How often the rows are dealt into folds.
    groups, task, weights, ww, loss, weighting, random_state, n_jobs, progress
        As for `ppr_cv`.
    data, subset, na_action, contrasts
        As for `ppr`.

    Returns
    -------
    PPREnsemble

    Examples
    --------
    >>> import fppr, numpy as np
    >>> x = np.random.default_rng(0).normal(size=(200, 3))
    >>> ensemble = fppr.ppr_ensemble(x, np.tanh(x[:, 0]) + x[:, 1] ** 2)
    >>> ensemble.predict([0, 1, 0]).round(1)
    array([1.])
    """
    kinds = read_configurations(configurations)
    repeats = check_whole(repeats, "repeats", 1)
    rng = generator(random_state)
    given = read_task(
        given_x(x, formula), y, task=task, r_version=kinds[0].options.r_version,
        weights=weights, ww=ww, loss=loss, weighting=weighting, groups=groups,
        data=data, subset=subset, na_action=na_action, contrasts=contrasts,
    )  # fmt: skip
    training = given.data
    shared = portable(given.data)
    if are_labels(folds, given):
        splits = labelled_folds(given, folds)
        folds = len(splits)
        repeats = 1
    else:
        folds = check_whole(folds, "folds", 2)
        splits = [split for _ in range(repeats) for split in random_folds(given, folds, rng)]
    jobs = [(shared, train, kind) for train, _ in splits for kind in kinds]
    fits = run_fits(fit_member, jobs, n_jobs, progress)
    members = [fits[first : first + len(kinds)] for first in range(0, len(fits), len(kinds))]

    rows = np.flatnonzero(training.weights)
    residuals = _held_out_residuals(training, members, splits, repeats)[:, :, rows]
    shares, r_squared = _stack(training.rows(rows), residuals)
    models = [_combine(of_split, shares) for of_split in members]

    held_out_by = np.empty((repeats, len(training.x)), np.intp)
    for number, (_, test) in enumerate(splits):
        held_out_by[number // folds, test] = number
    sample = rng.permutation(rows.size)[:MOST_ROWS]
    mixed = (shares[:, None, None] * residuals).sum(axis=0)
    predicted = training.y[:, rows] - mixed
    findings = Findings(
        configurations=[str(kind) for kind in kinds],
        shares=shares,
        r_squared=r_squared,
        variables=[name for name, _ in training.predictors.groups],
        importance=permutation_importance(training, models, [test for _, test in splits], rng),
        directions=match_directions(
            [of_split[shares.argmax()] for of_split in members], training.ww
        ),
        rows=len(training.x),
        left_out=training.left_out,
        formula=training.call.formula if training.call else None,
        options={
            "configurations": list(map(dict, configurations or DEFAULTS)),
            "folds": folds,
            "repeats": repeats,
        },
        scores=score(
            training.rows(rows),
            probabilities(predicted) if given.classes else predicted,
            given.classes,
        ),
        remarks=task_remarks(task, given),
    )
    return PPREnsemble(
        describe_call("ppr_ensemble", training, [f"folds={folds}", f"repeats={repeats}"]),
        training.predictors,
        training.responses,
        given.classes,
        models,
        Calibration(held_out_by[:, rows[sample]], np.abs(mixed[:, sample])),
        findings,
    )


def _held_out_residuals(
    data: Training, members: list[list[RidgeSum]], splits: list[Split], repeats: int
) -> Floats:
    """Return, (configurations, q, n), y less the mean prediction of members that left a row out."""
    predicted = np.zeros((len(members[0]), *data.y.shape))
    for of_split, (_, test) in zip(members, splits, strict=True):
        x = data.x[test]
        predicted[:, :, test] += [member.owned().predict(x) / repeats for member in of_split]
    if not np.isfinite(predicted).all():
        raise ValueError("a held-out row of x is so extreme that the model overflows; remove it")
    return data.y - predicted


def _stack(data: Training, residuals: Floats) -> tuple[Floats, Floats]:
    """Return the configurations' shares, and the held-out R-squared of each and of their mix."""
    from scipy.optimize import nnls

    centred = data.y - data.mean_response()
    scale = np.sqrt(data.ww[:, None] / data.ww.max() * (data.weights / data.weights.max()))
    largest = np.abs(scale * centred).max()
    if 0 < largest < sys.float_info.min:
        raise ValueError("y is too small for its errors to be compared; rescale it")
    scale /= largest or 1.0
    total = ((scale * centred) ** 2).sum() or 1.0
    columns = (scale * residuals).reshape(len(residuals), -1).T / np.sqrt(total)
    # Asking for a sum near 1, and then normalising, solves the problem with a sum of exactly 1.
    with_sum = np.vstack([columns, np.ones(len(residuals))])
    shares = nnls(with_sum, np.append(np.zeros(len(columns)), 1))[0]
    shares /= shares.sum()
    mixed = np.column_stack([columns, (columns * shares).sum(axis=1)])
    return shares, 1 - (mixed**2).sum(axis=0)


def _combine(members: Sequence[RidgeSum], shares: Floats) -> RidgeSum:
    """Add up the members of one split, which share their scaling and mean, into one model."""
    used = [(member, share) for member, share in zip(members, shares, strict=True) if share > 0]
    return RidgeSum(
        np.vstack([member.directions for member, _ in used]),
        np.vstack([share * member.ys * member.loadings for member, share in used]),
        np.vstack([member.knots for member, _ in used]),
        np.vstack([member.values for member, _ in used]),
        members[0].yb,
        1.0,
        members[0].scaling,
    ).owned()
