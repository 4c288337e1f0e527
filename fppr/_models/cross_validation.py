"""Chooses the number of terms, and other options, by cross-validation."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import also_named, check_choice, check_whole
from .._base.arrays import Floats, Labelled
from .._base.warnings import collect_warnings
from .._display.canvas import Canvas
from .._display.plots import plot_errors
from .._display.summary import Section, Summary, table_section
from .._inputs.classes import probabilities
from .._inputs.folds import Split, generator, read_folds
from .._inputs.options import read_options
from .._inputs.task import read_task
from .._inputs.training import Training, near_one
from .._numerics.options import Options
from .._storage.checks import require_finite
from .._storage.records import register
from .classification import PPRClassification
from .fitting import fit_path, warn_of_result
from .parallel import portable, run_fits
from .regression import PPRModel
from .result import describe_call
from .scores import task_remarks, training_sections
from .with_terms import Wrapper

Grid = Mapping[str, Iterable[Any]] | Sequence[Mapping[str, Any]]


@also_named(formula="x")
def ppr_cv(
    x: Any,
    y: Any = None,
    *,
    max_terms: int = 6,
    folds: Any = 5,
    grid: Grid | None = None,
    choose: str = "best",
    groups: Any = None,
    task: str = "auto",
    weights: Any = None,
    ww: Any = None,
    loss: Any = None,
    weighting: str = "corrected",
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    data: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Mapping[str, Any] | None = None,
    **options: Any,
) -> PPRCrossValidation:
    """Choose the number of terms, and optionally other options, by cross-validation.

    Pruning passes through every size, so each fold is fitted once for each setting.

    Parameters
    ----------
    x, y
        As for `ppr` or `ppr_classify`.
    max_terms : int, default 6
        The number of terms to grow. Every size up to it is tried.
    folds : int, labels, splitter or iterable of (train, test) positions, default 5
        A number deals the rows out at random, evenly by class. Labels give each row's fold;
        with a formula, a column's name will do. A splitter is any object with
        scikit-learn's ``split(X, y, groups)``, such as ``TimeSeriesSplit()``.
    grid : dict of lists, or list of such dicts, optional
        Options of `ppr` to try in every combination, such as ``{"bass": [0, 5]}``.
    choose : {"best", "one_se"}, default "best"
        Which choice to refit on all rows.
    groups : array_like of shape (n,), or str, optional
        Rows of one group stay in one fold. With a formula, a column's name will do.
    task : {"auto", "regression", "classification"}, default "auto"
        "auto" classifies if y holds text, categories or booleans.
    weights, ww, loss, weighting
        As for `ppr` or `ppr_classify`.
    random_state : int, Generator or None, default 0
        Seeds the folds. The results do not depend on `n_jobs` or on joblib's backend.
    n_jobs : int, optional
        The number of fits at a time, on threads unless joblib is configured otherwise.
    progress : bool, optional
        Whether long runs show a progress bar. By default, on a terminal or in a notebook.
    data, subset, na_action, contrasts, **options
        As for `ppr`.

    Returns
    -------
    PPRCrossValidation

    Examples
    --------
    >>> import fppr, numpy as np
    >>> x = np.random.default_rng(0).normal(size=(300, 3))
    >>> cv = fppr.ppr_cv(x, np.tanh(x[:, 0]) + x[:, 1] ** 2, max_terms=2)
    >>> cv.best
    {'nterms': 2, 'max_terms': 2}
    """
    max_terms = check_whole(max_terms, "max_terms", 1)
    check_choice(choose, "choose", ("best", "one_se"))
    varied = _combinations(grid)
    tried = [_options(max_terms, options | changes) for changes in varied]
    given = read_task(
        x, y, task=task, r_version=tried[0].r_version,
        weights=weights, ww=ww, loss=loss, weighting=weighting, groups=groups,
        data=data, subset=subset, na_action=na_action, contrasts=contrasts,
    )  # fmt: skip
    splits = read_folds(given, folds, generator(random_state))

    training, classify = given.data, given.classes is not None
    shared = portable(training)
    jobs = [(shared, split, one, classify) for one in tried for split in splits]
    errors = np.array(run_fits(_held_out_errors, jobs, n_jobs, progress))
    errors = (
        errors.reshape(len(tried), len(splits), max_terms).swapaxes(0, 1).reshape(len(splits), -1)
    )
    shares = np.array([near_one(training.weights)[test].sum() for _, test in splits])
    mean = np.average(errors, axis=0, weights=shares)
    se = np.sqrt(np.average((errors - mean) ** 2, axis=0, weights=shares) / (len(splits) - 1))

    sizes = range(1, max_terms + 1)
    candidates = [
        {"nterms": size, "max_terms": max_terms} | {name: getattr(one, name) for name in changes}
        for one, changes in zip(tried, varied, strict=True)
        for size in sizes
    ]
    chosen = read_options(options | candidates[_choices(candidates, mean, se)[choose]])
    with collect_warnings():  # The folds have given these already.
        (solution,) = fit_path(training, chosen, [chosen.nterms])
    warn_of_result(training, chosen, solution)
    model = PPRModel(training, chosen, solution)
    refitted = PPRClassification(model, given.classes) if given.classes else model
    fixed = {k: v for k, v in _options(max_terms, options).changed().items() if k in options}
    return PPRCrossValidation(
        refitted, candidates, mean, se, len(splits), choose, fixed, task_remarks(task, given)
    )


def _combinations(grid: Grid | None) -> list[dict[str, Any]]:
    combinations = []
    for part in [grid or {}] if grid is None or isinstance(grid, Mapping) else grid:
        if not isinstance(part, Mapping):
            raise ValueError("grid must be a dict of lists, or a list of such dicts")
        lists = [[values] if np.isscalar(values) else values for values in part.values()]
        combinations += [dict(zip(part, row, strict=True)) for row in itertools.product(*lists)]
    if not combinations:
        raise ValueError("grid has no combination to try: one of its lists is empty")
    return combinations


def _options(max_terms: int, changes: dict[str, Any]) -> Options:
    if changes.keys() & {"nterms", "max_terms"}:
        raise ValueError(
            "ppr_cv tries every nterms up to its one max_terms; do not set or vary them"
        )
    options = read_options(changes | {"nterms": 1, "max_terms": max_terms})
    if options.optlevel == 0:
        raise ValueError("optlevel=0 does not prune, so there are no sizes to choose from")
    return options


def _held_out_errors(data: Training, split: Split, options: Options, classify: bool) -> Floats:
    """Return the mean held-out error with 1, 2, ... terms."""
    train, test = split
    path = fit_path(data.rows(train), options, range(options.most_terms, 0, -1))
    x, y = data.x[test], data.y[:, test]
    errors = []
    for solution in reversed(path):
        predicted = solution.model.predict(x)
        with np.errstate(over="ignore", invalid="ignore"):
            if classify:
                losses = -np.log((probabilities(predicted) * y).sum(axis=0))
            else:
                losses = (data.ww[:, None] * (y - predicted) ** 2).sum(axis=0)
            errors.append(np.average(losses, weights=near_one(data.weights[test])))
    if not np.max(errors) < 1e150:
        raise ValueError("the held-out errors are too large to square; rescale y")
    return np.array(errors)


def _choices(candidates: list[dict[str, Any]], mean: Floats, se: Floats) -> dict[str, int]:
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

    _fixed: dict[str, Any] | None = None
    _remarks: Sequence[str] = ()

    def __init__(
        self,
        model: PPRModel | PPRClassification,
        candidates: list[dict[str, Any]],
        errors: Floats,
        standard_errors: Floats,
        folds: int,
        choose: str,
        fixed: dict[str, Any] | None = None,
        remarks: Sequence[str] = (),
    ) -> None:
        self._remarks = remarks
        self._fixed = fixed  # The options that the grid did not set.
        self._model, self._candidates, self._folds, self._choose = model, candidates, folds, choose
        self._errors, self._standard_errors = errors, standard_errors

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

    @also_named(newdata="new")
    def predict(self, new: Any = None) -> Labelled:
        """Predict with `model`.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_cv(range(20), range(20), max_terms=1).predict([7.5]).round(6)
        array([7.5])
        """
        return self._model.predict(new)

    @also_named(newdata="new")
    def predict_proba(self, new: Any = None) -> Labelled:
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
        return self._model.predict_proba(new)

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
        arguments = [f"max_terms={regression.ml}", f"folds={self._folds}"]
        arguments += [f"{name}={value!r}" for name, value in self._fixed_options.items()]
        table = self.table.set_axis([""] * len(self._candidates))
        sections = [table_section(f"Held-out {self._measure}", table)]
        for rule, title in (("best", "Best"), ("one_se", "Within one standard error")):
            choice = ", ".join(f"{name}={value!r}" for name, value in getattr(self, rule).items())
            refitted = ", and refitted" if rule == self._choose else ""
            sections.append(Section(f"{title}{refitted}: {choice}"))
        sections += [*training_sections(self._data, self._scores()), *map(Section, self._remarks)]
        return Summary(describe_call("ppr_cv", regression._data, arguments), sections)

    @property
    def _inner(self) -> PPRModel | PPRClassification:
        return self._model

    @property
    def _settings(self) -> list[dict[str, Any]]:
        """The candidates, each with a value for every option that any of them sets."""
        usual = Options._field_defaults | self._fixed_options
        varied = {name: usual.get(name) for candidate in self._candidates for name in candidate}
        return [varied | candidate for candidate in self._candidates]

    def _plots(self, level: float, terms: Any) -> dict[str, Callable[[Canvas], Any]]:
        errors = self._errors, self._standard_errors
        draw = partial(plot_errors, self._settings, *errors, self._chosen, self._measure)
        return {"errors": draw} | self._model._plots(level, terms)

    def _choice(self, rule: str) -> dict[str, Any]:
        candidate = self._candidates[self._chosen[rule]]
        return candidate | self._fixed_options | candidate

    @property
    def _regression(self) -> PPRModel:
        model = self._model
        return model.regression if isinstance(model, PPRClassification) else model

    @property
    def _fixed_options(self) -> dict[str, Any]:
        """Release 0.1 did not keep these, but the refitted model shows them."""
        if self._fixed is not None:
            return self._fixed
        varied = {name for candidate in self._candidates for name in candidate}
        return {k: v for k, v in self._regression._options.changed().items() if k not in varied}

    @property
    def _chosen(self) -> dict[str, int]:
        return _choices(self._candidates, self._errors, self._standard_errors)

    @property
    def _measure(self) -> str:
        return "log loss" if isinstance(self._model, PPRClassification) else "mean squared error"


def _check_loaded(result: PPRCrossValidation) -> None:
    shape = (len(result._candidates),)
    require_finite(result, _errors=shape, _standard_errors=shape)
    for candidate in result._candidates:
        read_options(result._fixed_options | candidate)


register("cross-validation", PPRCrossValidation, is_model=True, check=_check_loaded)
