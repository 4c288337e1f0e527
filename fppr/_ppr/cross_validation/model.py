"""The result that `fppr.ppr_cv` returns."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._base.arrays import Floats, Labelled
from ..._base.hints import (
    Decision,
    NewRows,
    TermPair,
)
from ..._display.canvas import Canvas
from ..._display.plots import plot_errors
from ..._display.summaries import Section, Summary, table_section
from ..._inputs.class_labels import check_decision
from ..._inputs.options import read_options
from ..._numerics.fit_options import Options
from ..._results.calls import describe_call
from ..._results.scores import training_sections
from ..._storage.checks import require_finite
from ..._storage.records import register
from ..classification import PPRClassification
from ..model import PPRModel
from ..wrapper import Wrapper

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def choices(candidates: list[dict[str, Any]], mean: Floats, se: Floats) -> dict[str, int]:
    """Return the best candidate, and the smallest within one standard error of it."""
    sizes = [candidate["nterms"] for candidate in candidates]
    best = int(np.lexsort((sizes, mean))[0])
    near = np.flatnonzero(mean <= mean[best] + se[best])
    return {"best": best, "one_se": int(min(near, key=lambda k: (sizes[k], mean[k])))}


class PPRCrossValidation(Wrapper):
    """The result of `fppr.ppr_cv`: held-out errors, two choices, and a model refitted on all rows.

    Examples
    --------
    >>> import fppr
    >>> cv = fppr.ppr_cv("log(perm) ~ .", data=fppr.load_rock(), max_terms=2, standardize=True)
    >>> list(cv.table.columns), cv.model.mu == cv.best["nterms"]
    (['nterms', 'error', 'se'], True)
    """

    def __init__(
        self,
        model: PPRModel | PPRClassification,
        candidates: list[dict[str, Any]],
        errors: Floats,
        standard_errors: Floats,
        folds: int,
        choose: str,
        fixed: dict[str, Any],
        remarks: Sequence[str],
        given: Sequence[str],
    ) -> None:
        self._given = given  # The call's other arguments, as they were typed.
        self._remarks = remarks
        self._fixed = fixed  # The options that the grid did not set.
        self._model = model
        self._candidates = candidates
        self._folds = folds
        self._choose = choose
        self._errors = errors
        self._standard_errors = standard_errors

    @property
    def model(self) -> PPRModel | PPRClassification:
        """The chosen model, fitted to all rows."""
        return self._model

    @property
    def table(self) -> pd.DataFrame:
        """For each setting and `nterms`, the held-out `error` and its standard error `se`.

        The error is the weighted mean squared error, or for classes the log loss.
        """
        table = pd.DataFrame(self._settings).drop(columns="max_terms")
        return table.assign(error=self._errors, se=self._standard_errors)

    @property
    def best(self) -> dict[str, Any]:
        """The arguments of `ppr` with the least held-out error."""
        return self._choice("best")

    @property
    def one_se(self) -> dict[str, Any]:
        """The arguments with the fewest terms within one standard error of the best."""
        return self._choice("one_se")

    def predict(
        self,
        new: NewRows | None = None,
        decision: Decision = "risk",
        *,
        newdata: NewRows | None = None,
    ) -> Labelled:
        """Predict with `model`. For classes, `decision` is as in `PPRClassification.predict`.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_cv(range(20), range(20), max_terms=1).predict([7.5]).round(6)
        array([7.5])
        """
        check_decision(decision)
        if isinstance(self._model, PPRClassification):
            return self._model.predict(new, decision, newdata=newdata)
        return self._model.predict(new, newdata=newdata)

    def predict_proba(
        self, new: NewRows | None = None, *, newdata: NewRows | None = None
    ) -> Labelled:
        """Return the class probabilities of `model`.

        Examples
        --------
        >>> import fppr
        >>> cv = fppr.ppr_cv(range(20), ["a"] * 10 + ["b"] * 10, max_terms=1)
        >>> cv.predict_proba([1]).round()
        array([[1., 0.]])
        """
        if not isinstance(self._model, PPRClassification):
            raise ValueError("this model is a regression; fit it with task='classification'")
        return self._model.predict_proba(new, newdata=newdata)

    def summary(self) -> Summary:
        """Return the table and the two choices.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_cv(range(20), range(20), max_terms=1).summary()
        Call:
        ...
        Best, and refitted: nterms=1, max_terms=1
        ...
        """
        regression = self._regression
        arguments = [f"max_terms={regression.ml}", *self._given, f"folds={self._folds}"]
        arguments += [f"{name}={value!r}" for name, value in self._fixed.items()]
        table = self.table.set_axis([""] * len(self._candidates))
        sections = [table_section(f"Held-out {self._measure}", table)]
        for rule, title in (("best", "Best"), ("one_se", "Within one standard error")):
            choice = ", ".join(f"{name}={value!r}" for name, value in getattr(self, rule).items())
            refitted = ", and refitted" if rule == self._choose else ""
            sections.append(Section(f"{title}{refitted}: {choice}"))
        sections += training_sections(self._data, self._scores(), regression._follows())
        sections += map(Section, self._remarks)
        return Summary(describe_call("ppr_cv", regression._data, arguments), sections)

    @property
    def _inner(self) -> PPRModel | PPRClassification:
        return self._model

    def _without_rows(self) -> PPRCrossValidation:
        bare = copy.copy(self)
        bare._model = self._model._without_rows()
        return bare

    @property
    def _settings(self) -> list[dict[str, Any]]:
        """The candidates, each with a value for every option that any of them sets."""
        usual = Options._field_defaults | self._fixed
        varied = {name: usual.get(name) for candidate in self._candidates for name in candidate}
        return [varied | candidate for candidate in self._candidates]

    def _plots(self, level: float, terms: TermPair | None) -> dict[str, Callable[[Canvas], Figure]]:
        draw = partial(
            plot_errors,
            self._settings,
            self._errors,
            self._standard_errors,
            self._chosen,
            self._measure,
        )
        return {"errors": draw} | self._model._plots(level, terms)

    def _choice(self, rule: str) -> dict[str, Any]:
        candidate = self._candidates[self._chosen[rule]]
        return candidate | self._fixed | candidate  # Its names come first, and it wins.

    @property
    def _regression(self) -> PPRModel:
        model = self._model
        return model.regression if isinstance(model, PPRClassification) else model

    @property
    def _chosen(self) -> dict[str, int]:
        return choices(self._candidates, self._errors, self._standard_errors)

    @property
    def _measure(self) -> str:
        return "log loss" if isinstance(self._model, PPRClassification) else "mean squared error"


def _check_loaded(result: PPRCrossValidation) -> None:
    shape = (len(result._candidates),)
    require_finite(result, _errors=shape, _standard_errors=shape)
    for candidate in result._candidates:
        read_options(result._fixed | candidate)


register("cross-validation", PPRCrossValidation, is_public=True, check=_check_loaded)
