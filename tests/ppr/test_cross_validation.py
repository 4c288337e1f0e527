"""Cross-validation."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

import fppr

from ..reference.compare import assert_same_bits, quietly


@pytest.mark.parametrize(
    "options", [{}, {"sm_method": "spline", "optlevel": 3}, {"standardize": True}]
)
@pytest.mark.parametrize("splitter", [KFold(3), TimeSeriesSplit(2)])
@pytest.mark.parametrize("q", [1, 2])
def test_each_size_on_the_path_equals_a_direct_fit(xy, options, splitter, q):
    x, y = xy[0], np.column_stack([xy[1], np.tanh(xy[0][:, 0])])[:, :q]
    weights, ww = np.linspace(0.5, 1.5, 100), np.array([1.0, 3.0])[:q]
    cv = quietly(fppr.ppr_cv, x, y, max_terms=5, folds=splitter, weights=weights, ww=ww, **options)
    errors, shares = [], []
    for train, test in splitter.split(x):
        shares.append(weights[test].sum())
        for size in range(1, 6):
            arguments = {
                "nterms": size,
                "max_terms": 5,
                "weights": weights[train],
                "ww": ww,
            } | options
            fit = quietly(fppr.ppr, x[train], y[train], **arguments)
            squares = (ww * (y[test] - fit.predict(x[test])) ** 2).sum(axis=1)
            errors.append(np.average(squares, weights=weights[test]))
    assert_same_bits(
        cv.table.error, np.average(np.reshape(errors, (-1, 5)), axis=0, weights=shares)
    )


def test_standard_errors_and_choices(xy):
    x, y = xy
    grid = [{"bass": [0, 8]}, {"sm_method": ["spline"], "df": [3, 6]}]
    cv = fppr.ppr_cv(x, y, max_terms=3, folds=KFold(4), grid=grid, choose="one_se")
    table = cv.table
    assert len(table) == 12
    by_fold = [
        np.mean((y[b] - fppr.ppr(x[a], y[a], nterms=1, max_terms=3).predict(x[b])) ** 2)
        for a, b in KFold(4).split(x)
    ]
    assert table.se[0] == pytest.approx(np.std(by_fold, ddof=1) / 2)
    best = table.loc[table.error.idxmin()]
    assert cv.best["nterms"] == best.nterms >= 2
    assert cv.one_se["nterms"] == table.nterms[table.error <= best.error + best.se].min()
    assert_same_bits(cv.predict(x), fppr.ppr(x, y, **cv.one_se).fitted_values)


def test_groups_stay_together_with_a_formula_and_missing_rows(frame):
    twins = frame.iloc[np.repeat(range(50), 4)].assign(pair=np.repeat(range(50), 4)).reset_index()
    twins["y"] = np.random.default_rng(0).normal(size=50)[twins.pair]
    twins.loc[:2, "a"] = np.nan
    options = {"data": twins, "max_terms": 4}
    leaky = fppr.ppr_cv("y ~ a + b + c", **options).table.error.min()
    for folds in (5, GroupKFold(5)):
        honest = fppr.ppr_cv("y ~ a + b + c", groups="pair", folds=folds, **options)
        assert honest.table.error.min() > 1.5 * leaky


def test_classes_are_scored_by_log_loss(xy):
    x, labels = xy[0], np.where(xy[1] > 0.5, "high", "low")
    cv = fppr.ppr_cv(x, labels, max_terms=1, folds=KFold(2))
    losses = []
    for train, test in KFold(2).split(x):
        chances = fppr.ppr_classify(x[train], labels[train], nterms=1).predict_proba(x[test])
        losses.append(-np.log(chances[range(50), (labels[test] == "low") * 1]))
    assert cv.table.error[0] == pytest.approx(np.mean(losses))
    assert set(cv.predict(x)) == {"high", "low"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"folds": 1}, "folds must be a whole number of at least 2"),
        ({"folds": 101}, "needs at least that many rows"),
        ({"folds": [([0, 1], [2])]}, "at least two splits"),
        ({"folds": [([0, 1], [100])] * 2}, "positions from 0 to 99"),
        ({"folds": [([0, 1], [1])] * 2}, "trains on some of its held-out rows"),
        ({"groups": [1, 2]}, "groups has 2 rows"),
        ({"nterms": 2}, "tries every nterms"),
        ({"optlevel": 0}, "does not prune"),
        ({"grid": {"bass": []}}, "empty"),
        ({"grid": {"bass": [11]}}, "bass"),
        ({"loss": [[0, 1], [1, 0]]}, "task='classification'"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_refusals_name_the_cause(xy, options, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.ppr_cv(*xy, **options)


def test_the_best_arguments_give_the_refitted_model(xy):
    cv = fppr.ppr_cv(*xy, max_terms=2, sm_method="spline", grid={"df": [3, 6]})
    assert np.array_equal(fppr.ppr(*xy, **cv.best).fitted_values, cv.model.fitted_values)
    assert "folds=5, sm_method='spline')" in str(cv.summary())
