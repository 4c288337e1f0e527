"""Fits every setting to every fold, and refits the chosen one."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from ..._base.arguments import check_choice, check_whole, given_x
from ..._base.arrays import Floats
from ..._base.hints import (
    Contrasts,
    Data,
    Folds,
    Frame,
    Grid,
    NaAction,
    PerRow,
    ResponseWeights,
    Rule,
    Seed,
    SmoothingOptions,
    Subset,
    TaskName,
    Weighting,
)
from ..._base.warnings import collect_warnings
from ..._inputs.class_labels import probabilities
from ..._inputs.folds import Split, generator, read_folds
from ..._inputs.model_data import ModelData
from ..._inputs.options import read_options
from ..._inputs.task import read_task
from ..._inputs.training_data import Training, near_one
from ..._numerics.fit_options import Options
from ..._results.calls import as_arguments, response_arguments
from ..._results.parallel import portable, run_fits
from ..._results.scores import task_remarks
from ..classification import PPRClassification
from ..fitting import fit_path, warn_of_result
from ..model import PPRModel
from .model import PPRCrossValidation, choices


def ppr_cv(
    x: Data | str | None = None,
    y: Data | None = None,
    *,
    formula: str | None = None,
    max_terms: int = 6,
    folds: Folds = 5,
    grid: Grid | None = None,
    choose: Rule = "best",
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
    **options: Unpack[SmoothingOptions],
) -> PPRCrossValidation:
    """Choose the number of terms, and optionally other options, by cross-validation.

    Pruning passes through every size, so each fold is fitted once for each setting.

    Parameters
    ----------
    x, y, formula
        As for `ppr` or `ppr_classify`.
    max_terms : int, default 6
        The number of terms to grow. Every size up to it is tried.
    folds : int, labels, splitter or iterable of (train, test) positions, default 5
        A number deals the rows out at random, evenly by class. Labels give each row's fold;
        with a formula, a column's name will do. A splitter is any object with
        scikit-learn's ``split(X, y, groups)``, such as ``TimeSeriesSplit()``.
    grid : dict of lists, or list of such dicts, optional
        Options of `ppr` to try in every combination, such as ``{"bass": [0, 5]}``.
    choose : {"best", "one_se"}, default "best"
        Which choice to refit on all rows.
    groups : array_like of shape (n,), or str, optional
        Rows of one group stay in one fold. With a formula, a column's name will do.
    task : {"auto", "regression", "classification"}, default "auto"
        "auto" classifies if y holds text, categories or booleans.
    weights, ww, loss, weighting
        As for `ppr` or `ppr_classify`.
    random_state : int, Generator or None, default 0
        Seeds the folds. The results do not depend on `n_jobs` or on joblib's backend.
    n_jobs : int, optional
        The number of fits at a time, on threads unless joblib is configured otherwise.
    progress : bool, optional
        Whether long runs show a progress bar. By default, on a terminal or in a notebook.
    data, subset, na_action, contrasts, **options
        As for `ppr`.

    Returns
    -------
    PPRCrossValidation

    Examples
    --------
    >>> import fppr, numpy as np
    >>> x = np.random.default_rng(0).normal(size=(300, 3))
    >>> cv = fppr.ppr_cv(x, np.tanh(x[:, 0]) + x[:, 1] ** 2, max_terms=2)
    >>> cv.best
    {'nterms': 2, 'max_terms': 2}
    """
    max_terms = check_whole(max_terms, "max_terms", 1)
    check_choice(choose, "choose", ("best", "one_se"))
    varied = _combinations(grid)
    tried = [_options(max_terms, {**options, **changes}) for changes in varied]
    given = read_task(
        given_x(x, formula), y, task=task, r=tried[0].r,
        weights=weights, ww=ww, loss=loss, weighting=weighting, groups=groups, folds=folds,
        data=data, subset=subset, na_action=na_action, contrasts=contrasts,
    )  # fmt: skip
    splits = read_folds(given, folds, generator(random_state))

    training = given.data
    classify = given.classes is not None
    shared = portable(training)
    jobs = [(shared, split, one, classify) for one in tried for split in splits]
    errors = np.array(run_fits(_held_out_errors, jobs, n_jobs, progress))
    errors = errors.reshape(len(tried), len(splits), max_terms)
    errors = errors.swapaxes(0, 1).reshape(len(splits), -1)  # A row for each split.
    shares = np.array([near_one(training.weights)[test].sum() for _, test in splits])
    mean = np.average(errors, axis=0, weights=shares)
    se = np.sqrt(np.average((errors - mean) ** 2, axis=0, weights=shares) / (len(splits) - 1))

    sizes = range(1, max_terms + 1)
    candidates = [
        {"nterms": size, "max_terms": max_terms} | {name: getattr(one, name) for name in changes}
        for one, changes in zip(tried, varied, strict=True)
        for size in sizes
    ]
    winner = candidates[choices(candidates, mean, se)[choose]]
    chosen = read_options({**options, **winner})
    with collect_warnings():  # The folds have given these already.
        (solution,) = fit_path(training, chosen, [chosen.nterms])
    warn_of_result(training, chosen, solution)
    model = PPRModel(ModelData.of(training), chosen, solution)
    refitted = PPRClassification(model, given.classes) if given.classes else model
    unusual = _options(max_terms, {**options}).changed()
    fixed = {name: value for name, value in unusual.items() if name in options}
    others = {
        "grid": grid,
        "choose": choose,
        "groups": groups,
        "task": task,
        "random_state": random_state,
    }
    typed = as_arguments(others, ppr_cv.__kwdefaults__)
    typed += response_arguments(training, given.classes)
    remarks = task_remarks(task, given)
    return PPRCrossValidation(
        refitted, candidates, mean, se, len(splits), choose, fixed, remarks, typed
    )


def _combinations(grid: Grid | None) -> list[dict[str, Any]]:
    parts = [grid or {}] if grid is None or isinstance(grid, Mapping) else grid
    combinations = []
    for part in parts:
        if not isinstance(part, Mapping):
            raise ValueError("grid must be a dict of lists, or a list of such dicts")
        lists: list[Any] = [[values] if np.isscalar(values) else values for values in part.values()]
        combinations += [dict(zip(part, row, strict=True)) for row in itertools.product(*lists)]
    if not combinations:
        raise ValueError("grid has no combination to try: one of its lists is empty")
    return combinations


def _options(max_terms: int, changes: dict[str, Any]) -> Options:
    if changes.keys() & {"nterms", "max_terms"}:
        raise ValueError(
            "ppr_cv tries every nterms up to its one max_terms; do not set or vary them"
        )
    options = read_options(changes | {"nterms": 1, "max_terms": max_terms})
    if options.optlevel == 0:
        raise ValueError("optlevel=0 does not prune, so there are no sizes to choose from")
    return options


def _held_out_errors(data: Training, split: Split, options: Options, classify: bool) -> Floats:
    """Return the mean held-out error with 1, 2, ... terms."""
    train, test = split
    path = fit_path(data.rows(train), options, range(options.most_terms, 0, -1))
    x = data.x[test]
    y = data.y[:, test]
    errors = []
    for solution in reversed(path):
        predicted = solution.model.predict(x)
        with np.errstate(over="ignore", invalid="ignore"):
            if classify:
                losses = -np.log((probabilities(predicted) * y).sum(axis=0))
            else:
                losses = (data.ww[:, None] * (y - predicted) ** 2).sum(axis=0)
            errors.append(np.average(losses, weights=near_one(data.weights[test])))
    if not np.max(errors) < 1e150:
        raise ValueError("the held-out errors are too large to square; rescale y")
    return np.array(errors)
