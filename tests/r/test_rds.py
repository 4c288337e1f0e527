"""Fits that R saved, against what R predicted from them."""

import gzip
import pickle
import struct

import numpy as np
import pandas as pd
import pytest

import fppr

from ..reference import store
from ..reference.compare import assert_matches, assert_same_bits, quietly
from ..reference.formula_cases import data_frame

pytestmark = pytest.mark.parametrize("generation", store.GENERATIONS)
READABLE = list(store.read_cases("4.6", "rds")[0].outputs)


def read(generation, file, name=None):
    return fppr.read_rds(store.folder(generation) / (file + ".rds" * ("." not in file)), name)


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


def frames(generation):
    """Return the training rows, the new rows and R's answers for the fits of saved_files.R."""
    (case,) = store.read_cases(generation, "files")
    data, new = (data_frame(case.inputs[name], case.inputs["kinds"]) for name in ("data", "new"))
    return data, new.assign(**{"in": new.c}), case.outputs


@pytest.mark.parametrize(
    "name", ["numbers", "polynomials", "splines", "factors", "names", "matrix", "excluded"]
)
def test_fits_in_a_list_predict_what_r_predicts(generation, name, tmp_path):
    _, new, outputs = frames(generation)
    fit = read(generation, "list", name)
    fit.save(tmp_path / "fit")
    for copy in (fit, fppr.load(tmp_path / "fit")):
        for rows in (slice(None), slice(1)):
            given = dict(new[rows], X=new[rows][["a", "b"]].to_numpy())
            assert_matches(quietly(copy.predict, given), outputs[name][rows])


def test_every_container_opens(generation, tmp_path):
    _, new, outputs = frames(generation)
    files = ["plain.RData", "plain-bzip2", "plain-ascii", "plain-sequence", "plain-function"]
    files += ["plain-glm", "plain-raw"]
    for file in files + ["plain-zstd"] * (generation == "4.6"):
        assert_matches(read(generation, file).predict(new), outputs["plain"], file)
    assert_matches(read(generation, "plain.RData", "plain").predict(new), outputs["plain"])
    assert_matches(read(generation, "refused-function").predict(new), outputs["refused-function"])
    wide = pd.DataFrame(outputs["wide_data"], columns=[f"V{k + 1}" for k in range(501)])
    assert_matches(read(generation, "wide").predict(wide), outputs["wide"])


def test_levels_in_latin_1(generation, tmp_path):
    """R marks such a string or, in a Latin-1 locale, names the encoding in the file's header."""
    marked = gzip.decompress((store.folder(generation) / "latin-1.rds").read_bytes())
    length = int.from_bytes(marked[14:18])
    native = marked[:14] + b"\0\0\0\x0aISO-8859-1" + marked[18 + length :]
    native = native.replace(b"\0\0\x40\x09", b"\0\0\0\x09")
    (tmp_path / "native.rds").write_bytes(native.replace("\6fgrün".encode(), b"\5fgr\xfcn"))
    for fit in (read(generation, "latin-1"), fppr.read_rds(tmp_path / "native.rds")):
        assert fit.xnames[2] == "fgrün"


def test_excluded_rows_line_up_and_the_fit_can_be_updated(generation):
    data, _, outputs = frames(generation)
    fit = read(generation, "list", "excluded")
    assert_same_bits(fit.residuals.index, outputs["rows"] - 1)
    np.testing.assert_allclose(fit.residuals, outputs["residuals"], atol=1e-12)
    assert_matches(fit.update(data=data).fitted_values, fit.fitted_values)
    unknown = read(generation, "list", "variable")
    with pytest.raises(ValueError, match="did not keep 'bass'"):
        unknown.update(data=data)
    assert_matches(unknown.update(data=data, bass=2).fitted_values, unknown.fitted_values)


@pytest.mark.parametrize(
    ("file", "name", "cause"),
    [
        ("list", None, "holds the fits 'numbers', .*Pass one of those as name"),
        ("list", "absent", "holds the fits"),
        ("rock", "rock", "leave name out"),
        ("list", "mean", r"constants of mean\(b\)"),
        ("list", "intervals", r"constants of cut\(b, 3\)"),
        ("list", "breaks", "value of breaks"),
        ("list", "unknown", "function pnorm"),
    ],
)
def test_refuses_by_the_true_cause(generation, file, name, cause):
    with pytest.raises(ValueError, match=cause):
        read(generation, file, name)


def test_limits_and_damage(generation, tmp_path, monkeypatch):
    content = (store.folder(generation) / "uncompressed.rds").read_bytes()
    counts = struct.pack(">3d", read(generation, "xz").p, 1, 90)
    assert counts in content
    (tmp_path / "fit.rds").write_bytes(
        content.replace(counts, counts[:-8] + struct.pack(">d", np.inf))
    )
    with pytest.raises(ValueError, match="smod is damaged"):
        fppr.read_rds(tmp_path / "fit.rds")
    monkeypatch.setenv("FPPR_MEMORY_LIMIT_GIB", "1e-5")
    with pytest.raises(ValueError, match="above the limit"):
        read(generation, "xz")
