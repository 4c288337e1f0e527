"""Fits that R saved, against what R predicted from them."""

import pickle

import numpy as np
import pytest

import fppr

from ..reference import store
from ..reference.compare import assert_matches, assert_same_bits
from ..reference.formula_cases import data_frame

pytestmark = pytest.mark.parametrize("generation", store.GENERATIONS)
READABLE = list(store.read_cases("4.6", "rds")[0].outputs)


def read(generation, name):
    return fppr.read_rds(store.folder(generation) / f"{name}.rds")


@pytest.mark.parametrize("name", READABLE)
def test_predicts_what_r_predicts(generation, name, tmp_path):
    (case,) = store.read_cases(generation, "rds")
    new = data_frame(case.inputs["new"])
    new = new[["a", "b", "c"]].to_numpy() if name == "unnamed" else new
    fit = read(generation, name)
    assert_matches(fit.predict(new), case.outputs[name])
    assert "Projection direction vectors" in str(fit.summary())
    fit.save(tmp_path / "fit")
    for copy in (fppr.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert_same_bits(copy.predict(new), fit.predict(new))


def test_components_carry_over(generation):
    theirs = read(generation, "rock")
    rock = fppr.load_rock().eval("area1 = area / 10000\nperi1 = peri / 10000")
    formula = "log(perm) ~ area1 + peri1 + shape"
    ours = fppr.ppr(formula, data=rock, nterms=2, max_terms=5, r_version=generation)
    for name in ("alpha", "beta", "gof", "gofn", "edf", "yb", "ys", "fitted_values"):
        assert_matches(getattr(theirs, name), getattr(ours, name), name)
    assert theirs.rss == pytest.approx(ours.rss)
    assert len(theirs.plot().axes) == 4
    with pytest.raises(ValueError, match="came from R"):
        theirs.update(bass=5)
    assert np.isnan(read(generation, "several").rss)  # R does not keep the weights.


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("function", "function splines::ns"),
        ("nested", r"constants of scale\(b\)"),
        ("unpruned", "optlevel = 0"),
        ("contrasts", "contr.own"),
        ("class", "class 'data.frame', not a ppr fit"),
    ],
)
def test_refuses_by_name(generation, name, cause):
    with pytest.raises(ValueError, match=cause):
        read(generation, f"refused-{name}")


@pytest.mark.parametrize("name", ["rock", "uncompressed"])
@pytest.mark.parametrize("length", [0, 30, -40])
def test_refuses_a_truncated_file(generation, name, length, tmp_path):
    content = (store.folder(generation) / f"{name}.rds").read_bytes()
    (tmp_path / "cut.rds").write_bytes(content[:length])
    with pytest.raises(ValueError, match="truncated"):
        fppr.read_rds(tmp_path / "cut.rds")
