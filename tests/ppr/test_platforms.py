"""`r_platform` stays with a model. tests/reference checks each platform's bits against R's."""

import pickle

import numpy as np
import pytest

import fppr

from ..reference import store
from ..reference.compare import assert_same_bits
from ..reference.formula_cases import data_frame

FUSED = {"r_platform": "apple-silicon"}


@pytest.fixture
def fit(frame):
    return fppr.ppr("y ~ poly(a, 2) + b + c", data=frame, nterms=2, **FUSED)


def test_the_default_is_the_same_on_every_machine(xy):
    assert fppr.ppr(*xy, nterms=1).options["r_platform"] == "x86-64"


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("aarch64-apple-darwin20", "apple-silicon"),
        ("x86_64-apple-darwin20", "x86-64"),
        ("aarch64-unknown-linux-gnu", "arm-linux"),
        ("x86_64-pc-linux-gnu", "x86-64"),
        ("x86_64-w64-mingw32", "windows"),
    ],
)
def test_r_s_own_name_for_its_platform_is_taken(xy, given, name):
    assert fppr.ppr(*xy, nterms=1, r_platform=given).options["r_platform"] == name


@pytest.mark.parametrize("given", ["mac", "powerpc64le-unknown-linux-gnu", 64])
def test_an_unknown_platform_is_told_the_known_ones(xy, given):
    with pytest.raises(ValueError, match=r"x86-64.*windows.*apple-silicon.*arm-linux"):
        fppr.ppr(*xy, nterms=1, r_platform=given)


def test_a_summary_shows_it(fit):
    assert "apple-silicon" in str(fit.summary())


def test_update_keeps_it(fit):
    assert_same_bits(fit.update(bass=3).update(bass=0).alpha, fit.alpha)


def test_update_changes_it_in_the_formula_too(fit, frame):
    usual = fppr.ppr(fit.formula, data=frame, nterms=2)
    assert not np.array_equal(usual.model_matrix, fit.model_matrix)
    assert_same_bits(usual.update(**FUSED).alpha, fit.alpha)


def test_a_file_keeps_it(fit, frame, tmp_path):
    fit.save(tmp_path / "fit")
    loaded = fppr.load(tmp_path / "fit")
    assert loaded.options["r_platform"] == "apple-silicon"
    assert_same_bits(loaded.predict(frame), fit.predict(frame))


def test_a_pickle_keeps_it(fit, frame):
    assert_same_bits(pickle.loads(pickle.dumps(fit)).predict(frame), fit.predict(frame))


def test_cross_validation_fits_its_folds_on_it(xy):
    usual, fused = (fppr.ppr_cv(*xy, max_terms=2, **options) for options in ({}, FUSED))
    assert fused.model.options["r_platform"] == "apple-silicon"
    assert not fused.table.equals(usual.table)


def test_sensitivity_refits_on_it(xy):
    usual, fused = (fppr.ppr(*xy, nterms=2, **options).sensitivity() for options in ({}, FUSED))
    assert not np.array_equal(usual.gof, fused.gof)


@pytest.mark.parametrize("generation", store.GENERATIONS + store.FUSED)
def test_read_rds_tells_whether_r_fused(generation):
    platform = fppr.read_rds(store.folder(generation) / "rock.rds").options["r_platform"]
    assert (platform != "x86-64") == (generation in store.FUSED)


@pytest.mark.parametrize("generation", store.FUSED)
@pytest.mark.parametrize("name", store.read_cases(store.FUSED[0], "rds")[0].outputs)
def test_a_model_from_a_fused_r_predicts_its_bits(generation, name):
    (case,) = store.read_cases(generation, "rds")
    new = data_frame(case.inputs["new"])
    new = new[["a", "b", "c"]].to_numpy() if name == "unnamed" else new
    fit = fppr.read_rds(store.folder(generation) / f"{name}.rds")
    assert_same_bits(fit.predict(new), case.outputs[name])
