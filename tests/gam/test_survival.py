"""The manual's recipe: events as counts, on follow-up that is split into intervals."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fppr


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(600, 4)), columns=list("abce"))
    time = rng.exponential(np.exp(-0.5 * people.a))
    pieces = [
        people.assign(risk=np.minimum(time, end) - start, event=1 * (time <= end))[time > start]
        for start, end in itertools.pairwise(np.linspace(0, 1, 21))
    ]
    return pd.concat(pieces)


@pytest.mark.parametrize("terms", ["linear(a)", "a + b + c + e"])
def test_the_hazard_ratio_is_found_without_a_caution(rows, terms):
    fit = fppr.ppr_gam(f"event ~ {terms} + offset(log(risk))", rows, family="poisson", resamples=0)
    ratio = fit.contrast({"a": (0, 1)}, scale="ratio").estimate
    assert_allclose(ratio, np.exp(0.5), rtol=0.1)
