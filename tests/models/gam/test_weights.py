import numpy as np
from numpy.testing import assert_allclose

from ...reference.compare import assert_same_bits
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
