"""What a study of a mixture reports: quartiles, the index's curve, odds and figures."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from .helpers import gam

FORMULA = "y ~ index(a, b, name='mix') + linear(c)"


@pytest.fixture
def d(table):
    return table.assign(y=2 * table.a + table.b + table.y / 10)


def test_an_index_is_contrasted_between_its_quartiles(d):
    expected = np.ptp(np.quantile(2 * d.a + d.b, [0.25, 0.75]))
    assert_allclose(gam(FORMULA, d).contrast({"mix": "iqr"}).estimate, expected, rtol=0.05)


def test_a_column_is_contrasted_between_its_quartiles(d):
    fit = gam(FORMULA, d)
    given = fit.contrast({"a": d.a.quantile([0.25, 0.75]).tolist()})
    assert_allclose(fit.contrast({"a": "iqr"}), given)


def test_the_curve_of_an_index_runs_through_its_contrast(d):
    fit = gam(FORMULA, d)
    curve = fit.partial_dependence("mix", points=2)
    change = fit.contrast({"mix": curve.mix.tolist()})
    assert_allclose(change.estimate, np.diff(curve.prediction))


def test_the_quartiles_of_an_index_in_noise_may_go_either_way(table):
    row = gam("time ~ index(a, b, c, name='mix')", table).contrast({"mix": "iqr"}).iloc[0]
    assert_allclose(row.lower, -row.upper)


def test_odds_of_a_lone_treatment_are_its_coefficient(table):
    fit = gam("side ~ linear(t)", table.assign(t=(table.a > 0) * 1))
    odds = fit.contrast({"t": (0, 1)}, scale="odds").iloc[0]
    assert_allclose(odds, fit.coefficients(exponentiate=True).loc["t"], rtol=1e-6)


def test_numbers_have_no_odds(d):
    with pytest.raises(ValueError, match="has no odds"):
        gam(FORMULA, d).contrast({"a": (0, 1)}, scale="odds")


class TestTheFigureOfRareEvents:
    @pytest.fixture
    def panel(self):
        rng = np.random.default_rng(0)
        d = pd.DataFrame({"x": rng.uniform(-1, 1, 3000)})
        d["y"] = rng.binomial(1, expit(d.x - 3))
        return gam("y ~ s(x)", d, family="binomial").plot().axes[0]

    def test_it_names_its_scale(self, panel):
        assert "log odds" in panel.get_ylabel()

    def test_the_residuals_do_not_squash_the_curve(self, panel):
        height = max(np.ptp(line.get_ydata()) for line in panel.lines)
        assert height > np.ptp(panel.get_ylim()) / 5
