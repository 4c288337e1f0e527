"""All that a user can see of a penalised fit, as numbers: what a saved one must keep."""

import warnings

import numpy as np

import fppr


def observe(fit, new):
    """Return the predictions, intervals and tables of a fit, each as a list."""
    with warnings.catch_warnings(action="ignore", category=fppr.PPRWarning):
        seen = _predictions(fit, new) | _tables(fit, new)
    return {name: np.ravel(np.asarray(values, float)).tolist() for name, values in seen.items()}


def _predictions(fit, new):
    seen = {
        "fitted": fit.fitted_values[:10],
        "mean": fit.predict(new) if fit.classes is None else fit.predict_proba(new),
        "confidence": fit.confidence_interval(new),
        "projections": fit.project(new),
        "contributions": fit.contributions(new),
        "intercept": fit.intercept,
    }
    if fit.family != "multinomial":
        seen["new response"] = fit.predict_interval(new, trials=10)
    return seen


def _tables(fit, new):
    effect = fit.partial_dependence("a", new, points=4)
    contrasted = [name for name in "ab" if name in fit.xnames]
    return {
        "tidy": fit.tidy()[["alpha", "estimate", "se", "lower", "upper"]],
        "effect": effect[["prediction", "lower", "upper"]],
        "coefficients": fit.coefficients(),
        "contrasts": [fit.contrast({name: (0, 1)}, data=new) for name in contrasted],
        "vcov": fit.vcov(),
        "anova": fit.anova(),
        "levels": [v for e in fit.random_effects.values() for v in e.levels.to_numpy().ravel()],
        "edf": fit.edf,
        "facts": [fit.scale, fit.deviance, fit.r_squared],
        "aic": fit.aic,
        "bands": [curve.band(curve.x[::40]) for curve in fit.ridge_functions],
    }
