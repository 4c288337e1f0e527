"""Imports of optional dependencies."""

from __future__ import annotations

import importlib
from types import ModuleType

_EXTRAS = {"backports": "rds", "matplotlib": "plot", "sklearn": "sklearn", "rdata": "rds"}


def require(module: str) -> ModuleType:
    """Import a module, or say which of fppr's extras brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        extra = _EXTRAS.get(package, "all")
        raise ImportError(
            f"this needs {package}, which comes with the extra fppr[{extra}]. "
            f'In a copy of fppr, run: pip install ".[{extra}]"'
        ) from error
