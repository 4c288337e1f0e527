"""Projection pursuit regression with R's results, to the last bit."""

import typing as _typing
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec

from . import _old_names  # noqa: F401
from ._base.extras import require as _require
from ._base.warnings import PPRWarning
from ._compare.call import Comparison, compare
from ._display.summary import Summary
from ._from_r.rds import read_rds
from ._from_r.tables import read_r_data
from ._inputs.csv import read_csv
from ._inputs.evaluate import evaluate
from ._inputs.factor import factor
from ._inputs.rock import load_rock
from ._models.classification import PPRClassification, ppr_classify
from ._models.cross_validation.fit import ppr_cv
from ._models.cross_validation.model import PPRCrossValidation
from ._models.ppr import ppr
from ._models.regression import PPRModel
from ._models.sensitivity import Sensitivity
from ._storage.records import defer as _defer
from ._storage.records import load
from .supsmu import Smooth, supsmu

__version__ = "0.3.0"

__all__ = [
    "Comparison",
    "Curve",
    "PPRClassification",
    "PPRCrossValidation",
    "PPREnsemble",
    "PPRGam",
    "PPRModel",
    "PPRWarning",
    "RandomEffect",
    "Sensitivity",
    "Smooth",
    "Summary",
    "compare",
    "evaluate",
    "factor",
    "load",
    "load_rock",
    "ppr",
    "ppr_classify",
    "ppr_cv",
    "ppr_ensemble",
    "ppr_gam",
    "read_csv",
    "read_r_data",
    "read_rds",
    "supsmu",
]

# Imported on first use, so that a script that only calls `ppr` starts sooner.
_DEFERRED = {
    "ppr_ensemble": "._models.ensemble.fit",
    "PPREnsemble": "._models.ensemble.model",
    "ppr_gam": "._models.gam.call",
    "Curve": "._models.gam.curves",
    "PPRGam": "._models.gam.model",
    "RandomEffect": "._models.gam.tables",
}
_defer("fppr._models.ensemble.model", "fppr._models.gam.model")

# So are these: scikit-learn is optional, and slow to import.
_ESTIMATORS = [
    "PPRClassifier",
    "PPRClassifierCV",
    "PPREnsembleClassifier",
    "PPREnsembleRegressor",
    "PPRGamClassifier",
    "PPRGamRegressor",
    "PPRRegressor",
    "PPRRegressorCV",
]


def _has_sklearn() -> bool:
    try:
        return _find_spec("sklearn") is not None
    except (ImportError, ValueError):
        return False


if _has_sklearn():  # Without it, `from fppr import *` must still work.
    __all__ += _ESTIMATORS


if _typing.TYPE_CHECKING:  # A checker that saw `__getattr__` would accept any misspelt name.
    from ._estimators import PPRClassifier as PPRClassifier
    from ._estimators import PPRClassifierCV as PPRClassifierCV
    from ._estimators import PPREnsembleClassifier as PPREnsembleClassifier
    from ._estimators import PPREnsembleRegressor as PPREnsembleRegressor
    from ._estimators import PPRGamClassifier as PPRGamClassifier
    from ._estimators import PPRGamRegressor as PPRGamRegressor
    from ._estimators import PPRRegressor as PPRRegressor
    from ._estimators import PPRRegressorCV as PPRRegressorCV
    from ._models.ensemble.fit import ppr_ensemble
    from ._models.ensemble.model import PPREnsemble
    from ._models.gam.call import ppr_gam
    from ._models.gam.curves import Curve
    from ._models.gam.model import PPRGam
    from ._models.gam.tables import RandomEffect
else:

    def __getattr__(name: str) -> object:
        if name in _DEFERRED:
            return getattr(_import_module(_DEFERRED[name], __name__), name)
        if name not in _ESTIMATORS:
            raise AttributeError(f"module 'fppr' has no attribute {name!r}")
        _require("sklearn")
        return getattr(_import_module("._estimators", __name__), name)


def __dir__() -> list[str]:
    return sorted({*__all__, "__version__"})
