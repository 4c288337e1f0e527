"""Splits rows into folds, and runs many fits through joblib."""

from __future__ import annotations

import numbers
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._arguments import check_whole
from ._data import Columns, Training
from ._task import Task
from ._warnings import collect_warnings, warn

Positions = NDArray[np.intp]
Split = tuple[Positions, Positions]  # Training rows, held-out rows.

_Result = TypeVar("_Result")


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if not (random_state is None or isinstance(random_state, np.random.Generator)):
        random_state = check_whole(random_state, "random_state", 0)
    return np.random.default_rng(random_state)


def random_folds(task: Task, folds: int, rng: np.random.Generator) -> list[Split]:
    """Deal out the rows of positive weight: in whole groups if any, else evenly by class."""
    rows = np.flatnonzero(task.data.weights)
    units = rows if task.groups is None else task.groups[rows]
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    if distinct.size < folds:
        what = "rows of positive weight" if task.groups is None else "groups"
        raise ValueError(
            f"folds={folds} needs at least that many {what}, but there are {distinct.size}"
        )
    order = rng.permutation(distinct.size)
    if task.classes and task.groups is None:
        order = order[np.argsort(task.data.y[:, rows[order]].argmax(axis=0), kind="stable")]
    fold_of_row = (np.argsort(order) % folds)[unit_of_row]
    return [(rows[fold_of_row != fold], rows[fold_of_row == fold]) for fold in range(folds)]


def read_folds(task: Task, folds: Any, rng: np.random.Generator) -> list[Split]:
    """Read a number of folds, a scikit-learn splitter, or pairs of row positions."""
    if isinstance(folds, (numbers.Number, str)) or folds is None:
        return random_folds(task, check_whole(folds, "folds", 2), rng)
    data = task.data
    if hasattr(folds, "split"):
        y = data.y.argmax(axis=0) if task.classes else data.responses.wrap(data.y, None)
        folds = folds.split(data.x, y, task.groups)
    splits = [(_positions(train, data), _positions(test, data)) for train, test in folds]
    if len(splits) < 2:
        raise ValueError("folds must give at least two splits, for a standard error")
    if any(np.intersect1d(train, test).size for train, test in splits):
        raise ValueError("folds has a split that trains on some of its held-out rows")
    return splits


def _positions(rows: Any, data: Training) -> Positions:
    n, positions = len(data.x), np.asarray(rows)
    if positions.dtype == bool and positions.shape == (n,):
        positions = np.flatnonzero(positions)
    usable = positions.ndim == 1 and positions.size and positions.dtype.kind in "iu"
    if not (usable and positions.min() >= 0 and positions.max() < n):
        raise ValueError(f"each side of a split in folds must list row positions from 0 to {n - 1}")
    if not data.weights[positions].any():
        raise ValueError("one side of a split in folds has only rows of zero weight")
    return positions


def portable(data: Training) -> Training:
    """Return the data without what a worker does not need, and might fail to unpickle."""
    return data._replace(predictors=Columns(data.predictors.names, True), labels=None, call=None)


def run_fits(
    fit: Callable[..., _Result],
    jobs: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: bool | None,
) -> list[_Result]:
    """Call `fit` on each job's arguments, and return the results in order.

    Nothing random happens in a job, so the results do not depend on where the jobs run.
    """
    from joblib import Parallel, delayed
    from tqdm import tqdm

    if n_jobs is not None and check_whole(n_jobs, "n_jobs", -(2**16)) == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one fit at a time, or -1 for every core")
    try:
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    except ValueError:  # A backend that hands over its results only at the end.
        parallel = Parallel(n_jobs)
    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    outcomes = parallel(delayed(_with_warnings)(fit, *job) for job in jobs)
    with tqdm(
        outcomes, total=len(jobs), unit="fit", delay=1, leave=False, disable=not progress
    ) as bar:
        results, messages = zip(*bar, strict=True)
    _summarise(messages)
    return list(results)


def _with_warnings(fit: Callable[..., _Result], *arguments: Any) -> tuple[_Result, list[str]]:
    with collect_warnings() as messages:
        return fit(*arguments), messages


def _summarise(messages: Sequence[list[str]]) -> None:
    """Warn once, counting together the messages that differ only in their numbers."""
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for message in (message for of_one_fit in messages for message in of_one_fit):
        counts[examples.setdefault(re.sub(r"\d[\d.e+-]*", "", message), message)] += 1
    if counts:
        warn(
            "\n".join(
                f"In {count} of {len(messages)} fits: {text}" for text, count in counts.items()
            )
        )
