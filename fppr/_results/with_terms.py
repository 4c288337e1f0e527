"""What a model that is one sum of terms adds: its directions as a table, and each term's part."""

from __future__ import annotations

import abc
from collections.abc import Hashable

import pandas as pd

from .._base.arguments import check_level, either
from .._base.arrays import Floats, Labelled
from .._base.hints import (
    NewRows,
)
from .result import Result


class TermResult(Result):
    """A model that is one sum of terms."""

    @property
    def intercept(self) -> Labelled:
        """What `contributions` add to: a number, or one for each response or class."""
        constant = self._constant()
        return float(constant[0]) if constant.size == 1 else constant

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """Return the directions as a table, with a row for each term and column.

        Parameters
        ----------
        level : float, default 0.95
            Of the intervals, which only a `PPRGam` has.

        Returns
        -------
        DataFrame
            `term`, from 1; `variable`; `alpha`, the entry in the original units; and `estimate`,
            the coefficient of the standardised column in a projection of variance 1, by which
            columns can be compared. In a model from R, which keeps no predictors, it is NaN.
            A `PPRGam` adds its `se`, `lower` and `upper`, and lists each index under its name.
            With half-samples it adds `recurrence`: the share of them that found the term again.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr([1, 2, 3], [6, 4, 2], nterms=1).tidy().round(6)
           term variable  alpha  estimate
        0     1       X1   -1.0      -1.0
        """
        return self._tidy(check_level(level))

    def contributions(
        self, new: NewRows | None = None, *, newdata: NewRows | None = None
    ) -> Labelled:
        """Return each term's part of the prediction. With `intercept` they add up to it.

        For a `PPRGam` the sum is on the link's scale, without the offset, and its named terms
        follow the terms. For `PPRClassification` it is the fitted indicator.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame, optional
            As for `PPRModel.predict`.

        Returns
        -------
        ndarray or DataFrame of shape (m, terms)
            With several responses or classes, (m, responses, terms), or two levels of columns.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr([1, 2, 3], [2, 4, 6], nterms=1)
        >>> (fit.intercept + fit.contributions([2.5])).round(6)
        array([[5.]])
        """
        values, labels = self._term_values(either(new, newdata))
        names = self._contributors(len(values))
        if values.shape[1] == 1:
            return by_term(values[:, 0].T.copy(), labels, names)
        if labels is None:
            return values.T.copy()
        columns = pd.MultiIndex.from_product([self._outcomes.names, names])
        return pd.DataFrame(values.T.reshape(len(labels), len(columns)), labels, columns)

    def _contributors(self, count: int) -> list[str]:
        return term_names(count)

    @abc.abstractmethod
    def _tidy(self, level: float) -> pd.DataFrame: ...

    @abc.abstractmethod
    def _term_values(self, new: NewRows | None) -> tuple[Floats, pd.Index | None]:
        """Return the contributions, (terms, q, m), and the labels of the rows."""

    @abc.abstractmethod
    def _constant(self) -> Floats: ...


def term_names(count: int) -> list[str]:
    return [f"term {number}" for number in range(1, count + 1)]


def by_term(
    values: Floats, rows: pd.Index | list[Hashable] | None, names: list[str] | None = None
) -> Labelled:
    """Present values, (rows, terms), in pandas if the rows have labels."""
    if rows is None:
        return values
    index = pd.Index(rows) if isinstance(rows, list) else rows
    return pd.DataFrame(values, index, names or term_names(values.shape[1]))
