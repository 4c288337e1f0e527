"""Text sorts into levels and classes as it usually does in R."""

import numpy as np
import pandas as pd
import pytest

import fppr

IN_R = ["One_and_Half", "One_Story", "Zwei"]
BY_CODE_POINT = sorted(IN_R)
ESTIMATORS = [
    fppr.PPRClassifier,
    fppr.PPRClassifierCV,
    fppr.PPREnsembleClassifier,
    fppr.PPRGamClassifier,
]


@pytest.fixture
def houses(frame):
    return frame.assign(g=np.array(IN_R)[np.digitize(frame.a, [-0.5, 0.5])])


@pytest.mark.parametrize("term", ["g", "factor(g)", "as.character(g)", "ifelse(TRUE, g, g)"])
def test_levels(houses, term):
    names = fppr.ppr(f"y ~ {term}", data=houses, nterms=1).xnames
    assert names == [term + level for level in IN_R]


def test_a_categorical_keeps_its_order(houses):
    fit = fppr.ppr("y ~ g", data=houses.astype({"g": "category"}), nterms=1)
    assert fit.xnames == ["g" + level for level in BY_CODE_POINT]


@pytest.mark.parametrize("function", [fppr.ppr_classify, fppr.ppr_ensemble, fppr.ppr_gam])
def test_classes(houses, function):
    noisy = houses.assign(g=np.roll(houses.g, 1))
    assert list(function("g ~ a + b", data=noisy).predict_proba(houses)) == IN_R


def test_the_levels_of_an_effect(houses):
    effect = fppr.ppr("y ~ b + g", data=houses, nterms=1).partial_dependence("g")
    assert effect.g.tolist() == IN_R


@pytest.mark.filterwarnings("ignore::fppr.PPRWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_estimator_keeps_the_order_of_scikit_learn(houses, estimator):
    X = houses[["a", "b"]]
    fitted = estimator().fit(X, houses.g)
    assert fitted.classes_.tolist() == BY_CODE_POINT
    assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == houses.g).mean() > 0.9


def test_an_estimators_loss_is_in_the_order_of_its_classes(houses):
    loss = [[0, 9, 8], [1, 0, 2], [3, 4, 0]]
    model = fppr.PPRClassifier(loss=loss).fit(houses[["a", "b"]], houses.g).model_
    labelled = pd.DataFrame(model.loss, model.classes, model.classes)
    assert labelled.loc[BY_CODE_POINT, BY_CODE_POINT].to_numpy().tolist() == loss


@pytest.mark.filterwarnings("ignore::fppr.PPRWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("labels", [[False, True], [1, 0], ["b", "B"]])
def test_an_estimator_takes_categories_of_any_type_with_a_loss(frame, estimator, labels):
    y = pd.Series(pd.Categorical.from_codes((frame.a > 0).astype(int), labels))
    predicted = estimator(loss=[[0, 1], [2, 0]]).fit(frame[["a"]], y).predict(frame[["a"]])
    assert predicted.dtype == np.asarray(y).dtype
    assert (predicted == y).mean() > 0.9
