"""Every type of column that can be fitted also has effects and contrasts."""

import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fppr

pytestmark = pytest.mark.filterwarnings("ignore::fppr.PPRWarning")

CODES = pd.Series(np.resize([0, 1, 2], 90))
TEXTS = CODES.map(dict(enumerate("uvw")))
NUMBERS = pd.Series(np.arange(90) * 7 % 90)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(NUMBERS, "D")


def in_arrow(values, kind=None):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind)))


COLUMNS = {
    "object": TEXTS.astype(object),
    "string": TEXTS.astype("string"),
    "category": TEXTS.astype("category"),
    "ordered": pd.Categorical(TEXTS, list("wvu"), ordered=True),
    "category of numbers": CODES.astype("category"),
    "intervals": pd.cut(NUMBERS, 3),
    "bool": CODES > 0,
    "boolean": (CODES > 0).astype("boolean"),
    "object of bool": (CODES > 0).astype(object),
    "Int64": NUMBERS.astype("Int64"),
    "uint8": NUMBERS.astype("uint8"),
    "int8": (2 * NUMBERS - 89).astype("int8"),
    "Float32": NUMBERS.astype("Float32"),
    "float16": NUMBERS.astype("float16"),
    "sparse": NUMBERS.astype(pd.SparseDtype(float, 0)),
    "object of numbers": NUMBERS.astype(object),
    "decimal": NUMBERS.map(decimal.Decimal),
    "datetime": DAYS,
    "zoned": DAYS.dt.tz_localize("UTC"),
    "date": DAYS.dt.date,
    "arrow string": in_arrow(TEXTS),
    "arrow dictionary": in_arrow(pa.array(TEXTS).dictionary_encode()),
    "arrow bool": in_arrow(CODES > 0),
    "arrow int": in_arrow(NUMBERS),
    "arrow float": in_arrow(NUMBERS / 3),
    "arrow decimal": in_arrow(NUMBERS.map(decimal.Decimal)),
    "arrow date": in_arrow(DAYS.dt.date),
    "arrow timestamp": in_arrow(DAYS),
}


def table(kind):
    rng = np.random.default_rng(0)
    a = rng.normal(size=90)
    return pd.DataFrame({"a": a, "v": COLUMNS[kind], "y": a + CODES + rng.normal(size=90)})


@pytest.fixture(scope="module", params=COLUMNS)
def fitted(request):
    d = table(request.param)
    return fppr.ppr_gam("y ~ linear(a + v)", data=d), d


def mean_at(fit, d, row):
    return fit.predict(d.assign(v=d.v.iloc[[row] * len(d)].array)).mean()


def test_effects_are_mean_predictions(fitted):
    fit, d = fitted
    means = [mean_at(fit, d, row) for row in range(0, 90, 13)]
    effects = fit.partial_dependence("v", points=90).prediction.to_numpy()
    assert np.isclose(effects[:, None], means).any(axis=0).all()


def test_a_measurement_s_effect_has_the_points_asked_for(fitted):
    fit, d = fitted
    assert len(fit.partial_dependence("v", points=5)) == min(5, d.v.nunique())


def test_a_contrast_is_a_difference_of_mean_predictions(fitted):
    fit, d = fitted
    found = fit.contrast({"v": (d.v.iloc[0], d.v.iloc[1])}).estimate.item()
    assert found == pytest.approx(mean_at(fit, d, 1) - mean_at(fit, d, 0))


def test_effects_are_drawn_with_the_rows(fitted):
    figure = fitted[0].plot("effects", variables="v", show_data=True)
    figure.draw_without_rendering()
    assert any(len(points.get_offsets()) == 90 for points in figure.axes[0].collections)


@pytest.mark.parametrize("kind", ["arrow dictionary", "decimal", "zoned", "arrow date"])
def test_a_surface_is_drawn(kind):
    d = table(kind).assign(a=CODES)
    figure = fppr.ppr("y ~ a + v", data=d, nterms=1).plot("surface")
    figure.draw_without_rendering()
    assert figure.axes[0].has_data()


@pytest.mark.parametrize("kind", [pl.Categorical, pl.Enum(list("wvu")), pl.String])
def test_a_polars_factor_has_effects(kind):
    d = pl.from_pandas(table("object")).with_columns(pl.col("v").cast(kind))
    effects = fppr.ppr("y ~ a + v", data=d, nterms=1).partial_dependence("v")
    assert sorted(effects.v) == list("uvw")


@pytest.mark.parametrize(
    "kind", ["object", "string", "category", "arrow string", "arrow dictionary"]
)
def test_any_labels_are_classes_for_the_binomial_family(kind):
    d = table(kind)[CODES < 2]
    assert fppr.ppr_gam("v ~ linear(a)", data=d, family="binomial").classes.tolist() == ["u", "v"]
