"""The ensemble whose members are `ppr_gam` fits."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import fppr
from fppr._ensemble.blend import NormalScores

from ..processes import dask_cluster
from ..reference.compare import assert_same_bits, quietly
from .test_ppr_members import TRUE_DIRECTIONS, draw

SMALL = {"base": "gam", "folds": 3, "repeats": 1}
ONE_KIND = SMALL | {"configurations": [{"reweight": True}]}
ADDITIVE = SMALL | {"configurations": [{"additive": True}]}


@pytest.fixture(scope="module")
def ensemble():
    return fppr.ppr_ensemble(*draw(300, 0), **SMALL)


def test_it_beats_the_ensemble_of_ppr_fits(ensemble):
    new, truth = draw(3000, 1)
    other = fppr.ppr_ensemble(*draw(300, 0), folds=3, repeats=1)
    assert np.std(ensemble.predict(new) - truth) < np.std(other.predict(new) - truth)


def test_intervals_cover(ensemble):
    new, truth = draw(3000, 1)
    lower, upper = ensemble.predict_interval(new)
    assert 0.87 < np.mean((lower <= truth) & (truth <= upper)) < 0.96


def test_importance_tells_signal_from_noise(ensemble):
    assert set(ensemble.importance.index[-2:]) == {"X5", "X6"}


def test_the_true_directions_lead(ensemble):
    assert np.abs(TRUE_DIRECTIONS @ ensemble.directions.to_numpy()).max(axis=1).min() > 0.97


def test_effects_are_mean_predictions(ensemble):
    x = draw(50, 2)[0]
    first = ensemble.partial_dependence("X1", x, points=2).iloc[0]
    x[:, 0] = first.X1
    assert first.prediction == pytest.approx(ensemble.predict(x).mean())


def test_the_summary_names_the_base_and_the_family(ensemble):
    assert "base='gam', family='gaussian'" in str(ensemble.summary())


def test_a_row_with_a_gap_gets_no_prediction(ensemble):
    assert np.isnan(ensemble.predict([[np.nan, 0, 0, 0, 0, 0], [0] * 6])).tolist() == [True, False]


def test_saving_and_pickling_keep_the_intervals(ensemble, tmp_path):
    new = draw(20, 3)[0]
    ensemble.save(tmp_path / "fit")
    for copy in (fppr.load(tmp_path / "fit"), pickle.loads(pickle.dumps(ensemble))):
        assert_same_bits(copy.predict_interval(new), ensemble.predict_interval(new))


def test_threads_give_the_same_bits(ensemble):
    x, y = draw(300, 0)
    assert_same_bits(fppr.ppr_ensemble(x, y, n_jobs=2, **SMALL).predict(x), ensemble.predict(x))


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_bits(ensemble):
    x, y = draw(300, 0)
    with dask_cluster() as tasks_done:
        found = fppr.ppr_ensemble(x, y, n_jobs=2, **SMALL)
        assert any(tasks_done())
    assert_same_bits(found.predict(x), ensemble.predict(x))


def test_normal_scores_win_where_the_truth_is_in_the_logs_of_the_columns():
    x, y = draw(300, 0)
    members = fppr.ppr_ensemble(np.exp(2 * x), y, **SMALL).members
    assert "normal_scores" in members.weight.idxmax()


class TestManySmallEffects:
    @pytest.fixture(scope="class")
    @classmethod
    def fit(cls):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(400, 15))
        y = np.cos(2 * x).sum(axis=1) + rng.normal(size=400)
        kinds = [{"additive": True}, {"max_terms": 2}]
        return fppr.ppr_ensemble(x, y, **SMALL, configurations=kinds)

    def test_the_additive_members_win(self, fit):
        assert fit.members.weight["additive=True"] > 0.9

    def test_they_explain_nearly_all_that_can_be(self, fit):
        assert fit.r_squared > 0.75  # The truth explains 0.88.

    def test_the_directions_are_from_members_that_searched(self, fit):
        assert "directions are from configuration 2 (max_terms=2)" in str(fit.summary())

    def test_a_saved_file_says_so_too(self, fit, tmp_path):
        fit.save(tmp_path / "fit")
        assert str(fppr.load(tmp_path / "fit").summary()) == str(fit.summary())


def test_additive_members_find_the_strong_columns_of_a_wide_table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 80))
    y = x[:, 79] ** 2 + x[:, 50] + rng.normal(0, 0.3, 300)
    assert fppr.ppr_ensemble(x, y, **ADDITIVE).r_squared > 0.85


def test_additive_members_take_constant_equal_and_wild_columns(xy):
    x = xy[0][:, 0]
    wild = np.append(1e9, xy[0][1:, 1])
    table = np.column_stack([x, x, np.ones(100), x > 0, wild])
    assert fppr.ppr_ensemble(table, np.sin(x), **ADDITIVE).r_squared > 0.95


def test_normal_scores_are_near_the_logs_of_a_log_normal_column():
    z = np.random.default_rng(0).normal(size=(5000, 1))
    assert np.abs(NormalScores.learn(np.exp(z), [0]).apply(np.exp(z)) - z).mean() < 0.1


@pytest.mark.parametrize(
    ("family", "response", "most"),
    [
        ("poisson", lambda u, rng: rng.poisson(np.exp(u - 1)), np.inf),
        ("negbin", lambda u, rng: rng.poisson(np.exp(u - 1)), np.inf),
        ("gamma", lambda u, rng: rng.gamma(2, np.exp(u)), np.inf),
        ("tweedie", lambda u, rng: rng.gamma(rng.poisson(np.exp(u))), np.inf),
        ("binomial", lambda u, rng: rng.binomial(9, expit(3 * u)) / 9, 1),
    ],
)
def test_predictions_and_intervals_stay_in_the_family_s_range(xy, family, response, most):
    x = xy[0]
    fit = fppr.ppr_ensemble(
        x, response(x[:, 0], np.random.default_rng(0)), family=family, **ONE_KIND
    )
    lower, upper = fit.predict_interval(3 * x)
    values = np.array([lower, fit.predict(3 * x), upper])
    assert values.min() == 0
    assert values.max() <= most


def test_class_probabilities_add_up_to_one_and_predict(xy):
    x, y = xy
    labels = np.array(list("lmh"))[pd.qcut(y, 3, labels=False)]
    fit = fppr.ppr_ensemble(x, labels, **ONE_KIND)
    assert_allclose(fit.predict_proba(x).sum(axis=1), 1)
    assert np.mean(fit.predict(x) == labels) > 0.7


def test_a_loss_matrix_moves_the_decision(xy):
    x, y = xy
    fit = fppr.ppr_ensemble(x, y > 0.5, loss=[[0, 1], [20, 0]], **ONE_KIND)
    assert fit.predict(x).tolist() == (fit.predict_proba(x)[:, 1] > 1 / 21).tolist()


def test_a_class_of_one_row_is_fitted(xy):
    labels = np.where(xy[1] > 0.5, "up", "down")
    labels[0] = "rare"
    fit = fppr.ppr_ensemble(xy[0], labels, **ONE_KIND)
    assert np.isfinite(np.log(fit.predict_proba(xy[0]))).all()


def test_rows_of_no_weight_change_nothing(xy):
    x, y = xy
    weights = np.where(np.arange(100) < 80, 1.0, 0.0)
    fits = [
        fppr.ppr_ensemble(x, v, weights=weights, **ONE_KIND) for v in (y, y + 9 * (1 - weights))
    ]
    assert_allclose(fits[0].predict(x), fits[1].predict(x))


def test_weights_are_relative(xy):
    x, y = xy
    weights = np.linspace(1, 3, 100)
    fits = [fppr.ppr_ensemble(x, y, weights=w, **ONE_KIND) for w in (weights, weights / 1024)]
    assert_allclose(fits[0].predict(x), fits[1].predict(x))


def test_groups_keep_noise_that_rows_share_out_of_the_score():
    rng = np.random.default_rng(0)
    groups = np.arange(240) // 8
    x = rng.normal(size=(30, 4))[groups] + 0.01 * rng.normal(size=(240, 4))
    y = rng.normal(size=30)[groups] + 0.1 * rng.normal(size=240)
    assert fppr.ppr_ensemble(x, y, groups=groups, **ONE_KIND).r_squared < 0.1
    assert fppr.ppr_ensemble(x, y, **ONE_KIND).r_squared > 0.8


def test_a_formula_may_have_factors_and_named_parts(frame):
    fit = fppr.ppr_ensemble("y ~ a + b + s(c) + linear(g)", data=frame, **SMALL)
    assert fit.r_squared > 0.9
    assert sorted(fit.importance.index) == ["a", "b", "c", "g"]


def test_a_formula_may_have_named_parts_alone(frame):
    assert fppr.ppr_ensemble("y ~ index(a, b) + s(c)", data=frame, **SMALL).r_squared > 0.9


def test_a_constant_response_is_predicted(xy):
    assert_allclose(fppr.ppr_ensemble(xy[0], np.full(100, 3.0), **SMALL).predict(xy[0]), 3)


@pytest.mark.parametrize("y", [np.ones(100), np.random.default_rng(5).normal(size=100)])
def test_members_without_terms_still_give_a_summary_and_a_figure(xy, y):
    fit = fppr.ppr_ensemble(xy[0], y, **SMALL, configurations=[{"nterms": 0}])
    assert_allclose(fit.predict(xy[0]), y.mean(), atol=0.01)
    assert "Permutation importance" in str(fit.summary())
    assert fit.plot().axes


def test_the_estimator_gives_the_function_s_bits(ensemble):
    x, y = draw(300, 0)
    assert_same_bits(fppr.PPREnsembleRegressor(**SMALL).fit(x, y).predict(x), ensemble.predict(x))


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ a", {"base": "tree"}, "base must be"),
        ("y ~ a", {"family": "poisson"}, "family goes with base='gam'"),
        ("y ~ a", {"base": "gam", "family": "poisson"}, "poisson"),
        ("y ~ a", {"base": "gam", "configurations": [{"bass": 2}]}, "not 'bass'"),
        ("y ~ a", {"base": "gam", "configurations": [{"additive": True, "nterms": 2}]}, "drop n"),
        ("y ~ a + offset(b)", {"base": "gam"}, "takes no offset"),
        ("cbind(y, b) ~ a", {"base": "gam"}, "one response"),
    ],
)
def test_refusals_name_their_cause(frame, formula, options, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.ppr_ensemble(formula, data=frame, **options)


def test_a_fold_that_lacks_a_value_does_not_stop_the_ensemble():
    d = pd.DataFrame(
        {"k": np.arange(150) % 2 * 1.0, "y": np.random.default_rng(0).normal(size=150)}
    )
    d.loc[3, "k"] = 2
    ensemble = quietly(fppr.ppr_ensemble, "y ~ s(k)", data=d, base="gam")
    assert np.ptp(ensemble.predict(d[d.k < 2])) < 0.5


def test_a_held_out_count_does_not_predict_itself():
    d = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["u", "z"])
    d["y"] = 2 * (d.z.abs() == d.z.abs().max())
    ensemble = quietly(fppr.ppr_ensemble, "y ~ u + z", data=d, base="gam", family="poisson")
    assert ensemble.r_squared < 0.1


def test_one_wild_row_does_not_explode_the_counts():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"z": rng.normal(size=150)})
    d["y"] = rng.poisson(np.exp(0.5 + d.z.rank() / 250))
    d.loc[3, "z"] = 999
    ensemble = quietly(fppr.ppr_ensemble, "y ~ linear(z)", data=d, base="gam", family="poisson")
    assert quietly(ensemble.predict, d).max() < 1000
