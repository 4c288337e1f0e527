"""Splits rows into folds."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from .._base.arguments import check_whole
from .._base.arrays import Positions
from .._base.hints import (
    Data,
    Seed,
)
from .task import Task, are_labels
from .training_data import Training

Split = tuple[Positions, Positions]  # Training rows, held-out rows.


def generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_whole(random_state, "random_state", 0))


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
        codes = task.data.y[:, rows[order]].argmax(axis=0)
        order = order[np.argsort(codes, kind="stable")]  # One class is dealt after another.
    fold_of_row = (np.argsort(order) % folds)[unit_of_row]
    return [(rows[fold_of_row != fold], rows[fold_of_row == fold]) for fold in range(folds)]


def labelled_folds(task: Task, labels: object) -> list[Split]:
    rows = np.flatnonzero(task.data.weights)
    fold_of_row = task.numbered(labels, "folds")[rows]
    if np.ptp(fold_of_row) == 0:
        raise ValueError("folds must hold at least two different labels")
    return [(rows[fold_of_row != k], rows[fold_of_row == k]) for k in np.unique(fold_of_row)]


def read_folds(task: Task, folds: Any, rng: np.random.Generator) -> list[Split]:
    """Read a number of folds, labels, a scikit-learn splitter, or pairs of row positions."""
    if are_labels(folds, task.data.call is not None):
        return labelled_folds(task, folds)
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


def _positions(rows: Data, data: Training) -> Positions:
    n = len(data.x)
    positions = np.asarray(rows)
    if positions.dtype == bool and positions.shape == (n,):
        positions = np.flatnonzero(positions)
    are_whole = positions.ndim == 1 and positions.dtype.kind in "iu"
    if not (are_whole and positions.size and 0 <= positions.min() <= positions.max() < n):
        raise ValueError(f"each side of a split in folds must list row positions from 0 to {n - 1}")
    if not data.weights[positions].any():
        raise ValueError("one side of a split in folds has only rows of zero weight")
    return positions
