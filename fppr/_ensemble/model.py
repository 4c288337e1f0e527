"""The fitted ensemble that `fppr.ppr_ensemble` returns."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import check_level, either
from .._base.arrays import Floats, Labelled
from .._base.hints import (
    Decision,
    NewRows,
    TermPair,
)
from .._base.tables import Table
from .._display.canvas import Canvas
from .._display.plots import plot_findings
from .._display.summaries import Section, Summary, table_section
from .._inputs.class_labels import Classes, check_decision
from .._inputs.training_data import LeftOut, Predictors, Responses, check_evaluated
from .._numerics.fit_options import Options
from .._numerics.r_build import RBuild
from .._results.effects import Outcomes
from .._results.result import Result, refuse_for_r
from .._results.scores import Scores, describe_rows, follows_r, score_sections
from .._storage.checks import require_doubles, require_finite, require_positions, require_that
from .._storage.records import register
from .blend import Blend, GamMember, Model, NormalScores, as_chances, limits, outputs
from .conformal import Calibration
from .insight import Directions

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Findings(NamedTuple):
    """What the held-out rows showed."""

    configurations: list[str]
    shares: Floats
    r_squared: Floats  # Of each configuration, and last of the ensemble.
    variables: list[Hashable]
    importance: Floats  # (models, variables)
    directions: Directions
    rows: int | None  # How many were fitted, if that is known.
    left_out: LeftOut | None
    formula: str | None
    options: dict[str, Any]
    scores: Scores
    remarks: Sequence[str]
    directed_by: int  # The configuration of `directions`.


class PPREnsemble(Result):
    """A fitted ensemble. `fppr.ppr_ensemble` makes one. It does not keep the training data.

    Examples
    --------
    >>> import fppr, numpy as np
    >>> x = np.random.default_rng(0).normal(size=(200, 3))
    >>> fppr.ppr_ensemble(x, np.tanh(x[:, 1])).importance.index[0]
    'X2'
    """

    _data = None
    _predictors: Predictors = None  # type: ignore[assignment]  # Not a property here.

    _has_a_point_for_each_row = False

    def __init__(
        self,
        call: str,
        predictors: Predictors,
        responses: Responses,
        classes: Classes | None,
        models: list[Model],
        calibration: Calibration,
        findings: Findings,
    ) -> None:
        self._call = call
        self._predictors = predictors
        self._responses = responses
        self._classes = classes
        self._models = models
        self._calibration = calibration
        self._findings = findings

    @property
    def classes(self) -> NDArray[Any] | None:
        """The sorted classes, or None for a regression."""
        return self._classes.labels.to_numpy(copy=True) if self._classes else None

    @property
    def nobs(self) -> int | None:
        """The number of rows that were fitted, if it is known."""
        return self._findings.rows

    @property
    def formula(self) -> str | None:
        """The formula, or None for a fit to arrays."""
        return self._findings.formula

    @property
    def members(self) -> pd.DataFrame:
        """For each configuration, its `weight` and its held-out `r_squared`."""
        found = self._findings
        columns = {"weight": found.shares, "r_squared": found.r_squared[:-1]}
        return pd.DataFrame(columns, index=found.configurations)

    @property
    def r_squared(self) -> float:
        """The held-out R-squared; a little hopeful, since the weights were learnt from it."""
        return float(self._findings.r_squared[-1])

    @property
    def importance(self) -> pd.DataFrame:
        """Held-out permutation `importance` of each variable, greatest first, with its `spread`.

        It is the rise in mean squared error when the variable is shuffled, over the variance
        of y. The spread is its standard deviation across folds.
        """
        rises = self._findings.importance
        columns = {"importance": rises.mean(axis=0), "spread": rises.std(axis=0, ddof=1)}
        table = pd.DataFrame(columns, pd.Index(self._findings.variables, tupleize_cols=False))
        return table.sort_values("importance", ascending=False, kind="stable")

    @property
    def directions(self) -> pd.DataFrame:
        """Up to three leading directions of the weightiest configuration, averaged over members.

        They are for standardised predictors, so their entries can be compared. An additive
        configuration is passed over, since its directions are only the columns.
        """
        return self._by_direction(self._findings.directions.means)

    @property
    def direction_spreads(self) -> pd.DataFrame:
        """The standard deviation across members of each entry of `directions`.

        The members share most of their rows, so this is far smaller than a standard error.
        """
        return self._by_direction(self._findings.directions.spreads)

    @property
    def stability(self) -> pd.DataFrame:
        """The mean `cosine` between each direction and the members' (1 is best), with `spread`."""
        cosines = self._findings.directions.cosines
        columns = {"cosine": cosines.mean(axis=1), "spread": cosines.std(axis=1, ddof=1)}
        return pd.DataFrame(columns, index=self.directions.columns)

    def predict(
        self,
        new: NewRows | None = None,
        decision: Decision = "risk",
        *,
        newdata: NewRows | None = None,
    ) -> Labelled:
        """Predict responses or classes.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame
            As for `PPRModel.predict`.
        decision : {"risk", "argmax"}, default "risk"
            For classes: that of least expected loss, or the most probable.

        Returns
        -------
        ndarray, Series or DataFrame

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_ensemble(range(40), ["low"] * 20 + ["high"] * 20).predict([3, 35]).tolist()
        ['low', 'high']
        """
        check_decision(decision)
        mean, rows = self._mean(either(new, newdata))
        if self._classes:
            return self._classes.decide(mean, mean, decision, rows)
        return self._responses.wrap(mean, rows)

    def predict_proba(
        self, new: NewRows | None = None, *, newdata: NewRows | None = None
    ) -> Labelled:
        """Return class probabilities, (m, classes), averaged over the folds' models.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_ensemble(range(40), ["a"] * 20 + ["b"] * 20).predict_proba([3]).round()
        array([[1., 0.]])
        """
        if not self._classes:
            raise ValueError("this ensemble is a regression; fit it with task='classification'")
        return self._classes.wrap(*self._mean(either(new, newdata)))

    def predict_interval(
        self, new: NewRows | None = None, level: float = 0.9, *, newdata: NewRows | None = None
    ) -> tuple[Labelled, Labelled]:
        """Return conformal prediction intervals, by the jackknife+-after-bootstrap.

        They aim to cover a share `level` of new rows that are drawn like the training rows, on
        average over those rows and for each response alone; not at every x. The method's
        guarantee assumes independent resamples and a fixed way of combining them, whereas these
        are folds, with learnt weights. The bounds stay in the range of any `family`.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame
            As for `predict`.
        level : float, default 0.9
            Between 0 and 1.

        Returns
        -------
        lower, upper
            Each in the shape of the predictions.

        References
        ----------
        Kim, B., Xu, C. and Barber, R. F. (2020). Predictive inference is free with the
        jackknife+-after-bootstrap. Advances in Neural Information Processing Systems, 33,
        4138-4149. arXiv:2002.09025.

        Examples
        --------
        >>> import fppr, numpy as np
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 500))
        >>> lower, upper = fppr.ppr_ensemble(x, x + noise).predict_interval([0], level=0.95)
        >>> lower.round(), upper.round()
        (array([-2.]), array([2.]))
        """
        if self._classes:
            raise ValueError("intervals are for a regression; for classes use predict_proba")
        check_level(level)
        table = self._read(either(new, newdata))
        bounds = self._calibration.interval(np.array(list(self._each(table))), level)
        lower, upper = np.clip(bounds, *limits(self._models[0]))
        return self._responses.wrap(lower, table.labels), self._responses.wrap(upper, table.labels)

    def summary(self) -> Summary:
        """Return the members' weights, the importances and the stability of the directions.

        Examples
        --------
        >>> import fppr
        >>> "Permutation importance" in str(fppr.ppr_ensemble(range(20), range(20)).summary())
        True
        """
        found = self._findings
        spreads = self.direction_spreads.map(" ({:.3f})".format)
        entries = self.directions.map("{:6.3f}".format) + spreads
        members = self.members.round(3).assign(options=self.members.index)
        members = members.set_axis(range(1, len(members) + 1))
        sections = [
            Section(f"Held-out R-squared: {self.r_squared:.3f}"),
            table_section("Configurations", members)._replace(wraps=False),
            table_section(
                "Permutation importance, over the variance of y", self.importance.round(3)
            ),
            table_section("Leading directions for standardised predictors (spread)", entries),
            Section(self._about_spreads),
            table_section("Stability of the directions across members", self.stability.round(3)),
        ]
        if found.rows:
            sections.append(Section(describe_rows(found.rows, found.left_out, False)))
            sections += score_sections("Held-out rows", found.scores, self._responses.names)
        sections += [self._follows(), *map(Section, found.remarks)]
        return Summary(self._call, sections)

    def _follows(self) -> Section:
        options = self._arguments()
        kinds = options.get("configurations", [{}])
        usual = Options._field_defaults
        given = [usual | kind for kind in kinds]
        builds = [RBuild.read(each["r_version"], each["r_platform"]) for each in given]
        return follows_r(builds, has_ppr=options.get("base") != "gam")

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self._responses.names, self._classes is not None)

    @property
    def _about_spreads(self) -> str:
        found = self._findings
        number = found.directed_by
        return (
            f"The directions are from configuration {number + 1} "
            f"({found.configurations[number]}).\nSpreads are among members that "
            "share most of their rows, and are not standard errors.\nFor those, use fppr.ppr_gam."
        )

    def _arguments(self) -> dict[str, Any]:
        return self._findings.options

    def _scores(self) -> Scores:
        return self._findings.scores

    def _write_for_r(self, path: str | os.PathLike[str]) -> None:
        refuse_for_r("an ensemble")

    def _without_rows(self) -> PPREnsemble:
        """It keeps none. Classes have no intervals, so their residuals can go too."""
        bare = copy.copy(self)
        if self._classes:
            residuals = np.zeros((len(self._classes.labels), 1))
            bare._calibration = Calibration(np.zeros((1, 1), np.intp), residuals)
        return bare

    def _expected(self, new: NewRows | None) -> Floats:
        return self._mean(new)[0]

    def _plots(self, level: float, terms: TermPair | None) -> dict[str, Callable[[Canvas], Figure]]:
        tables = self.importance, self.directions, self.direction_spreads, self.stability
        return {"importance": partial(plot_findings, *tables, self._about_spreads)}

    def _by_direction(self, values: Floats) -> pd.DataFrame:
        columns = [f"direction {number + 1}" for number in range(len(values))]
        return pd.DataFrame(values.T.copy(), pd.Index(self._predictors.names), columns)

    def _each(self, table: Table) -> Iterator[Floats]:
        for model in self._models:
            predicted = check_evaluated(table, outputs(model, table.values))
            yield as_chances(model, predicted) if self._classes else predicted

    def _read(self, new: NewRows | None) -> Table:
        if new is None:
            raise TypeError("an ensemble does not keep its training rows: pass the rows to predict")
        return self._predictors.read(new, unseen_are_missing=True)

    def _mean(self, new: NewRows | None) -> tuple[Floats, pd.Index | None]:
        table = self._read(new)
        mean = sum(each / len(self._models) for each in self._each(table))
        return np.clip(mean, *limits(self._models[0])), table.labels  # Rounding may pass 1.


def _check_loaded(ensemble: PPREnsemble) -> None:
    p = len(ensemble._predictors.names)
    q = len(ensemble._responses.names)
    count = len(ensemble._models)
    calibration = ensemble._calibration
    found = ensemble._findings
    for model in ensemble._models:
        if isinstance(model, Blend):
            model.check(q, p)
        else:
            require_doubles(model, directions=(len(model.directions), p), yb=(q,))
    repeats, rows = calibration.held_out_by.shape
    require_that(count and repeats and rows, "it is empty")
    require_positions(calibration.held_out_by, (repeats, rows), count, "held_out_by")
    require_finite(calibration, least=0, residuals=(q, rows))
    kinds = len(found.configurations)
    leading = len(found.directions.means)
    require_finite(found, least=0, shares=(kinds,))
    require_that(found.directed_by in range(kinds), "its directions have no configuration")
    require_doubles(found, r_squared=(kinds + 1,), importance=(count, len(found.variables)))
    require_doubles(
        found.directions, means=(leading, p), spreads=(leading, p), cosines=(leading, count)
    )
    require_that(not ensemble._classes or len(ensemble._classes.labels) == q, "its classes differ")


register("ensemble", PPREnsemble, is_public=True, check=_check_loaded)
register("calibration", Calibration)
register("findings", Findings)
register("directions", Directions)
register("blend", Blend)
register("gam-member", GamMember)
register("normal-scores", NormalScores)
