"""How well predictions match the rows, and how a summary says so."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.text import printable
from .._display.summaries import Section, matrix_section
from .._inputs.class_labels import Classes
from .._inputs.model_data import ModelData
from .._inputs.task import Task
from .._inputs.training_data import LeftOut, Training, near_one
from .._numerics.r_build import RBuild


class Scores(NamedTuple):
    r_squared: float
    spreads: Floats  # The standard deviation of each response's residuals.
    log_loss: float | None = None
    accuracy: float | None = None
    confusion: Floats | None = None  # Rows by true class, and by predicted class.


def score(data: Training, fitted: Floats, classes: Classes | None, edf: float = 0.0) -> Scores:
    """Score fitted values, or probabilities, with the case weights. A fit from R lacks those."""
    if not (np.isfinite(data.weights).all() and np.isfinite(data.ww).all()):
        return Scores(math.nan, np.full(len(fitted), math.nan))
    weights = near_one(data.weights) / near_one(data.weights).sum()
    ww = near_one(data.ww)
    centred = data.y - data.mean_response()
    size = np.abs(centred).max() or 1.0  # Keeps the squares finite.
    left = ((data.y - fitted) / size) ** 2 @ weights
    total = (centred / size) ** 2 @ weights
    r_squared = float(1 - ww @ left / (ww @ total)) if ww @ total else math.nan
    n = np.count_nonzero(weights)
    spreads = np.sqrt(left * n / max(n - edf, 0.1 * n)) * size
    if not classes:
        return Scores(r_squared, spreads)
    truth = data.y.argmax(axis=0)
    predicted = classes.choose(fitted, fitted, "risk")
    confusion = np.zeros(classes.loss.shape)
    np.add.at(confusion, (truth, predicted), 1)
    chance_of_truth = (data.y * fitted).sum(axis=0)
    log_loss = -np.log(np.maximum(chance_of_truth, 1e-300)) @ weights
    accuracy = (truth == predicted) @ weights
    return Scores(r_squared, spreads, float(log_loss), float(accuracy), confusion)


def training_sections(data: ModelData, scores: Scores, follows: Section) -> list[Section]:
    rows = describe_rows(data.nobs, data.left_out, data.call is not None)
    return [Section(rows), follows, *score_sections("Training rows", scores, data.responses.names)]


def follows_r(builds: Collection[RBuild], has_ppr: bool = True) -> Section:
    """Say which R a model follows. An ensemble's members may follow several."""
    versions = " and ".join(sorted({r.version for r in builds}))
    platforms = " and ".join(sorted({r.platform for r in builds}))
    if has_ppr:
        return Section(f"Follows R {versions}. Platform: {platforms}.")
    return Section(f"Follows R {versions} in formulas and levels; R has no such fit.")


def score_sections(rows: str, scores: Scores, names: Sequence[Hashable]) -> list[Section]:
    if np.isnan(scores.spreads).any():
        return []
    if scores.confusion is None:
        spreads = ", ".join(f"{spread:.4g}" for spread in scores.spreads)
        return [Section(f"{rows}: R-squared {scores.r_squared:.3f}, residual spread {spreads}.")]
    title = f"{rows}, by true class (rows) and predicted class (columns)"
    return [
        Section(f"{rows}: log loss {scores.log_loss:.3f}, accuracy {scores.accuracy:.3f}."),
        matrix_section(title, names, names, scores.confusion),
    ]


def describe_rows(used: int, left_out: LeftOut | None, has_formula: bool) -> str:
    """Say how many rows were fitted, and where the others went."""
    if left_out is None:  # Arrays lose no rows; a formula may have lost some that were not counted.
        return f"Rows: {used} used." if has_formula else f"Rows: {used} used, 0 dropped."
    counts = sorted(left_out.missing_in.items(), key=lambda pair: -pair[1])
    columns = ", ".join(f"{printable(name)} {count}" for name, count in counts)
    cause = f" for missing values ({columns})" if columns else ""
    subset = f", {left_out.outside_subset} outside the subset" if left_out.outside_subset else ""
    return f"Rows: {used} used, {left_out.incomplete} dropped{cause}{subset}."


def task_remarks(task: str, read: Task) -> list[str]:
    chose_regression = task == "auto" and not read.classes
    if not (chose_regression and np.isin(read.data.y, (0, 1)).all()):
        return []
    return [
        "The response holds only 0 and 1, and was fitted as a regression. For classes, pass "
        "task='classification'."
    ]
