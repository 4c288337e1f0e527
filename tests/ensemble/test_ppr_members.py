"""The ensemble: its accuracy, intervals and findings, and running its fits in parallel."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest

import fppr
from fppr._ensemble.conformal import Calibration

from ..processes import dask_cluster
from ..reference.compare import assert_same_bits, quietly

TRUE_DIRECTIONS = np.array([[0.8, 0.6, 0, 0, 0, 0], [0, 0, 0.6, -0.8, 0, 0]])


def draw(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 6))
    t = x @ TRUE_DIRECTIONS.T
    return x, 2 * np.sin(1.5 * t[:, 0]) + t[:, 1] ** 2 / 2 + 0.4 * rng.normal(size=n)


@pytest.fixture(scope="module")
def ensemble():
    return fppr.ppr_ensemble(*draw(600, 0))


def test_it_beats_one_fit_and_barely_minds_the_order_of_rows(ensemble):
    (x, y), (new, truth) = draw(600, 0), draw(3000, 1)
    single = fppr.ppr(x, y, nterms=3, max_terms=6).predict(new)
    assert np.mean((ensemble.predict(new) - truth) ** 2) < np.mean((single - truth) ** 2)
    reordered = fppr.ppr_ensemble(x[::-1], y[::-1]).predict(new)
    assert np.std(reordered - ensemble.predict(new)) < 0.05 * y.std()
    assert ensemble.members.weight.min() >= 0
    assert ensemble.members.weight.sum() == pytest.approx(1)
    assert ensemble.r_squared >= ensemble.members.r_squared.max() - 1e-12


@pytest.mark.parametrize(("level", "least", "most"), [(0.9, 0.87, 0.95), (0.5, 0.45, 0.57)])
def test_intervals_cover(ensemble, level, least, most):
    new, truth = draw(3000, 1)
    lower, upper = ensemble.predict_interval(new, level=level)
    assert least < np.mean((lower <= truth) & (truth <= upper)) < most


def test_intervals_are_the_published_ones():
    """With lines for members and one row a fold, the method is the jackknife+."""
    x, y = np.random.default_rng(0).normal(size=(2, 19))
    lines = [{"nterms": 1, "sm_method": "poly", "degree": 1, "extrapolate": True}]
    bounds = fppr.ppr_ensemble(x, y, folds=19, repeats=1, configurations=lines).predict_interval(
        [0.1], 0.8
    )
    fits = [np.polynomial.Polynomial.fit(np.delete(x, i), np.delete(y, i), 1) for i in range(19)]
    centres, errors = np.transpose([(f(0.1), abs(y[i] - f(x[i]))) for i, f in enumerate(fits)])
    np.testing.assert_allclose(
        np.ravel(bounds), [np.sort(centres - errors)[3], np.sort(centres + errors)[15]]
    )


def test_intervals_with_few_or_incomplete_rows(ensemble):
    new = np.array([[np.nan, *np.zeros(5)], np.zeros(6)])
    assert np.isnan(ensemble.predict_interval(new)).tolist() == [[True, False]] * 2
    with pytest.warns(fppr.PPRWarning, match="too few for level=0.999"):
        assert np.ravel(ensemble.predict_interval(new[1:], 0.999)).tolist() == [-np.inf, np.inf]
    with pytest.raises(ValueError, match="level"):
        ensemble.predict_interval(new, level=90)


def test_importance_tells_signal_from_noise(ensemble):
    importance = ensemble.importance["importance"]
    assert importance[["X1", "X2", "X3", "X4"]].min() > 0.05
    assert importance[["X5", "X6"]].abs().max() < 0.005


def test_a_factor_counts_as_one_variable(frame):
    frame["y"] += 3.0 * (frame.g == "v")
    importance = fppr.ppr_ensemble("y ~ poly(a, 2) + g * b", data=frame).importance
    assert sorted(importance.index) == ["a", "b", "g"]
    assert importance.index[0] == "g"


def test_known_directions_are_found_and_noise_is_unstable(ensemble):
    cosines = np.abs(TRUE_DIRECTIONS @ ensemble.directions.to_numpy()[:, :2])
    assert cosines.diagonal().min() > 0.99
    assert ensemble.stability.cosine[:2].min() > 0.98
    assert ensemble.direction_spreads.iloc[:, 0].max() < 0.05
    rng = np.random.default_rng(0)
    noise = fppr.ppr_ensemble(draw(600, 0)[0], rng.normal(size=600), configurations=[{"nterms": 2}])
    assert noise.stability.cosine.max() < 0.95


def test_several_responses_and_weights():
    x, y = draw(300, 0)
    responses = pd.DataFrame({"small": y, "large": 1e4 * x[:, 5]})
    spoiled = responses + np.where(np.arange(300) < 30, 1e6, 0)[:, None]
    fit = fppr.ppr_ensemble(
        x, spoiled, weights=1e-9 * (np.arange(300) >= 30), ww="inverse-variance"
    )
    errors = fit.predict(pd.DataFrame(x)) - responses
    assert (errors.std() < 0.4 * responses.std()).all()
    assert fit.predict_interval(x)[0].shape == (300, 2)


def test_classification():
    (x, y), (new, truth) = draw(400, 0), draw(1000, 1)
    names = np.array(["low", "mid", "top"])
    fit = fppr.ppr_ensemble(x, names[np.digitize(y, [-0.5, 1.5])])
    np.testing.assert_allclose(fit.predict_proba(new).sum(axis=1), 1)
    assert np.mean(fit.predict(new) == names[np.digitize(truth, [-0.5, 1.5])]) > 0.75
    with pytest.raises(ValueError, match="intervals are for a regression"):
        fit.predict_interval(new)


def test_its_size_does_not_grow_with_the_rows():
    options = {"configurations": [{"nterms": 2}], "folds": 2, "repeats": 1}
    small, large = (fppr.ppr_ensemble(*draw(n, 0), **options) for n in (3000, 30_000))
    assert len(pickle.dumps(large)) == len(pickle.dumps(small)) < 100_000
    assert large.r_squared > 0.9


@pytest.mark.parametrize("y", [np.ones(30), np.arange(30) * 1e200, np.arange(30) * 1e-200])
def test_degenerate_responses(y):
    x = np.column_stack([np.arange(30), np.ones(30)])
    fit = quietly(fppr.ppr_ensemble, x, y, repeats=1)
    np.testing.assert_allclose(fit.predict(x), y, atol=0.01 * y.max())
    assert "Permutation importance" in str(fit.summary())


def test_warnings_are_summed_up_once(xy):
    with pytest.warns(fppr.PPRWarning, match="In 20 of 40 fits: df=30 is out of") as caught:
        configurations = [{"sm_method": "spline", "df": df} for df in (4, 30)]
        fppr.ppr_ensemble(*xy, configurations=configurations, n_jobs=2)
    assert len(caught) == 1


def everything(n_jobs, random_state=3):
    x, y = draw(300, 0)
    options = {"random_state": random_state, "n_jobs": n_jobs}
    fit, cv = (
        fppr.ppr_ensemble(x, y, repeats=1, **options),
        fppr.ppr_cv(x, y, max_terms=3, **options),
    )
    parts = fit.predict(x), fit.predict_interval(x), fit.importance, fit.directions, cv.table
    return np.concatenate([np.ravel(part) for part in parts])


@pytest.mark.parametrize("backend", ["threading", "loky"])
@pytest.mark.slow
def test_the_same_bits_on_any_backend(backend):
    with joblib.parallel_config(backend):
        assert_same_bits(everything(n_jobs=2), everything(n_jobs=1))
    assert not np.array_equal(everything(1), everything(1, random_state=4))


@pytest.mark.slow
def test_the_same_bits_on_a_dask_cluster():
    serial = everything(n_jobs=1)
    with dask_cluster() as tasks_done:
        assert_same_bits(everything(n_jobs=-1), serial)
        assert [count > 0 for count in tasks_done()] == [True, True]


def test_extreme_weights_and_responses(xy):
    (x, y), small = xy, {"folds": 2, "repeats": 1}
    heavy = fppr.ppr_ensemble(x, y, weights=np.full(100, 1e200), **small)
    pd.testing.assert_frame_equal(heavy.importance, fppr.ppr_ensemble(x, y, **small).importance)
    classes = fppr.ppr_ensemble(x, y > 0.5, weights=np.full(100, 1e200), **small)
    assert np.isfinite(classes.importance).all(axis=None)
    with pytest.raises(ValueError, match="y is too small"):
        fppr.ppr_ensemble(x, y * 1e-320, **small)
    with pytest.raises(ValueError, match="weights or loss is too large"):
        fppr.ppr_classify(x, y > 0.5, weights=np.full(100, 1e308))


@pytest.mark.parametrize("disagreement", [0, 0.01, 1, 100])
def test_intervals_equal_their_definition(disagreement):
    rng = np.random.default_rng(0)
    held_out_by = rng.integers(0, 5, (4, 99)) + 5 * np.arange(4)[:, None]
    residuals = np.abs(rng.normal(size=(1, 99))).round(1)
    predictions = rng.normal(size=300) * (1 + disagreement * rng.normal(size=(20, 1, 300)))
    centres = predictions[held_out_by, 0].mean(axis=0).T
    lower, upper = Calibration(held_out_by, residuals).interval(predictions, 0.9)
    assert np.array_equal(lower[0], np.sort(centres - residuals)[:, 9])
    assert np.array_equal(upper[0], np.sort(centres + residuals)[:, 89])
