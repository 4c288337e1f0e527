"""The fitted model: its components, its independence of the caller, and its methods."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import fppr

from ..reference.compare import EXACT_PLATFORM, assert_same_bits, quietly

R_SUMMARY = """\
Goodness of fit:
 2 terms  3 terms  4 terms  5 terms
14.97568 11.32595 10.93508 10.36611

Projection direction vectors ('alpha'):
      term 1      term 2
area1  0.35167472 -0.40049146
peri1 -0.93604548  0.61295362
shape  0.01198995 -0.68109797

Coefficients of ridge terms ('beta'):
   term 1    term 2
1.6668243 0.4473136

Equivalent df for ridge terms:
term 1 term 2
  5.07   5.07"""


@pytest.mark.skipif(not EXACT_PLATFORM, reason="the rock fit is ill-conditioned")
def test_summary_is_what_r_prints():
    rock = fppr.load_rock().eval("area1 = area / 10000\nperi1 = peri / 10000")
    formula = "log(perm) ~ area1 + peri1 + shape"
    fit = fppr.ppr(formula, data=rock, nterms=2, max_terms=5, sm_method="spline")
    call = f"Call:\nppr({formula!r}, nterms=2, max_terms=5, sm_method='spline')\n\n"
    assert str(fit.summary()).startswith(f"{call}{R_SUMMARY}\n\nRows: 48 used, 0 dropped.")


def test_names_stay_text_in_html_and_on_a_terminal(xy):
    x = pd.DataFrame(xy[0], columns=["<script>a</script>", "b&c", "\x1b[2J"])
    fit = fppr.ppr(x, xy[1], nterms=1)
    assert "<script>" not in fit._repr_html_()
    assert "&lt;script&gt;a" in fit._repr_html_()
    assert "b&amp;c" in fit.summary()._repr_html_()
    assert r"\x1b[2J" in str(fit.summary())


@pytest.mark.parametrize(("y_shape", "beta_shape"), [((), (2,)), ((1,), (1, 2)), ((3,), (3, 2))])
def test_shapes_follow_y(xy, y_shape, beta_shape):
    x, y = xy
    fit = fppr.ppr(x, np.add.outer(y, np.ones(y_shape)), nterms=2, max_terms=4)
    assert (fit.alpha.shape, fit.beta.shape) == ((3, 2), beta_shape)
    assert fit.fitted_values.shape == fit.residuals.shape == (100, *y_shape)
    assert fit.predict(x[:7]).shape == (7, *y_shape)
    assert (fit.p, fit.q, fit.mu, fit.ml) == (3, np.prod(y_shape), 2, 4)


def test_coefficients_carry_the_columns_names(frame):
    fit = fppr.ppr(frame[["a", "b"]], frame[["y", "c"]], nterms=2)
    assert fit.alpha.index.tolist() == fit.xnames == ["a", "b"]
    assert fit.beta.index.tolist() == fit.ynames == ["y", "c"]


def test_results_carry_the_rows_labels(frame):
    fit = fppr.ppr(frame[["a", "b"]], frame[["y", "c"]], nterms=2)
    pd.testing.assert_frame_equal(fit.predict(frame), fit.fitted_values, check_exact=True)
    pd.testing.assert_frame_equal(fit.residuals, frame[["y", "c"]] - fit.fitted_values)
    assert fit.project(frame).index.equals(frame.index)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("sm_method", ["supsmu", "spline", "gcvspline", "poly"])
class TestComponents:
    weights = np.linspace(0.5, 1.5, 100)

    @pytest.fixture
    def x(self, xy):
        return xy[0] * [1, 5, 0.2] + [3, 0, -1]

    @pytest.fixture
    def fit(self, x, xy, sm_method, standardize):
        options = {"sm_method": sm_method, "standardize": standardize}
        return fppr.ppr(x, xy[1], nterms=2, weights=self.weights, **options)

    def ridges(self, fit, x):
        pairs = zip(fit.project(x).T, fit.ridge_functions, strict=True)
        return np.array([np.interp(t, *ridge) for t, ridge in pairs])

    def test_projections_are_on_unit_directions(self, fit, x):
        np.testing.assert_allclose(fit.project(x), x @ fit.alpha, atol=1e-12)
        np.testing.assert_allclose(np.linalg.norm(fit.alpha, axis=0), 1)

    def test_they_rebuild_the_fit(self, fit, x):
        rebuilt = fit.beta @ self.ridges(fit, x) + fit.yb
        np.testing.assert_allclose(rebuilt, fit.fitted_values, atol=1e-9)

    def test_ridge_functions_have_a_variance_of_one(self, fit, x):
        np.testing.assert_allclose(np.average(self.ridges(fit, x) ** 2, 1, self.weights), 1)

    def test_rss_is_weighted(self, fit, x, xy):
        assert fit.rss == pytest.approx(self.weights @ (xy[1] - fit.predict(x)) ** 2)

    def test_predict_defaults_to_the_training_rows(self, fit, x):
        assert_same_bits(fit.predict(x), fit.predict())


def test_nothing_is_shared_with_the_caller(xy):
    x, y = xy
    weights, ww = np.linspace(1, 2, 100), np.array([2.0])
    given = x, y, weights, ww
    before = [array.copy() for array in given]
    fit = fppr.ppr(x, y, weights=weights, ww=ww, nterms=2)
    fit.predict(x)
    assert all(
        a.flags.writeable and np.array_equal(a, b) for a, b in zip(given, before, strict=True)
    )
    state = pickle.dumps(fit)
    names = "alpha beta gofn edf yb ww fitted_values residuals model_matrix".split()  # noqa: SIM905
    for array in (*given, *(getattr(fit, name) for name in names), *fit.ridge_functions[0]):
        array[...] = 0
    assert pickle.dumps(fit) == state
    assert_same_bits(pickle.loads(state).predict(before[0]), fit.fitted_values)


def test_threads_give_the_serial_results(xy):
    x, y = np.tile(xy[0], (20, 1)) + np.arange(2000)[:, None] / 1e4, np.tile(xy[1], 20)

    def fit(method):
        return fppr.ppr(x, y, nterms=2, max_terms=4, sm_method=method).fitted_values

    methods = ["supsmu", "spline", "gcvspline"] * 4
    with ThreadPoolExecutor(4) as pool:
        assert_same_bits(list(pool.map(fit, methods)), list(map(fit, methods)))


def test_update(xy):
    x, y = xy
    weights = np.linspace(1, 2, 100)
    fit = fppr.ppr(x, y, nterms=1, weights=weights, bass=3)
    for changes in (
        {"nterms": 2},
        {"sm_method": "gcv"},
        {"weights": None},
        {"y": -y},
        {"x": x[:, :2]},
    ):
        arguments = {"x": x, "y": y, "nterms": 1, "weights": weights, "bass": 3} | changes
        direct = quietly(fppr.ppr, **arguments)
        assert_same_bits(quietly(fit.update, **changes).fitted_values, direct.fitted_values)
    with pytest.raises(TypeError, match="'spam'"):
        fit.update(spam=1)


def test_trace_reports_each_step_and_changes_nothing(xy, capsys):
    fit = fppr.ppr(*xy, nterms=1, max_terms=3, trace=True)
    lines = capsys.readouterr().out.splitlines()
    events = [line.split(": ")[1] for line in lines]
    assert events == ["added a term"] * 3 + ["backfitted"] + ["dropped a term"] * 2
    assert lines[-1].endswith(f"terms = 1, gof = {fit.gof:.7g}")
    assert_same_bits(fit.gofn, fppr.ppr(*xy, nterms=1, max_terms=3).gofn)


def test_standardize_ignores_units(xy):
    x, y = xy
    plain = fppr.ppr(x, y, nterms=2, standardize=True)
    units = np.array([2.0**600, 1, 2.0**-300])
    assert_same_bits(
        fppr.ppr(x * units, y, nterms=2, standardize=True).predict(x * units), plain.predict(x)
    )
    with_constant = np.column_stack([x + np.array([1.7e9, 0, 0]), np.full(100, 0.1)])
    fit = fppr.ppr(with_constant, y, nterms=2, standardize=True)
    assert fit.rss < 2 * plain.rss
    assert not fit.alpha[3].any()


@pytest.mark.parametrize("degree", [1, 3, 12])
def test_polynomial_is_numpys(degree):
    rng = np.random.default_rng(degree)
    x, y, weights = 1e4 + rng.normal(size=200), rng.normal(size=200), rng.random(200)
    fit = fppr.ppr(x, y, weights=weights, nterms=1, sm_method="poly", degree=degree)
    expected = np.polynomial.Chebyshev.fit(x, y, degree, w=np.sqrt(weights))(x)
    np.testing.assert_allclose(fit.fitted_values, expected, atol=1e-9)
    assert fit.edf.tolist() == [degree + 1]


def test_polynomial_with_too_few_distinct_points():
    fit = fppr.ppr([0, 1, 2] * 4, [1, 5, 2] * 4, nterms=1, sm_method="poly", degree=7)
    np.testing.assert_allclose(fit.predict([0, 1, 2]), [1, 5, 2])
    assert fit.edf.tolist() == [3]


def test_inverse_variance_weights(xy):
    x, y = xy
    responses = np.column_stack([y, 1e6 * np.tanh(x[:, 0]), np.full(100, 0.1)])
    fit = fppr.ppr(x, responses, nterms=3, max_terms=5, ww="inverse-variance")
    np.testing.assert_allclose(fit.ww, [*(1 / responses[:, :2].var(axis=0)), 0])
    assert (fit.residuals[:, :2].var(axis=0) < 0.05 * responses[:, :2].var(axis=0)).all()
    np.testing.assert_allclose(fit.predict(x)[:, 2], 0.1)


@pytest.mark.parametrize(("version", "like"), [("3.6.3", "4.5"), ("4.4.3", "4.5"), ("4.10", "4.6")])
def test_any_r_version_picks_its_generation(xy, version, like):
    gof = {v: fppr.ppr(*xy, nterms=2, r_version=v).gof for v in (version, "4.5", "4.6")}
    assert gof[version] == gof[like]
    assert gof["4.5"] != gof["4.6"]
