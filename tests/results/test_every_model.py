"""Every kind of model is read in the same way."""

import re
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

import fppr

from ..reference import store
from ..reference.compare import assert_same_bits, quietly

SMALL = {"folds": 2, "repeats": 1}
RIGHT = "~ poly(a, 2) + log(b + 9) + c + g"
FITS = {
    "ppr": lambda d: fppr.ppr(formula=f"y {RIGHT}", data=d, nterms=2),
    "gam": lambda d: fppr.ppr_gam(formula=f"y {RIGHT}", data=d),
    "cv": lambda d: fppr.ppr_cv(formula=f"y {RIGHT}", data=d, max_terms=2),
    "ensemble": lambda d: fppr.ppr_ensemble(formula=f"y {RIGHT}", data=d, **SMALL),
    "classify": lambda d: fppr.ppr_classify(formula=f"y > 0.5 {RIGHT}", data=d, nterms=1),
    "class-gam": lambda d: fppr.ppr_gam(formula=f"y > 0.5 {RIGHT}", data=d),
    "class-cv": lambda d: fppr.ppr_cv(formula=f"y > 0.5 {RIGHT}", data=d, max_terms=2),
    "class-ensemble": lambda d: fppr.ppr_ensemble(formula=f"y > 0.5 {RIGHT}", data=d, **SMALL),
}


def fit_and_rows(frame, kind):
    return quietly(FITS[kind], frame), frame if "ensemble" in kind else None


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize("variables", [["b"], ["a", "g"]])
def test_effects_are_average_predictions(frame, kind, variables):
    fit, data = fit_and_rows(frame, kind)

    def average(values):
        new = frame.assign(**values)
        each = fit.predict_proba(newdata=new)[True] if "class" in kind else fit.predict(newdata=new)
        return each.mean()

    effect = fit.partial_dependence(variables, data, points=4)
    assert_allclose(effect.prediction, [*map(average, effect[variables].to_dict("records"))])


@pytest.mark.parametrize("kind", FITS)
def test_only_a_penalised_fits_effects_have_a_band(frame, kind):
    fit, data = fit_and_rows(frame, kind)
    effect = fit.partial_dependence("b", data, points=4)
    assert list(effect) == ["b", "prediction"] + ["lower", "upper"] * ("gam" in kind)


@pytest.mark.parametrize("kind", FITS)
def test_effects_span_the_numbers_and_the_levels(frame, kind):
    fit, data = fit_and_rows(frame, kind)
    effect = fit.partial_dependence(["b", "g"], data, points=4)
    assert (effect.b.min(), effect.b.max(), len(effect)) == (frame.b.min(), frame.b.max(), 12)


@pytest.mark.parametrize("kind", FITS)
def test_every_model_describes_itself(frame, kind):
    fit = quietly(FITS[kind], frame)
    assert (fit.nobs, fit.formula.endswith(RIGHT), 0.3 < fit.r_squared < 1) == (100, True, True)
    assert fit.options.keys() & {"nterms", "folds"}


@pytest.mark.parametrize("kind", FITS)
def test_a_summary_says_which_rows_it_scores(frame, kind):
    rows = "Held-out rows" if "ensemble" in kind else "Training rows"
    measure = "log loss" if "class" in kind else "R-squared"
    assert f"{rows}: {measure}" in str(quietly(FITS[kind], frame).summary())


@pytest.mark.parametrize("kind", FITS)
def test_effects_have_a_panel_for_each_variable(frame, kind):
    fit, data = fit_and_rows(frame, kind)
    assert [ax.get_xlabel() for ax in fit.plot("effects", data=data).axes] == ["a", "b", "c", "g"]


@pytest.mark.parametrize("kind", FITS)
def test_effects_take_a_title_limits_and_a_colour(frame, kind):
    fit, data = fit_and_rows(frame, kind)
    figure = fit.plot("effects", data=data, title="Effects", ylim=(-1, 2), color="red")
    assert (figure.get_suptitle(), figure.axes[3].get_ylim()) == ("Effects", (-1, 2))
    assert figure.axes[0].lines[0].get_color() == "red"


@pytest.mark.parametrize("kind", FITS)
def test_a_surface_takes_a_factor(frame, kind):
    fit, data = fit_and_rows(frame, kind)
    assert fit.plot("surface", variables=["c", "g"], data=data).axes[0].get_ylabel() == "g"


def test_a_band_for_one_row_is_its_confidence_interval(frame):
    for family, y in (("gaussian", frame.y), ("poisson", np.round(3 * np.exp(frame.y)))):
        fit = quietly(fppr.ppr_gam, frame[["a", "b", "c"]], y, family=family)
        effect = fit.partial_dependence("a", frame[:1])
        assert_allclose(effect[["lower", "upper"]].T, fit.confidence_interval(frame[:1]))


def test_effects_for_several_outcomes_and_variables_from_outside(frame):
    z, d = frame.b.to_numpy(), frame  # noqa: F841
    fit = fppr.ppr("cbind(y, c) ~ d$a + z", data=frame, nterms=2, subset="c > -1")
    assert list(fit.partial_dependence("d$a", points=2).response) == ["y", "c", "y", "c"]
    assert fit.partial_dependence("z").z.isin(frame.b[frame.c > -1]).all()
    classes = fppr.ppr_classify(frame[["a", "b"]].to_numpy(), frame.g).partial_dependence("X2")
    assert_allclose(classes.groupby("X2").prediction.sum(), 1)
    with pytest.raises(ValueError, match="no variable 'q', only"):
        fit.partial_dependence("q")
    with pytest.raises(ValueError, match="data="):
        FITS["ensemble"](frame).partial_dependence("a")


@pytest.mark.parametrize("standardize", [False, True])
def test_tidy_and_contributions(frame, standardize):
    x = frame[["a", "b", "c"]] * [1, 50, 0.1]
    fit = fppr.ppr(x, frame.y, nterms=2, standardize=standardize)
    table = fit.tidy().query("term == 2")
    assert_same_bits(table.alpha, fit.alpha["term 2"])
    assert_allclose(
        scipy.stats.zscore(x) @ table.estimate.to_numpy(),
        scipy.stats.zscore(fit.project()["term 2"]),
    )
    assert_allclose(fit.contributions(2 * x).sum(axis=1) + fit.intercept, fit.predict(2 * x))
    assert fit.r_squared == pytest.approx(1 - fit.rss / (100 * frame.y.var(ddof=0)))
    both = fppr.ppr(x, frame[["y", "c"]], nterms=2)
    assert_allclose(both.contributions()["c"].sum(axis=1) + both.intercept[1], both.fitted_values.c)


def test_sensitivity():
    formula = "log(perm) ~ I(area/10000) + I(peri/10000) + shape"
    rock = fppr.ppr(formula, data=fppr.load_rock(), nterms=2, max_terms=5)
    assert rock.sensitivity().is_stable
    assert_allclose(rock.sensitivity().gof, np.full(20, rock.gof), 1e-4)
    boston = store.read_path(store.FIXTURES / "data-sets.zip")[0].inputs["boston"]
    fit = quietly(fppr.ppr, boston[:, :-1], boston[:, -1], nterms=3, max_terms=6)
    found = fit.sensitivity(6)
    assert not found.is_stable
    assert found.prediction_spread > 0.05
    assert_same_bits(fit.sensitivity(6, n_jobs=2).gof, found.gof)


def test_folds_as_labels(frame):
    frame["fold"] = np.resize(list("pqr"), 100)
    frame.loc["r0", "a"] = np.nan
    kept = frame.fold[1:].to_numpy()
    splits = [(np.flatnonzero(kept != name), np.flatnonzero(kept == name)) for name in "pqr"]
    expected = fppr.ppr_cv("y ~ a + b", frame, folds=splits, max_terms=2).table
    for folds in ("fold", frame.fold[::-1], frame.fold.tolist(), np.resize([1, 2, 3], 100)):
        assert fppr.ppr_cv("y ~ a + b", frame, folds=folds, max_terms=2).table.equals(expected)
    assert fppr.ppr_ensemble("y ~ a + b", frame, folds="fold").options["folds"] == 3
    with pytest.raises(ValueError, match="folds has 2 rows"):
        fppr.ppr_cv("y ~ a + b", frame, folds=[1, 2])


def test_what_summaries_point_out(xy):
    x, y = xy[0], 1 * (xy[1] > 0.5)
    for fit in (partial(fppr.ppr_cv, max_terms=1), partial(fppr.ppr_ensemble, **SMALL)):
        assert "only 0 and 1" in str(fit(x, y).summary())
        assert "only 0 and 1" not in str(fit(x, y, task="regression").summary())
    summary = str(fppr.ppr_ensemble(*xy, **SMALL).summary())
    assert re.search(r"from configuration \d.*\n.*not standard errors.*\n.*ppr_gam", summary)
    assert re.search("weight +r_squared +options", summary)
    cv = fppr.ppr_cv(*xy, max_terms=1, grid=[{}, {"sm_method": ["spline"]}])
    assert cv.table.sm_method.tolist() == ["supsmu", "spline"]


def test_figures_go_on_given_axes_and_are_labelled(frame):
    figure, axes = plt.subplots(2)
    assert FITS["cv"](frame).plot(ax=axes[0]) is figure
    assert fppr.ppr_classify("g ~ a + b", frame).plot(ax=axes[1], terms=(3, 1)) is figure
    assert axes[1].get_xlabel() == "projection, term 3"
    assert FITS["classify"](frame).plot().axes[0].get_ylabel() == "probability"
    assert [ax.get_title() for ax in FITS["ppr"](frame).plot("residuals").axes[1:]] == [
        "normal Q-Q",
        "scale-location",
    ]


def test_axes_in_the_place_of_a_kind_are_refused(frame):
    with pytest.raises(ValueError, match="kind must be"):
        FITS["ppr"](frame).plot(plt.subplots()[1])
