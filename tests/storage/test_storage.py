"""Saved models come back whole, and bad files are refused."""

import datetime
import decimal
import enum
import io
import json
import os
import zipfile
from pathlib import Path

import dateutil.tz
import numpy as np
import pandas as pd
import pyarrow
import pytest

import fppr

from ..reference.compare import assert_close, assert_matches, assert_same_bits

SAVED = Path(__file__).parent.parent / "saved"
MODELS = {
    "arrays": lambda d: fppr.ppr(d[["a", "b"]], d[["y", "c"]], nterms=2, standardize=True, ww="inverse-variance"),
    "formula": lambda d: fppr.ppr(
        "y ~ poly(a, 2) + scale(b) + g + I(c > 0)", data=d, nterms=2, sm_method="spline",
        subset=d.a > -1.5, weights="abs(c) + 1", contrasts={"I(c > 0)": "contr.sum"}, na_action="exclude",
    ),
    "classification": lambda d: fppr.ppr_classify("g ~ a + y", data=d, nterms=2, loss=[[0, 1, 2], [1, 0, 1], [3, 1, 0]]),
    "cross-validation": lambda d: fppr.ppr_cv("y ~ .", data=d, max_terms=2, grid={"bass": [0, 5]}),
    "ensemble": lambda d: fppr.ppr_ensemble("y ~ .", data=d[:40], folds=2, repeats=1),
    "class-ensemble": lambda d: fppr.ppr_ensemble(d[["a", "b"]][:40], d.y[:40] > 0.5, folds=2, repeats=1),
}  # fmt: skip


def reloaded(model, folder):
    model.save(folder / "model.fppr", data=True)
    return fppr.load(folder / "model.fppr")


def numbers(model, new):
    """Return all that a model predicts, as one vector."""
    if getattr(model, "classes", None) is not None:
        return np.ravel(model.predict_proba(new))
    intervals = model.predict_interval(new) if isinstance(model, fppr.PPREnsemble) else ()
    return np.ravel([model.predict(new), *intervals])


@pytest.mark.parametrize("kind", MODELS)
def test_a_loaded_model_is_the_same(frame, tmp_path, kind):
    model = MODELS[kind](frame)
    loaded = reloaded(model, tmp_path)
    assert_same_bits(numbers(loaded, frame), numbers(model, frame))
    assert loaded.predict(frame).equals(model.predict(frame))
    assert str(loaded.summary()) == str(model.summary())
    assert len(loaded.plot().axes) == len(model.plot().axes)
    assert [path.name for path in tmp_path.iterdir()] == ["model.fppr"]


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("version-*/*.fppr")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_saved_files_open(path, tmp_path):
    model = fppr.load(path)
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    new = pd.DataFrame(json.loads((SAVED / "new.json").read_text()))
    compare = assert_close if "gam" in path.stem else assert_matches  # ppr_gam uses BLAS.
    for copy in (model, reloaded(model, tmp_path)):
        compare(numbers(copy, new), expected["numbers"])
        assert "Call:" in str(copy.summary())


def test_a_loaded_model_can_be_updated(frame, tmp_path):
    model = MODELS["formula"](frame)
    loaded = reloaded(model, tmp_path)
    assert_same_bits(loaded.update(df=3).residuals, model.update(df=3).residuals)
    assert_same_bits(loaded.update(data=frame).residuals, model.residuals)
    with pytest.raises(ValueError, match="pass data="):
        loaded.update(formula=". ~ . + c")


LABELS = [
    pd.Index([3, 1, 2]),
    pd.Index([0.5, np.inf, -1]),
    pd.Index(["=1+1", '"type"', "größe\n"], dtype=object),
    pd.Index([1, "1", ("a", 2)]),
    pd.Index([b"a", datetime.date(2020, 1, 1), datetime.time(3)]),
    pd.Index([1, 2, 3], dtype="Int64"),
    pd.Index(["a", "b", "c"], dtype="string"),
    pd.CategoricalIndex(list("cab"), categories=list("cba"), ordered=True),
    pd.date_range("2020", periods=3),
    pd.date_range("2020-03-28", periods=3, tz="Europe/Paris", name="day"),
    pd.period_range("2020", periods=3, freq="M"),
    pd.to_timedelta([1, 2, 3], unit="h"),
    pd.interval_range(0, 3),
    pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["k", None]),
]


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
def test_labels_of_rows_columns_and_classes_survive(xy, tmp_path, labels):
    codes = np.argmax(xy[0], axis=1)
    x = pd.DataFrame(xy[0], index=labels[codes], columns=labels)
    model = fppr.ppr_classify(x, list(labels[codes]), nterms=2)
    loaded = reloaded(model, tmp_path)
    assert loaded.regression.xnames == list(labels)
    pd.testing.assert_frame_equal(loaded.predict_proba(), model.predict_proba(), check_freq=False)
    pd.testing.assert_series_equal(loaded.predict(x), model.predict(x))


def test_a_label_that_cannot_be_stored_is_named(xy, tmp_path):
    side = enum.Enum("Side", "LEFT RIGHT")
    model = fppr.ppr_classify(xy[0], [side(1 + (y > 0)) for y in xy[1]], nterms=1)
    with pytest.raises(ValueError, match=r"Side\.LEFT"):
        model.save(tmp_path / "model")


def test_a_failed_save_leaves_the_old_file(xy, tmp_path, monkeypatch):
    path = tmp_path / "model"
    path.write_text("precious")

    def disk_full(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="no space"):
        fppr.ppr(*xy, nterms=1).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 3', "version 3.*upgrade"),
        ('"type": "options"', '"type": "options", "novelty": 1', "'novelty'.*upgrade"),
        ('"format": "fppr"', '"format": "other"', "not an fppr model"),
        ('"type": "ridge-sum"', '"type": "os.system"', "damaged"),
        (
            '"yb": {"type": "array", "file": "',
            '"yb": {"type": "array", "file": "0.npy", "was": "',
            "damaged",
        ),
        ('"expression": "scale(b)"', '"expression": "open(b)"', "cannot use the function open"),
        ('"expression": "g"', '"expression": "g.__class__()"', "cannot use the function"),
    ],
)
def test_altered_files_are_refused(tmp_path, old, new, cause):
    with (
        zipfile.ZipFile(SAVED / "version-1" / "formula.fppr") as source,
        zipfile.ZipFile(tmp_path / "model", "w") as altered,
    ):
        for name in source.namelist():
            altered.writestr(name, source.read(name).replace(old.encode(), new.encode()))
    with pytest.raises(ValueError, match=cause):
        fppr.load(tmp_path / "model")


def test_truncated_and_foreign_files_are_refused(tmp_path):
    content = (SAVED / "version-1" / "arrays.fppr").read_bytes()
    middle = len(content) // 2
    for bad, cause in [
        (b"", "empty"),
        (content[:middle], "truncated"),
        (content[:-1], "truncated"),
        (content[:middle] + b"12345678" + content[middle + 8 :], "damaged"),
        (b"a,b\n1,2\n", "not an fppr model"),
        (b"\x1f\x8b...", "read_rds"),
    ]:
        (tmp_path / "model").write_bytes(bad)
        with pytest.raises(ValueError, match=cause):
            fppr.load(tmp_path / "model")


@pytest.mark.parametrize(
    "labels",
    [
        pd.date_range("2020-03-28", periods=100, tz=dateutil.tz.gettz("Europe/Paris")),
        pd.date_range("2020-03-28", periods=100, tz=dateutil.tz.tzoffset(None, 3600)),
        pd.Index(list(map(decimal.Decimal, range(100))), pd.ArrowDtype(pyarrow.decimal128(5, 2))),
    ],
)
def test_labels_whose_type_has_no_name_keep_their_values(frame, tmp_path, labels):
    model = fppr.ppr("y ~ a", data=frame.set_axis(labels), nterms=1)
    assert reloaded(model, tmp_path).residuals.index.to_list() == labels.to_list()


def test_every_array_is_checked(frame, tmp_path):
    """Each array in turn loses a row or gains a NaN. That is refused, or cannot matter."""
    for kind, fit in MODELS.items():
        model = fit(frame)
        model.save(tmp_path / "whole", data=True)
        with zipfile.ZipFile(tmp_path / "whole") as source:
            members = {name: source.read(name) for name in source.namelist()}
        for name in list(members)[1:]:
            array = np.load(io.BytesIO(members[name]))
            for damaged in (array[:-1], array * np.nan):
                with zipfile.ZipFile(tmp_path / "model", "w") as altered:
                    for other in members.keys() - {name}:
                        altered.writestr(other, members[other])
                    with altered.open(name, "w") as member:
                        np.save(member, damaged)
                try:
                    loaded = fppr.load(tmp_path / "model")
                except ValueError as error:
                    assert "damaged" in str(error)
                else:
                    assert_same_bits(
                        numbers(loaded, frame), numbers(model, frame), f"{kind} {name}"
                    )


def test_the_size_is_checked_before_unpacking(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "model", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", " " * 10**7)
    monkeypatch.setenv("FPPR_MEMORY_LIMIT_GIB", "0.1")
    with pytest.raises(ValueError, match=r"unpacking .* above the limit"):
        fppr.load(tmp_path / "model")


class TestAFormulaOfTheFirstRelease:
    """Its %% was numpy's, whose last bits are not always R's."""

    @pytest.fixture
    def model(self, tmp_path):
        with (
            zipfile.ZipFile(SAVED / "version-1" / "formula.fppr") as source,
            zipfile.ZipFile(tmp_path / "first", "w") as altered,
        ):
            for name in source.namelist():
                altered.writestr(name, source.read(name).replace(b"scale(b)", b"I(b %% 0.1)"))
        return fppr.load(tmp_path / "first")

    def test_it_keeps_its_arithmetic_through_a_new_file(self, model, frame, tmp_path):
        new = frame.assign(b=frame.b * 1e9)
        design = reloaded(model, tmp_path)._predictors
        column = design.read(new).values[:, design.names.index("I(b %% 0.1)")]
        assert not np.array_equal(column, fppr.evaluate("b %% 0.1", new))
        assert_same_bits(column, np.mod(new.b, 0.1).to_numpy())

    def test_r_is_not_given_another_model(self, model, tmp_path):
        with pytest.raises(ValueError, match="Fit it again"):
            model.to_r(tmp_path / "fit.R")
