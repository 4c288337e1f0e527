"""The fitted model that `fppr.ppr_gam` returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import check_flag, check_level, either
from .._base.arrays import Floats, Labelled
from .._base.hints import ContrastScale, Data, Decision, NewRows, TermPair
from .._base.warnings import warn
from .._display.canvas import Canvas
from .._display.effects import Effect
from .._display.summaries import Section, Summary
from .._inputs.background import Background
from .._inputs.class_labels import Classes, check_decision
from .._inputs.model_data import ModelData
from .._inputs.training_data import Responses, Training
from .._numerics.r_build import DEFAULT_R
from .._results.calls import as_arguments, describe_call, response_arguments
from .._results.effects import Outcomes
from .._results.result import refuse_for_r
from .._results.scores import Scores, follows_r, training_sections
from .._results.updating import with_formula
from .._results.with_terms import TermResult, by_term
from .._storage.records import register
from .families import Forecast
from .inference.anova import anova
from .inference.contrast import contrast
from .inference.extrapolation import warn_if_far
from .inference.indices import named_indices
from .inference.quantities import Average, Means
from .inference.rows import (
    AskedRows,
    background_offset,
    read_rows,
    rows_without_offset,
    training_fit,
    value_per_row,
)
from .inference.standard_errors import estimate, with_halves
from .records import GamFit, GamOptions
from .report import summary, tables
from .report.contributions import constant, contributions
from .report.curves import Curve
from .report.effects import index_effect, with_band
from .report.plots import draw_calibration, draw_residuals, draw_terms
from .report.tables import RandomEffect
from .saving import without_rows
from .terms.random import RandomIntercept
from .update import GamChanges, refit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PPRGam(TermResult):
    """A fitted penalised projection pursuit model. `fppr.ppr_gam` makes one.

    The pursuit's terms fall in importance, and any named indices follow them in `alpha`, `edf`,
    `ridge_functions` and `project`. Unless signs fix it, a direction's largest entry is positive.

    Examples
    --------
    >>> import fppr
    >>> fit = fppr.ppr_gam("log(perm) ~ area + peri + shape", data=fppr.load_rock())
    >>> fit.family, fit.mu
    ('gaussian', 1)
    """

    _has_a_point_for_each_row = False

    def __init__(self, fit: GamFit) -> None:
        self._fit = fit

    @property
    def family(self) -> str:
        """The name of the family."""
        return self._fit.options.family

    @property
    def classes(self) -> NDArray[Any] | None:
        """The sorted classes, or None for numbers."""
        return self._fit.classes.labels.to_numpy(copy=True) if self._fit.classes else None

    @property
    def xnames(self) -> list[Hashable]:
        """The names of the predictors; "X1", "X2", ... if they had none."""
        return list(self._predictors.names)

    @property
    def mu(self) -> int:
        """The number of the pursuit's terms."""
        return len(self._fit.posterior.predictor.pursuit)

    @property
    def alpha(self) -> Labelled:
        """The directions in the original units, (p, terms), each of length 1."""
        directions = self._fit.posterior.axes[0]
        rows = self.xnames if self._data.is_labelled else None
        return by_term(directions.T.copy(), rows, tables.ridge_names(self._fit))

    @property
    def edf(self) -> Floats:
        """The effective degrees of freedom of each ridge's curve: 1 for a line."""
        posterior = self._fit.posterior
        return posterior.edf[list(posterior.predictor.ridges)]

    @property
    def scale(self) -> float:
        """The dispersion: for "gaussian", the residual variance of a row whose weight is 1."""
        return summary.scale(self._fit)

    @property
    def family_parameters(self) -> dict[str, float]:
        """The estimated `theta` of "negbin", `shape` of "gamma", or `power` of "tweedie"."""
        return self._fit.family.parameters

    @property
    def random_effects(self) -> dict[str, RandomEffect]:
        """For each factor in a ``(1 | g)``: its standard deviation, and its levels' intercepts."""
        return tables.random_effects(self._fit)

    @property
    def deviance(self) -> float:
        """The deviance: for "gaussian", the residual sum of squares."""
        return self._fit.statistics.deviance

    @property
    def aic(self) -> float:
        """Akaike's criterion, with all effective degrees of freedom. NaN for "quasipoisson".

        It is conditional on any random intercepts, and so cannot be compared with lme4's.
        """
        return self._fit.statistics.aic

    @property
    def fitted_values(self) -> Labelled:
        """The mean for the training rows: for two classes, the probability of the second."""
        return self._wrap(self._training.pad(self._fitted), self._training.labels)

    @property
    def residuals(self) -> Labelled:
        """y minus `fitted_values`."""
        residuals = self._fit.observed.y - self._fitted
        return self._wrap(self._training.pad(residuals), self._training.labels)

    @property
    def ridge_functions(self) -> list[Curve]:
        """Each term's curve, which can be called and has a band."""
        count = len(self._fit.posterior.predictor.ridges)
        return [Curve._of(self._fit, number) for number in range(count)]

    def predict(
        self,
        new: NewRows | None = None,
        decision: Decision = "risk",
        *,
        offset: Data | float | None = None,
        newdata: NewRows | None = None,
    ) -> Labelled:
        """Predict the mean or, for classes, the label.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame, optional
            As for `PPRModel.predict`.
        decision : {"risk", "argmax"}, default "risk"
            For classes: that of least expected loss, or the most probable.
        offset : array_like of shape (m,), or float, optional
            Stands in for the fit's `offset`, and is needed if that was an array. An ``offset()``
            in the formula is added to it.

        Returns
        -------
        ndarray or Series of shape (m,)

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam(range(6), [2, 4, 6, 8, 10, 12]).predict([2.5]).round(3)
        array([7.])
        """
        check_decision(decision)
        rows = read_rows(self._fit, either(new, newdata), offset)
        mean = rows.shown(self._fit.family.link.mean(rows.eta))
        if self._fit.classes:
            return self._fit.classes.decide(mean, mean, decision, rows.labels)
        return self._wrap(mean, rows.labels)

    def predict_proba(
        self,
        new: NewRows | None = None,
        *,
        offset: Data | float | None = None,
        newdata: NewRows | None = None,
    ) -> Labelled:
        """Return class probabilities, (m, classes).

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam(range(8), list("abbbabbb")).predict_proba([3]).round(2)
        array([[0.25, 0.75]])
        """
        family = self._fit.family
        if not family.has_classes:
            raise ValueError(f"family={self.family!r} has no classes; use predict")
        rows = read_rows(self._fit, either(new, newdata), offset)
        of_proportions = Classes(pd.Index([0, 1]), 1 - np.eye(2), "corrected")
        classes = self._fit.classes or of_proportions
        return classes.wrap(rows.shown(family.link.mean(rows.eta)), rows.labels)

    def confidence_interval(
        self,
        new: NewRows | None = None,
        level: float = 0.95,
        *,
        offset: Data | float | None = None,
        newdata: NewRows | None = None,
    ) -> tuple[Labelled, Labelled]:
        """Return lower and upper pointwise bounds on the mean, shaped like `fitted_values`.

        Examples
        --------
        >>> import fppr, numpy as np
        >>> np.round(fppr.ppr_gam(range(6), [1, 3, 2, 2, 3, 1]).confidence_interval([2]), 1)
        array([[0.9],
               [3.1]])
        """
        link = self._fit.family.link
        rows = self._rows_for_interval(either(new, newdata), offset)
        bounds = estimate(self._fit, Means(rows.x, rows.offset, link)).bounds(level)
        return self._pair(rows, link.bounded(bounds))

    def predict_interval(
        self,
        new: NewRows | None = None,
        level: float = 0.9,
        *,
        offset: Data | float | None = None,
        trials: Data | float = 1,
        newdata: NewRows | None = None,
    ) -> tuple[Labelled, Labelled]:
        """Return lower and upper bounds on a new response, of average weight.

        For counts the bounds are whole, so they cover at least `level`. For "binomial" they are
        shares of `trials`, which is one number or one for each row. A new level of a random
        intercept adds its variance.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam(range(8), [1, 0, 3, 2, 2, 3, 0, 1], family="poisson")
        >>> fit.predict_interval([2])
        (array([0.]), array([4.]))
        """
        fit = self._fit
        new = either(new, newdata)
        rows = self._rows_for_interval(new, offset)
        kept = self._training.kept if new is None else None
        if kept is not None and np.asarray(trials).size == kept.size:
            trials = value_per_row(trials, "trials", kept.size, None)[kept]
        counts = value_per_row(trials, "trials", rows.offset.size, new)
        if not ((counts >= 1) & (counts % 1 == 0)).all():
            raise ValueError("trials must be whole numbers from 1")
        variance = with_halves(fit, Means(rows.x, rows.offset, fit.family.link)).se[-1] ** 2
        for random in fit.posterior.predictor.of_kind(RandomIntercept).values():
            variance += random.sd**2 * (random.codes(rows.x) == random.levels)
        forecast = Forecast(rows.eta, variance, counts)
        bounds = fit.family.interval(forecast, check_level(level), fit.statistics.residual_summary)
        return self._pair(rows, bounds[:, None])

    def project(self, new: NewRows | None = None, *, newdata: NewRows | None = None) -> Labelled:
        """Project rows on the directions, as `PPRModel.project` does.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam(range(6), [12, 10, 8, 6, 4, 2], nterms=1).project([5]).round(6)
        array([[5.]])
        """
        rows = rows_without_offset(self._fit, either(new, newdata))
        _, shift, stretch = self._fit.posterior.axes
        with np.errstate(all="ignore"):
            projections = (self._fit.posterior.directions @ rows.x + shift) * stretch
        return by_term(rows.shown(projections).T.copy(), rows.labels, tables.ridge_names(self._fit))

    def coefficients(self, level: float = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """Return the intercept and the coefficients of ``linear()``, named as by lm.

        Parameters
        ----------
        level : float, default 0.95
        exponentiate : bool, default False
            Whether to give ratios of rates or of odds, in place of their logarithms.

        Returns
        -------
        DataFrame
            `estimate`, `se`, `lower`, `upper` and `p_value`. An aliased column has NaN. With
            several classes there is a row for each class and column, in log odds that add up to 0.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam("log(perm) ~ linear(shape)", data=fppr.load_rock())
        >>> fit.coefficients().round(5)
                     estimate       se    lower     upper  p_value
        (Intercept)   2.87090  0.57772  1.70801   4.03378  0.00001
        shape        10.25429  2.47698  5.26838  15.24019  0.00015
        """
        return tables.coefficients(self._fit, level, check_flag(exponentiate, "exponentiate"))

    def vcov(self) -> pd.DataFrame:
        """Return the covariance of `coefficients`, whose errors are the roots of its diagonal.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam("log(perm) ~ linear(shape)", data=fppr.load_rock()).vcov().round(3)
                     (Intercept)  shape
        (Intercept)        0.334 -1.338
        shape             -1.338  6.135
        """
        return tables.coefficient_covariance(self._fit)

    def anova(self) -> pd.DataFrame:
        """Test each linear term, smooth and index against no effect, with the other terms kept.

        A term is tested together with the interactions that contain it. The test of an index
        allows for its fitted direction. The pursuit's terms were searched for, and so have no test.

        Returns
        -------
        DataFrame
            `edf`; Wald's `statistic`, which is F if the family has a scale and otherwise
            chi-square; and `p_value`.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam("log(perm) ~ s(peri) + linear(area)", data=fppr.load_rock())
        >>> (fit.anova().p_value < 0.01).to_dict()
        {'area': True, 's(peri)': True}
        """
        if not self._fit.posterior.predictor.tested:
            warn(
                "anova has nothing to test: it tests the terms that a formula names with linear(), "
                "s() or index(), and this model has none. For a plain term's effect, use contrast."
            )
        return anova(self._fit)

    def contrast(
        self,
        changes: Mapping[Any, Sequence[object]],
        scale: ContrastScale = "difference",
        data: NewRows | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Compare the average prediction at two settings of some variables.

        Parameters
        ----------
        changes : dict
            For each variable, the value before and the value after; or "iqr", for its first and
            third quartiles. All change together. A named index is set as a variable is, in the
            units of `project`.
        scale : {"difference", "ratio", "odds"}, default "difference"
            Of the two averages, on the scale of the response. "odds" is the ratio of their odds.
        data : DataFrame or array_like, optional
            The rows to average over. By default the training rows, with their weights. The
            interval takes them as given.
        level : float, default 0.95

        Returns
        -------
        DataFrame
            `estimate`, `se`, `lower`, `upper` and `p_value`: one row, or with more than two
            classes one for each.

        Raises
        ------
        ValueError
            If the contrast cannot be estimated, as through an empty cell or to an unknown level.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam("log(perm) ~ linear(shape)", data=fppr.load_rock())
        >>> fit.contrast({"shape": (0.2, 0.3)}).round(4)
                           estimate      se   lower  upper  p_value
        shape: 0.2 to 0.3    1.0254  0.2477  0.5268  1.524   0.0001
        """
        return contrast(self._fit, changes, scale, data, level)

    def update(self, formula: str | None = None, **changes: Unpack[GamChanges]) -> PPRGam:
        """Fit again with some arguments of `fppr.ppr_gam` changed, as `PPRModel.update` does.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam("log(perm) ~ area + peri", data=fppr.load_rock())
        >>> fit.update(". ~ . + shape", family="t").xnames
        ['area', 'peri', 'shape']
        """
        return PPRGam(refit(self._fit, with_formula(changes, formula)))

    def summary(self) -> Summary:
        """Return the coefficients, smooths and directions, with their errors, and any warnings.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam("log(perm) ~ area + peri", data=fppr.load_rock()).summary()
        Call:
        ...
        Term 1, edf ..., recurrence ...; index coefficients (...), with 95% intervals:
        ...
        """
        return self._summary_with(summary.sections(self._fit))

    def __repr__(self) -> str:
        return repr(self._ready_summary())

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self._ready_summary()._repr_html_()

    def _ready_summary(self) -> Summary:
        """Return as much of the summary as needs no more fitting.

        A debugger or a notebook asks for this unbidden, so it must not wait for the halves.
        """
        halves = self._fit.lazy_half_samples
        if halves is None or halves.is_ready:
            return self.summary()
        return self._summary_with(summary.sections_without_errors(self._fit))

    def _summary_with(self, sections: list[Section]) -> Summary:
        fit = self._fit
        shown = {"weights": ...} if self._data.is_weighted else {}
        groups = None if fit.options.groups is None else ...
        others = {"offset": fit.options.offset, "groups": groups}
        arguments = as_arguments(shown | self.options | others, GamOptions._field_defaults)
        if fit.classes:
            arguments += response_arguments(self._data, fit.classes)
        follows = follows_r([DEFAULT_R], has_ppr=False)
        scores = self._scores()
        sections = sections + training_sections(self._data, scores, follows)
        if fit.formula_terms.named and scores.confusion is not None:
            sections.pop()  # A study is not read for its confusion matrix.
        return Summary(describe_call("ppr_gam", self._data, arguments), sections)

    @property
    def _data(self) -> ModelData:
        return self._fit.data

    @property
    def _training(self) -> Training:
        return self._fit.data.training

    @property
    def _fitted(self) -> Floats:
        return self._fit.family.link.mean(training_fit(self._fit).eta)

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._data.responses.names, self._fit.classes is not None)

    def _arguments(self) -> dict[str, Any]:
        options = self._fit.options._asdict()
        return {name: value for name, value in options.items() if name not in ("offset", "groups")}

    def _scores(self) -> Scores:
        return self._fit.statistics.scores

    def _write_for_r(self, path: str | os.PathLike[str]) -> None:
        refuse_for_r("a ppr_gam model")

    def _without_rows(self) -> PPRGam:
        return PPRGam(without_rows(self._fit))

    def _rows_for_interval(self, new: NewRows | None, offset: Data | float | None) -> AskedRows:
        rows = read_rows(self._fit, new, offset)
        if new is not None:
            warn_if_far(self._fit, rows.x)
        return rows

    def _background(self, data: NewRows | None) -> Background:
        if data is not None:
            warn_if_far(self._fit, rows_without_offset(self._fit, data).x)
        return super()._background(data)

    def _residuals(self) -> Floats:
        return self._training.y - self._fitted[-len(self._outcomes.names) :]

    def _wrap(self, values: Floats, labels: pd.Index | None) -> Labelled:
        """Present means, (q, n). Of two classes, only the second is shown."""
        names, named, _ = self._data.responses
        if not self._fit.family.takes_numbers:
            return Responses(names, named, False).wrap(values, labels)
        return Responses(names[-1:], named, True).wrap(values[-1:], labels)

    def _pair(self, rows: AskedRows, bounds: Floats) -> tuple[Labelled, Labelled]:
        lower, upper = rows.shown(bounds)
        return self._wrap(lower, rows.labels), self._wrap(upper, rows.labels)

    def _expected(self, new: NewRows | None) -> Floats:
        rows = read_rows(self._fit, new, self._fit.usual_offset)
        return self._fit.family.link.mean(rows.eta)[-len(self._outcomes.names) :]

    def _average(self, new: NewRows, background: Background, level: float | None) -> Floats:
        fit = self._fit
        rows = read_rows(fit, new, background_offset(fit, background))
        average = Average(rows.x, rows.offset, fit.family.link, background.weights)
        return with_band(fit, average, level)[:, -len(self._outcomes.names) :]

    def _effect(
        self,
        background: Background,
        variables: list[Hashable],
        points: int | None,
        level: float | None,
    ) -> Effect:
        indices = named_indices(self._fit).keys() - set(background.variables)
        if not indices & set(variables):
            return super()._effect(background, variables, points, level)
        if len(variables) > 1:
            raise ValueError("an index has an effect by itself, but no surface with a variable")
        return index_effect(self._fit, background, variables[0], points, level, self._outcomes)

    def _tidy(self, level: float) -> pd.DataFrame:
        return tables.directions(self._fit, level)

    def _contributors(self, count: int) -> list[str]:
        return list(self._fit.posterior.predictor.labels.values())

    def _term_values(self, new: NewRows | None) -> tuple[Floats, pd.Index | None]:
        rows = rows_without_offset(self._fit, new)
        return rows.shown(contributions(self._fit, rows)), rows.labels

    def _constant(self) -> Floats:
        return constant(self._fit)

    def _plots(self, level: float, terms: TermPair | None) -> dict[str, Callable[[Canvas], Figure]]:
        plots: dict[str, Callable[[Canvas], Figure]] = {
            "terms": partial(draw_terms, self._fit, level),
            "residuals": partial(draw_residuals, self._fit),
        }
        if self._fit.family.has_classes:
            plots["calibration"] = partial(draw_calibration, self._fit)
        return plots


register("gam", PPRGam, is_public=True)
