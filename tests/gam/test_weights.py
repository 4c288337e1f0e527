"""What a weight means, and the errors that follow."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fppr

from ..reference.compare import assert_same_bits, quietly
from .helpers import gam

COUNTS = np.resize([0, 1, 3], 300)


def test_counts_equal_repeated_rows(table):
    weighted = gam("count ~ a + b", table, family="poisson", weights=COUNTS, counted=True)
    repeated = gam("count ~ a + b", table.iloc[np.arange(300).repeat(COUNTS)], family="poisson")
    assert_same_bits(weighted.predict(table), repeated.predict(table))


def test_the_scale_of_precisions_does_not_matter(table):
    light, heavy = (gam("y ~ a + b", table, weights=COUNTS * size) for size in (1e-9, 1e200))
    assert_allclose(light.confidence_interval(), heavy.confidence_interval(), atol=1e-9)


def test_proportions_equal_their_single_trials(table):
    x = table[["a", "b"]].to_numpy()
    shares = np.resize([0.25, 0.5, 1], 300) * (table.y.to_numpy() > 0)
    grouped = gam(x, shares, family="binomial", weights=np.full(300, 4))
    single = gam(x.repeat(4, 0), np.ravel(np.arange(4) < 4 * shares[:, None]))
    assert_allclose(grouped.predict(x), single.predict_proba(x)[:, 1], atol=1e-6)


def test_counted_numbers_equal_repeated_rows(table):
    weighted = gam("y ~ a + b", table, weights=COUNTS, counted=True)
    repeated = gam("y ~ a + b", table.iloc[np.arange(300).repeat(COUNTS)])
    assert_allclose(weighted.confidence_interval(table), repeated.confidence_interval(table))


def test_uncounted_classes_ignore_the_scale(table):
    light, heavy = (gam("side ~ a", table, weights=COUNTS * k, counted=False) for k in (1e-3, 50))
    assert_allclose(light.confidence_interval(), heavy.confidence_interval(), atol=1e-8)


@pytest.mark.parametrize("counted", [None, False, True])
def test_their_meaning_survives_a_file_and_an_update(table, counted, tmp_path):
    estimator = fppr.PPRGamRegressor(counted=counted).fit(table[["a", "b"]], table.y, COUNTS)
    estimator.model_.save(tmp_path / "fit", data=True)
    updated = fppr.load(tmp_path / "fit").update()
    assert_allclose(updated.confidence_interval(), estimator.model_.confidence_interval())


def test_nothing_is_guessed_from_whole_weights(table):
    x = table[["a", "b"]]
    whole, broken = (fppr.PPRGamRegressor().fit(x, table.y, [w] * 300) for w in (100, 100.5))
    assert_allclose(whole.predict(x), broken.predict(x), atol=1e-8)


def test_normalised_weights_give_the_unweighted_classifier(table):
    x = table[["a", "b"]]
    fit = quietly(fppr.PPRGamClassifier().fit, x, table.side, np.full(300, 1 / 300))
    plain = fppr.PPRGamClassifier().fit(x, table.side)
    assert_allclose(fit.predict_proba(x), plain.predict_proba(x), atol=1e-8)


def test_balanced_classes_allow_for_the_weights(table):
    x = table[["a", "b"]].to_numpy()
    y = table.side.to_numpy()
    counts = np.where(y == "up", 10, 1)
    rows = np.arange(300).repeat(counts)
    weighted = fppr.PPRGamClassifier(class_weight="balanced", counted=True).fit(x, y, counts)
    repeated = fppr.PPRGamClassifier(class_weight="balanced", counted=True).fit(x[rows], y[rows])
    assert_allclose(weighted.predict_proba(x), repeated.predict_proba(x), atol=1e-4)


@pytest.mark.parametrize(("y", "family"), [("side", "binomial"), ("count", "poisson")])
def test_whole_weights_on_labels_or_counts_need_their_meaning(table, y, family):
    with pytest.raises(ValueError, match=r"counted=True.*counted=False"):
        gam(f"{y} ~ linear(a)", table, family=family, weights=COUNTS)


@pytest.mark.parametrize("robust", [None, True])
@pytest.mark.parametrize("size", [1, 5000])
def test_survey_weights_get_the_sandwich(table, size, robust):
    w = size * table.time.to_numpy() ** 2
    fit = gam("side ~ linear(a)", table, weights=w, robust=robust)
    x = np.column_stack([np.ones(300), table.a])
    mean = np.asarray(fit.predict_proba(table))[:, 1]
    bread = np.linalg.inv(x.T * (w * mean * (1 - mean)) @ x)
    scores = x * (w * ((table.side.to_numpy() == "up") - mean))[:, None]
    expected = np.sqrt(np.diag(bread @ scores.T @ scores @ bread))
    assert_allclose(fit.coefficients().se, expected, rtol=0.04)


def test_an_estimator_takes_whole_weights_as_relative(table):
    x = table[["a", "b"]]
    whole, broken = (fppr.PPRGamClassifier().fit(x, table.side, [w] * 300) for w in (9, 9.5))
    assert_allclose(whole.model_.confidence_interval(), broken.model_.confidence_interval(), 1e-6)


def test_trials_line_up_with_excluded_rows(table):
    d = table.assign(share=np.resize([0.25, 0.5, 0.75], 300), size=8, a=table.a.mask(table.c > 2))
    fit = gam("share ~ linear(a)", d, family="binomial", weights="size", na_action="exclude")
    lower, _ = fit.predict_interval(trials=d["size"])
    assert np.array_equal(np.isnan(lower), d.a.isna())
