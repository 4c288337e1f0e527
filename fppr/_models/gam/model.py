"""The fitted model that `fppr.ppr_gam` returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._base.arguments import also_named, check_level
from ..._base.arrays import Floats, Labelled
from ..._base.text import listing
from ..._display.canvas import Canvas
from ..._display.summary import Section, Summary, table_section
from ..._inputs.classes import Classes
from ..._inputs.training import Responses, Training
from ..._numerics.scaling import original_axes
from ..._storage.records import register
from ..effects import Outcomes
from ..result import describe_call
from ..scores import Scores, score, training_sections
from ..with_terms import TermResult, by_term
from .curves import Curve, combinations, normal_quantiles
from .families import Multinomial, Spread
from .fit import GamFit, GamOptions
from .records import register_gam_parts
from .refit import refit
from .rows import Rows, read_rows, rows_without_offset, usual_offset, value_per_row
from .views import draw_residuals, draw_terms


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
        return len(self._fit.posterior.edf)

    @property
    def alpha(self) -> Labelled:
        """The directions in the original units, (p, terms), each of length 1."""
        return by_term(self._axes[0].T.copy(), None if self._data.labels is None else self.xnames)

    @property
    def edf(self) -> Floats:
        """The effective degrees of freedom of each term's curve: 1 for a line."""
        return self._fit.posterior.edf.copy()

    @property
    def scale(self) -> float:
        """The dispersion: for "gaussian", the residual variance."""
        return self._fit.posterior.scale

    @property
    def deviance(self) -> float:
        """Twice the loss against a perfect fit: for "gaussian", the residual sum of squares."""
        fit = self._fit
        return 2 * self.scale * float(fit.data.weights @ self._losses(self.scale))

    @property
    def aic(self) -> float:
        """Akaike's criterion, with all effective degrees of freedom. NaN for "quasipoisson"."""
        fit, used = self._fit, self._fit.weights > 0
        family, weights = fit.family, fit.weights[used]
        scale = self.scale * (fit.posterior.degrees / weights.sum() if family.has_scale else 1)
        loss = weights @ self._losses(scale)[used] + family.perfect_loss(
            fit.y[:, used], weights, scale
        )
        return 2 * float(loss + fit.posterior.total_edf + family.has_scale)

    @property
    def fitted_values(self) -> Labelled:
        """The mean for the training rows: for two classes, the probability of the second."""
        return self._wrap(self._data.pad(self._fitted), self._data.labels)

    @property
    def residuals(self) -> Labelled:
        """y minus `fitted_values`."""
        return self._wrap(self._data.pad(self._fit.y - self._fitted), self._data.labels)

    @property
    def ridge_functions(self) -> list[Curve]:
        """Each term's curve, which can be called and has a band."""
        return [Curve._of(self._fit, term) for term in range(self.mu)]

    @also_named(newdata="new")
    def predict(self, new: Any = None, decision: str = "risk", *, offset: Any = None) -> Labelled:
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
        rows = self._rows(new, offset)
        mean = rows.shown(self._fit.family.mean(rows.eta))
        if self._fit.classes:
            return self._fit.classes.decide(mean, mean, decision, rows.labels)
        return self._wrap(mean, rows.labels)

    @also_named(newdata="new")
    def predict_proba(self, new: Any = None, *, offset: Any = None) -> Labelled:
        """Return class probabilities, (m, classes).

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam(range(8), list("abbbabbb")).predict_proba([3]).round(2)
        array([[0.25, 0.75]])
        """
        if not isinstance(self._fit.family, Multinomial):
            raise ValueError(f"family={self.family!r} has no classes; use predict")
        rows = self._rows(new, offset)
        classes = self._fit.classes or Classes(pd.Index([0, 1]), 1 - np.eye(2), "corrected")
        return classes.wrap(rows.shown(self._fit.family.mean(rows.eta)), rows.labels)

    @also_named(newdata="new")
    def confidence_interval(
        self, new: Any = None, level: float = 0.95, *, offset: Any = None
    ) -> tuple[Labelled, Labelled]:
        """Return lower and upper pointwise bounds on the mean, shaped like `fitted_values`.

        Examples
        --------
        >>> import fppr, numpy as np
        >>> np.round(fppr.ppr_gam(range(6), [1, 3, 2, 2, 3, 1]).confidence_interval([2]), 1)
        array([[1.1],
               [2.9]])
        """
        fit, rows, z = self._fit, self._rows(new, offset), normal_quantiles(self._fit, level)
        covariance = fit.posterior.predictor_covariance(rows.x)
        return self._pair(rows, *fit.family.interval(rows.eta, covariance, z))

    @also_named(newdata="new")
    def predict_interval(
        self, new: Any = None, level: float = 0.9, *, offset: Any = None, trials: Any = 1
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
        fit, rows, used = self._fit, self._rows(new, offset), self._fit.weights > 0
        trials = value_per_row(trials, "trials", rows.x, new)
        if not ((trials >= 1) & (trials % 1 == 0)).all():
            raise ValueError("trials must be whole numbers from 1")
        residuals = (fit.y - self._fitted)[-1, used]
        spread = Spread(self.scale, fit.posterior.degrees, residuals, fit.weights[used], trials)
        tails = 0.5 + check_level(level) * np.array([[-0.5], [0.5]])
        variance = fit.posterior.predictor_covariance(rows.x)[0]
        return self._pair(rows, *fit.family.quantiles(rows.eta, variance, tails, spread)[:, None])

    @also_named(newdata="new")
    def project(self, new: Any = None) -> Labelled:
        """Project rows on the directions, as `PPRModel.project` does.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_gam(range(6), [12, 10, 8, 6, 4, 2], nterms=1).project([5]).round(6)
        array([[5.]])
        """
        rows, (_, shift, stretch) = rows_without_offset(self._fit, new), self._axes
        projections = (self._fit.posterior.project(rows.x) + shift) * stretch
        return by_term(rows.shown(projections).T.copy(), rows.labels)

    def update(self, **changes: Any) -> PPRGam:
        """Fit again with some arguments of `fppr.ppr_gam` changed, as `PPRModel.update` does.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_gam("log(perm) ~ area + peri", data=fppr.load_rock())
        >>> fit.update(formula=". ~ . + shape", family="t").xnames
        ['area', 'peri', 'shape']
        """
        return PPRGam(refit(self._fit, changes))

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
        fit, entries = self._fit, self.tidy().set_index("variable")
        aic = "" if math.isnan(self.aic) else f", AIC {self.aic:.5g}"
        facts = f"deviance {self.deviance:.5g}{aic}, scale {self.scale:.4g}"
        sections = [
            Section(f"Family {self.family}: {facts}, total edf {fit.posterior.total_edf:.1f}.")
        ]
        for term, edf in enumerate(self.edf, 1):
            title = (
                f"Term {term}, edf {edf:.2f}; entries per standard deviation, with 95% intervals"
            )
            table = entries[entries["term"] == term].drop(columns=["term", "alpha"])
            sections.append(table_section(title, table.map("{:6.3f}".format)))
        remarks = ["Intervals are conditional on the number of terms." if self.mu else "No terms."]
        if fit.collinear and self.mu:
            remarks.append(
                f"Columns {listing(fit.collinear)} are collinear, so the penalty, not the data, "
                "divides their effect among them."
            )
        remarks += [f"Caution: {caution}" for caution in fit.cautions]
        sections += [*map(Section, remarks), *training_sections(self._data, self._scores())]
        usual = GamOptions(family=None)._asdict()
        arguments = [f"{k}={v!r}" for k, v in self.options.items() if v != usual[k]]
        return Summary(describe_call("ppr_gam", self._data, arguments), sections)

    @property
    def _data(self) -> Training:
        return self._fit.data

    @property
    def _axes(self) -> tuple[Floats, Floats, Floats]:
        return original_axes(self._fit.posterior.terms.directions, self._fit.posterior.scaling)

    @property
    def _fitted(self) -> Floats:
        return self._fit.family.mean(self._rows(None, None).eta)

    @property
    def _outcomes(self) -> Outcomes:
        classes, responses = self._fit.classes, self._data.responses
        return Outcomes(responses.names, classes is not None)

    def _arguments(self) -> dict[str, Any]:
        return {k: v for k, v in self._fit.options._asdict().items() if k != "offset"}

    def _scores(self) -> Scores:
        fitted = self._fitted[-len(self._data.y) :]
        data = self._data._replace(ww=np.ones(len(fitted)))
        return score(data, fitted, self._fit.classes, self._fit.posterior.total_edf)

    def _losses(self, scale: float) -> Floats:
        return self._fit.family.loss(self._fit.y, self._rows(None, None).eta, scale)

    def _rows(self, new: Any, offset: Any) -> Rows:
        return read_rows(self._fit, new, offset)

    def _wrap(self, values: Floats, labels: pd.Index | None) -> Labelled:
        """Present means, (q, n). Of two classes, only the second is shown."""
        names, named, _ = self._data.responses
        if self.family == "multinomial":
            return Responses(names, named, False).wrap(values, labels)
        return Responses(names[-1:], named, True).wrap(values[-1:], labels)

    def _pair(self, rows: Rows, lower: Floats, upper: Floats) -> tuple[Labelled, Labelled]:
        lower, upper = rows.shown(lower), rows.shown(upper)
        return self._wrap(lower, rows.labels), self._wrap(upper, rows.labels)

    def _expected(self, new: Any) -> Floats:
        rows = self._rows(new, usual_offset(self._fit))
        return self._fit.family.mean(rows.eta)[-len(self._data.y) :]

    def _average(self, new: Any, weights: Floats, level: float | None) -> Floats:
        """Add a band, from the average's derivatives by the parameters."""
        if level is None:
            return super()._average(new, weights, level)
        fit, rows = self._fit, self._rows(new, usual_offset(self._fit))
        slopes = fit.family.mean_slopes(rows.eta) * weights
        gradients = sum(
            np.array([jacobian.times(of_mean[:, block]).sum(axis=1) for of_mean in slopes])
            for block, jacobian in fit.posterior.jacobians(rows.x)
        )
        se = np.sqrt((gradients @ fit.posterior.covariance * gradients).sum(axis=1))
        mean = self._fit.family.mean(rows.eta) @ weights
        bounds = fit.family.moved(mean, normal_quantiles(fit, level)[:, None] * se)
        return np.vstack([mean, bounds])[:, -len(self._data.y) :]

    def _entries(self, level: float) -> dict[str, Floats]:
        posterior = self._fit.posterior
        estimate, se = posterior.terms.directions, posterior.direction_errors
        lower, upper = (estimate + z * se for z in normal_quantiles(self._fit, level))
        return {
            "alpha": self._axes[0],
            "estimate": estimate,
            "se": se,
            "lower": lower,
            "upper": upper,
        }

    def _term_values(self, new: Any) -> tuple[Floats, pd.Index | None]:
        rows = rows_without_offset(self._fit, new)
        shown, posterior = combinations(self._fit), self._fit.posterior
        values = np.empty((self.mu, len(shown), len(rows.x)))
        for term, u in enumerate(posterior.project(rows.x)):
            values[term] = posterior.curve(term, u, shown)[0]
        return rows.shown(values), rows.labels

    def _constant(self) -> Floats:
        return combinations(self._fit) @ self._fit.posterior.constant

    def _plots(self, level: float, terms: Any) -> dict[str, Callable[[Canvas], Any]]:
        return {
            "terms": partial(draw_terms, self._fit, self._entries(level), level),
            "residuals": partial(draw_residuals, self._fit),
        }


register("gam", PPRGam, is_model=True)
register_gam_parts()
