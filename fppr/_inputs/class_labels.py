"""Class labels as indicator responses, and the way from fitted indicators to decisions."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import check_choice
from .._base.arrays import Floats, Labelled
from .._base.limits import check_memory
from .._base.tables import Table, as_table, check_finite
from .._base.text import listing
from .._base.warnings import warn
from .._formula.collation import collated
from .screening import screen_classes
from .training_data import Training

PROBABILITY_FLOOR = 0.001


def check_decision(decision: object) -> None:
    check_choice(decision, "decision", ("risk", "argmax"))


def probabilities(indicators: Floats) -> Floats:
    """Floor fitted indicators, (classes, n), and make each row's add up to 1."""
    floored = np.maximum(indicators, PROBABILITY_FLOOR)
    return floored / floored.sum(axis=0)


class Classes(NamedTuple):
    labels: pd.Index  # Sorted.
    loss: Floats  # The loss of predicting the column's class when the row's is true.
    weighting: str

    @property
    def has_default_loss(self) -> bool:
        return np.array_equal(self.loss, 1 - np.eye(len(self.loss)))

    def response_weights(self, data: Training) -> Floats:
        """Return each class's mean case weight, or its reciprocal, times its total loss."""
        codes = data.y.argmax(axis=0)
        counts = np.bincount(codes)
        totals = np.bincount(codes, data.weights)
        if np.count_nonzero(totals) < 2:
            raise ValueError("weights is zero in all classes but one; at least two must count")
        if not totals.all():
            warn(
                f"the weights of class {listing(self.labels[totals == 0])} are all zero, so it is "
                "not learnt. Drop those rows, or give them weight."
            )
        with np.errstate(all="ignore"):
            means = totals / counts
            reciprocals = np.where(totals > 0, counts / totals, 0)
            factor = means if self.weighting == "corrected" else reciprocals
            ww = factor * self.loss.sum(axis=1)
        if not (np.isfinite(means).all() and np.isfinite(ww).all()):
            raise ValueError(
                "weights or loss is too large or small to add up; divide it by its mean"
            )
        return ww

    def choose(self, scores: Floats, chances: Floats, decision: str) -> NDArray[np.intp]:
        """Return the number of the class with the greatest score, or with the least risk."""
        check_decision(decision)
        if decision == "argmax" or self.has_default_loss:
            return scores.argmax(axis=0)  # With the default loss, rounding must not part the two.
        risks = sum(losses[:, None] * p for losses, p in zip(self.loss, chances, strict=True))
        return np.argmin(risks, axis=0)

    def decide(
        self, scores: Floats, chances: Floats, decision: str, rows: pd.Index | None
    ) -> Labelled:
        """Return the labels that `choose` picks, and a missing label where scores are NaN."""
        codes = self.choose(scores, chances, decision)
        missing = np.isnan(scores).any(axis=0)
        labels = self.labels
        can_be_missing = rows is not None and not isinstance(labels.dtype, np.dtype)
        if missing.any() and not can_be_missing:
            labels = labels.astype(object)
        chosen = pd.Series(labels[codes], index=rows).mask(missing)
        return chosen.to_numpy() if rows is None else chosen

    def wrap(self, chances: Floats, rows: pd.Index | None) -> Labelled:
        table = np.ascontiguousarray(chances.T)
        return table if rows is None else pd.DataFrame(table, index=rows, columns=self.labels)


def holds_categories(labels: pd.Series) -> bool:
    kind = pd.api.types.infer_dtype(labels, skipna=True)
    return kind in ("string", "bytes", "categorical", "boolean")


def encode(labels: pd.Series, name: str, loss: object, weighting: str) -> tuple[Classes, Table]:
    """Return the sorted classes, and a column of indicators for each."""
    check_choice(weighting, "weighting", ("corrected", "friedman"))
    if labels.isna().any():
        row = labels.index.to_list()[int(np.argmax(labels.isna()))]
        raise ValueError(f"{name} has a missing label, first at row {row!r}. Remove that row.")
    try:
        codes, found = pd.factorize(labels)
    except TypeError as error:
        raise ValueError(f"{name} must hold one hashable label for each row") from error
    blank = [k for k, label in enumerate(found) if isinstance(label, str) and not label.strip()]
    if blank:
        raise ValueError(
            f"{name} is blank in {np.isin(codes, blank).sum()} rows, and a blank is no class. Make "
            "those cells missing, as with fppr.read_csv(na_values=''), or give them a label."
        )
    order = sorting(found)
    k = len(found)
    if k < 2:
        raise ValueError(
            f"{name} has {'only one class' if k else 'no rows'}; at least two classes are needed"
        )
    screen_classes(name, found[order], len(codes))
    check_memory(8 * k * (k + len(codes)), f"{name}, with {k} classes,")
    indicators = (codes[:, None] == order).astype(np.float64)
    classes = Classes(found[order], _loss_matrix(loss, found[order]), weighting)
    return classes, Table(indicators, classes.labels.to_list(), None, False)


def sorting(labels: pd.Index) -> NDArray[np.intp]:
    """Return the positions that put distinct labels in R's order. Categories have their own."""
    if labels.inferred_type == "string":
        return labels.get_indexer(collated(labels.to_list()))
    try:
        return labels.argsort()
    except TypeError:  # Labels that cannot be compared go by type, and then by text.
        keys = [(type(label).__name__, str(label)) for label in labels]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def _loss_matrix(loss: object, labels: pd.Index) -> Floats:
    k = len(labels)
    if loss is None:
        return 1 - np.eye(k)
    table = as_table(loss, "loss")
    if table.values.shape != (k, k):
        shape = " by ".join(map(str, table.values.shape))
        raise ValueError(
            f"loss must have shape {k} by {k}, a row and a column for each class, not {shape}"
        )
    check_finite(table, "loss")
    matrix = table.values.copy()
    if isinstance(loss, pd.DataFrame):
        rows, columns = (_positions(list(axis), list(labels)) for axis in loss.axes)
        matrix = matrix[np.ix_(rows, columns)]
    if (matrix < 0).any():
        raise ValueError("loss has a negative entry")
    if matrix.diagonal().any():
        raise ValueError("loss must be 0 on its diagonal, where the prediction is right")
    if not matrix.any():
        raise ValueError("loss is all zero, so no decision is better than another")
    return matrix


def _positions(given: list[Hashable], labels: list[Hashable]) -> list[int]:
    if missing := [label for label in labels if label not in given]:
        raise ValueError(
            f"the rows and columns of loss must be the classes; missing: {listing(missing)}"
        )
    return [given.index(label) for label in labels]
