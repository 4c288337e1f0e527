"""Penalised fits that a released fppr saved or pickled keep all their results."""

import json
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fppr

from ..reference.compare import quietly
from .observations import observe

SAVED = Path(__file__).parent.parent / "saved"
NEW = pd.DataFrame(json.loads((SAVED / "new.json").read_text()))
PATHS = sorted([*SAVED.glob("gam-*/*.fppr"), *SAVED.glob("gam-*/*.pickle")])
VERSION_1 = ("gam-61136d7", "gam-db2feaf", "gam-93efb67")  # They stored no AIC and no tests.

each_saved_fit = pytest.mark.parametrize("path", PATHS, ids=lambda p: f"{p.parent.name}/{p.name}")


def opened(path):
    return fppr.load(path) if path.suffix == ".fppr" else pickle.loads(path.read_bytes())


def expected(path):
    return json.loads(path.with_name("expected.json").read_text())[path.stem]


def assert_as_it_was(fit, path):
    seen = observe(fit, NEW)
    earlier = expected(path)["seen"]
    worked_out_anew = ("figure", *(("aic", "anova") if path.parent.name in VERSION_1 else ()))
    for name in (name for name in earlier if not name.startswith(worked_out_anew)):
        assert_allclose(seen[name], earlier[name], rtol=1e-7, atol=1e-9, err_msg=name)


@each_saved_fit
def test_it_keeps_its_predictions_intervals_and_tables(path):
    assert_as_it_was(opened(path), path)


@each_saved_fit
def test_it_is_summarised_and_drawn(path):
    fit = opened(path)
    assert f"deviance {fit.deviance:.5g}" in str(fit.summary())
    assert fit.plot("terms").axes
    plt.close("all")


@each_saved_fit
def test_it_can_be_saved_again(path, tmp_path):
    fit = opened(path)
    fit.save(tmp_path / "fit")
    assert str(fppr.load(tmp_path / "fit").summary()) == str(fit.summary())


@pytest.mark.parametrize(
    "path", [path for path in PATHS if path.suffix == ".fppr"][::3], ids=lambda p: p.stem
)
def test_it_keeps_everything_in_todays_form(path, tmp_path):
    opened(path).save(tmp_path / "fit", data=True)
    assert_as_it_was(fppr.load(tmp_path / "fit"), path)


@each_saved_fit
def test_it_can_be_updated(path):
    fit = opened(path)
    refitted = quietly(fit.update, nterms=0, resamples=0)
    assert (refitted.mu, refitted.family, refitted.nobs) == (0, fit.family, fit.nobs)
