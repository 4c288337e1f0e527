"""Each caution is a warning, and is repeated in the summary."""

import re

import numpy as np
import pytest

import fppr
from fppr._models.gam.search import growth

NOISE = np.random.default_rng(2).normal(0, 0.1, 300)


def assert_cautions(caution, table, y, **options):
    with pytest.warns(fppr.PPRWarning) as told:
        fit = fppr.ppr_gam(table[["a", "b", "c"]], y, **options)
    assert any(re.search(caution, str(warning.message)) for warning in told)
    assert re.search(f"Caution: .*{caution}", str(fit.summary()))


def test_a_sound_fit_has_none(table):
    assert "Caution" not in str(fppr.ppr_gam("y ~ a + b + c", table).summary())


def test_separation(table):
    assert_cautions("separates a class", table, table.a > 0)


def test_overdispersion(table):
    counts = table["count"] * np.resize([0, 9], 300)
    assert_cautions("quasipoisson", table, counts, family="poisson", nterms=0)


def test_terms_that_can_rotate(table):
    assert_cautions("terms 1, 2 are nearly quadratic", table, table.a * table.b + NOISE)


def test_parallel_terms(table):
    y = np.sin(3 * table.a) + 2 * np.abs(table.a + 0.25 * table.b) + NOISE
    assert_cautions("terms 1 and 2 are nearly parallel", table, y)


def test_no_convergence(table, monkeypatch):
    for name in ("_GROWING", "_POLISHING", "_SHARPENING"):
        monkeypatch.setattr(growth, name, getattr(growth, name)._replace(steps=1))
    y = np.sin(4 * table.a + table.b + table.c) + NOISE / 10
    assert_cautions("did not converge", table, y, nterms=1)
