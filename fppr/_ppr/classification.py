"""Classification: a projection pursuit regression on class indicators."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import check_flag, check_whole, either, given_x
from .._base.arrays import Floats, Labelled
from .._base.hints import (
    Contrasts,
    Data,
    Decision,
    FitOptions,
    Frame,
    NaAction,
    NewRows,
    PerRow,
    Subset,
    TermPair,
    Weighting,
)
from .._display.canvas import Canvas
from .._display.panels import plot_calibration
from .._display.plots import plot_chances, plot_classes
from .._display.summaries import Summary, vector_section
from .._inputs.class_labels import Classes, probabilities
from .._inputs.model_data import ModelData
from .._inputs.options import read_options
from .._inputs.task import read_task
from .._results.calls import describe_call, response_arguments
from .._results.effects import Outcomes
from .._results.scores import Scores, score, training_sections
from .._storage.checks import require_that
from .._storage.records import register
from .fitting import fit_one
from .model import PPRModel
from .wrapper import Wrapper

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def ppr_classify(
    x: Data | str | None = None,
    y: Data | None = None,
    *,
    formula: str | None = None,
    nterms: int = 3,
    weights: PerRow | None = None,
    loss: Data | None = None,
    weighting: Weighting = "corrected",
    trace: bool = False,
    data: Frame | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    **options: Unpack[FitOptions],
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
    formula, trace, data, subset, na_action, contrasts, **options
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
    checked = read_options({**options, "nterms": nterms})
    task = read_task(
        given_x(x, formula), y, task="classification", r=checked.r,
        weights=weights, loss=loss, weighting=weighting,
        data=data, subset=subset, na_action=na_action, contrasts=contrasts,
    )  # fmt: skip
    assert task.classes is not None
    solution = fit_one(task.data, checked, check_flag(trace, "trace"))
    return PPRClassification(PPRModel(ModelData.of(task.data), checked, solution), task.classes)


class PPRClassification(Wrapper):
    """A fitted classifier. `fppr.ppr_classify` makes one.

    Examples
    --------
    >>> import fppr
    >>> fit = fppr.ppr_classify([1, 2, 3, 7, 8], list("aaabb"), nterms=1, weights=[1, 1, 1, 2, 4])
    >>> fit.classes.tolist(), fit.ww
    (['a', 'b'], array([1., 3.]))
    """

    def __init__(
        self, regression: PPRModel, classes: Classes, training_scores: Scores | None = None
    ) -> None:
        self._regression = regression
        self._classes = classes
        if training_scores:
            self._training_scores = training_scores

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

    def predict_proba(
        self, new: NewRows | None = None, *, newdata: NewRows | None = None
    ) -> Labelled:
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
        indicators, rows = self._regression._predict(either(new, newdata))
        return self._classes.wrap(probabilities(indicators), rows)

    def predict(
        self,
        new: NewRows | None = None,
        decision: Decision = "risk",
        *,
        newdata: NewRows | None = None,
    ) -> Labelled:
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
        indicators, rows = self._regression._predict(either(new, newdata))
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
        model = self._regression
        ww_title = f"Response weights ('ww', {self._classes.weighting})"
        sections = [
            *model._sections(),
            vector_section(ww_title, model.ynames, self.ww),
            *training_sections(model._data, self._scores(), model._follows()),
        ]
        arguments = model._options.as_arguments() + response_arguments(model._data, self._classes)
        return Summary(describe_call("ppr_classify", model._data, arguments), sections)

    @property
    def _inner(self) -> PPRModel:
        return self._regression

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._regression.ynames, True)

    def _arguments(self) -> dict[str, Any]:
        return self._regression._arguments() | {"weighting": self._classes.weighting}

    def _scores(self) -> Scores:
        return self._training_scores

    @cached_property
    def _training_scores(self) -> Scores:
        data = self._data.training
        return score(data, probabilities(self._regression._solution.fitted), self._classes)

    def _without_rows(self) -> PPRClassification:
        return PPRClassification(self._regression._without_rows(), self._classes, self._scores())

    def _expected(self, new: NewRows | None) -> Floats:
        return probabilities(self._regression._expected(new))

    def _plots(self, level: float, terms: TermPair | None) -> dict[str, Callable[[Canvas], Figure]]:
        others = self._regression._plots(level, terms)
        plots: dict[str, Callable[[Canvas], Figure]] = {
            "classes": partial(self._plot_classes, terms),
            "terms": others["terms"],
            "gofn": others["gofn"],
            "calibration": self._plot_calibration,
        }
        return (
            plots if self._data.rows else {"terms": others["terms"]} | plots
        )  # That needs no rows.

    def _plot_calibration(self, canvas: Canvas) -> Figure:
        data = self._data.training
        shown = self._outcomes.shown
        used = data.weights > 0
        chances = probabilities(self._regression._solution.fitted)[shown, used]
        weights = data.weights[used] / data.weights[used].mean()
        names = self._outcomes.names[shown]
        return plot_calibration(chances, data.y[shown, used], weights, names, canvas)

    def _plot_classes(self, terms: TermPair | None, canvas: Canvas) -> Figure:
        """Draw the rows in the plane of two directions; or along one, with the probabilities."""
        model = self._regression
        shown = self._shown_terms(terms)
        t = model._fitted_projections()[:, shown]
        codes = model._training.y.argmax(axis=0)
        if len(shown) == 2:
            return plot_classes(t, shown, codes, model.ynames, canvas)
        chances = probabilities(model._solution.fitted)
        return plot_chances(t[:, 0], shown[0], codes, chances, model.ynames, canvas)

    def _shown_terms(self, terms: TermPair | None) -> list[int]:
        """Return the positions of the terms that were asked for, or of the most important."""
        solution = self._regression._solution
        if terms is None:
            importance = (self.ww * np.abs(solution.model.loadings)).sum(axis=1)
            count = 2 if solution.grown > 1 else 1
            return np.argsort(-importance, kind="stable")[:count].tolist()
        if np.shape(terms) != (2,):
            raise ValueError(f"terms must be two term numbers, not {terms!r}")
        return [check_whole(term, "each of terms", 1, self._regression.mu) - 1 for term in terms]


def _check_loaded(model: PPRClassification) -> None:
    require_that(len(model._classes.labels) == model._regression.q, "its classes are invalid")


register(
    "classification",
    PPRClassification,
    is_public=True,
    renamed={"scores": "training_scores"},
    check=_check_loaded,
)
