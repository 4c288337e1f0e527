"""Projection pursuit regression with R's results, to the last bit."""

import typing as _typing
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec

from ._base.extras import require as _require
from ._base.warnings import PPRWarning
from ._display.summaries import Summary
from ._inputs.evaluate import evaluate
from ._inputs.factor import factor
from ._inputs.model_matrix import model_matrix
from ._inputs.rock import load_rock
from ._ppr.call import ppr
from ._ppr.classification import PPRClassification, ppr_classify
from ._ppr.cross_validation.fit import ppr_cv
from ._ppr.cross_validation.model import PPRCrossValidation
from ._ppr.model import PPRModel
from ._ppr.sensitivity import Sensitivity
from ._storage.files import load
from ._storage.records import defer as _defer
from ._storage.upgrade import old_modules as _old_modules
from .supsmu import Smooth, supsmu

__version__ = "0.5.0"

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
    "model_matrix",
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
    "Comparison": "._r.compare.comparison",
    "compare": "._r.compare.call",
    "read_csv": "._r.csv.call",
    "read_rds": "._r.rds.fits",
    "read_r_data": "._r.rds.tables",
    "ppr_ensemble": "._ensemble.fit",
    "PPREnsemble": "._ensemble.model",
    "ppr_gam": "._gam.call",
    "Curve": "._gam.report.curves",
    "PPRGam": "._gam.model",
    "RandomEffect": "._gam.report.tables",
}
_defer("fppr._ensemble.model", "fppr._gam.model", "fppr._gam.upgrade", "fppr._r.compare.comparison")
_old_modules.install()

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
    from ._ensemble.fit import ppr_ensemble
    from ._ensemble.model import PPREnsemble
    from ._estimators import PPRClassifier as PPRClassifier
    from ._estimators import PPRClassifierCV as PPRClassifierCV
    from ._estimators import PPREnsembleClassifier as PPREnsembleClassifier
    from ._estimators import PPREnsembleRegressor as PPREnsembleRegressor
    from ._estimators import PPRGamClassifier as PPRGamClassifier
    from ._estimators import PPRGamRegressor as PPRGamRegressor
    from ._estimators import PPRRegressor as PPRRegressor
    from ._estimators import PPRRegressorCV as PPRRegressorCV
    from ._gam.call import ppr_gam
    from ._gam.model import PPRGam
    from ._gam.report.curves import Curve
    from ._gam.report.tables import RandomEffect
    from ._r.compare.call import compare
    from ._r.compare.comparison import Comparison
    from ._r.csv.call import read_csv
    from ._r.rds.fits import read_rds
    from ._r.rds.tables import read_r_data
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
