"""The fitted model that `fppr.ppr` returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from .._base.arguments import check_flag, either
from .._base.arrays import Floats, Labelled
from .._base.hints import (
    Changes,
    NewRows,
    ResponseWeights,
    Seed,
    TermPair,
)
from .._display.canvas import Canvas
from .._display.plots import TermView, plot_gofn, plot_residuals, plot_terms
from .._display.summaries import Section, Summary, matrix_section, vector_section
from .._inputs.fitted_only import fitted_only
from .._inputs.model_data import ModelData
from .._inputs.options import read_options
from .._inputs.task import read_task
from .._inputs.training_data import Training, check_evaluated
from .._numerics.fit_options import Options
from .._numerics.r_build import RBuild
from .._numerics.standardising import Scaling
from .._results.calls import describe_call, response_arguments
from .._results.effects import Outcomes
from .._results.scores import Scores, follows_r, score, training_sections
from .._results.updating import DATA_ARGUMENTS, check_supplied, plan_refit, with_formula
from .._results.with_terms import TermResult, by_term, term_names
from .._storage.checks import require_doubles
from .._storage.records import register
from ..smart import SmartFit
from ..supsmu import Smooth
from .fitting import fit_one
from .sensitivity import Sensitivity, measure_sensitivity
from .to_r.fit import write_fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Statistics(NamedTuple):
    """What the training rows showed."""

    rss: float
    scores: Scores
    estimates: Floats  # Those of `tidy`: (terms, p).


class PPRModel(TermResult):
    """A fitted projection pursuit regression. `fppr.ppr` makes one.

    Its components have R's names. Each is a copy, and a pandas object if the input was.

    Examples
    --------
    >>> import fppr
    >>> rock = fppr.load_rock()
    >>> fit = fppr.ppr(rock[["area", "peri"]], rock["perm"], nterms=1)
    >>> fit.alpha.round(2)
          term 1
    area    0.26
    peri   -0.96
    """

    def __init__(
        self,
        data: ModelData,
        options: Options,
        solution: SmartFit,
        statistics: Statistics | None = None,
    ) -> None:
        self._data = data
        self._options = options
        self._solution = solution
        if statistics:
            self._statistics = statistics

    @property
    def alpha(self) -> Labelled:
        """The directions, (p, terms), each of length 1."""
        alpha = self._solution.model.original_axes()[0].T.copy()
        return by_term(alpha, self.xnames if self._data.is_labelled else None)

    @property
    def beta(self) -> Labelled:
        """The coefficients of the ridge functions: (terms,) for a 1-D y, else (q, terms)."""
        model = self._solution.model
        responses = self._data.responses
        beta = model.ys * model.loadings.T
        if not self._data.is_labelled:
            return beta[0] if responses.is_vector else beta
        return responses.wrap(beta, pd.Index(term_names(self.mu))).T

    @property
    def gof(self) -> float:
        """The weighted residual sum of squares, with case weights scaled to average 1.

        As in R, this is the loss that the algorithm last recorded, which can differ a little
        from that of the final model. See `rss`.
        """
        return self._solution.gof

    @property
    def gofn(self) -> Floats:
        """`gof` for each number of terms from 1 to `ml`; 0 where pruning did not pass."""
        return self._solution.gofn.copy()

    @property
    def rss(self) -> float:
        """The sum of the squared residuals, times the case and response weights as given."""
        return self._statistics.rss

    @property
    def edf(self) -> Floats:
        """The degrees of freedom last used in each term's position; 0 with the supersmoother."""
        return self._solution.edf.copy()

    @property
    def yb(self) -> Floats:
        """The weighted mean of each response, (q,)."""
        return self._solution.model.yb.copy()

    @property
    def ys(self) -> float:
        """The root of the responses' total weighted variance."""
        return self._solution.model.ys

    @property
    def mu(self) -> int:
        """The number of terms in the model."""
        return len(self._solution.model.directions)

    @property
    def ml(self) -> int:
        """The number of terms that were allowed to grow: `max_terms`."""
        return self._solution.gofn.size

    @property
    def p(self) -> int:
        """The number of predictors, or of columns in a formula's model matrix."""
        return len(self._data.predictors.names)

    @property
    def q(self) -> int:
        """The number of responses."""
        return len(self._data.responses.names)

    @property
    def xnames(self) -> list[Hashable]:
        """The names of the predictors; "X1", "X2", ... if they had none."""
        return list(self._data.predictors.names)

    @property
    def ynames(self) -> list[Hashable]:
        """The names of the responses; "Y1", "Y2", ... if they had none."""
        return list(self._data.responses.names)

    @property
    def ww(self) -> Floats:
        """The response weights, (q,)."""
        return self._data.ww.copy()

    @property
    def fitted_values(self) -> Labelled:
        """The predictions for the training rows, in the shape of y."""
        return self._training.wrap(self._solution.fitted.copy())

    @property
    def residuals(self) -> Labelled:
        """y minus `fitted_values`."""
        data = self._training
        return data.wrap(
            data.in_r.residuals.copy() if data.in_r else data.y - self._solution.fitted
        )

    @property
    def model_matrix(self) -> Labelled:
        """The predictors that were fitted, (n, p): with a formula, R's model matrix."""
        x = self._training_x().copy()
        labels = self._training.fitted_labels
        return x if labels is None else pd.DataFrame(x, index=labels, columns=pd.Index(self.xnames))

    @property
    def ridge_functions(self) -> list[Smooth]:
        """For each term, the sorted training projections `x` and the ridge function `y` there.

        Each function has weighted mean 0 and variance 1, and is linear between these points. It
        can be called on projections.
        """
        model = self._solution.model
        _, shift, stretch = model.original_axes()
        return list(map(Smooth, (model.knots + shift) * stretch, model.values.copy()))

    def predict(self, new: NewRows | None = None, *, newdata: NewRows | None = None) -> Labelled:
        """Predict the responses.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame, optional
            The rows to predict. Columns are matched by name if both sides have names. By
            default, the training rows.
        newdata : optional
            R's name for `new`.

        Returns
        -------
        ndarray, Series or DataFrame
            In the shape of y, with NaN for rows that have a missing value. A ridge function
            is level beyond the range of its training projections.

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr([1, 2, 3], [2, 4, 6], nterms=1)
        >>> fit.predict([1.5, float("nan"), 10]).round(6)
        array([ 3., nan,  6.])
        """
        return self._data.responses.wrap(*self._predict(either(new, newdata)))

    def project(self, new: NewRows | None = None, *, newdata: NewRows | None = None) -> Labelled:
        """Project rows on the directions: ``new @ alpha``.

        Parameters
        ----------
        new : array_like of shape (m, p), or DataFrame, optional
            As for `predict`.

        Returns
        -------
        ndarray or DataFrame of shape (m, terms)

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr([1, 2, 3], [6, 4, 2], nterms=1).project([5])
        array([[-5.]])
        """
        new = either(new, newdata)
        model = self._solution.model.owned()
        if new is None:
            projections = self._training.pad(model.project(self._training_x()))
            labels = self._training.labels
        else:
            table = self._data.predictors.read(new)
            projections = check_evaluated(table, model.project(table.values))
            labels = table.labels
        _, shift, stretch = model.original_axes()
        values = np.ascontiguousarray(((projections + shift) * stretch).T)
        return by_term(values, labels)

    def update(self, formula: str | None = None, **changes: Unpack[Changes]) -> PPRModel:
        """Fit again with some arguments of `fppr.ppr` changed, and return the new model.

        Unlike R's, it fits to the model's own copy of the data. If you have changed your data
        frame since, as in a residual bootstrap, pass it again as ``data=``.

        Parameters
        ----------
        formula : str, optional
            A dot in it stands for that side of the old one.
        **changes
            Any other arguments of `fppr.ppr`. A model from R keeps the levels that it had there.

        Returns
        -------
        PPRModel

        Examples
        --------
        >>> import fppr
        >>> fit = fppr.ppr("log(perm) ~ area + peri", data=fppr.load_rock(), nterms=1)
        >>> fit.update(". ~ . + shape", sm_method="spline").xnames
        ['area', 'peri', 'shape']
        """
        rest = with_formula(changes, formula)
        check_supplied(self._data, rest)
        trace = check_flag(rest.pop("trace", False), "trace")
        ww = rest.pop("ww", self._given_ww)
        of_data = {name: rest.pop(name) for name in DATA_ARGUMENTS if name in rest}
        options = read_options(rest, self._options)
        if self._data.call and options.r != self._options.r:
            of_data["r"] = options.r  # A formula's powers and sums depend on it.
        data = self._updated_data(of_data, ww, options.r)
        return PPRModel(ModelData.of(data), options, fit_one(data, options, trace))

    def sensitivity(
        self,
        repeats: int = 20,
        random_state: Seed = 0,
        *,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Sensitivity:
        """Refit with X moved in its last bits, to see whether rounding decides the model.

        If it does, the directions do not deserve interpreting, and another R may well give
        another answer. Equal values move together, so that ties stay ties.

        Parameters
        ----------
        repeats : int, default 20
            The number of refits.
        random_state, n_jobs, progress
            As for `fppr.ppr_cv`.

        Returns
        -------
        Sensitivity

        Examples
        --------
        >>> import fppr
        >>> formula = "log(perm) ~ I(area/10000) + I(peri/10000) + shape"
        >>> fppr.ppr(formula, data=fppr.load_rock(), nterms=2, max_terms=5).sensitivity().is_stable
        True
        """
        self._training_x()
        return measure_sensitivity(
            self._training, self._options, self._solution, repeats, random_state, n_jobs, progress
        )

    def summary(self) -> Summary:
        """Return the goodness of fit, directions and coefficients, laid out as in R.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr([1, 2, 3], [3, 1, 0], nterms=1).summary()
        Call:
        ppr(x, y, nterms=1)
        <BLANKLINE>
        Goodness of fit:
          1 terms
        0.1666667
        <BLANKLINE>
        Projection direction vectors ('alpha'):
           term 1
        X1 -1
        <BLANKLINE>
        Coefficients of ridge terms ('beta'):
          term 1
        1.224745
        <BLANKLINE>
        Rows: 3 used, 0 dropped.
        <BLANKLINE>
        Follows R 4.6. Platform: x86-64.
        <BLANKLINE>
        Training rows: R-squared 0.964, residual spread 0.2357.
        """
        about_rows = training_sections(self._data, self._scores(), self._follows())
        return Summary(self._call(), [*self._sections(), *about_rows])

    def __repr__(self) -> str:
        return repr(Summary(self._call(), self._sections()[:1]))

    def _predict(self, new: NewRows | None) -> tuple[Floats, pd.Index | None]:
        """Return the predictions, (q, m), and the labels of the rows."""
        if new is None:
            return self._training.pad(self._solution.fitted.copy()), self._training.labels
        table = self._data.predictors.read(new)
        predictions = self._solution.model.owned().predict(table.values)
        return check_evaluated(table, predictions), table.labels

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.ynames, False)

    def _arguments(self) -> dict[str, Any]:
        return self._options._replace(max_terms=self.ml)._asdict()

    @property
    def _training(self) -> Training:
        return self._data.training

    @cached_property
    def _statistics(self) -> Statistics:
        """Worked out at their first use, since many fits are made only to predict."""
        data = self._training
        fitted = self._solution.fitted
        with np.errstate(over="ignore"):
            rss = (data.ww[:, None] * data.weights * (data.y - fitted) ** 2).sum()
        estimates = _per_deviation(self._solution.model.original_axes()[0], data)
        return Statistics(float(rss), score(data, fitted, None), estimates)

    def _scores(self) -> Scores:
        return self._statistics.scores

    def _write_for_r(self, path: str | os.PathLike[str]) -> None:
        write_fit(path, self._data, self._options, self._solution)

    def _without_rows(self) -> PPRModel:
        solution = self._solution._replace(fitted=np.empty((self.q, 0)))
        return PPRModel(self._data.without_rows(), self._options, solution, self._statistics)

    def _fitted_only(self) -> PPRModel:
        return PPRModel(fitted_only(self._data), self._options, self._solution, self._statistics)

    def _expected(self, new: NewRows | None) -> Floats:
        return self._predict(new)[0]

    def _tidy(self, level: float) -> pd.DataFrame:
        entries = self._entries()
        names = self._predictors.names
        count = len(entries["alpha"])
        labels = {
            "term": np.arange(1, count + 1).repeat(len(names)),
            "variable": list(names) * count,
        }
        return pd.DataFrame(labels | {name: values.flatten() for name, values in entries.items()})

    def _entries(self) -> dict[str, Floats]:
        alpha = self._solution.model.original_axes()[0]
        return {"alpha": alpha, "estimate": self._statistics.estimates}

    def _term_values(self, new: NewRows | None) -> tuple[Floats, pd.Index | None]:
        projections = self.project(new)
        pairs = zip(self.ridge_functions, np.asarray(projections).T, strict=True)
        ridges = np.array([ridge(t) for ridge, t in pairs])
        model = self._solution.model
        values = model.ys * model.loadings[:, :, None] * ridges[:, None]
        return values, getattr(projections, "index", None)

    def _constant(self) -> Floats:
        return self.yb

    def _plots(self, level: float, terms: TermPair | None) -> dict[str, Callable[[Canvas], Figure]]:
        return {
            "terms": self._plot_terms,
            "gofn": self._plot_gofn,
            "residuals": self._plot_residuals,
        }

    def _plot_terms(self, canvas: Canvas) -> Figure:
        entries = self._entries()
        if np.isnan(entries["estimate"]).any():  # A model from R.
            bars, units = entries["alpha"], "in the columns' own units"
        else:
            bars, units = entries["estimate"], "per standard deviation"
        points = self._partial_residuals() if self._data.keeps_rows else [None] * self.mu
        views = list(map(TermView, self.ridge_functions, points, bars))
        return plot_terms(views, self.xnames, units, canvas)

    def _plot_residuals(self, canvas: Canvas) -> Figure:
        fitted = self._solution.fitted
        return plot_residuals(self.ynames, fitted, self._training.y - fitted, canvas)

    def _plot_gofn(self, canvas: Canvas) -> Figure:
        sizes = np.flatnonzero(self.gofn) + 1
        if sizes.size == 0:  # Nothing was pruned.
            return plot_gofn([self.mu], [self.gof], canvas)
        return plot_gofn(sizes, self.gofn[sizes - 1], canvas)

    def _training_x(self) -> Floats:
        if not self._training.keeps_rows:
            raise ValueError(
                "this model came from R, which does not keep the training predictors. Pass rows to "
                "project, or fit the model anew with fppr.ppr."
            )
        return self._training.x

    def _fitted_projections(self) -> Floats:
        """Return the projections, (n, terms), without the rows that were excluded."""
        kept = self._training.kept
        return np.asarray(self.project())[slice(None) if kept is None else kept]

    def _partial_residuals(self) -> Iterator[tuple[Floats, Floats] | None]:
        """For each term, yield the projections and what the others leave of y, on its own scale.

        Several responses are combined by least squares, as they are when the term is smoothed.
        """
        data = self._training
        residuals = (data.y - self._solution.fitted) / (self.ys or 1.0)
        terms = self.ridge_functions, self._fitted_projections().T, self._solution.model.loadings
        for ridge, t, loadings in zip(*terms, strict=True):
            size = (data.ww * loadings * loadings).sum()
            yield (t, ridge(t) + (data.ww * loadings) @ residuals / size) if size > 0 else None

    def _call(self) -> str:
        arguments = response_arguments(self._data, None) + self._options.as_arguments()
        return describe_call("ppr", self._data, arguments)

    def _follows(self) -> Section:
        return follows_r([self._options.r])

    def _sections(self) -> Sequence[Section]:
        first = self._options.nterms
        terms = term_names(self.mu)
        sizes = [f"{size} terms" for size in range(first, self.ml + 1)]
        beta_title = "Coefficients of ridge terms ('beta')"
        if self.q == 1:
            betas = vector_section(beta_title, terms, np.ravel(self.beta))
        else:
            betas = matrix_section(beta_title, self.ynames, terms, self.beta)
        sections = [
            vector_section("Goodness of fit", sizes, self.gofn[first - 1 :]),
            matrix_section(
                "Projection direction vectors ('alpha')", self.xnames, terms, self.alpha
            ),
            betas,
        ]
        if self.edf.any():
            title = "Equivalent df for ridge terms"
            sections.append(vector_section(title, terms, self.edf.round(2)))
        return sections

    def _updated_data(
        self, changes: dict[str, Any], ww: ResponseWeights | None, r: RBuild
    ) -> Training:
        if not changes:
            return self._training.reweighted(self._training.given_weights, ww)
        plan = plan_refit(self._data, changes)
        task = read_task(plan.x, plan.y, task="regression", r=r, weights=plan.weights, ww=ww)
        return plan.described(task.data)

    @property
    def _given_ww(self) -> Any:
        """The argument `ww` that gives this model's response weights."""
        return self._data.ww_rule or (self._data.ww if (self._data.ww != 1).any() else None)


def _per_deviation(alpha: Floats, data: Training) -> Floats:
    """Return directions for standardised columns, whose projections have a variance of 1."""
    if not data.keeps_rows:
        return np.full(alpha.shape, np.nan)
    scaling = Scaling.learn(data.x, data.weights)
    x = scaling.apply(data.x)
    varies = x[data.weights > 0].any(axis=0)
    entries = alpha * scaling.scale * varies
    return entries / Scaling.learn(x @ entries.T, data.weights).scale[:, None]


def _check_loaded(model: PPRModel) -> None:
    solution = model._solution
    require_doubles(solution.model, directions=(model.mu, model.p), loadings=(model.mu, model.q))
    if model._data.rows:
        require_doubles(solution, fitted=model._data.rows.y.shape)
    require_doubles(model._statistics, estimates=(model.mu, model.p))


register(
    "regression", PPRModel, is_public=True, check=_check_loaded, for_pickle=PPRModel._fitted_only
)
register("regression-statistics", Statistics)
