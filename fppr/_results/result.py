"""What every fitted object can do: be read, drawn and saved. Each kind supplies a few hooks."""

from __future__ import annotations

import abc
import copy
import os
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import numpy as np
import pandas as pd

from .._base.arguments import check_choice, check_flag, check_level
from .._base.arrays import Floats
from .._base.hints import (
    NewRows,
    PlotKind,
    TermPair,
)
from .._base.text import listing
from .._display.canvas import Canvas
from .._display.effects import Effect, plot_effects, plot_surface
from .._display.summaries import Summary
from .._inputs.background import Background, read_background, thinned
from .._inputs.training_data import Predictors
from .._storage.files import save_model
from .._storage.pickles import Stored
from .effects import Outcomes, effect_table, partial_effect
from .records import register_parts
from .scores import Scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .._display.canvas import Colours, SomeAxes

Variables = Hashable | Sequence[Hashable]


class Result(Stored, abc.ABC):
    _data: Any  # Its `ModelData`; None in an ensemble.
    _has_a_point_for_each_row: ClassVar[bool] = True

    @property
    def nobs(self) -> int | None:
        """The number of rows that were fitted."""
        return self._data.nobs

    @property
    def formula(self) -> str | None:
        """The formula, or None for a fit to arrays."""
        return self._data.call.formula if self._data.call else None

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of the fit that do not describe data."""
        return copy.deepcopy(self._arguments())

    @property
    def r_squared(self) -> float:
        """The share of y's weighted variance that the model explains on its training rows."""
        return self._scores().r_squared

    @abc.abstractmethod
    def summary(self) -> Summary:
        """Return a summary that prints as text, and as HTML in a notebook."""

    def partial_dependence(
        self,
        variables: Variables,
        data: NewRows | None = None,
        *,
        points: int | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Return the average prediction as one variable, or two, is set to each of its values.

        Parameters
        ----------
        variables : str, or list of two
            Columns of the data, on their own scale whatever a formula makes of them. Or the name of
            one of `ppr_gam`'s indices, which is then set to values of its projection.
        data : DataFrame or array_like, optional
            The rows to average over: at most 2000 of them. By default the training rows, with
            their weights. An ensemble needs it, as does a formula's model that was loaded.
        points : int, optional
            How many values of a number to try: by default 50, or 25 each for two variables.
        level : float, default 0.95
            Of the band, which only a `PPRGam` has.

        Returns
        -------
        DataFrame
            The variables, then `prediction`, and perhaps `lower` and `upper`. For two classes it
            is the probability of the second. With more, or with several responses, a column
            `class` or `response` says which.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr([1, 2, 3], [2, 4, 6], nterms=1).partial_dependence("X1").round(6)
            X1  prediction
        0  1.0         2.0
        1  2.0         4.0
        2  3.0         6.0
        """
        background = self._background(data)
        effect = self._effect(background, _listed(variables, background), points, level)
        return effect_table(effect, self._outcomes)

    def plot(
        self,
        kind: PlotKind | None = None,
        ax: SomeAxes | None = None,
        *,
        variables: Variables | None = None,
        data: NewRows | None = None,
        level: float = 0.95,
        terms: TermPair | None = None,
        title: str | None = None,
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
        color: Colours | None = None,
        show_data: bool = False,
    ) -> Figure:
        """Draw the model with matplotlib, without showing the figure.

        Parameters
        ----------
        kind : str, optional
            Every model has "effects", a panel of `partial_dependence` for each variable, and
            "surface", two variables against each other. The others, with the default first:

            - `PPRModel`: "terms", "gofn", "residuals".
            - `PPRGam`: "terms", with a panel for each part; "residuals"; "calibration" for classes.
            - `PPRClassification`: "classes", "terms", "gofn", "calibration".
            - `PPRCrossValidation`: "errors", and those of its model.
            - `PPREnsemble`: "importance".
        ax : Axes or array of Axes, optional
            Where to draw, with one for each panel. "terms" also takes one for each term, to
            leave out the directions, and "residuals" one for each response.
        variables : str or list, optional
            For "effects": by default all, up to the 36 strongest. For "surface": by default the
            two strongest.
        data, level
            As for `partial_dependence`.
        terms : pair of int, optional
            For "classes": the two terms, numbered from 1. By default the most important.
        title : str, optional
        xlim, ylim : pair of float, optional
            The limits of the main panels.
        color : colour or list of colours, optional
            For curves, classes or responses, in order. For "surface", a colormap will do.
        show_data : bool, default False
            For "effects": whether to draw the training rows, as partial residuals.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr("log(perm) ~ area + peri", data=fppr.load_rock(), nterms=2)
        >>> len(fit.plot().axes), len(fit.plot("effects", title="Rock").axes)
        (4, 2)
        """
        canvas = Canvas(ax, title, xlim, ylim, color)
        plots = self._plots(check_level(level), terms)
        kinds = [*plots, "effects", "surface"]
        chosen = check_choice(kinds[0] if kind is None else kind, "kind", kinds)
        if chosen in plots:
            return plots[chosen](canvas)

        if show_data and (data is not None or self._data is None):
            raise ValueError("show_data draws the training rows, so it cannot go with data=")
        background = self._background(data)
        if variables is None:
            names = self._strongest(background, 2 if chosen == "surface" else 36)
        else:
            names = _listed(variables, background)
        if chosen == "effects":
            effects = [self._effect(background, [name], None, level) for name in names]
            if show_data:
                residuals = self._residuals()[self._outcomes.shown, thinned(background).rows]
                effects = [effect._replace(residuals=residuals) for effect in effects]
            return plot_effects(effects, canvas)
        if len(names) != 2:
            raise ValueError(f"a surface needs two variables, not {listing(names)}")
        return plot_surface(self._effect(background, names, None, None), canvas)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def save(self, path: str | os.PathLike[str], data: bool | None = None) -> None:
        """Write the model to one file that `fppr.load` reads.

        The file holds arrays and JSON, no pickle, and appears whole or not at all.

        A model from `ppr`, `ppr_classify` or `ppr_cv` is as confidential as its data, since its
        curves have a point for each row, from which the rows can be found again. To publish a
        model, use `ppr_gam` or `ppr_ensemble`.

        Parameters
        ----------
        path : str or path-like
            Where to write. An existing file is replaced.
        data : bool, optional
            By default the file keeps what predictions, intervals and tables need. True also keeps
            the training rows. False insists that no row is in the file.

        Raises
        ------
        ValueError
            If the formula uses a function of your own, or a label cannot be stored; or if `data`
            is False for a model that cannot predict without its rows' projections.

        Examples
        --------
        >>> import fppr, pathlib, tempfile
        >>> fit = fppr.ppr([1, 2, 3], [2, 4, 6], nterms=1)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fit.save(pathlib.Path(folder, "line.fppr"))
        ...     fppr.load(pathlib.Path(folder, "line.fppr")).predict([2.5]).round(6)
        array([5.])
        """
        if data is not None and not check_flag(data, "data") and self._has_a_point_for_each_row:
            raise ValueError(
                "data=False cannot be honoured: the curves of a ppr fit have a point for each row, "
                "from which the rows can be found again. Leave data out, and keep the file as "
                "confidential as the data. To publish, use ppr_gam or ppr_ensemble."
            )
        save_model(self if data else self._without_rows(), path)

    def to_r(self, path: str | os.PathLike[str]) -> None:
        """Write a `ppr` fit as R source. In R, ``source(path)$value`` is then a ``ppr`` object.

        R's ``print``, ``summary``, ``plot`` and ``predict`` work on it, and ``predict`` gives this
        model's bits. A classifier gives its regression on the class indicators, and a
        cross-validation its chosen model. The file appears whole or not at all. It has a point for
        each training row, so it is as confidential as the data.

        Parameters
        ----------
        path : str or path-like
            Where to write. An existing file is replaced.

        Raises
        ------
        ValueError
            For what R's ``ppr`` cannot hold: a `ppr_gam`, an ensemble, ``standardize=True``, or
            a function of your own in the formula.

        Examples
        --------
        >>> import fppr, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     fppr.ppr([1, 2, 3], [2, 4, 6], nterms=1).to_r(pathlib.Path(folder, "fit.R"))
        ...     'class = c("ppr")' in pathlib.Path(folder, "fit.R").read_text()
        True
        """
        self._write_for_r(path)

    @abc.abstractmethod
    def _write_for_r(self, path: str | os.PathLike[str]) -> None: ...

    @abc.abstractmethod
    def _without_rows(self) -> Self: ...

    @property
    def _predictors(self) -> Predictors:
        return self._data.predictors

    @property
    @abc.abstractmethod
    def _outcomes(self) -> Outcomes: ...

    @abc.abstractmethod
    def _arguments(self) -> dict[str, Any]: ...

    @abc.abstractmethod
    def _scores(self) -> Scores: ...

    @abc.abstractmethod
    def _plots(self, level: float, terms: TermPair | None) -> dict[str, Callable[[Canvas], Figure]]:
        """Return the model's own kinds of plot, with the default first."""

    @abc.abstractmethod
    def _expected(self, new: NewRows | None) -> Floats:
        """Return the predictions, or the probabilities of the classes: (q, m)."""

    def _residuals(self) -> Floats:
        """Return y less `_expected`, for the rows that were fitted."""
        data = self._data.training
        expected = self._expected(None)
        return data.y - (expected if data.kept is None else expected[:, data.kept])

    def _background(self, data: NewRows | None) -> Background:
        return read_background(self._predictors, self._data, data)

    def _average(self, new: NewRows, background: Background, level: float | None) -> Floats:
        """Return the weighted mean of `_expected`, (1, q), with two more rows for any band."""
        return (self._expected(new) @ background.weights)[None]

    def _effect(
        self,
        background: Background,
        variables: list[Hashable],
        points: int | None,
        level: float | None,
    ) -> Effect:
        average = partial(self._average, level=level)
        return partial_effect(average, background, variables, points, self._outcomes)

    def _strongest(self, background: Background, count: int) -> list[Hashable]:
        """Return, in their own order, the variables that move the average prediction most."""
        names = [name for name in background.variables if name not in background.grouping]
        names = names or background.variables
        if len(names) <= count:
            return names
        averages = (self._effect(background, [name], 7, None).values[0] for name in names)
        moves = [np.ptp(average, axis=-1).max() for average in averages]
        return [names[k] for k in sorted(np.argsort(moves, kind="stable")[-count:])]


def _listed(variables: Any, background: Background) -> list[Hashable]:
    is_name = isinstance(variables, tuple) and variables in background.variables
    is_one = is_name or not pd.api.types.is_list_like(variables)
    names = [variables] if is_one else list(variables)
    if not names:
        raise ValueError(f"name at least one variable, of {listing(background.variables)}")
    return names


def refuse_for_r(what: str) -> NoReturn:
    raise ValueError(
        f"R's ppr cannot hold {what}, so to_r cannot write it. Use save, or fit with fppr.ppr."
    )


register_parts()
