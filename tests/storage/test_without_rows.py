"""Files without the training rows, as `save` writes them by default."""

import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import fppr

pytestmark = pytest.mark.filterwarnings("ignore::fppr.PPRWarning")

PARTS = "index(a, b) + s(c) + linear(flag + w) + (1 | g)"
FITS = {
    "arrays": lambda d: fppr.ppr(d[["a", "b"]], d.y, nterms=2, weights=d.w),
    "formula": lambda d: fppr.ppr("y ~ poly(a, 2) + g", data=d, nterms=2, weights=d.w, subset=d.c < 2),
    "classes": lambda d: fppr.ppr_classify("kind ~ a + b", data=d, nterms=2),
    "cv": lambda d: fppr.ppr_cv("y ~ a + b", data=d, max_terms=2, groups=d.person),
    "ensemble": lambda d: fppr.ppr_ensemble("y ~ a + b", data=d, repeats=1),
    "class ensemble": lambda d: fppr.ppr_ensemble("kind ~ a + b", data=d, repeats=1),
    "gam": lambda d: fppr.ppr_gam("y ~ a + b", data=d, groups=d.person, weights=d.w, resamples=2),
    "gam, robust": lambda d: fppr.ppr_gam("y ~ a + b", data=d, family="huber", resamples=0),
    "gam, parts": lambda d: fppr.ppr_gam(f"count ~ {PARTS}", data=d, family="negbin", offset="o"),
    "gam, classes": lambda d: fppr.ppr_gam("kind ~ a + b", data=d, resamples=2),
    "gam, shares": lambda d: fppr.ppr_gam("I(count/99) ~ s(a)", data=d, family="binomial"),
}  # fmt: skip
GAMS = [name for name in FITS if name.startswith("gam")]
WITH_TERMS = [name for name in FITS if "ensemble" not in name]


def table(n=150):
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.normal(size=(n, 3)), [f"patient {i}" for i in range(n)], list("abc"))
    d["y"] = np.sin(d.a + d.b) + rng.normal(0, 0.2, n)
    d["count"] = rng.poisson(np.exp(1 + d.y))
    d["kind"] = pd.qcut(d.y, 3, list("pqr"))
    d["person"] = [f"patient {i // 2}" for i in range(n)]
    d["flag"] = rng.integers(2, size=n)
    return d.assign(g=rng.choice(list("uvw"), n), w=rng.uniform(1, 2, n), o=rng.random(n) / 9)


def saved(fit, folder):
    fit.save(folder / "bare.fppr")
    return folder / "bare.fppr"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """For each kind: the fit, the one that was loaded, and its file."""
    found = {}
    for name, make in FITS.items():
        fit = make(table())
        path = saved(fit, tmp_path_factory.mktemp("bare"))
        found[name] = fit, fppr.load(path), path
    return found


def contents(path):
    with zipfile.ZipFile(path) as archive:
        arrays = [np.load(io.BytesIO(archive.read(n))) for n in archive.namelist()[1:]]
        return archive.read("model.json").decode(), np.hstack([a.ravel() for a in arrays])


@pytest.mark.parametrize("name", FITS)
def test_the_file_has_no_row_s_label(models, name):
    assert "patient" not in contents(models[name][2])[0]


@pytest.mark.parametrize("name", FITS)
def test_the_file_has_no_row_s_numbers(models, name):
    text, numbers = contents(models[name][2])
    private = table()[["a", "b", "c", "y", "w", "o"]].to_numpy().ravel()
    assert not np.isin(private, numbers).any()
    assert not any(repr(number) in text for number in private.tolist())


def test_the_rows_are_kept_on_request(models, tmp_path):
    models["gam"][0].save(tmp_path / "whole.fppr", data=True)
    assert np.isin(table().y, contents(tmp_path / "whole.fppr")[1]).all()


def test_a_vector_from_outside_the_data_is_left_out(tmp_path):
    z = np.random.default_rng(1).normal(size=150)
    chosen = ["patient 3"]  # noqa: F841
    fit = fppr.ppr_gam("y ~ s(a) + linear(z)", data=table(), subset="!(person %in% chosen)")
    text, numbers = contents(saved(fit, tmp_path))
    assert "patient" not in text
    assert not np.isin(z, numbers).any()


@pytest.mark.parametrize("name", FITS)
def test_it_predicts_as_before(models, name):
    fit, bare, _ = models[name]
    pd.testing.assert_series_equal(bare.predict(table()), fit.predict(table()), check_exact=True)


@pytest.mark.parametrize("name", FITS)
def test_its_summary_is_as_before(models, name):
    fit, bare, _ = models[name]
    assert str(bare.summary()) == str(fit.summary())


@pytest.mark.parametrize("name", FITS)
def test_it_has_effects_for_rows_that_it_is_given(models, name):
    fit, bare, _ = models[name]
    ours, theirs = (model.partial_dependence("a", table(), points=3) for model in (bare, fit))
    pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("name", FITS)
def test_its_default_figure_is_drawn(models, name):
    assert models[name][1].plot().axes[0].has_data()


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("data", [True, None])
def test_it_can_be_pickled_and_saved_again(models, name, data, tmp_path):
    fit, bare, _ = models[name]
    pickle.loads(pickle.dumps(bare)).save(tmp_path / "again.fppr", data=data)
    assert str(fppr.load(tmp_path / "again.fppr")) == str(fit)


@pytest.mark.parametrize("name", WITH_TERMS)
def test_its_directions_are_as_before(models, name):
    fit, bare, _ = models[name]
    pd.testing.assert_frame_equal(bare.tidy(), fit.tidy())


@pytest.mark.parametrize("name", GAMS)
def test_bands_are_as_before(models, name):
    fit, bare, _ = models[name]
    np.testing.assert_allclose(bare.confidence_interval(table()), fit.confidence_interval(table()))


@pytest.mark.parametrize("name", ["ensemble", "gam", "gam, robust", "gam, parts", "gam, shares"])
def test_intervals_for_a_new_response_are_as_before(models, name):
    fit, bare, _ = models[name]
    np.testing.assert_allclose(bare.predict_interval(table()), fit.predict_interval(table()))


@pytest.mark.parametrize(
    "ask",
    [
        lambda fit: fit.coefficients(),
        lambda fit: fit.anova(),
        lambda fit: fit.random_effects["g"].levels,
        lambda fit: fit.contrast({"flag": (0, 1)}, data=table()),
    ],
)
def test_tables_are_as_before(models, ask):
    fit, bare, _ = models["gam, parts"]
    pd.testing.assert_frame_equal(ask(bare), ask(fit))


def test_rss_is_as_before(models):
    fit, bare, _ = models["arrays"]
    assert bare.rss == fit.rss


def test_far_rows_still_get_their_warning(models):
    with pytest.warns(fppr.PPRWarning, match="far outside"):
        models["gam"][1].confidence_interval(table().assign(a=50))


@pytest.mark.parametrize("name", ["arrays", "formula", "gam", "gam, parts"])
@pytest.mark.parametrize(
    "ask",
    [
        lambda fit: fit.fitted_values,
        lambda fit: fit.residuals,
        lambda fit: fit.predict(),
        lambda fit: fit.project(),
        lambda fit: fit.contributions(),
        lambda fit: fit.plot("residuals"),
        lambda fit: fit.update(nterms=1),
        lambda fit: fit.partial_dependence("a"),
    ],
)
def test_what_needs_the_rows_says_so(models, name, ask):
    with pytest.raises(ValueError, match="data="):
        ask(models[name][1])


@pytest.mark.parametrize(("name", "lost"), [("formula", "subset"), ("gam", "groups")])
def test_update_asks_for_the_arguments_that_were_arrays(models, name, lost):
    with pytest.raises(ValueError, match=f"weights.*{lost}|{lost}.*weights"):
        models[name][1].update(data=table())


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("arrays", lambda d: {"x": d[["a", "b"]], "y": d.y, "weights": d.w}),
        ("formula", lambda d: {"data": d, "weights": d.w, "subset": d.c < 2}),
        ("gam", lambda d: {"data": d, "weights": d.w, "groups": d.person}),
        ("gam, parts", lambda d: {"data": d}),
    ],
)
def test_update_with_the_rows_gives_the_fit_again(models, name, given):
    fit, bare, _ = models[name]
    pd.testing.assert_series_equal(bare.update(**given(table())).fitted_values, fit.fitted_values)


def test_effects_keep_the_mean_of_an_offset_that_was_an_array(tmp_path):
    d = table()
    fit = fppr.ppr_gam("count ~ s(a)", data=d, family="poisson", offset=d.o)
    bare = fppr.load(saved(fit, tmp_path))
    pd.testing.assert_frame_equal(bare.partial_dependence("a", d), fit.partial_dependence("a", d))


@pytest.mark.parametrize("family", ["gaussian", "t"])
def test_a_penalised_fit_s_size_does_not_grow_with_the_rows(family, tmp_path):
    def count(d):
        fit = fppr.ppr_gam("y ~ s(a)", data=d, family=family, groups=d.person, offset=d.o)
        return contents(saved(fit, tmp_path))[1].size

    assert count(table(3000)) == count(table(150))


def test_data_must_be_a_flag(models, tmp_path):
    with pytest.raises((TypeError, ValueError), match="data must be"):
        models["gam"][0].save(tmp_path / "fit.fppr", data=table())
