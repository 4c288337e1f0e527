"""Lets older pickles name modules that have moved. It imports little until one does."""

from __future__ import annotations

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# These are gone, and held something that a pickle can name. No live module may take their names.
GONE = """
    _classes _classify _compare _compare.call _compare.columns _conformal _cv _data
    _display.summary _ensemble_model _formula.call _formula.design _formula.parts _from_r
    _from_r.rds _from_r.tables _gam.curves _gam.tables _inputs.classes _inputs.csv
    _inputs.formula_call _inputs.training _inputs.withheld _insight _model _models
    _models.classification _models.cross_validation _models.cross_validation.fit
    _models.cross_validation.model _models.ensemble _models.ensemble.blend
    _models.ensemble.conformal _models.ensemble.fit _models.ensemble.insight
    _models.ensemble.model _models.gam _models.gam.basis _models.gam.call _models.gam.columns
    _models.gam.curves _models.gam.families _models.gam.families.observations _models.gam.fit
    _models.gam.inference _models.gam.model _models.gam.stored _models.gam.stored.predictor
    _models.gam.stored.records _models.gam.stored.summands _models.gam.tables _models.gam.terms
    _models.ppr _models.regression _models.scores _models.sensitivity _numerics.options
    _numerics.ridge_sum _numerics.scaling _options _report _ridge_sum _rock _storage.models
    _storage.rds _warnings
""".split()  # noqa: SIM905
_LOST = {
    "_ensemble": "ppr_ensemble",
    "_ppr": "ppr",
    "smart": "Solution",
    "_storage.records": "load",
}


def _look_up(module: str, name: str) -> object:
    if name.startswith("__") or name != _LOST.get(module, name):
        raise AttributeError(f"module 'fppr.{module}' has no attribute {name!r}")
    return import_module(".old_classes", __package__).find(module, name)


class _Finder:
    """Makes a module of an old name when the import system finds no file for it."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_gone = name.startswith("fppr.") and name.removeprefix("fppr.") in GONE
        return ModuleSpec(name, self, is_package=True) if is_gone else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_look_up, module.__name__.removeprefix("fppr."))


def install() -> None:
    finder = _Finder()
    sys.meta_path.append(finder)
    for name in _LOST:
        finder.exec_module(import_module(f"fppr.{name}"))
