"""R's fitted values or predictions as plain numbers, paired with ours."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.arrays import Floats, Mask, Positions
from ..._base.hints import NewRows
from ..._base.tables import Table, as_table, check_finite, from_other_library
from ..._base.text import listing
from ..._numerics.fit_options import Options
from ..._ppr.model import PPRModel
from .evidence import gap_between
from .pairing import by_label

_ROW_NAME_COLUMNS = ("", "X", "Unnamed: 0")  # As readers name the first column of write.csv.
_MOST_DIGITS = 15  # Any more are taken for all of a double's.
_READING_ERROR = 2  # In last bits: not every reader finds the double nearest to a decimal.
_COARSEST = 0.05  # Of y's standard deviation. Coarser digits would let another model pass.


class Numbers(NamedTuple):
    """R's side, for the rows that have a prediction, in our order."""

    values: Floats  # (q, n)
    rounding: Floats  # How far each may be from the number that R had.
    present: Mask  # Which of our rows those are.
    new: NewRows | None
    options: Options | None = None  # Known only if a model gave the numbers.

    @classmethod
    def read(cls, source: object, ours: PPRModel, new: NewRows | None) -> Numbers:
        table = as_table(_with_row_names(from_other_library(source), ours.q), "r_fit")
        check_finite(table, "r_fit", allow_missing=True)
        predicted, labels = ours._predict(new)
        present = _are_complete(predicted)
        values = _in_order_of_responses(table, ours)
        has_value = _are_complete(values)
        _check_counts(has_value, present, "fit" if new is None else "new")

        values = values[:, has_value]
        orders = _orders(table.labels, has_value, labels, present)
        closest = min(orders, key=lambda rows: abs(values[:, rows] - predicted[:, present]).sum())
        values = values[:, closest]
        rounding = _half_of_last_digit(values)
        is_fine_enough = rounding.max() <= _COARSEST * ours.ys / np.sqrt(ours.ww.sum())
        return cls(values, rounding * is_fine_enough, present, new)

    @classmethod
    def predicted_by(cls, model: PPRModel, ours: PPRModel, new: NewRows) -> Numbers:
        numbers = cls.read(model._predict(new)[0].T, ours, new)
        return numbers._replace(rounding=0 * numbers.rounding, options=model._options)

    def counterparts(self, fit: PPRModel) -> Floats:
        return fit._predict(self.new)[0][:, self.present]

    def gap_to(self, fit: PPRModel) -> float:
        return gap_between(self.counterparts(fit), self.values, fit)

    def has_bits_of(self, fit: PPRModel) -> bool:
        return np.array_equal(self.counterparts(fit), self.values)

    def has_digits_of(self, fit: PPRModel) -> bool:
        return bool((np.abs(self.counterparts(fit) - self.values) <= self.rounding).all())


def _are_complete(values: Floats) -> Mask:
    return np.asarray(~np.isnan(values).any(axis=0))


def _with_row_names(source: object, q: int) -> object:
    if not (isinstance(source, pd.DataFrame) and source.shape[1] == q + 1):
        return source
    first = source.columns[0]
    return source.set_index(first) if first in _ROW_NAME_COLUMNS else source


def _in_order_of_responses(table: Table, ours: PPRModel) -> Floats:
    width = table.values.shape[1]
    if width != ours.q:
        named = f" ({listing(table.names)})" if table.names else ""
        raise ValueError(
            f"r_fit has {width} columns{named}, but the fit has {ours.q} responses. Pass only R's "
            "values, with a column for each response."
        )
    if table.names and len(set(table.names)) == width and set(table.names) == set(ours.ynames):
        return table.values.T[list(map(table.names.index, ours.ynames))]
    return table.values.T


def _check_counts(has_value: Mask, present: Mask, rows: str) -> None:
    """Refuse numbers that are too few or too many for the rows.

    R pads its values with NA under na.exclude, and not under na.omit. Either will do.
    """
    if has_value.sum() != present.sum():
        advice = "If they are predictions for other rows, pass those rows as new=."
        raise ValueError(
            f"r_fit has values for {has_value.sum()} rows, but {rows} has {present.sum()} complete "
            f"rows. {advice if rows == 'fit' else 'Pass the rows that R predicted.'}"
        )
    if not present.any():
        raise ValueError("new has no complete row")


def _orders(
    in_r: pd.Index | None, has_value: Mask, labels: pd.Index | None, present: Mask
) -> Iterator[Positions]:
    """Yield the ways to pair R's values with our rows that the labels allow, or refuse."""
    in_place = np.arange(present.sum())
    orders = []
    if in_r is not None and labels is not None:
        names = list(map(str, in_r[has_value]))
        orders = [np.argsort(rows) for rows in by_label(labels[present], names) if rows.min() >= 0]
        if labels[present].equals(in_r[has_value]):
            orders.append(in_place)
        if not (orders or _are_row_numbers(in_r)):
            raise ValueError(
                f"the labels of r_fit ({listing(in_r, 3)}) are not those of the rows "
                f"({listing(labels, 3)}). To pair them by position, pass the values as an array."
            )
    if in_r is None or labels is None or _are_row_numbers(in_r):
        if has_value.size == present.size and (has_value != present).any() and not orders:
            raise ValueError("r_fit has its missing values in other rows than this fit has")
        orders.append(in_place)
    yield from orders


def _are_row_numbers(labels: pd.Index) -> bool:
    return any(labels.equals(pd.RangeIndex(first, first + len(labels))) for first in (0, 1))


def _half_of_last_digit(values: Floats) -> Floats:
    """Allow for rounding to so many significant digits, and to so many decimals."""
    magnitudes = np.floor(np.log10(np.where(values == 0, np.nan, np.abs(values))))
    last_bits = _READING_ERROR * np.spacing(np.abs(values))
    digits = np.full(values.shape, np.inf)
    for count in range(_MOST_DIGITS, 0, -1):
        unit = 10.0 ** (magnitudes + 1 - count)
        digits[~(np.abs(np.rint(values / unit) * unit - values) > last_bits)] = count
    if np.isinf(digits).any() or np.isnan(magnitudes).all():
        return np.zeros(values.shape)
    by_significance = 10.0 ** (magnitudes + 1 - digits.max())
    by_decimals = 10.0 ** np.nanmin(magnitudes + 1 - digits)
    return np.fmax(by_significance, by_decimals) / 2 + last_bits
