"""The gap, the verdict, the tolerance and the refit, against fits that R saved."""

import pickle

import numpy as np
import pytest

import fppr

from ..reference import store
from ..reference.compare import assert_same_bits
from .fits import FORMULA, IN_R, compared, report, rock, rock_fit


@pytest.fixture(scope="module")
def unstable():
    """Two fits that differ in R's platform alone, and are visibly different models."""
    rng = np.random.default_rng(2)
    x = rng.normal(size=(150, 6))
    y = np.sin(x[:, 0] + x[:, 1]) + x[:, 2] * x[:, 3] + rng.normal(size=150)
    fit = fppr.ppr(x, y, nterms=3, max_terms=6)
    return fit, fit.update(r_platform="arm-linux")


def test_the_gap_is_the_root_mean_square_difference_over_the_sd(data):
    fit = fppr.ppr(FORMULA, data=data, nterms=1, bass=9)
    differences = fit.fitted_values - fppr.read_rds(IN_R).fitted_values
    expected = np.sqrt(np.mean(differences**2)) / data.breaks.std(ddof=0)
    assert fppr.compare(fit, IN_R).gap == pytest.approx(expected)


def test_the_first_line_has_the_verdict_and_the_gap(data):
    found = compared(data, bass=9)
    assert str(found).startswith(f"Different: the gap is {found.gap:.2g} standard deviations")


def test_rounding_in_a_stable_fit_is_close(data):
    found = compared(data.assign(breaks=data.breaks * (1 + 1e-15)))
    assert (found.verdict, bool(found)) == ("close", False)


def test_rounding_in_an_unstable_fit_is_explained(unstable):
    found = fppr.compare(*unstable)
    assert (found.verdict, found.causes) == ("unstable", ["r_platform"])
    assert "R too would give another model" in report(found)
    assert "read_rds" in report(found)


@pytest.mark.parametrize(
    "change",
    [
        lambda x, y: {"bass": 1},
        lambda x, y: {"x": x[1:], "y": y[1:]},
        lambda x, y: {"x": x[:, ::-1]},
    ],
    ids=["option", "row", "column"],
)
def test_instability_excuses_no_mistake(unstable, change):
    fit = unstable[0]
    wrong = fit.update(**change(np.asarray(fit.model_matrix), fit._training.y[0]))
    assert fppr.compare(wrong, fit).verdict == "different"


def test_a_tolerance_passes_what_bits_would_fail(data):
    found = compared(data.assign(breaks=data.breaks * (1 + 1e-15)))
    assert found.check(tolerance=1e-6) is None
    with pytest.raises(AssertionError, match=r"^Close"):
        found.check()


def test_a_failure_says_that_a_tolerance_can_work(data):
    with pytest.raises(AssertionError) as raised:
        compared(data, bass=9).check(tolerance=1e-6)
    assert "the tolerance can work" in report(raised.value)


def test_a_failure_says_that_no_tolerance_can_work(unstable):
    with pytest.raises(AssertionError) as raised:
        fppr.compare(*unstable).check(tolerance=1e-6)
    assert "No tolerance can work" in report(raised.value)


@pytest.mark.parametrize("tolerance", [-1, np.nan, "small"])
def test_a_tolerance_must_be_a_number(data, tolerance):
    with pytest.raises(ValueError, match="tolerance"):
        compared(data).check(tolerance)


def test_an_equal_fit_needs_no_refit(data):
    assert compared(data).refit is None


def test_the_refit_has_r_s_order_of_rows(data):
    refit = compared(data.sample(frac=1, random_state=0)).refit
    assert refit.fitted_values.index.equals(data.index)
    assert fppr.compare(refit, IN_R)


def test_the_refit_predicts_from_the_formula_s_columns(data):
    refit = compared(data[::-1], bass=5).refit
    assert_same_bits(refit.predict(data), fppr.read_rds(IN_R).predict(data))


def test_the_refit_is_updated_in_r_s_order(data):
    refit = compared(data[::-1], bass=5).refit
    assert fppr.compare(refit.update(bass=3).update(bass=0), IN_R)


def test_a_comparison_is_pickled_with_its_refit(data):
    found = compared(data[::-1], bass=5)
    again = pickle.loads(pickle.dumps(found))
    assert (str(again), again.gap) == (str(found), found.gap)
    assert_same_bits(again.refit.predict(data), found.refit.predict(data))


def test_columns_of_the_opposite_sign_are_named():
    fit, path = rock_fit("4.6")
    found = fppr.compare(fit.update(data=rock().eval("peri1 = -peri1")), path)
    assert found.causes == ["columns"]
    assert "opposite sign in column 'peri1'" in report(found)
    assert fppr.compare(found.refit, path)


@pytest.mark.parametrize("generation", store.FUSED)
def test_a_fused_fit_is_equal_on_its_platform(generation):
    assert fppr.compare(*rock_fit(generation))


@pytest.mark.parametrize("generation", store.FUSED)
def test_a_fused_fit_is_put_down_to_the_platform_and_not_the_data(generation):
    found = fppr.compare(*rock_fit(generation, r_platform="x86-64"))
    assert found.causes == ["r_platform"]
    assert report(found).endswith("gives R's bits.")


def test_a_fit_that_did_not_fuse_is_recognised():
    found = fppr.compare(*rock_fit("4.6", r_platform="apple-silicon"))
    assert (found.causes, found.refit.options["r_platform"]) == (["r_platform"], "x86-64")


def test_sensitivity_says_how_far_the_directions_move(unstable):
    steady = fppr.ppr(np.arange(60.0).reshape(20, 3) ** [1, 2, 0.5], np.arange(20.0), nterms=1)
    assert steady.sensitivity().direction_spread < 1e-3
    assert unstable[0].sensitivity().direction_spread > 0.05
