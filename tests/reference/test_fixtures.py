"""fppr against what R returned, for both generations of R and each platform. Needs no R."""

import numpy as np
import pandas as pd
import pytest

import fppr

from . import store
from .cases import ASYMMETRIC_LOSS
from .compare import (
    allowing_for_the_c_library,
    assert_close,
    assert_same_bits,
    check_expression,
    check_file,
    check_fit,
    check_formula,
    check_matrix,
    check_ppr,
    check_standardized,
    check_supsmu,
    quietly,
    uses_splines,
)
from .formula_cases import data_frame


def stored(name):
    return [
        pytest.param(case, generation, id=f"{generation}-{case.name}")
        for generation in (*store.GENERATIONS, *store.FUSED)
        for case in store.read_cases(generation, name)
    ]


@pytest.mark.parametrize(("case", "generation"), stored("ppr"))
def test_ppr(case, generation):
    if case.name.startswith("stable"):
        check_ppr(case, store.build(generation), assert_close)
    if generation in store.FUSED and uses_splines(case):  # Only the stable ones are stored.
        return
    with allowing_for_the_c_library(case, generation):
        check_ppr(case, store.build(generation))


@pytest.mark.parametrize(("case", "generation"), stored("supsmu"))
def test_supsmu(case, generation):
    with allowing_for_the_c_library(case, generation):
        check_supsmu(case, store.build(generation))


def test_stable_cases_survive_rounding_level_changes():
    for case in store.read_cases("4.6", "ppr"):
        if case.name.startswith("stable"):
            nudged = case.inputs | {"x": np.nextafter(case.inputs["x"], np.inf)}
            check_ppr(case._replace(inputs=nudged), store.build("4.6"), assert_close)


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


@pytest.mark.parametrize("generation", store.FUSED)
def test_manifest_describes_the_fixtures_of_a_fused_r(generation):
    manifest = store.manifest(generation)
    assert manifest["version"].startswith(generation[:3])
    assert manifest["platform"].startswith("aarch64" if "arm" in generation else "x86_64")
    counts = {name: len(store.read_cases(generation, name)) for name in manifest["cases"]}
    assert counts == manifest["cases"]
    assert counts["ppr"] >= 150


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


@pytest.mark.parametrize(
    ("r_platform", "printed"), [("windows", "4033.668"), ("x86-64", "4004.891")]
)
def test_a_textbook_s_fit_is_that_of_r_on_windows(r_platform, printed):
    """Fernández Casal, Costa and Oviedo print the first in "Aprendizaje Estadístico"."""
    ozone = pd.DataFrame(store.read_path(store.FIXTURES / "textbook.zip")[0].inputs)
    fit = fppr.ppr("O3 ~ .", data=ozone, nterms=2, bass=2, r_version="4.2", r_platform=r_platform)
    assert f"{fit.gof:.7g}" == printed


def test_the_packaged_rock_data_are_rs():
    in_r = store.read_path(store.FIXTURES / "data-sets.zip")[0].inputs["rock"]
    assert np.array_equal(fppr.load_rock(), in_r)


@pytest.mark.parametrize(("case", "generation"), stored("formula"))
def test_formula(case, generation):
    with allowing_for_the_c_library(case, generation):
        check_formula(case, store.build(generation))


@pytest.mark.parametrize(("case", "generation"), stored("vocabulary"))
def test_vocabulary(case, generation, tmp_path):
    """A saved model also gives a few of its training rows what it gave them in training."""
    with allowing_for_the_c_library(case, generation):
        fit = check_formula(case, store.build(generation))
        fit.save(tmp_path / "fit")
        fitted = fit.fitted_values.dropna()[:3]
        rows = data_frame(case.inputs["data"], case.inputs["kinds"]).loc[fitted.index]
        again = quietly(fppr.load(tmp_path / "fit").project, rows)
        np.testing.assert_allclose(again, fit.project().loc[fitted.index], 1e-9, 1e-12)


@pytest.mark.parametrize(("case", "generation"), stored("update"))
def test_update(case, generation):
    with allowing_for_the_c_library(case, generation):
        check_matrix(case, store.build(generation))


@pytest.mark.parametrize(("case", "generation"), stored("model-matrix"))
def test_model_matrix(case, generation):
    data = data_frame(case.inputs["data"], case.inputs["kinds"])
    matrix = fppr.model_matrix(case.name, data, **case.options, **store.build(generation))
    assert list(matrix.columns) == case.outputs["names"]
    assert list(matrix.index + 1) == list(case.outputs["rows"])
    assert_same_bits(matrix, case.outputs["matrix"])


@pytest.mark.parametrize(("case", "generation"), stored("csv"))
def test_csv(case, generation):
    check_file(case, store.build(generation))


@pytest.mark.parametrize(("case", "generation"), stored("arithmetic"))
def test_arithmetic(case, generation):
    check_expression(case, store.build(generation))


@pytest.mark.parametrize(("case", "generation"), stored("standardize"))
def test_standardize(case, generation):
    check_standardized(case, store.build(generation))


@pytest.mark.parametrize(("case", "generation"), stored("classify"))
def test_classification(case, generation):
    options = dict(case.options)
    ww, loss = options.pop("ww"), None if case.name == "iris" else ASYMMETRIC_LOSS
    labels = np.array(["a", "b", "c"])[case.inputs["y"].argmax(axis=1)]
    fit = fppr.ppr_classify(
        case.inputs["x"], labels, loss=loss, **store.build(generation), **options
    )
    assert_same_bits(fit.ww, ww)
    with allowing_for_the_c_library(case, generation):
        check_fit(fit.regression, 2, case.outputs, case.inputs["new"])
