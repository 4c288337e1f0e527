"""The half-samples, and the errors that come from them."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fppr
from fppr._base.lazy import Lazy
from fppr._gam.inference import half_samples
from fppr._gam.records import HalfSample
from support.false_models import false_model

from ..processes import dask_cluster
from ..reference.compare import assert_same_bits
from .helpers import gam

FORMULA = "y ~ a + b + c"


@pytest.fixture
def fit(table):
    return gam(FORMULA, table, resamples=4)


@pytest.mark.parametrize(
    ("formula", "count"), [(FORMULA, 20), ("y ~ c", 0), ("y ~ index(a, b)", 0)]
)
def test_by_default_only_a_search_is_resampled(table, formula, count):
    summary = str(fppr.ppr_gam(formula, table).summary())
    assert (f"from {count} half-samples" in summary) == (count > 0)


def test_the_estimates_are_the_quick_fits(fit, table):
    assert_same_bits(fit.fitted_values, gam(FORMULA, table).fitted_values)


@pytest.mark.parametrize(
    "width",
    [
        lambda fit: np.ptp(fit.confidence_interval(), axis=0),
        lambda fit: np.ptp(fit.predict_interval(), axis=0),
        lambda fit: np.ptp(fit.ridge_functions[0].band(), axis=0),
        lambda fit: fit.tidy().eval("upper - lower"),
        lambda fit: fit.coefficients().eval("upper - lower"),
        lambda fit: fit.partial_dependence("a", points=3).eval("upper - lower"),
        lambda fit: fit.contrast({"a": (0, 1)}).eval("upper - lower"),
        lambda fit: fit.anova().p_value,
    ],
)
def test_they_widen_every_interval(table, width):
    """Halves that equal the whole fit add no variance, but give the same degrees of freedom."""
    uneven = table.assign(y=table.y + table.c**3 * np.resize([0.3, -0.3], 300))
    fit = gam("y ~ a + b + linear(c)", uneven, resamples=4)
    record = fit._fit
    places = list(range(len(record.posterior.predictor.terms)))
    equal = [HalfSample(record.posterior.predictor, np.array(places), np.ones(len(places)))] * 4
    equal = Lazy.known(record.half_samples._replace(halves=equal))
    plain = fppr.PPRGam(record._replace(lazy_half_samples=equal))
    widening = np.asarray(width(fit)) / np.asarray(width(plain))
    assert widening.min() >= 1 - 1e-12
    assert widening.max() > 1.001


def test_for_a_mean_they_give_the_usual_error(table):
    fit = gam("y ~ linear(c)", table.assign(c=table.c - table.c.mean()), resamples=200)
    assert_allclose(fit.coefficients().se.iloc[0], table.y.sem(), rtol=0.2)


def test_the_order_of_the_rows_changes_nothing(fit, table):
    shuffled = gam(FORMULA, table.sample(frac=1, random_state=0), resamples=4)
    assert_same_bits(shuffled.confidence_interval(table), fit.confidence_interval(table))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_change_nothing(fit, table, backend):
    with joblib.parallel_config(backend):
        assert gam(FORMULA, table, resamples=4, n_jobs=2).tidy().equals(fit.tidy())


@pytest.mark.slow
def test_a_dask_cluster_fits_them(fit, table):
    with dask_cluster() as tasks_done:
        assert gam(FORMULA, table, resamples=4, n_jobs=2).tidy().equals(fit.tidy())
        assert any(tasks_done())


def test_the_seed_splits_them(fit, table):
    assert not gam(FORMULA, table, resamples=4, random_state=1).tidy().se.equals(fit.tidy().se)


def test_a_true_term_recurs(fit):
    assert fit.tidy().recurrence.iloc[0] == 1


def test_a_forced_term_in_noise_does_not_recur():
    x = np.random.default_rng(0).normal(size=(200, 9))
    fit = gam(x[:, 1:], x[:, 0], nterms=1, resamples=10)
    assert "Most halves do not find term 1" in str(fit.summary())


def test_the_held_out_score_is_near_the_true_share(fit, table):
    score = float(str(fit.summary()).split("that it lacks: ")[1][:5])
    best = 1 - 0.3**2 / table.y.var()
    assert best - 0.08 < score < best  # A half has fewer rows to learn from.


def test_a_half_may_lack_a_class(table):
    fit = gam(table[["a", "b"]], table.side.mask(table.index == "r0", "once"), resamples=2)
    assert np.isfinite(fit.confidence_interval()).all()


@pytest.mark.parametrize("term", ["g", "linear(g)", "(1 | g)"])
def test_a_half_may_lack_a_level(table, term):
    table.loc["r0", "g"] = "once"
    fit = gam(f"y ~ a + b + {term}", table, resamples=2)
    assert np.ptp(fit.confidence_interval(), axis=0).max() < 50


class TestWhenTheyAreFitted:
    @pytest.fixture
    def fitted(self, monkeypatch):
        """The halves that have been searched so far."""
        searched = []
        find_model = half_samples.find_model

        def counting(sample, setup):
            searched.append(sample)
            return find_model(sample, setup)

        monkeypatch.setattr(half_samples, "find_model", counting)
        return searched

    def test_not_for_what_has_no_error(self, fitted, fit, table):
        fit.predict(table)
        fit.contributions(table)
        fit.ridge_functions[0](0.5)
        _ = fit.fitted_values, fit.residuals, fit.alpha, fit.edf, fit.aic, fit.r_squared
        copy.deepcopy(fit).update(nterms=1)
        assert fitted == []

    @pytest.mark.parametrize(
        "ask", [str, pickle.dumps, fppr.PPRGam.tidy, fppr.PPRGam.vcov, fppr.PPRGam.predict_interval]
    )
    def test_once_for_what_has(self, fitted, fit, ask):
        ask(fit)
        ask(fit)
        assert len(fitted) == 4

    def test_for_a_file(self, fitted, fit, tmp_path):
        fit.save(tmp_path / "fit")
        assert fppr.load(tmp_path / "fit").tidy().equals(fit.tidy())
        assert len(fitted) == 4

    def test_once_for_many_threads(self, fitted, fit):
        with ThreadPoolExecutor(4) as pool:
            first, *others = pool.map(lambda _: fit.tidy(), range(4))
        assert len(fitted) == 4
        assert all(first.equals(other) for other in others)

    @pytest.mark.parametrize("as_formula", [True, False])
    def test_whatever_became_of_the_callers_data(self, table, as_formula):
        x = table[["a", "b"]].to_numpy(copy=True)
        y, w, o = (table[name].to_numpy(copy=True) for name in ("y", "time", "c"))
        groups = np.arange(300) // 3
        data = ("y ~ a + b", table) if as_formula else (x, y)
        options = {"weights": w, "offset": o, "groups": groups, "resamples": 2}
        expected = gam(*data, **options).tidy()
        later = gam(*data, **options)
        for array in (x, y, w, o, groups):
            array[:] = 1
        table.loc[:, ["a", "y"]] = 1.0
        assert later.tidy().equals(expected)

    def test_again_after_ctrl_c(self, fit, table, monkeypatch):
        def interrupted(*arguments):
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(half_samples, "find_model", interrupted)
            with pytest.raises(KeyboardInterrupt):
                fit.tidy()
        assert fit.tidy().equals(gam(FORMULA, table, resamples=4).tidy())

    def test_with_progress(self, table, capsys, monkeypatch):
        monkeypatch.setattr("fppr._display.progress._DELAY", 0)
        gam(FORMULA, table, resamples=4, progress=True).tidy()
        assert "0/4" in capsys.readouterr().err

    def test_not_for_an_estimators_predictions(self, fitted, table):
        x = table[["a", "b"]]
        fppr.PPRGamRegressor().fit(x, table.y).predict(x)
        fppr.PPRGamClassifier().fit(x, table.side).predict_proba(x)
        assert fitted == []


def test_an_estimators_model_has_the_default_errors(table):
    x = table[["a", "b"]]
    model = fppr.PPRGamRegressor().fit(x, table.y).model_
    assert_same_bits(model.tidy().se, fppr.ppr_gam(x, table.y).tidy().se)


def test_an_update_keeps_them(fit):
    assert fit.update().tidy().equals(fit.tidy())


def test_a_file_keeps_them(fit, tmp_path):
    fit.save(tmp_path / "fit", data=True)
    assert_same_bits(fppr.load(tmp_path / "fit").confidence_interval(), fit.confidence_interval())


@pytest.mark.parametrize("kind", ["50 clusters of 8", "no sum of ridges"])
@pytest.mark.slow
def test_bands_cover_where_the_quick_fits_do_not(kind):
    found = pd.Series(false_model(kind, 0))
    assert found["covers"] > 0.92 > found["quick fit covers"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"resamples": 1}, "0 for the quick fit, or at least 2"),
        ({"resamples": -2}, "resamples"),
        ({"resamples": 4, "groups": "g"}, "four groups"),
        ({"groups": np.zeros(300)}, "one group only"),
        ({"groups": "h"}, "not a column"),
        ({"robust": "yes"}, "robust"),
    ],
)
def test_refusals_name_the_cause(table, options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        gam(FORMULA, table, **options)


@pytest.mark.parametrize("seed", range(8))
def test_a_half_that_overflows_does_not_stop_the_fit(seed):
    rng = np.random.default_rng(seed)
    d = {"z": rng.normal(size=120), "x": rng.normal(size=120), "g": rng.integers(0, 24, 120)}
    d["y"] = (np.arange(120) == 3) * 1
    quick, halved = (
        gam("y ~ linear(z) + s(x) + (1 | g)", d, family="quasipoisson", resamples=count)
        for count in (0, 4)
    )
    assert halved.coefficients().se.ge(quick.coefficients().se).all()


def test_halves_that_separate_do_not_inflate_a_small_cells_error():
    rng = np.random.default_rng(0)
    d = {"t": np.arange(300) % 2, "u": rng.normal(size=300), "small": np.arange(300) < 12}
    d["y"] = (rng.random(300) < 1 / (1 + np.exp(1 - 0.8 * d["t"] - d["u"]))) * 1
    quick, halved = (
        gam("y ~ linear(t + small) + u", d, family="binomial", resamples=count).coefficients()
        for count in (0, 20)
    )
    assert halved.se["smallTRUE"] < 2.5 * quick.se["smallTRUE"]
