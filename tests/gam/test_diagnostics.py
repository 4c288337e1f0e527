"""Each caution is a warning, and is repeated in the summary."""

import re

import numpy as np
import pytest

import fppr
from fppr._gam.tuning import TUNING

NOISE = np.random.default_rng(2).normal(0, 0.1, 300)


def assert_cautions(caution, table, y, **options):
    with pytest.warns(fppr.PPRWarning) as told:
        fit = fppr.ppr_gam(table[["a", "b", "c"]], y, resamples=0, **options)
    assert any(re.search(caution, str(warning.message)) for warning in told)
    assert re.search(f"Caution: .*{caution}", str(fit.summary()))


def test_a_sound_fit_has_none(table):
    assert "Caution" not in str(fppr.ppr_gam("y ~ a + b + c", table).summary())


def test_separation(table):
    assert_cautions("separates a class", table, table.a > 0)


def test_overdispersion(table):
    counts = table["count"] * np.resize([0, 9], 300)
    assert_cautions("quasipoisson", table, counts, family="poisson", nterms=0)


def test_terms_that_can_rotate(table):
    assert_cautions("terms 1, 2 are nearly quadratic", table, table.a * table.b + NOISE)


def test_parallel_terms(table):
    y = np.sin(3 * table.a) + 2 * np.abs(table.a + 0.25 * table.b) + NOISE
    assert_cautions("terms 1 and 2 are nearly parallel", table, y)


def test_no_convergence(table, monkeypatch):
    stages = ("new_term", "new_knots", "chosen_terms", "sparse_directions")
    one_step = {stage: getattr(TUNING, stage)._replace(max_steps=1) for stage in stages}
    monkeypatch.setattr("fppr._gam.pursuit.growth.TUNING", TUNING._replace(**one_step))
    y = np.sin(4 * table.a + table.b + table.c) + NOISE / 10
    assert_cautions("did not converge", table, y, nterms=1)


@pytest.mark.parametrize(
    ("formula", "options", "caution"),
    [
        ("I(sin(6 * a)) + y / 9 ~ s(a, k=6)", {}, r"s\(a\) is too small.*Raise its k"),
        ("y ~ linear(a)", {"groups": "g"}, "only 3 groups"),
        ("y ~ linear(a + I(a == max(a)))", {"robust": True}, "one row or group alone decides"),
        ("I(y > 0 & g != 'u') ~ linear(g)", {}, "coefficient is infinite"),
        ("y + 1e4 * (c == max(c)) ~ a + b", {}, "one row holds most.*family='t'"),
        ("y ~ linear(a + I(2 * a))", {}, r"'I\(2 \* a\)' are aliased"),
        ("y ~ s(as.numeric(factor(g)), k=8)", {}, "only 3 distinct values.*Lower k"),
        ("side ~ a + b", {"weights": "time / 1000", "counted": True}, "pass counted=False"),
    ],
)
def test_a_doubtful_fit_names_a_remedy(table, formula, options, caution):
    with pytest.warns(fppr.PPRWarning, match=caution):
        fit = fppr.ppr_gam(formula, table, resamples=0, **options)
    assert re.search(f"Caution: .*{caution}", str(fit.summary()))


def test_a_term_that_runs_out_of_knots():
    x = np.linspace(0, 1, 3000)
    y = 3 * x + np.sin(12 * np.pi * x) + np.sin(90 * np.pi * x) + np.resize(NOISE, 3000)
    with pytest.warns(fppr.PPRWarning, match="term 1 is too small"):
        fppr.ppr_gam(x, y, nterms=1, resamples=0)


def test_robust_errors_allow_for_overdispersion(table):
    counts = table["count"] * np.resize([0, 9], 300)
    fit = fppr.ppr_gam(table[["a"]], counts, family="poisson", nterms=0, robust=True)
    assert "Caution" not in str(fit.summary())


@pytest.mark.parametrize(
    "ask",
    [
        lambda fit, far: fit.confidence_interval(far),
        lambda fit, far: fit.predict_interval(far),
        lambda fit, far: fit.partial_dependence("a", far),
        lambda fit, far: fit.contrast({"b": (0, 99)}),
        lambda fit, far: fit.ridge_functions[0].band([99]),
    ],
)
def test_an_interval_far_from_the_data(table, ask):
    fit = fppr.ppr_gam("y ~ a + b", table, resamples=0)
    with pytest.warns(fppr.PPRWarning, match="far outside the training data"):
        ask(fit, table[:2].assign(b=99))


class TestRowsInTheOrderOfTime:
    @pytest.fixture
    def series(self):
        rng = np.random.default_rng(0)
        noise = np.convolve(rng.normal(size=604), np.ones(5), "valid")
        return {"x": rng.normal(size=600), "y": noise, "block": np.arange(600) // 25}

    def test_correlated_residuals_are_cautioned(self, series):
        with pytest.warns(fppr.PPRWarning, match="neighbouring rows correlate.*groups="):
            fppr.ppr_gam("y ~ linear(x)", series)

    def test_blocks_are_the_remedy(self, series):
        assert "Caution" not in str(fppr.ppr_gam("y ~ linear(x)", series, groups="block").summary())


def test_a_mild_curve_on_many_rows_does_not_press_on_its_knots():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=100_000)
    fit = fppr.ppr_gam("y ~ s(x)", {"x": x, "y": rng.normal(np.sin(5 * x), 0.5)})
    assert "Caution" not in str(fit.summary())
