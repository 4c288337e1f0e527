"""`ppr_gam` as users call it. benchmarks/gam_simulations.py measures its rates over many runs."""

import numpy as np
import pandas as pd
import pytest
import scipy
from numpy.testing import assert_allclose

import fppr
from fppr._gam.tuning import TUNING
from support.true_models import SETTINGS, coverage, recovery, stability

from ..reference.compare import assert_same_bits, quietly
from .helpers import gam


@pytest.mark.parametrize("family", SETTINGS)
@pytest.mark.slow
def test_intervals_cover_two_terms(family):
    shares = pd.DataFrame([coverage(family, seed, resamples=0) for seed in range(6)]).mean()
    assert shares[["directions", "curves", "mean"]].between(0.85, 0.995).all(), shares


def test_harmless_changes_do_not_move_the_fit():
    assert max(stability(0).values()) < 1e-8


@pytest.fixture(scope="module")
def recovered():
    return recovery(0)


def test_noise_columns_do_little_harm(recovered):
    assert recovered["40 noise columns"] > 0.9


def test_outliers_do_not_harm_the_t_family(recovered):
    assert recovered["5% outliers, t"] > recovered["clean"] - 0.03 > recovered["5% outliers"]


class TestTerms:
    @pytest.fixture
    def x(self, xy):
        return xy[0] * [1, -100, 0.01] + 5

    @pytest.fixture
    def fit(self, x, xy):
        return gam(x, xy[1])

    def test_they_fall_in_importance(self, fit):
        assert fit.mu > 1
        assert (np.diff(fit.contributions().var(axis=0)) < 0).all()

    def test_the_largest_entry_is_positive(self, fit):
        largest = fit.tidy().groupby("term").estimate.agg(lambda a: a[a.abs().idxmax()])
        assert (largest > 0).all()

    def test_they_add_up(self, fit):
        assert_allclose(fit.contributions().sum(axis=1) + fit.intercept, fit.fitted_values)

    def test_projections_are_in_the_original_units(self, fit, x):
        assert_allclose(fit.project(), x @ fit.alpha)

    def test_a_curve_takes_projections(self, fit):
        values = fit.ridge_functions[1](fit.project()[:, 1])
        assert_allclose(values, fit.contributions()[:, 1], atol=1e-9)

    def test_entries_give_a_projection_of_variance_one(self, fit, x):
        assert_allclose((scipy.stats.zscore(x) @ fit.tidy().estimate[:3]).var(), 1)


class TestClasses:
    def test_two_labels_are_binomial(self, table):
        fit = gam("side ~ a + b", table)
        assert fit.family == "binomial"
        assert (fit.predict(table) == table.side).mean() > 0.8

    def test_more_are_multinomial_in_their_own_order(self, table):
        fit = gam("band ~ a + b", table)
        assert (fit.family, list(fit.classes)) == ("multinomial", list("lmh"))

    def test_probabilities_add_to_one(self, table):
        assert_allclose(gam("band ~ a + b", table).predict_proba(table).sum(axis=1), 1)

    def test_fitted_values_are_the_second_class(self, table):
        fit = gam("side ~ a + b", table)
        assert_allclose(fit.fitted_values, fit.predict_proba()["up"])

    def test_zero_and_one_are_labels(self, table):
        numbered = gam(table[["a", "b"]], 1 * (table.y > 0), family="binomial")
        assert_allclose(numbered.fitted_values, gam("side ~ a + b", table).fitted_values)

    def test_loss_changes_only_the_decision(self, table):
        wary = gam("side ~ a + b", table, loss=[[0, 9], [1, 0]])
        assert (wary.predict() == "up").equals(wary.predict_proba()["up"] > 0.9)
        assert wary.predict(decision="argmax").equals(gam("side ~ a + b", table).predict())

    def test_loss_survives_an_update(self, table):
        wary = gam("side ~ a + b", table, loss=[[0, 9], [1, 0]])
        assert quietly(wary.update, max_terms=7).predict().equals(wary.predict())

    def test_a_class_of_one_row_stays_rare(self, table):
        rare = table.side.mask(table.index == "r0", "once")
        assert gam(table[["a", "b"]], rare).predict_proba()["once"].mean() < 0.03

    def test_classes_have_no_interval(self, table):
        with pytest.raises(ValueError, match="use predict_proba"):
            gam("band ~ a", table, nterms=0).predict_interval()


@pytest.mark.parametrize("response", ["y", "side", "band"])
@pytest.mark.parametrize("nterms", [0, 2])
class TestAnExcludedRow:
    @pytest.fixture
    def fit(self, table, response, nterms):
        table.loc["r1", "a"] = np.nan
        return gam(f"{response} ~ a + b + g", table, nterms=nterms, na_action="exclude")

    def test_it_alone_is_missing_from_results(self, fit, table):
        lower = fit.confidence_interval()[0]
        for values in (lower, fit.residuals, fit.predict(), fit.predict(table)):
            missing = pd.DataFrame(values).isna().any(axis=1)
            assert missing.equals(table.a.isna())

    def test_contributions_keep_its_place(self, fit, table):
        assert fit.contributions().index.equals(table.index)

    def test_no_rows_give_no_results(self, fit, table):
        assert len(fit.predict(table[:0])) == len(fit.confidence_interval(table[:0])[0]) == 0

    def test_each_term_has_two_panels(self, fit, nterms):
        assert (fit.mu, len(fit.plot().axes)) == (nterms, 2 * nterms or 1)


def test_a_saved_fit_says_its_own_sizes(table, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("fppr._gam.fit.setup.TUNING", TUNING._replace(ridge_knots=8))
        fit = gam("y ~ a + b", table)
        fit.save(tmp_path / "fit")
    loaded = fppr.load(tmp_path / "fit")
    assert not np.array_equal(fit.fitted_values, gam("y ~ a + b", table).fitted_values)
    assert_same_bits(loaded.confidence_interval(table), fit.confidence_interval(table))


def test_a_constant_column_has_an_entry_of_zero(table):
    fit = gam(table[["a", "b"]].assign(same=7.0), table.y)
    assert fit.tidy().set_index("variable").loc["same", "estimate"] == 0


def test_constant_columns_alone_give_the_mean(table):
    assert gam(table[["a", "b"]] * 0, table.y).fitted_values.iloc[0] == pytest.approx(
        table.y.mean()
    )


def test_a_collinear_column_changes_little(table):
    x = table[["a", "b"]]
    fit = gam(x.assign(twice=2 * x.a), table.y)
    assert_allclose(fit.fitted_values, gam(x, table.y).fitted_values, atol=0.01)


def test_the_summary_names_collinear_columns(table):
    fit = gam(table[["a", "b"]].assign(twice=2 * table.a), table.y)
    assert "Columns 'a', 'twice' are collinear" in str(fit.summary())


@pytest.mark.parametrize("family", ["gaussian", "t", "huber"])
def test_a_constant_response(table, family):
    fit = gam(table[["a", "b"]], np.full(300, 3.0), family=family)
    assert_allclose(fit.predict_interval(), 3, atol=1e-4)


@pytest.mark.parametrize("family", ["gaussian", "t", "huber"])
def test_an_exact_line(table, family):
    assert_allclose(gam("I(a - b) ~ a + b", table, family=family).residuals, 0, atol=1e-4)


def test_extreme_units(table):
    x = table[["a", "b"]]
    extreme = gam(x * 1e200, table.y * 1e-100)
    assert_allclose(extreme.residuals * 1e100, gam(x, table.y).residuals, atol=1e-8)


def test_huge_counts(table):
    huge = np.round(1e9 * np.exp(table.a))
    assert_allclose(gam(table[["a", "b"]], huge, family="poisson").fitted_values, huge, rtol=1e-3)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ a", {"family": "poisson"}, "'poisson' takes whole numbers.* y is .* in row 'r0'"),
        ("y ~ a", {"family": "quasipoisson"}, "takes numbers from 0"),
        ("count ~ a", {"family": "binomial"}, "proportions from 0 to 1.*count is"),
        ("band ~ a", {"family": "binomial"}, "Use family='multinomial'"),
        ("side ~ a", {"family": "gaussian"}, "has the labels 'down', 'up'"),
        ("I(0 * a) ~ b", {"family": "poisson"}, "0 in every row"),
        ("I(1e200 * y) ~ b", {}, "rescale"),
        ("cbind(y, count) ~ a", {}, "one response"),
        ("band ~ a + offset(b)", {}, "no offset"),
        ("y ~ a + offset(1/(b - b))", {}, "offset has an infinite value"),
        ("y ~ a", {"offset": [1, 2]}, "offset has 2 rows"),
        ("y ~ a", {"family": "gausian"}, "family must be one of"),
        ("y ~ a", {"nterms": -1}, "nterms"),
        ("y ~ a", {"nterms": 10_000}, "above the limit"),
    ],
)
def test_refusals_name_the_cause(table, formula, options, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.ppr_gam(formula, data=table, **options)
