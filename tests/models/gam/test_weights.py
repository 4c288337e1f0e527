import numpy as np
import pytest
from numpy.testing import assert_allclose

import fppr

from ...reference.compare import assert_same_bits, quietly
from .helpers import gam

COUNTS = np.resize([0, 1, 3], 300)


def test_counts_equal_repeated_rows(table):
    weighted = gam("count ~ a + b", table, family="poisson", weights=COUNTS)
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
    estimator.model_.save(tmp_path / "fit")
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
    weighted = fppr.PPRGamClassifier(class_weight="balanced").fit(x, y, counts)
    repeated = fppr.PPRGamClassifier(class_weight="balanced").fit(x[rows], y[rows])
    assert_allclose(weighted.predict_proba(x), repeated.predict_proba(x), atol=1e-4)
