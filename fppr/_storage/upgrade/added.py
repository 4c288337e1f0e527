"""What older records and estimators lack."""

from __future__ import annotations

import inspect
import math

import numpy as np

from ..records import Fields

# For each kind of record, the fields that came after its first release, with their earlier values.
ADDED: dict[str, Fields] = {
    "cross-validation": {"remarks": (), "given": ()},
    "options": {"r_platform": "x86-64"},
    "ridge-sum": {"is_fused": False},
    "design": {"offsets": (), "parts": (), "r_platform": "x86-64"},
    "variable": {"unused": (), "evaluated": None, "is_grouping": False},
    "declared-part": {"period": None},
    "formula-call": {
        "has_parts": False,
        "gaps": None,
        "levels": None,
        "fitted": None,
        "r_platform": "x86-64",
    },
    "findings": {"rows": None, "left_out": None, "formula": None, "remarks": ()},
    "ridge": {"margin": 0.1},
    "gam-fit": {"is_earlier": True},
    "variance-components": {"sd_variances": None, "sd_covariances": None},
    "gam-member": {"limits": np.array([-math.inf, math.inf])},
    "gam-options": {
        "resamples": None,
        "robust": False,
        "groups": None,
        "counted": None,
        "random_state": 0,
    },
    "gam-posterior": {"mixing": None, "aliases": None, "components": None, "is_saturated": False},
    "sensitivity": {"direction_spread": math.nan},
    "comparison": {"fit": None, "gap": math.nan, "refit": None, "is_within_digits": False},
    "cause": {"is_rounding": False},
    "section": {"wraps": True},
}


def with_added_parameters(estimator: type, state: Fields) -> Fields:
    """Give an estimator's pickle the defaults of the parameters that it lacks."""
    own = next(base for base in estimator.__mro__ if base.__module__.startswith("fppr."))
    defaults = {name: each.default for name, each in inspect.signature(own).parameters.items()}
    return defaults | state
