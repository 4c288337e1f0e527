"""Seeded properties of random problems. jit/test_modes.py runs them again with bounds checking."""

import traceback
from pathlib import Path

import numpy as np
import pytest

import fppr
from fppr._numerics.standardising import binary_exponent

from ..reference.compare import assert_same_bits, quietly


def is_our_refusal(error):
    """Tell whether a raise statement of fppr's made the error, and not numpy by accident."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    return Path(fppr.__file__).parent in Path(last.filename).parents and last.line.startswith(
        "raise"
    )


def test_accidents_are_told_from_refusals():
    with pytest.raises(ValueError) as refusal:
        fppr.ppr([1], [1], nterms=0)
    with pytest.raises(ValueError) as accident:
        binary_exponent(np.empty(0))
    assert (is_our_refusal(refusal.value), is_our_refusal(accident.value)) == (True, False)


def awkward(rng, shape):
    kinds = [
        rng.normal(size=shape),
        rng.integers(0, 2, shape) * 1.0,
        rng.integers(-2, 3, shape) * 1.0,
        np.full(shape, rng.choice([0, 0.1, 1])),
        rng.standard_cauchy(shape) ** 3,
        1 + rng.integers(0, 3, shape) * 2.0**-52,
        rng.uniform(-1, 1, shape) * 10.0 ** rng.integers(-320, 309),
        rng.uniform(-1, 1, shape) * 10.0 ** rng.integers(-320, 309, shape),
    ]
    return kinds[rng.integers(len(kinds))]


@pytest.mark.parametrize("seed", range(8))
def test_degenerate_problems_end_in_finite_predictions_or_a_value_error(seed):
    rng, refused = np.random.default_rng(seed), 0
    for _ in range(250):
        n, p, q = rng.choice([1, 2, 3, 4, 5, 6, 9, 17, 40]), rng.integers(1, 6), rng.integers(1, 4)
        x, y = awkward(rng, (n, p)), awkward(rng, (n, q))
        options = {
            "nterms": rng.integers(1, 3),
            "max_terms": rng.integers(2, 6),
            "weights": abs(awkward(rng, n)) if rng.random() < 0.3 else None,
            "ww": abs(awkward(rng, q)) if rng.random() < 0.2 else None,
            "optlevel": rng.integers(4),
            "sm_method": rng.choice(["supsmu", "spline", "gcvspline", "poly"]),
            "span": rng.choice([0, 0, 0.01, 1]),
            "bass": rng.choice([0, 10]),
            "standardize": rng.random() < 0.2,
        }
        try:
            fit = quietly(fppr.ppr, x, y, **options)
            results = fit.fitted_values, fit.predict(x), fit.predict(x[::-1] / 2), fit.alpha
        except ValueError as error:
            assert is_our_refusal(error), error
            refused += 1
        else:
            assert all(np.isfinite(result).all() for result in results), (x, y, options)
    assert refused < 40


@pytest.mark.parametrize("seed", range(2))
def test_degenerate_smooths_are_finite_or_a_value_error(seed):
    rng, refused = np.random.default_rng(seed), 0
    for _ in range(500):
        n, periodic = rng.choice([1, 2, 3, 4, 5, 6, 9, 40, 230]), rng.random() < 0.3
        x = awkward(rng, n) % 1 if periodic else awkward(rng, n)
        wt = abs(awkward(rng, n)) if rng.random() < 0.5 else None
        try:
            smooth = quietly(
                fppr.supsmu, x, awkward(rng, n), wt, rng.choice([0, 0.01, 1]), periodic
            )
        except ValueError as error:
            assert is_our_refusal(error), error
            refused += 1
        else:
            assert np.array_equal(smooth.x, np.unique(x))
            assert np.isfinite(smooth.y).all()
    assert refused < 80


@pytest.mark.parametrize("seed", range(5))
def test_invariances(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(300, 4)), rng.normal(size=300)
    fit = quietly(fppr.ppr, x, y, nterms=2, max_terms=3)
    assert_same_bits(
        quietly(fppr.ppr, 4 * x, y / 8, nterms=2, max_terms=3).fitted_values, fit.fitted_values / 8
    )
    assert fit.rss < ((y - y.mean()) ** 2).sum()
    rows, t = rng.permutation(300), x[:, 0].round(1)
    assert_same_bits(fit.predict(x[rows]), fit.fitted_values[rows])
    assert_same_bits(fppr.supsmu(t[rows], y[rows]).y, fppr.supsmu(t, y).y)
    np.testing.assert_allclose(
        fppr.supsmu(x[:, 0], 3 * x[:, 0] - 1).y, 3 * np.sort(x[:, 0]) - 1, atol=1e-9
    )
