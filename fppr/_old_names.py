"""Lets pickles name the modules of earlier releases. Nothing is imported until one does."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each module that is gone, and where its classes and public functions now are.
_MOVED = {
    "_classes": ["_inputs.classes"],
    "_classify": ["_models.classification"],
    "_conformal": ["_models.ensemble.conformal"],
    "_cv": ["_models.cross_validation.fit", "_models.cross_validation.model"],
    "_data": ["_inputs.training"],
    "_ensemble": ["_models.ensemble.fit"],
    "_ensemble_model": ["_models.ensemble.model"],
    "_formula.call": ["_inputs.formula_call"],
    "_insight": ["_models.ensemble.insight"],
    "_model": ["_models.regression"],
    "_models.gam.inference": ["_models.gam.stored.earlier"],
    "_models.gam.terms": ["_models.gam.stored.earlier"],
    "_options": ["_numerics.options"],
    "_ppr": ["_models.ppr"],
    "_report": ["_display.summary"],
    "_ridge_sum": ["_numerics.ridge_sum", "_numerics.scaling"],
    "_rock": ["_inputs.rock"],
    "_storage.models": ["_storage.records"],
    "_storage.rds": ["_from_r.rds"],
    "_warnings": ["_base.warnings"],
}


class _Finder:
    """Makes a module of an old name when the import system finds no file for it."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_ours = name.startswith("fppr.") and name.removeprefix("fppr.") in _MOVED
        return ModuleSpec(name, self) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for home in _MOVED[module.__name__.removeprefix("fppr.")]:
            found = vars(importlib.import_module(f"fppr.{home}"))
            vars(module).update({k: v for k, v in found.items() if not k.startswith("__")})


sys.meta_path.append(_Finder())
