"""What `update` takes for the data, and for a dot."""

import pickle

import pytest

import fppr

FITTERS = [lambda formula, data: fppr.ppr(formula, data=data, nterms=1), fppr.ppr_gam]


@pytest.mark.parametrize("fitter", FITTERS, ids=["ppr", "ppr_gam"])
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ a:b + .", "y ~ . - a + abs(a)"])
def test_a_stored_model_s_dot_stands_for_its_own_columns(frame, fitter, formula):
    fit = fitter(formula, data=frame[["y", "b", "a"]])
    stored = pickle.loads(pickle.dumps(fit))
    live, again = (model.update(". ~ . + c", data=frame) for model in (fit, stored))
    assert again.formula == live.formula


@pytest.mark.parametrize("change", [{"formula": ". ~ . + ab"}, {"weights": "abs(ab)"}])
def test_a_column_added_since_the_fit_asks_for_the_data(frame, change):
    fit = fppr.ppr("y ~ a + b", data=frame, nterms=1)
    frame["ab"] = frame.a * frame.b
    with pytest.raises(ValueError, match=r"no column 'ab'.*pass data="):
        fit.update(**change)


def test_changed_data_are_used_only_if_passed_again(frame):
    fit = fppr.ppr("y ~ a + b", data=frame, nterms=1)
    frame["y"] *= 2
    assert (fit.update().gof, fit.update(data=frame).gof) == (fit.gof, 4 * fit.gof)
