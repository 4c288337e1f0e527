"""Named terms against R and its packages, to the tolerances that the manual states."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from ..reference import store
from ..reference.gam_peers import PATH, PEERS, frame_of
from .helpers import gam

CASES = {case.name: case for case in store.read_path(PATH)}

# For each peer: how far estimates may be, in standard errors, and errors, as a share.
TOLERANCES = {
    "lm": (0.01, 0.01),
    "glm": (0.01, 0.01),
    "gamma": (0.01, 0.03),
    "nb": (0.05, 0.05),
    "lme": (0.02, 0.02),
    "glmer": (0.3, 0.1),
    "re": (0.25, 0.1),
    "tw": (0.05, 0.05),
}


def beside(*peers):
    return pytest.mark.parametrize("name", [name for name in PEERS if name.split()[0] in peers])


@functools.cache
def ours(name, **changes):
    _, _, formula, options = PEERS[name]
    return gam(formula, frame_of(CASES[name].inputs), **(options | changes))


@beside(*TOLERANCES)
def test_names(name):
    assert list(ours(name).coefficients().index) == CASES[name].outputs["names"]


@beside(*TOLERANCES)
def test_estimates(name):
    theirs = CASES[name].outputs
    distances = (ours(name).coefficients().estimate - theirs["estimate"]) / theirs["se"]
    assert distances.abs().max() < TOLERANCES[name.split()[0]][0]


@beside("glmer")
def test_slopes_are_nearer_than_the_intercept(name):
    theirs = CASES[name].outputs
    distances = (ours(name).coefficients().estimate - theirs["estimate"]) / theirs["se"]
    assert distances[1:].abs().max() < 0.2


@beside(*TOLERANCES)
def test_errors(name):
    tolerance = TOLERANCES[name.split()[0]][1]
    assert_allclose(ours(name).coefficients().se, CASES[name].outputs["se"], tolerance)


@beside("lm", "glm", "gamma")
def test_p_values(name):
    assert_allclose(ours(name).coefficients().p_value, CASES[name].outputs["p"], atol=2e-3)


@beside("lm", "glm", "gamma")
def test_robust_errors_are_hc3(name):
    assert_allclose(ours(name, robust=True).coefficients().se, CASES[name].outputs["hc3"], 0.01)


@beside("lm", "glm", "nb")
def test_aic(name):
    assert_allclose(ours(name).aic, CASES[name].outputs["aic"][0], 1e-6)


@beside("lm")
def test_anova_is_that_of_dropping_each_term_with_its_interactions(name):
    theirs = CASES[name].outputs
    table = ours(name).anova().loc[theirs["terms"]]
    assert_allclose(table[["statistic", "p_value"]].T, [theirs["f"], theirs["f_p"]], 1e-4)


@beside("nb")
def test_theta(name):
    assert_allclose(ours(name).family_parameters["theta"], CASES[name].outputs["theta"], 1e-3)


@beside("tw")
def test_the_tweedie_power(name):
    assert_allclose(ours(name).family_parameters["power"], CASES[name].outputs["extra"], atol=0.01)


@beside("gam")
def test_smooths_are_mgcvs(name):
    fit = ours(name)
    link = {"gaussian": np.asarray, "binomial": logit}.get(fit.family, np.log)
    theirs = CASES[name].outputs
    assert np.abs((link(fit.fitted_values) - theirs["eta"]) / theirs["eta_se"]).max() < 0.1


@beside("lme")
def test_the_deviation_of_random_intercepts(name):
    (effect,) = ours(name).random_effects.values()
    assert_allclose(effect.sd, CASES[name].outputs["sd"], 0.002)


@beside("lme")
def test_each_levels_intercept(name):
    theirs = CASES[name].outputs
    (effect,) = ours(name).random_effects.values()
    levels = effect.levels.loc[theirs["levels"]]
    assert ((levels.estimate - theirs["effects"]) / levels.se).abs().max() < 0.02
