"""Fits an ensemble: several configurations on repeated subsamples, stacked by held-out error."""

from __future__ import annotations

import sys

import numpy as np

from .._base.arguments import check_whole, given_x
from .._base.arrays import Floats
from .._base.hints import (
    BaseName,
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
from .._gam.families import FamilyName
from .._inputs.folds import Split, generator, labelled_folds, random_folds
from .._inputs.task import are_labels, read_task
from .._inputs.training_data import Training
from .._results.calls import as_arguments, describe_call, response_arguments
from .._results.parallel import run_fits
from .._results.scores import score, task_remarks
from .blend import Model, as_chances, outputs
from .conformal import MOST_ROWS, Calibration
from .insight import match_directions, permutation_importance
from .model import Findings, PPREnsemble
from .plan import read_plan


def ppr_ensemble(
    x: Data | str | None = None,
    y: Data | None = None,
    *,
    formula: str | None = None,
    base: BaseName = "ppr",
    family: FamilyName | None = None,
    configurations: Configurations | None = None,
    folds: int | PerRow = 5,
    repeats: int | None = None,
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

    Several kinds of member, or configurations, are fitted to the training rows of repeated folds.
    They are combined with the non-negative weights, adding up to 1, that give the least squared
    error on the held-out rows.

    Parameters
    ----------
    x, y, formula
        As for `ppr` or `ppr_classify`.
    base : {"ppr", "gam"}, default "ppr"
        Whether the members are `ppr` fits, or quick `ppr_gam` fits. Those are slower, and take one
        response of any family.
    family : str, optional
        As for `ppr_gam`, with ``base="gam"``. Weights are relative, unless they are the trials
        of "binomial" proportions.
    configurations : list of dict, optional
        Options for each kind of member, in place of those built in. For "ppr" they are those of
        `ppr`, and two flags: `shrink` confines the directions to those of ridge regression, and
        `extrapolate` lets the ridge functions go on beyond the training rows. For "gam" they are
        `nterms`, `max_terms` and three flags: `reweight` gives the rows random weights,
        `normal_scores` replaces each column by its normal scores, and `additive` fits a curve of
        each column in place of the search.
    folds : int or labels, default 5
        Each member is fitted to all folds but one. Labels give each row's fold, with no repeats.
    repeats : int, optional
        How often the rows are dealt into folds: by default 4 for "ppr", and 2 for "gam".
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
    plan = read_plan(base, family, configurations, repeats, weighting)
    kinds = plan.kinds
    repeats = plan.repeats
    rng = generator(random_state)
    given = read_task(
        given_x(x, formula), y, task=task, **plan.reading,
        weights=weights, ww=ww, loss=loss, weighting=weighting, groups=groups, folds=folds,
        data=data, subset=subset, na_action=na_action, contrasts=contrasts,
    )  # fmt: skip
    training = given.data
    maker, described = plan.maker(given)
    if are_labels(folds, training.call is not None):
        splits = labelled_folds(given, folds)
        folds = len(splits)
        repeats = 1
    else:
        folds = check_whole(folds, "folds", 2)
        splits = [split for _ in range(repeats) for split in random_folds(given, folds, rng)]
    jobs = maker.jobs([train for train, _ in splits], kinds, rng)
    fits = run_fits(type(maker).fit, jobs, n_jobs, progress)
    members = [fits[first : first + len(kinds)] for first in range(0, len(fits), len(kinds))]

    rows = np.flatnonzero(training.weights)
    residuals = _held_out_residuals(training, members, splits, repeats)[:, :, rows]
    shares, r_squared = _stack(training.rows(rows), residuals)
    models = [maker.combined(of_split, shares) for of_split in members]

    held_out_by = np.empty((repeats, len(training.x)), np.intp)
    for number, (_, test) in enumerate(splits):
        held_out_by[number // folds, test] = number
    sample = rng.permutation(rows.size)[:MOST_ROWS]
    mixed = (shares[:, None, None] * residuals).sum(axis=0)
    predicted = training.y[:, rows] - mixed
    searching = [number for number, kind in enumerate(kinds) if kind.searches]
    directed_by = max(searching or range(len(kinds)), key=lambda number: shares[number])
    arguments = {**described, "folds": folds, "repeats": repeats}
    findings = Findings(
        configurations=[str(kind) for kind in kinds],
        shares=shares,
        r_squared=r_squared,
        variables=[name for name, _ in training.predictors.groups],
        importance=permutation_importance(training, models, [test for _, test in splits], rng),
        directions=match_directions([maker.terms(own[directed_by]) for own in members]),
        rows=len(training.x),
        left_out=training.left_out,
        formula=training.call.formula if training.call else None,
        options={"configurations": plan.configurations, **arguments},
        scores=score(
            training.rows(rows),
            as_chances(models[0], predicted) if given.classes else predicted,
            given.classes,
        ),
        remarks=task_remarks(task, given),
        directed_by=directed_by,
    )
    others = {
        "configurations": configurations,
        "groups": groups,
        "task": task,
        "random_state": random_state,
    }
    typed = as_arguments(arguments) + as_arguments(others, ppr_ensemble.__kwdefaults__)
    typed += response_arguments(training, given.classes)
    return PPREnsemble(
        describe_call("ppr_ensemble", training, typed),
        training.predictors,
        training.responses,
        given.classes,
        models,
        Calibration(held_out_by[:, rows[sample]], np.abs(mixed[:, sample])),
        findings,
    )


def _held_out_residuals(
    data: Training, members: list[list[Model]], splits: list[Split], repeats: int
) -> Floats:
    """Return, (configurations, q, n), y less the mean prediction of members that left a row out."""
    predicted = np.zeros((len(members[0]), *data.y.shape))
    for of_split, (_, test) in zip(members, splits, strict=True):
        x = data.x[test]
        predicted[:, :, test] += [outputs(member, x) / repeats for member in of_split]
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
