"""The classes that pickles from before version 2 name, each as a record of version 1."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any, ClassVar, Self

from . import rebuilt

# Named tuples, with their tags and their fields in order. An earlier release's may stop short.
_TUPLES = {
    "Basis": "basis: knots table",
    "Blend": "blend: family responses members shares",
    "Calibration": "calibration: held_out_by residuals",
    "Classes": "classes: labels loss weighting",
    "Columns": "columns: names named",
    "Declared": "declared-part: kind name terms k is_cyclic shape signs",
    "Design": "design: variables terms states outside r_version columns tables offsets parts",
    "Digest": "gam-digest: deviance aic scores ranges are_binary experience",
    "Directions": "directions: means spreads cosines",
    "Experience": "experience: rows degrees are_whole has_zeros shares sizes widest_error",
    "Findings": "findings: configurations shares r_squared variables importance directions rows "
    "left_out formula options scores remarks directed_by",
    "FormulaCall": "formula-call: formula data weights subset na_action contrasts r_version "
    "outside has_parts gaps",
    "GamFit": "gam-fit: data classes options offset posterior cautions collinear counted edition "
    "groups resampling remarks usual_offset digest",
    "GamMember": "gam-member: normal_scores scaling predictor",
    "GamOptions": "gam-options: family nterms max_terms offset resamples robust groups counted "
    "random_state",
    "Half": "half: predictor matches correlations",
    "LeftOut": "left-out: outside_subset incomplete missing_in",
    "NormalScores": "normal-scores: columns values scores",
    "Options": "options: nterms max_terms optlevel sm_method bass span df gcvpen degree "
    "standardize r_version",
    "Posterior": "gam-posterior: predictor covariance scaling edf total_edf scale degrees shape "
    "spread loadings level_variances groups",
    "_models.gam.inference.Posterior": "posterior: terms covariance basis scaling ranges centres "
    "edf total_edf scale degrees",
    "Predictor": "predictor: summands",
    "RegressionDigest": "regression-digest: rss scores estimates",
    "Resampling": "resampling: halves score",
    "Responses": "responses: names named is_vector",
    "RidgeSum": "ridge-sum: directions loadings knots values yb ys scaling",
    "Scaling": "scaling: centre scale",
    "Scores": "scores: r_squared spreads log_loss accuracy confusion",
    "Section": "section: title columns cells rows wraps",
    "Solution": "solution: model grown fitted gof gofn edf",
    "Terms": "terms: directions coefficients",
    "Training": "training: x y weights ww predictors responses labels kept ww_rule call left_out "
    "unknown",
    "Variable": "variable: expression suffixes levels contrasts unused evaluated is_grouping",
    "Withheld": "withheld: predictors responses ww ww_rule call left_out unknown nobs is_labelled "
    "is_weighted",
}
_SUMMANDS = ("Intercept", "Linear", "Random", "Ridge", "Smooth")  # Their tags are in lower case.
_RESULTS = {
    "Curve": "curve",
    "PPRClassification": "classification",
    "PPRCrossValidation": "cross-validation",
    "PPREnsemble": "ensemble",
    "PPRGam": "gam",
    "PPRModel": "regression",
    "Sensitivity": "sensitivity",
    "Summary": "summary",
}


class _Tuple(tuple[Any, ...]):
    layout: ClassVar[str]

    def __new__(cls, *values: Any) -> Self:
        return super().__new__(cls, values)


class _Summand:
    """pickle fills in its attributes."""


@cache
def find(module: str, name: str) -> object:
    if layout := _TUPLES.get(f"{module}.{name}", _TUPLES.get(name)):
        return type(name, (_Tuple,), {"layout": layout})
    if name in _SUMMANDS:
        return type(name, (_Summand,), {})
    return getattr(sys.modules["fppr"], name)


def take_old_state(result: object, state: dict[str, Any]) -> None:
    """pickle has made an empty result, and hands it the old attributes."""
    fields = {name.removeprefix("_"): _live(value) for name, value in state.items()}
    vars(result).update(vars(rebuilt(1, _RESULTS[type(result).__name__], fields)))


def _live(value: Any) -> Any:
    if isinstance(value, _Tuple):
        tag, names = value.layout.split(": ")
        return rebuilt(1, tag, dict(zip(names.split(), map(_live, value), strict=False)))
    if isinstance(value, _Summand):
        fields = {name: _live(part) for name, part in vars(value).items()}
        return rebuilt(1, type(value).__name__.lower(), fields)
    return type(value)(map(_live, value)) if type(value) in (list, tuple) else value
