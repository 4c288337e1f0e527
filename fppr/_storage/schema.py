"""The stored form of a model: each kind of record, with its fields.

These names are fixed, whatever the classes are called. A new field also needs its line in
`upgrade/added.py`. To rename or drop one, raise the version and add a step to `upgrade/`.
"""

VERSION = 2

_TABLE = {
    # The kinds of model.
    "regression": "data options solution statistics",
    "classification": "regression classes scores",
    "cross-validation": "model candidates errors standard_errors folds choose fixed remarks given",
    "ensemble": "call predictors responses classes models calibration findings",
    "gam": "fit",
    # What they know of their data.
    "data": "predictors responses ww ww_rule call left_out unknown nobs is_labelled is_weighted "
    "rows",
    "rows": "x y weights labels kept in_r",
    "rows-in-r": "names residuals projections",
    "columns": "names named",
    "responses": "names named is_vector",
    "left-out": "outside_subset incomplete missing_in",
    "classes": "labels loss weighting",
    "scores": "r_squared spreads log_loss accuracy confusion",
    "scaling": "centre scale",
    # Formulas.
    "design": "variables terms states outside r_version r_platform columns tables offsets parts",
    "variable": "expression suffixes levels contrasts unused evaluated is_grouping",
    "declared-part": "kind name terms k is_cyclic shape signs period",
    "formula-call": "formula data weights subset na_action contrasts r_version r_platform outside "
    "has_parts gaps levels fitted",
    "known-levels": "levels kind",
    # ppr.
    "options": "nterms max_terms optlevel sm_method bass span df gcvpen degree standardize "
    "r_version r_platform",
    "solution": "model grown fitted gof gofn edf",
    "ridge-sum": "directions loadings knots values yb ys scaling is_fused",
    "regression-statistics": "rss scores estimates",
    # Ensembles.
    "calibration": "held_out_by residuals",
    "findings": "configurations shares r_squared variables importance directions rows left_out "
    "formula options scores remarks directed_by",
    "directions": "means spreads cosines",
    "blend": "family responses members shares",
    "gam-member": "normal_scores scaling predictor limits",
    "normal-scores": "columns values scores",
    # ppr_gam.
    "gam-fit": "data classes options offset usual_offset groups counted mean_weight is_sandwich "
    "signs shapes posterior unshrunk undersmoothed resampling statistics remarks cautions "
    "is_earlier",
    "gam-options": "family nterms max_terms offset resamples robust groups counted random_state",
    "gam-posterior": "predictor covariance scaling edf total_edf scale degrees shape spread "
    "loadings level_variances groups mixing aliases components is_saturated",
    "aliases": "columns matrix",
    "variance-components": "covariance uncertainty bounds sd_variances sd_covariances",
    "gam-statistics": "deviance aic scores ranges are_binary experience tests",
    "experience": "rows degrees are_whole has_zeros shares sizes widest_error",
    "resampling": "halves score",
    "half": "predictor matches correlations",
    "predictor": "summands",
    "intercept": "coefficients",
    "linear": "coefficients columns name",
    "plain-lines": "coefficients columns",
    "smooth": "coefficients column name basis is_cyclic",
    "ridge": "coefficients columns direction basis extent centres name margin",
    "treatment-curves": "coefficients columns curves",
    "random": "coefficients column name deviation absorbed",
    "basis": "knots table",
    # Other results, which only pickles hold.
    "summary": "call sections",
    "section": "title columns cells rows wraps",
    "curve": "fit term",
    "random-effect": "sd levels lower upper",
    "sensitivity": "gof prediction_spread is_stable direction_spread",
    "comparison": "verdict findings remark fit gap refit is_within_digits",
    "cause": "cause text is_rounding",
}

FIELDS = {tag: fields.split() for tag, fields in _TABLE.items()}
MODELS = ("regression", "classification", "cross-validation", "ensemble", "gam")
