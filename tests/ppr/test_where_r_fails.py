"""Where R hangs, crashes or returns leftovers, fppr is sound; where R is only poor, it warns."""

import numpy as np
import pytest

import fppr

from ..reference.compare import assert_same_bits, quietly

every_smoother = pytest.mark.parametrize("sm_method", ["supsmu", "spline", "gcvspline", "poly"])
both_splines = pytest.mark.parametrize("sm_method", ["spline", "gcvspline"])


def line(x, y, weights):
    return np.polynomial.Polynomial.fit(x, y, 1, w=np.sqrt(weights))(x)


def explained(fit):
    y = fit.fitted_values + fit.residuals
    return 1 - fit.residuals.var() / y.var()


@pytest.mark.parametrize("x", [[1, 2, 3], [-3, -2, -1], [2001, 2002, 2003], [0, 5], [1, 1, 4]])
@pytest.mark.parametrize("weighted", [False, True])
def test_two_or_three_rows_give_the_least_squares_line(x, weighted):
    x, y = np.array(x, float), np.array([3.0, 1, 0])[: len(x)]
    weights = np.array([1, 2, 0.5] if weighted else [1, 1, 1])[: len(x)]
    expected = line(x, y, weights)
    for method in ("supsmu", "spline", "gcvspline"):
        fit = quietly(fppr.ppr, x, y, weights=weights, nterms=1, sm_method=method)
        np.testing.assert_allclose(fit.fitted_values, expected, atol=1e-9)
    smooth = fppr.supsmu(x, y, weights)
    np.testing.assert_allclose(smooth.y, expected[np.searchsorted(x, smooth.x)], atol=1e-9)


def test_one_row():
    assert fppr.supsmu([2], [7]).y.tolist() == [7]
    assert quietly(fppr.ppr, [[1, 2]], [7], nterms=1).predict([[0, 0]]).tolist() == [7]


@pytest.mark.parametrize(("n", "span"), [(2, 0.1), (3, 0.1), (4, 0.1), (20, 1), (21, 0.99)])
def test_a_periodic_window_holds_at_most_every_point(n, span):
    x, y = (np.arange(n) + 0.5) / n, np.random.default_rng(n).normal(size=n)
    windows = (np.arange(n) + j - n // 2 for j in range(n))
    expected = [line(x[rows % n] + rows // n, y[rows % n], np.ones(n))[n // 2] for rows in windows]
    np.testing.assert_allclose(fppr.supsmu(x, y, span=span, periodic=True).y, expected, atol=1e-9)
    assert np.isfinite(fppr.supsmu(x, y, periodic=True).y).all()


@every_smoother
def test_fewer_than_three_pooled_runs(xy, sm_method):
    group = np.arange(100) % 2
    before = fppr.ppr(*xy, nterms=2).fitted_values
    for x in (np.eye(2)[group], np.column_stack([group, 1e-3 * xy[0]])):
        fit = quietly(fppr.ppr, x, 10.0 * group + 0.01 * xy[1], nterms=1, sm_method=sm_method)
        assert explained(fit) > 0.999
    assert_same_bits(fppr.ppr(*xy, nterms=2).fitted_values, before)  # No state is left behind.


@both_splines
@pytest.mark.parametrize(
    "x",
    [np.arange(4), np.arange(5), np.arange(100) % 3, np.arange(100) % 6,
     np.arange(1, 101).clip(10), np.arange(100).clip(None, 70), np.arange(100).clip(45, 55)],
)  # fmt: skip
def test_splines_on_few_or_tied_points(x, sm_method):
    y = (x - x.mean()) ** 2 + x
    assert explained(quietly(fppr.ppr, x, y, nterms=1, sm_method=sm_method)) > 0.98


def test_optlevel_0_keeps_every_term(xy):
    with pytest.warns(fppr.PPRWarning, match="keeps all 3 terms"):
        fit = fppr.ppr(*xy, nterms=1, max_terms=3, optlevel=0)
    assert fit.alpha.shape == (3, 3)
    assert_same_bits(fit.predict(xy[0]), fit.fitted_values)


@every_smoother
def test_y_orthogonal_to_x(sm_method):
    x = np.arange(-8.0, 9)
    assert explained(quietly(fppr.ppr, x, x * x, nterms=1, sm_method=sm_method)) > 0.95
    # Each row is followed by its negative, so that the sums cancel without rounding error.
    grid = np.array([(sign * a, sign * b) for a in x[9:] for b in x for sign in (1, -1)])
    for y in (grid[:, 1] ** 2, (grid[:, 0] - grid[:, 1]) ** 2):
        assert explained(quietly(fppr.ppr, grid, y, nterms=2, sm_method=sm_method)) > 0.95


def test_an_exact_fit_stops_growing():
    x = np.array([-1.0, 1] * 8)
    with pytest.warns(fppr.PPRWarning, match="growth stopped at 1 of nterms=3"):
        fit = fppr.ppr(x, x, nterms=3)
    assert fit.beta.tolist() == [1, 0, 0]
    assert fit.predict([0.5]).tolist() == [0.5]


@every_smoother
@pytest.mark.parametrize("level", [0, 1, 0.1])
def test_constant_columns_give_the_mean(xy, sm_method, level):
    with pytest.warns(fppr.PPRWarning, match="every column of x is constant"):
        fit = fppr.ppr(np.full((100, 3), level), xy[1], nterms=1, sm_method=sm_method)
    np.testing.assert_allclose(fit.predict(xy[0]), xy[1].mean())


def test_a_constant_response(xy):
    assert quietly(fppr.ppr, xy[0], np.ones(100), nterms=2).predict(xy[0] * 2).tolist() == [1] * 100


@pytest.mark.parametrize("sm_method", ["supsmu", "spline"])
@pytest.mark.parametrize(
    ("x_power", "y_power"), [(0, 664), (0, -664), (531, 0), (-531, 0), (300, 664)]
)
def test_extreme_scales_give_the_same_model(xy, sm_method, x_power, y_power):
    x, y = np.ldexp(xy[0], x_power), np.ldexp(xy[1], y_power)
    fit = quietly(fppr.ppr, x, y, nterms=2, sm_method=sm_method)
    usual = fppr.ppr(*xy, nterms=2, sm_method=sm_method)
    assert_same_bits(fit.alpha, usual.alpha)
    assert_same_bits(np.ldexp(fit.predict(x), -y_power), usual.fitted_values)


@pytest.mark.parametrize("name", ["weights", "ww"])
@pytest.mark.parametrize("size", [1e-300, 1e-60, 1e60, 1e200, 1e308])
def test_extreme_weights(xy, name, size):
    extreme = {name: np.full(100 if name == "weights" else 1, size)}
    assert explained(quietly(fppr.ppr, *xy, nterms=2, max_terms=3, **extreme)) > 0.8


@pytest.mark.parametrize("power", [90, 1020])
def test_supsmu_on_huge_values(xy, power):
    x, y = xy[0][:, 0], xy[1]
    assert_same_bits(np.ldexp(fppr.supsmu(x, np.ldexp(y, power)).y, -power), fppr.supsmu(x, y).y)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"nterms": 30}, "growth stopped.*lower nterms"),
        ({"sm_method": "gcvspline", "weights": np.full(100, 20.0)}, "divide them by their mean"),
        ({"sm_method": "gcvspline", "gcvpen": 60}, "Lower gcvpen"),
        ({"weights": np.full(100, 1e-6)}, "Divide weights by its mean"),
        ({"sm_method": "spline", "df": 1}, "Choose df from 2 to 15"),
        ({"sm_method": "spline", "df": 16}, "Choose df from 2 to 15"),
    ],
)
def test_warnings_say_what_to_do(xy, options, advice):
    with pytest.warns(fppr.PPRWarning, match=advice) as caught:
        fppr.ppr(xy[0][:, :1], xy[1], **({"nterms": 1} | options))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(("scale", "shift"), [(1, 1.7e9), (1e6, 0)])
@pytest.mark.parametrize("p", [2, 3])
def test_a_dwarfing_column_warns(frame, scale, shift, p):
    x = frame.iloc[:, :p].assign(b=frame["b"] * scale + shift)
    with pytest.warns(fppr.PPRWarning, match="column 'b' dwarfs.*standardize=True"):
        fppr.ppr(x, frame["y"], nterms=1)


def test_supsmu_warnings(xy):
    x, y = np.arange(100.0), xy[1]
    with pytest.warns(fppr.PPRWarning, match="wt is zero for 30 neighbouring points"):
        fppr.supsmu(x, y, wt=(x < 40) | (x >= 70))
    with pytest.warns(fppr.PPRWarning, match="2 of 100 rows have missing"):
        smooth = fppr.supsmu(np.where(x < 2, np.nan, x), y)
    assert_same_bits(smooth.y, fppr.supsmu(x[2:], y[2:]).y)
