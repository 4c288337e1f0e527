"""`ppr_gam` as users call it. benchmarks/gam_simulations.py measures its rates over many runs."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy
from numpy.testing import assert_allclose

import fppr
from benchmarks.gam_simulations import SETTINGS, coverage, gam, recovery, stability
from fppr._models.gam import growth

from ...reference.compare import assert_same_bits, quietly


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    d = pd.DataFrame(rng.normal(size=(300, 3)), [f"r{k}" for k in range(300)], list("abc"))
    signal = np.sin(2 * d.a - d.b)
    d = d.assign(g=np.resize(list("uvw"), 300), time=rng.uniform(1, 5, 300))
    d = d.assign(y=signal + rng.normal(0, 0.3, 300), count=rng.poisson(d.time * np.exp(signal)))
    return d.assign(side=np.where(d.y > 0, "up", "down"), band=pd.cut(d.y, 3, labels=list("lmh")))


@pytest.mark.parametrize("family", SETTINGS)
def test_intervals_cover(family):
    shares = pd.DataFrame([coverage(family, seed) for seed in range(6)]).mean()
    assert shares[["directions", "curves", "mean"]].between(0.85, 0.995).all(), shares


def test_stability_sparsity_and_outliers():
    assert max(stability(0).values()) < 1e-8
    found = recovery(0)
    assert found["40 noise columns"] > 0.9
    assert found["5% outliers, t"] > found["clean"] - 0.03 > found["5% outliers"]


def test_terms_are_ordered_signed_and_add_up(xy):
    x, y = xy
    fit = gam(x * [1, -100, 0.01] + 5, y)
    parts, table = fit.contributions(), fit.tidy()
    assert fit.mu > 1
    assert (np.diff(parts.var(axis=0)) < 0).all()
    assert (table.groupby("term").estimate.agg(lambda a: a[a.abs().idxmax()]) > 0).all()
    assert_allclose(parts.sum(axis=1) + fit.intercept, fit.fitted_values)
    assert_allclose(fit.project(), (x * [1, -100, 0.01] + 5) @ fit.alpha)
    assert_allclose(fit.ridge_functions[1](fit.project()[:, 1]), parts[:, 1], atol=1e-9)
    assert_allclose((scipy.stats.zscore(x * [1, -1, 1]) @ table.estimate[:3]).var(), 1)


def test_labels_choose_the_family_and_loss_the_decision(table):
    two, three = (gam(f"{name} ~ a + b", data=table) for name in ("side", "band"))
    assert (two.family, three.family, list(three.classes)) == (
        "binomial",
        "multinomial",
        list("lmh"),
    )
    assert (two.predict(table) == table.side).mean() > 0.8
    assert_allclose(two.fitted_values, two.predict_proba()["up"])
    assert_allclose(three.predict_proba(table).sum(axis=1), 1)
    wary = quietly(two.update, loss=[[0, 9], [1, 0]])
    assert (wary.predict() == "up").equals(wary.predict_proba()["up"] > 0.9)
    assert wary.predict(decision="argmax").equals(two.predict())
    assert quietly(wary.update, max_terms=7).predict().equals(wary.predict())
    numbered = gam(table[["a", "b"]], 1 * (table.y > 0), family="binomial")
    assert_allclose(numbered.fitted_values, two.fitted_values)


def test_weights(table):
    x, counts = table[["a", "b"]], np.resize([0, 1, 3], 300)
    repeated = table.iloc[np.repeat(np.arange(300), counts)]
    ours = gam(x, table["count"], family="poisson", weights=counts)
    assert_same_bits(ours.predict(x), gam("count ~ a + b", repeated, family="poisson").predict(x))
    light, heavy = (gam(x, table.y, weights=counts * size) for size in (1e-9, 1e200))
    assert_allclose(light.confidence_interval(x), heavy.confidence_interval(x), atol=1e-9)
    shares = np.resize([0.25, 0.5, 1], 300) * (table.y > 0)
    grouped = gam(x, shares, family="binomial", weights=np.full(300, 4))
    single = gam(x.to_numpy().repeat(4, 0), np.ravel(np.arange(4) < 4 * shares.to_numpy()[:, None]))
    assert_allclose(grouped.predict(x), single.predict_proba(x)[True], atol=1e-6)


def test_an_offset_in_the_formula_adds_to_the_argument(table):
    fit = gam("count ~ a + b + offset(log(time))", data=table, family="poisson")
    link = np.log(fit.predict(table))
    extra = np.ones(len(table))
    for offset in (1, extra):
        assert_allclose(np.log(fit.predict(table, offset=offset)), link + 1)
    assert (extra == 1).all()
    without_time = table[["a", "b"]]
    parts = fit.intercept + fit.contributions(without_time).sum(axis=1)
    assert_allclose(parts + np.log(table.time), link)
    assert_allclose(fit.project(without_time), fit.project())
    with pytest.raises(ValueError, match="goes with new rows"):
        fit.predict(offset=0)


def test_offsets_in_every_form(table):
    table["exposure"], options = np.log(table.time), {"family": "poisson", "data": table}
    fit = gam("count ~ a + b + offset(log(time))", **options)
    assert_allclose(fit.predict(table.assign(time=2 * table.time)), 2 * fit.fitted_values)
    named = gam("count ~ a + b", offset="exposure", **options)
    given = gam("count ~ a + b", offset=table.exposure[::-1], **options)
    arrays = gam(table[["a", "b"]], table["count"], family="poisson", offset=table.exposure)
    for model, offset in (
        (fit, None),
        (named, None),
        (given, table.exposure),
        (arrays, table.exposure),
    ):
        for version in (model, model.update(max_terms=7), model.update(weights=np.ones(300))):
            assert_allclose(version.predict(table, offset=offset), fit.fitted_values, 1e-7)
    with pytest.raises(ValueError, match="pass offset="):
        arrays.predict(table)
    shifted = gam(table[["a", "b"]], table.y + table.time, offset=table.time)
    assert_allclose(shifted.residuals, gam("y ~ a + b", table).residuals, atol=1e-8)


@pytest.mark.parametrize(
    ("response", "family"),
    [("y", "gaussian"), ("y", "t"), ("y", "huber"), ("count", "quasipoisson"),
     ("side", None), ("band", None)],
)  # fmt: skip
@pytest.mark.parametrize("nterms", [0, 2])
def test_every_method_with_gaps_and_after_saving(table, tmp_path, response, family, nterms):
    table.loc["r1", "a"] = np.nan
    fit = gam(f"{response} ~ a + b + g", table, family=family, nterms=nterms, na_action="exclude")
    fit.save(tmp_path / "fit")
    far = table.assign(b=table.b * 1e6)
    for model in (fppr.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert str(model.summary()) == str(fit.summary())
        assert_same_bits(model.confidence_interval(far), fit.confidence_interval(far))
        assert_allclose(quietly(model.update).fitted_values, fit.fitted_values, atol=1e-9)
    lower, upper = fit.confidence_interval()
    assert ((lower <= fit.fitted_values) & (fit.fitted_values <= upper)).drop("r1").all(axis=None)
    for values in (lower, fit.residuals, fit.predict(), fit.predict(table), fit.contributions()):
        assert values.index.equals(table.index)
        assert pd.DataFrame(values).isna().sum(axis=1).drop("r1").eq(0).all()
        assert pd.DataFrame(values).loc["r1"].isna().all()
    assert len(fit.predict(table[:0])) == len(fit.confidence_interval(table[:0])[0]) == 0
    assert (fit.mu, len(fit.tidy()), len(fit.plot().axes)) == (nterms, 5 * nterms, 2 * nterms or 1)
    if response != "band":
        lower, upper = fit.predict_interval(far)
        assert (lower <= upper).drop("r1").all()
        assert response == "y" or lower.min() >= 0
        assert response != "side" or upper.max() <= 1


def test_cautions(table, monkeypatch):
    x, noise = table[["a", "b", "c"]], np.random.default_rng(2).normal(0, 0.1, 300)
    near = table.a + 0.25 * table.b
    for y, options, caution in [
        (table.a > 0, {}, "separates a class"),
        (
            table["count"] * np.resize([0, 9], 300),
            {"family": "poisson", "nterms": 0},
            "quasipoisson",
        ),
        (table.a * table.b + noise, {}, "terms 1, 2 are nearly quadratic"),
        (np.sin(3 * table.a) + 2 * np.abs(near) + noise, {}, "terms 1 and 2 are nearly parallel"),
    ]:
        with pytest.warns(fppr.PPRWarning, match=caution):
            assert re.search(f"Caution: .*{caution}", str(fppr.ppr_gam(x, y, **options).summary()))
    assert fppr.ppr_gam(x, table.y).mu == 1  # And no warning.
    for name in ("_GROWING", "_POLISHING", "_SHARPENING"):
        monkeypatch.setattr(growth, name, getattr(growth, name)._replace(steps=1))
    with pytest.warns(fppr.PPRWarning, match="did not converge"):
        fppr.ppr_gam(x, np.sin(4 * near + table.c) + noise / 10, nterms=1)


def test_constant_and_collinear_columns(table):
    x = table[["a", "b"]]
    fit = gam(x.assign(same=7.0, twice=2 * x.a), table.y)
    assert_allclose(fit.fitted_values, gam(x, table.y).fitted_values, atol=0.01)
    assert fit.tidy().set_index("variable").loc["same", "estimate"] == 0
    assert "Columns 'a', 'twice' are collinear" in str(fit.summary())
    assert gam(x * 0, table.y).fitted_values.iloc[0] == pytest.approx(table.y.mean())


@pytest.mark.parametrize("family", SETTINGS)
@pytest.mark.parametrize(("n", "p"), [(2, 1), (3, 2), (5, 5), (20, 60)])
@pytest.mark.parametrize("nterms", [None, 2])
def test_tiny_and_wide_tables(family, n, p, nterms):
    x = np.random.default_rng(n).normal(size=(n, p))
    fit = gam(
        x,
        np.arange(n) == 1 if "nomial" in family else np.arange(n) % 3,
        family=family,
        nterms=nterms,
    )
    assert np.isfinite(fit.confidence_interval(3 * x)).all()
    assert np.isfinite(fit.tidy()[["estimate", "se"]]).all(axis=None)


def test_exact_constant_and_extreme_data(table):
    x = table[["a", "b"]]
    for family in ("gaussian", "t", "huber"):
        assert_allclose(gam(x, np.full(300, 3.0), family=family).predict_interval(x), 3, atol=1e-4)
        assert_allclose(gam(x, x.a - x.b, family=family).residuals, 0, atol=1e-4)
    assert_allclose(
        gam(x * 1e200, table.y * 1e-100).residuals * 1e100, gam(x, table.y).residuals, atol=1e-8
    )
    rare = table.side.mask(table.index == "r0", "once")
    assert gam(x, rare).predict_proba()["once"].mean() < 0.03
    huge = np.round(1e9 * np.exp(x.a))
    assert_allclose(gam(x, huge, family="poisson").fitted_values, huge, rtol=1e-3)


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
        ("y ~ a", {"family": "gamma"}, "family must be one of"),
        ("y ~ a", {"nterms": -1}, "nterms"),
        ("y ~ a", {"nterms": 10_000}, "above the limit"),
    ],
)
def test_refusals_name_the_cause(table, formula, options, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.ppr_gam(formula, data=table, **options)
