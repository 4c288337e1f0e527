"""The fitted model that `fppr.ppr_gam` returns."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._base.arguments import check_level, either
from ..._base.arrays import Floats, Labelled
from ..._base.hints import Data, Decision, NewRows, TermPair
from ..._display.canvas import Canvas
from ..._display.summary import Summary
from ..._inputs.classes import Classes, check_decision
from ..._inputs.training import Responses, Training
from ..._storage.records import register
from ..effects import Outcomes
from ..result import describe_call
from ..scores import Scores, score, training_sections
from ..with_terms import TermResult, by_term
from . import summary
from .curves import Curve, term_curve
from .families import Forecast
from .quantities import Average, Entries, Means
from .refit import GamChanges, refit
from .rows import (
    AskedRows,
    read_rows,
    rows_without_offset,
    training_fit,
    usual_offset,
    value_per_row,
)
from .stored.records import GamFit, GamOptions
from .stored.registry import register_gam_records
from .uncertainty import estimate
from .views import draw_residuals, draw_terms

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PPRGam(TermResult):
    """A fitted penalised projection pursuit model. `fppr.ppr_gam` makes one.

    Its terms fall in importance, and the largest entry of each direction is positive. Intervals
    are conditional on the number of terms.

    Examples
    --------
    >>> import fppr
    >>> fit = fppr.ppr_gam("log(perm) ~ area + peri + shape", data=fppr.load_rock())
    >>> fit.family, fit.mu
    ('gaussian', 1)
    """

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
        """The number of terms."""
        return len(self._fit.posterior.predictor.terms)

    @property
    def alpha(self) -> Labelled:
        """The directions in the original units, (p, terms), each of length 1."""
        directions = self._fit.posterior.axes[0]
        return by_term(directions.T.copy(), None if self._data.labels is None else self.xnames)

    @property
    def edf(self) -> Floats:
        """The effective degrees of freedom of each term's curve: 1 for a line."""
        posterior = self._fit.posterior
        return posterior.edf[list(posterior.predictor.terms)]

    @property
    def scale(self) -> float:
        """The dispersion: for "gaussian", the residual variance."""
        return self._fit.posterior.scale

    @property
    def deviance(self) -> float:
        """Twice the loss against a perfect fit: for "gaussian", the residual sum of squares."""
        return summary.deviance(self._fit)

    @property
    def aic(self) -> float:
        """Akaike's criterion, with all effective degrees of freedom. NaN for "quasipoisson"."""
        return summary.aic(self._fit)

    @property
    def fitted_values(self) -> Labelled:
        """The mean for the training rows: for two classes, the probability of the second."""
        return self._wrap(self._data.pad(self._fitted), self._data.labels)

    @property
    def residuals(self) -> Labelled:
        """y minus `fitted_values`."""
        residuals = self._fit.observed.y - self._fitted
        return self._wrap(self._data.pad(residuals), self._data.labels)

    @property
    def ridge_functions(self) -> list[Curve]:
        """Each term's curve, which can be called and has a band."""
        return [Curve._of(self._fit, term) for term in range(self.mu)]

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
        array([[1.1],
               [2.9]])
        """
        link = self._fit.family.link
        rows = read_rows(self._fit, either(new, newdata), offset)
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
        shares of `trials`, which is one number or one for each row.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam(range(8), [1, 0, 3, 2, 2, 3, 0, 1], family="poisson")
        >>> fit.predict_interval([2])
        (array([0.]), array([4.]))
        """
        fit = self._fit
        new = either(new, newdata)
        rows = read_rows(fit, new, offset)
        counts = value_per_row(trials, "trials", rows.offset.size, new)
        if not ((counts >= 1) & (counts % 1 == 0)).all():
            raise ValueError("trials must be whole numbers from 1")
        tails = 0.5 + check_level(level) * np.array([[-0.5], [0.5]])
        se = estimate(fit, Means(rows.x, rows.offset, fit.family.link)).se[-1:]
        forecast = Forecast(rows.eta, se**2, counts)
        bounds = fit.family.quantiles(forecast, tails, training_fit(fit).with_weight())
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
        projections = (self._projections(rows) + shift) * stretch
        return by_term(rows.shown(projections).T.copy(), rows.labels)

    def update(self, **changes: Unpack[GamChanges]) -> PPRGam:
        """Fit again with some arguments of `fppr.ppr_gam` changed, as `PPRModel.update` does.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam("log(perm) ~ area + peri", data=fppr.load_rock())
        >>> fit.update(formula=". ~ . + shape", family="t").xnames
        ['area', 'peri', 'shape']
        """
        return PPRGam(refit(self._fit, dict(changes)))

    def summary(self) -> Summary:
        """Return each term's edf and direction, with standard errors, and any cautions.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam("log(perm) ~ area + peri", data=fppr.load_rock()).summary()
        Call:
        ...
        Term 1, edf ...; entries per standard deviation, with 95% intervals:
        ...
        """
        usual = GamOptions._field_defaults
        arguments = [f"{k}={v!r}" for k, v in self.options.items() if v != usual.get(k)]
        sections = summary.sections(self._fit, self.tidy())
        sections += training_sections(self._data, self._scores())
        return Summary(describe_call("ppr_gam", self._data, arguments), sections)

    @property
    def _data(self) -> Training:
        return self._fit.data

    @property
    def _fitted(self) -> Floats:
        return self._fit.family.link.mean(training_fit(self._fit).eta)

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._data.responses.names, self._fit.classes is not None)

    def _arguments(self) -> dict[str, Any]:
        return {k: v for k, v in self._fit.options._asdict().items() if k != "offset"}

    def _scores(self) -> Scores:
        fitted = self._fitted[-len(self._data.y) :]
        data = self._data._replace(ww=np.ones(len(fitted)))
        return score(data, fitted, self._fit.classes, self._fit.posterior.total_edf)

    def _projections(self, rows: AskedRows) -> Floats:
        with np.errstate(all="ignore"):
            return self._fit.posterior.directions @ rows.x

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
        rows = read_rows(self._fit, new, usual_offset(self._fit))
        return self._fit.family.link.mean(rows.eta)[-len(self._data.y) :]

    def _average(self, new: NewRows | None, weights: Floats, level: float | None) -> Floats:
        if level is None:
            return super()._average(new, weights, level)
        link = self._fit.family.link
        rows = read_rows(self._fit, new, usual_offset(self._fit))
        average = estimate(self._fit, Average(rows.x, rows.offset, link, weights))
        bounds = link.moved(average.value, average.margins(level))
        return np.vstack([average.value[None], bounds])[:, -len(self._data.y) :, 0]

    def _entries(self, level: float) -> dict[str, Floats]:
        posterior = self._fit.posterior
        estimates, se, lower, upper = np.zeros((4, *posterior.directions.shape))
        for j, (place, ridge) in enumerate(posterior.predictor.terms.items()):
            entries = estimate(self._fit, Entries(place))
            own = j, ridge.columns  # A constant column is in no direction, and keeps its zeros.
            estimates[own] = entries.value[0]
            se[own] = entries.se[0]
            lower[own], upper[own] = entries.bounds(level)[:, 0]
        alpha = posterior.axes[0]
        return {"alpha": alpha, "estimate": estimates, "se": se, "lower": lower, "upper": upper}

    def _term_values(self, new: NewRows | None) -> tuple[Floats, pd.Index | None]:
        predictor = self._fit.posterior.predictor
        rows = rows_without_offset(self._fit, new)
        values = np.empty((self.mu, len(self._constant()), rows.offset.size))
        for term, u in enumerate(self._projections(rows)):
            values[term] = term_curve(self._fit, term, u).value(predictor)
        return rows.shown(values), rows.labels

    def _constant(self) -> Floats:
        predictor = self._fit.posterior.predictor
        constant = predictor.summands[0].coefficients[:, 0]
        for ridge in predictor.terms.values():  # The curves are shown less their means.
            constant = constant + ridge.coefficients @ ridge.centres
        return self._fit.family.link.shown(predictor.k) @ constant

    def _plots(self, level: float, terms: TermPair | None) -> dict[str, Callable[[Canvas], Figure]]:
        return {
            "terms": partial(draw_terms, self._fit, self._entries(level), level),
            "residuals": partial(draw_residuals, self._fit),
        }


register("gam", PPRGam, is_model=True)
register_gam_records()
