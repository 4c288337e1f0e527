"""Pickles that a released fppr made open, and predict what they did."""

import importlib
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fppr
from fppr._storage.upgrade.old_modules import GONE

from ..reference.compare import assert_close, assert_same_bits

SAVED = Path(__file__).parent.parent / "saved"
NEW = pd.DataFrame(json.loads((SAVED / "new.json").read_text()))
EXPECTED = {
    f"{path.parent.name}/{name}": expected
    for path in sorted(SAVED.glob("pickles-*/expected.json"))
    for name, expected in json.loads(path.read_text()).items()
}


def unpickled(name):
    return pickle.loads((SAVED / f"{name}.pickle").read_bytes())


def numbers(model):
    new = NEW[list(getattr(model, "feature_names_in_", NEW))]
    model = model.model if isinstance(model, fppr.PPRCrossValidation) else model
    if getattr(model, "classes", getattr(model, "classes_", None)) is not None:
        return np.ravel(model.predict_proba(new))
    intervals = model.predict_interval(new) if hasattr(model, "predict_interval") else ()
    return np.ravel([model.predict(new), *intervals])


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_predicts_the_same_bits(name):
    model = unpickled(name)
    compare = assert_close if "gam" in name.lower() else assert_same_bits  # ppr_gam uses BLAS.
    for copy in (model, pickle.loads(pickle.dumps(model))):
        compare(numbers(copy), EXPECTED[name]["numbers"])
        assert "Call:" in str(getattr(copy, "model_", copy).summary())


def test_a_model_can_be_updated_and_saved(tmp_path):
    model = unpickled("pickles-f8b2449/formula")
    assert model.update(formula=". ~ a + b", contrasts=None).xnames == ["a", "b"]
    model = unpickled("pickles-f8b2449/cross-validation")
    model.save(tmp_path / "model")
    assert_same_bits(numbers(fppr.load(tmp_path / "model")), numbers(model))


def test_the_other_public_objects():
    others = unpickled("pickles-f8b2449/others")
    assert str(others["summary"]) == EXPECTED["pickles-f8b2449/arrays"]["summary"]
    assert isinstance(others["smooth"], fppr.Smooth)
    assert isinstance(others["warning"], fppr.PPRWarning)
    assert others["unfitted"].get_params() == fppr.PPRRegressor(nterms=4).get_params()
    assert [getattr(fppr, f.__name__) for f in others["functions"]] == others["functions"]


def test_the_public_objects_of_later_releases():
    others = unpickled("pickles-4c1829a/others")
    assert others["functions"] == [fppr.ppr_gam, fppr.read_csv, fppr.factor]
    assert "refits with X moved" in repr(others["sensitivity"])
    for name, model in (("ridge", "arrays"), ("curve", "gam")):
        function = unpickled(f"pickles-4c1829a/{model}").ridge_functions[0]
        assert_close(others[name](NEW.a), function(NEW.a))


def test_a_random_effect():
    (path,) = SAVED.glob("pickles-*/random-effect.pickle")
    effect = pickle.loads(path.read_bytes())
    assert isinstance(effect, fppr.RandomEffect)
    assert list(effect.levels.index) == ["u", "v", "w"]


def test_public_functions_and_classes_are_todays():
    others = unpickled("pickles-93efb67/others")
    named = others["functions"] + others["classes"]
    assert [getattr(fppr, each.__name__) for each in named] == named


def test_an_old_curve_keeps_its_band():
    curve = unpickled("pickles-93efb67/others")["curve"]
    assert_close(curve.band(), unpickled("gam-93efb67/parts").ridge_functions[0].band())


def test_an_old_estimator_gains_the_parameters_that_it_lacked():
    assert unpickled("pickles-4c1829a/PPRGamRegressor").get_params()["counted"] is None


def test_no_live_module_has_the_name_of_a_released_one():
    package = Path(fppr.__file__).parent
    places = [package.joinpath(*name.split(".")) for name in GONE]
    assert [
        p for p in places if p.with_suffix(".py").exists() or (p / "__init__.py").exists()
    ] == []


def test_opening_old_pickles_leaves_the_package_as_it_was():
    classes = [getattr(fppr, name) for name in fppr.__all__ if name[0].isupper()]
    before = [set(vars(each)) - {"__slotnames__"} for each in classes]
    for name in [*EXPECTED, "pickles-93efb67/others"]:
        unpickled(name)
    assert [set(vars(each)) - {"__slotnames__"} for each in classes] == before
    with pytest.raises(ValueError, match=r"no function '\.mod'"):
        fppr.evaluate(".mod(a, 2)", {"a": [1]})
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("fppr._data.anything")
