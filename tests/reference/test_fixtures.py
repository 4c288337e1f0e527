"""fppr against what R returned, for both generations of R. Needs no R."""

import io

import numpy as np
import pytest

import fppr

from . import store
from .cases import ASYMMETRIC_LOSS
from .compare import (
    allowing_for_the_c_library,
    assert_close,
    assert_same_bits,
    check_csv,
    check_fit,
    check_formula,
    check_matrix,
    check_ppr,
    check_supsmu,
    quietly,
)
from .formula_cases import data_frame


def stored(name):
    return [
        pytest.param(case, generation, id=f"{generation}-{case.name}")
        for generation in store.GENERATIONS
        for case in store.read_cases(generation, name)
    ]


@pytest.mark.parametrize(("case", "generation"), stored("ppr"))
def test_ppr(case, generation):
    if case.name.startswith("stable"):
        check_ppr(case, generation, assert_close)
    with allowing_for_the_c_library(case):
        check_ppr(case, generation)


@pytest.mark.parametrize(("case", "generation"), stored("supsmu"))
def test_supsmu(case, generation):
    with allowing_for_the_c_library(case):
        check_supsmu(case, generation)


def test_stable_cases_survive_rounding_level_changes():
    for case in store.read_cases("4.6", "ppr"):
        if case.name.startswith("stable"):
            nudged = case.inputs | {"x": np.nextafter(case.inputs["x"], np.inf)}
            check_ppr(case._replace(inputs=nudged), "4.6", assert_close)


@pytest.mark.parametrize("generation", store.GENERATIONS)
def test_manifest_describes_the_fixtures(generation):
    manifest = store.manifest(generation)
    version = tuple(map(int, manifest["version"].split(".")))
    assert (version >= (4, 6)) == (generation == "4.6")
    assert manifest["platform"].startswith("x86_64")
    assert "blas" in manifest["blas"]
    counts = {name: len(store.read_cases(generation, name)) for name in manifest["cases"]}
    assert counts == manifest["cases"]
    assert counts["ppr"] >= 200
    assert counts["supsmu"] >= 50


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ({}, "8.737805 5.289516 4.745798 4.490377"),
        ({"r_version": "4.5"}, "8.737806 5.289517 4.745799 4.490378"),
    ],
)
def test_rock_prints_what_r_prints(options, printed):
    rock = fppr.load_rock()
    x = rock[["area", "peri", "shape"]] / [10000, 10000, 1]
    y = store.read_path(store.FIXTURES / "data-sets.zip")[0].inputs["log_perm"]
    assert repr(fppr.ppr(x, y, nterms=2, max_terms=5, **options)).endswith(printed)


def test_the_packaged_rock_data_are_rs():
    in_r = store.read_path(store.FIXTURES / "data-sets.zip")[0].inputs["rock"]
    assert np.array_equal(fppr.load_rock(), in_r)


@pytest.mark.parametrize(("case", "generation"), stored("formula"))
def test_formula(case, generation):
    with allowing_for_the_c_library(case):
        check_formula(case, generation)


@pytest.mark.parametrize(("case", "generation"), stored("vocabulary"))
def test_vocabulary(case, generation, tmp_path):
    """A saved model also gives a few of its training rows what it gave them in training."""
    with allowing_for_the_c_library(case):
        fit = check_formula(case, store.manifest(generation)["version"])  # Knots changed in 4.3.
        fit.save(tmp_path / "fit")
        fitted = fit.fitted_values.dropna()[:3]
        rows = data_frame(case.inputs["data"], case.inputs["kinds"]).loc[fitted.index]
        again = quietly(fppr.load(tmp_path / "fit").project, rows)
        np.testing.assert_allclose(again, fit.project().loc[fitted.index], 1e-9, 1e-12)


@pytest.mark.parametrize(("case", "generation"), stored("update"))
def test_update(case, generation):
    with allowing_for_the_c_library(case):
        check_matrix(case, generation)


@pytest.mark.parametrize(("case", "generation"), stored("csv"))
def test_csv(case, generation):
    options = {"decimal" if k == "dec" else k: value for k, value in case.options.items()}
    source = io.StringIO(case.inputs["text"])
    check_csv(quietly(fppr.read_csv, source, strings_as_factors=True, **options), case.outputs)


@pytest.mark.parametrize(("case", "generation"), stored("classify"))
def test_classification(case, generation):
    options = dict(case.options)
    ww, loss = options.pop("ww"), None if case.name == "iris" else ASYMMETRIC_LOSS
    labels = np.array(["a", "b", "c"])[case.inputs["y"].argmax(axis=1)]
    fit = fppr.ppr_classify(case.inputs["x"], labels, loss=loss, r_version=generation, **options)
    assert_same_bits(fit.ww, ww)
    with allowing_for_the_c_library(case):
        check_fit(fit.regression, 2, case.outputs, case.inputs["new"])
