"""The scikit-learn wrappers."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fppr

from .reference.compare import assert_same_bits

pytestmark = pytest.mark.filterwarnings("ignore::fppr.PPRWarning")

QUICK_MEMBER = {"max_terms": 2, "reweight": True, "normal_scores": True}

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "windows, knots and folds count rows, so a weight of 2 is not a repeated row"
    )
}


@parametrize_with_checks(
    [
        fppr.PPRRegressor(),
        fppr.PPRClassifier(),
        fppr.PPRRegressorCV(),
        fppr.PPRClassifierCV(),
        fppr.PPREnsembleRegressor(folds=3, repeats=1),
        fppr.PPREnsembleClassifier(folds=3, repeats=1),
        fppr.PPREnsembleRegressor(base="gam", folds=2, repeats=1, configurations=[QUICK_MEMBER]),
        fppr.PPREnsembleClassifier(base="gam", folds=2, repeats=1, configurations=[QUICK_MEMBER]),
    ],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@parametrize_with_checks([fppr.PPRGamRegressor(counted=True), fppr.PPRGamClassifier(counted=True)])
def test_the_penalised_estimators_pass_every_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "function", "options"),
    [
        ("PPRRegressor", fppr.ppr, {"nterms": 2, "max_terms": 4, "bass": 2}),
        ("PPRClassifier", fppr.ppr_classify, {"nterms": 2, "sm_method": "spline"}),
        ("PPRRegressorCV", fppr.ppr_cv, {"max_terms": 3, "standardize": False}),
        (
            "PPRClassifierCV",
            lambda *a, **k: fppr.ppr_cv(*a, **k).model,
            {"max_terms": 3, "standardize": False},
        ),
        ("PPREnsembleRegressor", fppr.ppr_ensemble, {"repeats": 1}),
        ("PPREnsembleClassifier", fppr.ppr_ensemble, {"repeats": 1}),
    ],
)
def test_the_same_bits_as_the_functions(xy, name, function, options):
    estimator = clone(getattr(fppr, name)().set_params(**options))
    x, y = xy[0], xy[1] > 0.5 if is_classifier(estimator) else xy[1]
    method, weights = (
        "predict_proba" if is_classifier(estimator) else "predict",
        np.linspace(1, 2, 100),
    )
    estimator = pickle.loads(pickle.dumps(estimator.fit(x, y, sample_weight=weights)))
    expected = getattr(function(x, y, weights=weights, **options), method)(x)
    assert_same_bits(getattr(estimator, method)(x), expected)


def test_class_weight_multiplies_the_case_weights(xy):
    x, y, weights = xy[0], np.where(xy[1] > 1, "rare", "usual"), np.linspace(1, 2, 100)
    fit = fppr.PPRClassifier(class_weight={"rare": 4}).fit(x, y, sample_weight=weights)
    expected = fppr.ppr_classify(x, y, nterms=1, weights=weights * np.where(y == "rare", 4, 1))
    assert_same_bits(fit.predict_proba(x), expected.predict_proba(x))


def test_transform_and_names(frame):
    x = frame[["a", "b", "c"]]
    fit = fppr.PPRRegressor().set_output(transform="pandas").fit(x, frame[["y", "c"]])
    assert fit.feature_names_in_.tolist() == ["a", "b", "c"]
    assert (
        list(fit.transform(x).columns)
        == list(fit.get_feature_names_out())
        == ["pprregressor0", "pprregressor1"]
    )
    np.testing.assert_allclose(fit.transform(x), x @ fit.model_.alpha)
    assert fit.predict(x).shape == (100, 2)


def test_in_pipelines_and_a_parallel_search(xy):
    pipeline = make_pipeline(StandardScaler(), fppr.PPRRegressor())
    search = GridSearchCV(pipeline, {"pprregressor__nterms": [1, 3]}, n_jobs=2).fit(*xy)
    assert search.best_params_ == {"pprregressor__nterms": 3}
    assert make_pipeline(fppr.PPRRegressor(), LinearRegression()).fit(*xy)[-1].n_features_in_ == 2
    assert (
        fppr.PPRRegressorCV(2, folds=GroupKFold(3)).fit(*xy, groups=np.arange(100) // 10).score(*xy)
        > 0.9
    )


def test_calibration_and_partial_dependence(xy):
    x, y = xy
    assert (
        CalibratedClassifierCV(fppr.PPRClassifier(), cv=3).fit(x, y > 0.5).score(x, y > 0.5) > 0.85
    )
    found = partial_dependence(fppr.PPRRegressor(2, max_terms=4).fit(x, y), x, [2])
    assert np.corrcoef(found["average"][0], found["grid_values"][0] ** 2)[0, 1] > 0.95
    chances = partial_dependence(fppr.PPRClassifier().fit(x, x[:, 0] > 0), x, [0])["average"][0]
    assert chances[0] < 0.1 < 0.9 < chances[-1]


def test_names_and_labelled_options_are_kept(frame):
    X, y = frame[["a", "b"]], frame[["y", "c"]]
    model = fppr.PPRRegressor(ww={"c": 1, "y": 9}).fit(X, y).model_
    assert (model.xnames, model.ynames, model.ww.tolist()) == (["a", "b"], ["y", "c"], [9, 1])
    labels = frame.g.astype(pd.CategoricalDtype(["w", "u", "v"]))
    loss = [[0, 9, 9], [1, 0, 1], [1, 1, 0]]
    estimator = fppr.PPRClassifier(loss=loss).fit(X, labels)
    function = fppr.ppr_classify(X, labels, nterms=2, loss=loss)
    assert np.array_equal(estimator.predict_proba(X), function.predict_proba(X)[estimator.classes_])
    assert estimator.predict(X).tolist() == function.predict(X).tolist()


def test_groups_are_routed_to_a_splitter_that_wants_them(xy):
    inner = fppr.PPRRegressorCV(max_terms=2, folds=GroupKFold(3))
    groups = {"groups": np.arange(100) // 10}
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_validate(inner, *xy, cv=GroupKFold(3), params=groups)["test_score"]
    assert scores.min() > 0.5


def test_no_random_state_means_numpy_s_global_generator(xy):
    def predicted(seed):
        np.random.seed(seed)  # noqa: NPY002
        return fppr.PPREnsembleRegressor(repeats=1, random_state=None).fit(*xy).predict(xy[0])

    assert_same_bits(predicted(0), predicted(0))
    assert not np.array_equal(predicted(0), predicted(1))


def test_one_number_is_a_weight_for_every_row(xy):
    one, each = (fppr.PPRRegressor().fit(*xy, weights) for weights in (2.0, np.full(100, 2.0)))
    assert_same_bits(one.predict(xy[0]), each.predict(xy[0]))
