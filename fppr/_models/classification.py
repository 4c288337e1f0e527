"""Classification: a projection pursuit regression on class indicators."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import also_named, check_flag, check_whole
from .._base.arrays import Floats, Labelled
from .._display.canvas import Canvas
from .._display.plots import plot_chances, plot_classes
from .._display.summary import Summary, vector_section
from .._inputs.classes import Classes, probabilities
from .._inputs.options import read_options
from .._inputs.task import read_task
from .._storage.checks import require_that
from .._storage.records import register
from .effects import Outcomes
from .fitting import fit_one
from .regression import PPRModel
from .result import describe_call
from .scores import Scores, score, training_sections
from .with_terms import Wrapper


@also_named(formula="x")
def ppr_classify(
    x: Any,
    y: Any = None,
    *,
    nterms: int = 3,
    weights: Any = None,
    loss: Any = None,
    weighting: str = "corrected",
    trace: bool = False,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Mapping[str, Any] | None = None,
    **options: Any,
) -> PPRClassification:
    """Fit a classifier: `ppr` on the one-hot matrix H of the sorted classes.

    The response weight of class c is ``(sum(w * H[:, c]) / sum(H[:, c])) * sum(loss[c])``. This
    is Pavel Komarov's correction. In his reading of Friedman, the first factor is inverted.

    Parameters
    ----------
    x : array_like of shape (n, p), or str
        The predictors, or a formula.
    y : array_like of shape (n,)
        Labels of any type. Categories sort in their own order.
    nterms : int, default 3
        The number of terms in the final model.
    weights : array_like of shape (n,), or str, optional
        Case weights. Raise those of a rare class to find more of it.
    loss : array_like or DataFrame of shape (classes, classes), optional
        ``loss[c, k]`` is the loss of predicting k when the truth is c; by default 1 off the
        diagonal. A data frame is matched to the classes by its labels.
    weighting : {"corrected", "friedman"}, default "corrected"
        Which response weights to use. "friedman" is Komarov's reading of Friedman's.
    trace, data, subset, na_action, contrasts, **options
        As for `ppr`, except `ww`.

    Returns
    -------
    PPRClassification

    Examples
    --------
    >>> import fppr
    >>> fit = fppr.ppr_classify([1, 2, 3, 7, 8, 9], list("aaabbb"), nterms=1)
    >>> fit.predict([2.5, 8.5]).tolist()
    ['a', 'b']
    """
    checked = read_options(options | {"nterms": nterms})
    training, classes, *_ = read_task(
        x, y, task="classification", r_version=checked.r_version,
        weights=weights, loss=loss, weighting=weighting,
        data=data, subset=subset, na_action=na_action, contrasts=contrasts,
    )  # fmt: skip
    assert classes is not None
    solution = fit_one(training, checked, check_flag(trace, "trace"))
    return PPRClassification(PPRModel(training, checked, solution), classes)


class PPRClassification(Wrapper):
    """A fitted classifier. `fppr.ppr_classify` makes one.

    Examples
    --------
    >>> import fppr
    >>> fit = fppr.ppr_classify([1, 2, 3, 7, 8], list("aaabb"), nterms=1, weights=[1, 1, 1, 2, 4])
    >>> fit.classes.tolist(), fit.ww
    (['a', 'b'], array([1., 3.]))
    """

    _first_of_plot = "terms"

    def __init__(self, regression: PPRModel, classes: Classes) -> None:
        self._regression, self._classes = regression, classes

    @property
    def regression(self) -> PPRModel:
        """The regression on the class indicators."""
        return self._regression

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted classes."""
        return self._classes.labels.to_numpy(copy=True)

    @property
    def loss(self) -> Floats:
        """The loss of predicting the column's class when the row's is true."""
        return self._classes.loss.copy()

    @property
    def ww(self) -> Floats:
        """The response weight of each class."""
        return self._regression.ww

    @also_named(newdata="new")
    def predict_proba(self, new: Any = None) -> Labelled:
        """Return class probabilities: the fitted indicators, floored at 0.001 and renormalised.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame, optional
            As for `PPRModel.predict`.

        Returns
        -------
        ndarray or DataFrame of shape (m, classes)

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_classify([0, 1], ["no", "yes"], nterms=1).predict_proba([0.25]).round(2)
        array([[0.75, 0.25]])
        """
        indicators, rows = self._regression._predict(new)
        return self._classes.wrap(probabilities(indicators), rows)

    @also_named(newdata="new")
    def predict(self, new: Any = None, decision: str = "risk") -> Labelled:
        """Predict classes.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame, optional
            As for `PPRModel.predict`.
        decision : {"risk", "argmax"}, default "risk"
            The class of least expected loss, or of greatest fitted indicator. Without a loss
            matrix they agree.

        Returns
        -------
        ndarray or Series of shape (m,)
            With a missing label for rows that have a missing value.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr_classify([0, 1], ["no", "yes"], nterms=1, loss=[[0, 1], [9, 0]])
        >>> fit.predict([0.25])[0], fit.predict([0.25], decision="argmax")[0]
        ('yes', 'no')
        """
        indicators, rows = self._regression._predict(new)
        return self._classes.decide(indicators, probabilities(indicators), decision, rows)

    def summary(self) -> Summary:
        """Return the regression's summary, the response weights and the training confusion.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_classify([1, 2, 8, 9], list("aabb"), nterms=1).summary()
        Call:
        ...
        Training rows, by true class (rows) and predicted class (columns):
          a b
        a 2 0
        b 0 2
        """
        model, classes, names = self._regression, self._classes, self._regression.ynames
        sections = [
            *model._sections(),
            vector_section(f"Response weights ('ww', {classes.weighting})", names, self.ww),
            *training_sections(model._data, self._scores()),
        ]
        call = describe_call("ppr_classify", model._data, model._options.as_arguments())
        return Summary(call, sections)

    @property
    def _inner(self) -> PPRModel:
        return self._regression

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._regression.ynames, True)

    def _arguments(self) -> dict[str, Any]:
        return self._regression._arguments() | {"weighting": self._classes.weighting}

    def _scores(self) -> Scores:
        return score(self._data, probabilities(self._regression._solution.fitted), self._classes)

    def _expected(self, new: Any) -> Floats:
        return probabilities(self._regression._expected(new))

    def _plots(self, level: float, terms: Any) -> dict[str, Callable[[Canvas], Any]]:
        others = self._regression._plots(level, terms)
        return {"classes": partial(self._plot_classes, terms)} | {
            k: others[k] for k in ("terms", "gofn")
        }

    def _plot_classes(self, terms: Any, canvas: Canvas) -> Any:
        """Draw the rows in the plane of two directions; or along one, with the probabilities."""
        model, solution = self._regression, self._regression._solution
        if terms is None:
            importance = (self.ww * np.abs(solution.model.loadings)).sum(axis=1)
            shown = np.argsort(-importance, kind="stable")[
                : min(2, max(1, solution.grown))
            ].tolist()
        elif np.shape(terms) != (2,):
            raise ValueError(f"terms must be two term numbers, not {terms!r}")
        else:
            shown = [check_whole(term, "each of terms", 1, model.mu) - 1 for term in terms]
        t, codes = model._fitted_projections()[:, shown], model._data.y.argmax(axis=0)
        if len(shown) == 2:
            return plot_classes(t, shown, codes, model.ynames, canvas)
        chances = probabilities(solution.fitted)
        return plot_chances(t[:, 0], shown[0], codes, chances, model.ynames, canvas)


def _check_loaded(model: PPRClassification) -> None:
    require_that(len(model._classes.labels) == model._regression.q, "its classes are invalid")


register("classification", PPRClassification, is_model=True, check=_check_loaded)
