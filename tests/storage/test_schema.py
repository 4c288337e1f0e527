"""Files and pickles depend on the schema alone, and not on the live classes."""

import inspect
import io
import pickle
from typing import NamedTuple

import numpy as np
import pytest

import fppr
from fppr._storage import records, schema
from fppr._storage.upgrade.added import ADDED

RESULTS = {
    "regression": lambda d: fppr.ppr("y ~ poly(a, 2) + g", data=d, nterms=1),
    "classification": lambda d: fppr.ppr_classify("g ~ a + y", data=d, nterms=1),
    "cross-validation": lambda d: fppr.ppr_cv("y ~ a + b", data=d, max_terms=2),
    "ensemble": lambda d: fppr.ppr_ensemble("y ~ a + b", data=d[:40], folds=2, repeats=1),
    "gam": lambda d: fppr.ppr_gam("y ~ s(c) + index(a, b) + (1 | g)", data=d, resamples=2),
    "summary": lambda d: RESULTS["regression"](d).summary(),
    "sensitivity": lambda d: RESULTS["regression"](d).sensitivity(2),
    "curve": lambda d: RESULTS["gam"](d).ridge_functions[0],
    "random effect": lambda d: RESULTS["gam"](d).random_effects["g"],
}


def names_of_ours(content):
    names = set()

    class Spy(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Spy(io.BytesIO(content)).load()
    return {name for name in names if name.startswith("fppr")}


@pytest.fixture
def own_registry(monkeypatch):
    monkeypatch.setattr(records, "_KINDS", dict(records._KINDS))
    monkeypatch.setattr(records, "_TAGS", dict(records._TAGS))


@pytest.mark.parametrize("kind", RESULTS)
def test_a_pickle_names_one_function_of_ours(frame, kind):
    assert names_of_ours(pickle.dumps(RESULTS[kind](frame))) == {"fppr._storage.pickles.restore"}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_pickle_gives_the_same_result(frame, kind):
    result = RESULTS[kind](frame)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_every_live_field_is_stored():
    """Those that a term takes only by keyword are for fitting."""
    assert fppr.PPRGam and fppr.PPREnsemble and fppr.Comparison  # They register their records.
    for live, tag in records._TAGS.items():
        kind = records._KINDS[tag]
        parameters = inspect.signature(kind.make if kind.prefix else live).parameters.values()
        fields = {each.name for each in parameters if each.kind != each.KEYWORD_ONLY}
        stored = {path.partition(".")[0] for path in kind.names.values()}  # As r for r.version.
        assert {name.removeprefix("lazy_") for name in fields} == stored, tag
    assert set(records._TAGS.values()) == set(schema.FIELDS)


def test_other_names_for_a_class_and_its_fields_change_no_byte(xy, tmp_path, own_registry):
    class Outputs(NamedTuple):
        is_flat: bool
        names: list
        named: bool

    fit = fppr.ppr(*xy, nterms=1)
    fit.save(tmp_path / "before")
    records.register("responses", Outputs, renamed={"is_vector": "is_flat"})
    loaded = fppr.load(tmp_path / "before")
    loaded.save(tmp_path / "after")
    assert type(loaded._data.responses) is Outputs
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


def test_a_new_field_needs_only_the_schema_and_its_earlier_value(xy, own_registry, monkeypatch):
    class Wider(NamedTuple):
        names: list
        named: bool
        is_vector: bool
        unit: str

    content = pickle.dumps(fppr.ppr(*xy, nterms=1))
    monkeypatch.setitem(schema.FIELDS, "responses", list(Wider._fields))
    monkeypatch.setitem(ADDED, "responses", {"unit": "none"})
    records.register("responses", Wider)
    assert pickle.loads(content)._data.responses.unit == "none"


def test_a_pickle_from_a_newer_release_is_refused(xy):
    restore, (version, record) = fppr.ppr(*xy, nterms=1).__reduce__()
    with pytest.raises(ValueError, match="newer fppr"):
        restore(version + 1, record)


class OwnRegressor(fppr.PPRRegressor):
    def __init__(self, nterms):
        super().__init__(nterms)


def test_a_subclass_with_a_required_argument_unpickles(xy):
    fit = OwnRegressor(1).fit(*xy)
    assert np.array_equal(pickle.loads(pickle.dumps(fit)).predict(xy[0]), fit.predict(xy[0]))


def test_a_model_that_two_attributes_share_is_pickled_once(xy):
    estimator = pickle.loads(pickle.dumps(fppr.PPRRegressorCV(2).fit(*xy)))
    assert estimator.model_ is estimator.cv_.model
