"""linear(), s(), index() and (1 | g). test_against_r_packages.py has R's numbers."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.container import ErrorbarContainer
from numpy.testing import assert_allclose

import fppr
from support.random_studies import Design, draw_study

from ..reference.compare import assert_same_bits
from .helpers import gam, within

EVERY_PART = (
    "y ~ e + f + index(a, b, c, name='mix') + s(z) + s(hour, bs='cc', period=24) "
    "+ linear(treated + g) + (1 | clinic)"
)


@pytest.fixture
def d():
    rng = np.random.default_rng(3)
    d = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcefz"))
    d["hour"] = np.arange(400) % 25
    d["g"] = rng.choice(list("uvw"), 400)
    d["clinic"] = rng.choice(list("ABCDEFGHIJKL"), 400)
    d["treated"] = 1 * (d.a + rng.normal(size=400) > 0)
    of_clinics = d.clinic.map(dict(zip("ABCDEFGHIJKL", rng.normal(0, 0.5, 12), strict=True)))
    of_curves = np.tanh(d.a + d.b / 2) + np.sin(d.z) + np.cos(d.hour * np.pi / 12) / 2
    d["y"] = rng.normal(of_curves + np.abs(d.e - d.f) + 0.5 * d.treated + of_clinics, 0.3)
    return d


@pytest.fixture
def fit(d):
    return gam(EVERY_PART, d)


class TestEveryPartTogether:
    def test_a_confounded_effect_is_recovered(self, fit):
        assert within(0.5, fit.coefficients().loc["treated", ["lower", "upper"]])

    def test_the_index_is_recovered(self, fit):
        assert_allclose(fit.alpha["mix"][["a", "b", "c"]], [0.894, 0.447, 0], atol=0.08)

    def test_the_pursuit_has_only_the_plain_terms(self, fit):
        assert (fit.mu, list(fit.tidy().query("term == 1").variable)) == (1, ["e", "f"])

    def test_only_named_parts_are_tested(self, fit):
        assert set(fit.anova().index) == {"treated", "g", "s(z)", "s(hour)", "mix"}

    def test_the_parts_add_up(self, fit):
        assert_allclose(fit.contributions().sum(axis=1) + fit.intercept, fit.fitted_values)

    def test_a_cyclic_smooth_repeats(self, fit, d):
        assert_allclose(fit.predict(d.assign(hour=d.hour + 24)), fit.predict(d))

    def test_a_new_level_predicts_as_zero(self, fit, d):
        own = fit.random_effects["clinic"].levels.estimate[d.clinic].to_numpy()
        assert_allclose(fit.predict(d.assign(clinic="new")), fit.predict(d) - own)

    def test_a_new_level_widens_the_interval(self, fit, d):
        widths = np.ptp(fit.predict_interval(d.assign(clinic="new")), axis=0)
        spread = np.sqrt(fit.scale + fit.random_effects["clinic"].sd ** 2)
        assert_allclose(np.median(widths), 2 * 1.645 * spread, rtol=0.1)

    def test_a_file_keeps_it(self, fit, tmp_path):
        fit.save(tmp_path / "fit")
        assert str(fppr.load(tmp_path / "fit").summary()) == str(fit.summary())

    def test_a_pickle_keeps_it(self, fit, d):
        copy = pickle.loads(pickle.dumps(fit))
        assert_same_bits(copy.confidence_interval(d), fit.confidence_interval(d))

    def test_an_update_drops_a_part(self, fit):
        assert "s(z)" not in fit.update(formula=". ~ . - s(z)").anova().index

    def test_subset_and_missing_values_choose_its_rows(self, d):
        holed = d.assign(clinic=d.clinic.mask(d.index < 10), z=d.z.mask(d.index > 390))
        chosen = gam(EVERY_PART, holed, subset="g != 'w'")
        assert_allclose(
            chosen.predict(), gam(EVERY_PART, holed.dropna().query("g != 'w'")).predict()
        )

    def test_each_part_has_a_panel(self, fit):
        titles = {ax.get_title() for ax in fit.plot().axes}
        assert titles >= {"term 1", "mix", "s(z)", "s(hour)", "treated", "g", "(1 | clinic)"}

    @pytest.mark.parametrize("name", ["treated", "g"])
    def test_levels_are_drawn_as_points(self, fit, name):
        (ax,) = fit.plot("effects", variables=name).axes
        assert any(isinstance(each, ErrorbarContainer) for each in ax.containers)

    def test_effects_share_their_axis(self, fit):
        axes = fit.plot("effects", variables=["a", "c"], show_data=True).axes
        assert axes[0].get_ylim() == axes[1].get_ylim()


def test_a_dot_leaves_out_the_named_columns(d):
    fit = gam("y ~ . + s(z) + linear(treated)", d[["y", "a", "b", "z", "treated"]])
    assert set(fit.tidy().variable) == {"a", "b"}


def test_signs_hold_against_the_data(d):
    entries = gam("y ~ index(a, I(-b), c, sign='+')", d).tidy().estimate
    assert entries.min() >= 0 and entries[1] < 1e-6


@pytest.mark.parametrize(("shape", "sign"), [("increasing", 1), ("decreasing", -1)])
@pytest.mark.parametrize("part", ["s", "index"])
def test_a_curve_is_monotone_against_the_data(d, part, shape, sign):
    fit = gam(f"I(sin(2 * z) + y / 9) ~ {part}(z, shape='{shape}')", d)
    assert (sign * np.diff(fit.predict({"z": np.linspace(-3, 3, 200)}))).min() > -1e-3


class TestContrast:
    def test_a_linear_difference_is_its_coefficient(self, fit):
        found = fit.contrast({"treated": (0, 1)})
        assert_allclose(found.iloc[0], fit.coefficients().loc["treated"], rtol=1e-6)

    def test_a_ratio_of_rates_is_its_exponential(self, table):
        fit = gam("count ~ index(a, b) + linear(g) + offset(log(time))", table, family="poisson")
        found = fit.contrast({"g": ("u", "v")}, scale="ratio")
        assert_allclose(found.iloc[0], fit.coefficients(exponentiate=True).loc["gv"], rtol=1e-6)

    def test_it_averages_over_the_given_rows(self, fit, d):
        before, after = (fit.predict(d[:9].assign(a=a, z=z)).mean() for a, z in ((0, 1), (1, 0)))
        found = fit.contrast({"a": (0, 1), "z": (1, 0)}, data=d[:9])
        assert_allclose(found.estimate, after - before)

    def test_the_changes_of_classes_cancel(self, table):
        found = gam("band ~ a + b", table).contrast({"a": (0, 0.5)})
        assert list(found.index) == list("lmh") and abs(found.estimate.sum()) < 1e-12

    @pytest.mark.parametrize(
        ("changes", "cause"),
        [({}, "needs a dict"), ({"a": 1}, "two values"), ({"q": (0, 1)}, "no variable 'q'")],
    )
    def test_refusals_name_the_cause(self, fit, changes, cause):
        with pytest.raises(ValueError, match=cause):
            fit.contrast(changes)


@pytest.mark.slow
@pytest.mark.parametrize("terms", ["smooth", "index"])
def test_tests_seldom_reject_a_true_null(terms):
    def p_values(seed):
        rng = np.random.default_rng(seed)
        design = Design.drawn(rng)._replace(terms=terms, curve="absent", effect="none")
        study = draw_study(design, rng)
        return gam(study.formula(), **study.options).anova().p_value.drop("d")

    runs = pd.DataFrame(map(p_values, range(60)))
    assert (runs < 0.05).mean().max() <= 0.15


def test_many_levels_need_no_dense_matrix():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"x": rng.normal(size=20_000), "g": np.arange(20_000) % 5000})
    d["y"] = rng.normal(d.x + rng.normal(0, 2, 5000)[d.g])
    gam("y ~ linear(x) + (1 | g)", d[::50])  # Compiles.
    tracemalloc.start()
    fit = gam("y ~ linear(x) + (1 | g)", d)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.random_effects["g"].sd == pytest.approx(2, rel=0.05)
    assert peak < 5000**2


def test_an_aliased_column_has_no_coefficient(d):
    table = gam("y ~ linear(a + I(2 * a) + b)", d).coefficients()
    assert list(table.estimate.isna()) == [False, False, True, False]


def test_classes_have_a_calibration_plot(table):
    (ax,) = gam("side ~ a + b", table).plot("calibration").axes
    assert "probability" in ax.get_xlabel()


@pytest.mark.parametrize(
    ("right", "cause"),
    [
        ("te(a, b)", "plain terms"),
        ("s(a, b)", r"Use an s\(\) for each, or index"),
        ("s(a, by=g)", "by=.*subset="),
        ("linear(a) + (a | g)", r"random slope.*\(1 \| g\)"),
        ("linear(a) + (1 + a | g)", "random slope"),
        ("s(g)", r"use linear\(g\)"),
        ("s(g, bs='re')", r"\(1 \| g\)"),
        ("s(a, bs='tp')", "'cr'"),
        ("s(treated)", r"only 2 distinct values.*linear\(\)"),
        ("s(a):g", "cannot be in an interaction"),
        ("a + s(a)", "a is in two terms"),
        ("index(a, b) + linear(b)", "b is in two terms"),
        ("index(a, b, sign='up')", "sign in index"),
        ("linear(factor(0 * a))", "fewer than two levels"),
        ("a + (1 | factor(0 * a))", "fewer than two levels"),
        ("a + (1 | b)", "each level of b has one row"),
        ("linear(a - 1)", "always has an intercept"),
    ],
)
def test_refusals_say_what_to_do(d, right, cause):
    with pytest.raises(ValueError, match=cause):
        gam(f"y ~ {right}", d)


def test_survival_is_refused(d):
    with pytest.raises(ValueError, match=r"Surv.*poisson"):
        gam("Surv(hour, treated) ~ a", d)


@pytest.mark.parametrize("part", ["s(a)", "linear(a)", "index(a, b)"])
def test_ppr_refuses_a_part(d, part):
    with pytest.raises(ValueError, match="ppr_gam"):
        fppr.ppr(f"y ~ {part}", data=d, nterms=1)
