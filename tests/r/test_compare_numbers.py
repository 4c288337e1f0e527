"""`compare` with plain numbers, or a model from fppr, for R's side."""

import numpy as np
import pandas as pd
import pytest

import fppr

from .fits import FORMULA, IN_R, report, rock_fit


@pytest.fixture
def fit(data):
    return fppr.ppr(FORMULA, data=data, nterms=1)


@pytest.fixture
def in_r():
    return fppr.read_rds(IN_R).fitted_values


def written(values, digits):
    return np.array([float(f"{value:.{digits}g}") for value in values])


@pytest.mark.parametrize("kind", [np.asarray, list, pd.Series, pd.DataFrame])
def test_fitted_values_with_every_bit_are_equal(fit, in_r, kind):
    assert fppr.compare(fit, kind(in_r)).verdict == "equal"


@pytest.mark.parametrize("digits", [4, 7, 15])
def test_fitted_values_at_any_digits_are_close(fit, in_r, digits):
    found = fppr.compare(fit, written(in_r, digits))
    assert (found.verdict, found.causes) == ("close", [])


def test_digits_too_coarse_to_tell_models_apart_prove_nothing(fit, in_r):
    assert fppr.compare(fit, in_r.round(-1)).verdict == "different"


def test_a_tolerance_finer_than_the_digits_says_so(fit, in_r):
    with pytest.raises(AssertionError) as raised:
        fppr.compare(fit, written(in_r, 4)).check(1e-6)
    assert "too few digits" in report(raised.value)


def test_the_file_of_write_csv_will_do(fit, in_r, tmp_path):
    lines = ['"","x"', *(f'"{k + 1}",{value:.15g}' for k, value in enumerate(in_r))]
    (tmp_path / "fitted.csv").write_text("\n".join(lines))
    assert fppr.compare(fit, tmp_path / "fitted.csv").gap < 1e-14


def test_predictions_for_new_rows_will_do(fit, data):
    new = data.iloc[[40, 3, 20]]
    assert fppr.compare(fit, fppr.read_rds(IN_R).predict(new).to_numpy(), new=new)


def test_labels_pair_the_values_with_their_rows(data):
    fit = fppr.ppr(FORMULA, data=data.rename(index="loom {}".format), nterms=1)
    assert fppr.compare(fit, fit.fitted_values[::-1])


@pytest.mark.parametrize(
    ("generation", "start", "causes"),
    [
        ("4.5", {"r_version": "4.6"}, ["r_version"]),
        ("4.6-arm-linux", {"r_platform": "x86-64"}, ["r_platform"]),
        (
            "4.5-apple-silicon",
            {"r_version": "4.6", "r_platform": "x86-64"},
            ["r_version", "r_platform"],
        ),
    ],
)
def test_the_r_that_gives_the_numbers_is_named(generation, start, causes):
    fit, path = rock_fit(generation, **start)
    found = fppr.compare(fit, written(fppr.read_rds(path).fitted_values, 15))
    assert found.causes == causes
    assert fppr.compare(found.refit, path)


def test_a_wrong_option_is_found_from_numbers_alone(fit, in_r):
    found = fppr.compare(fit.update(bass=9), written(in_r, 7))
    assert (found.verdict, found.causes) == ("different", ["options"])


def test_another_response_is_not_put_down_to_rounding(fit, in_r):
    found = fppr.compare(fit, in_r + 1)
    assert found.verdict == "different"
    assert "the response or the weights differ" in report(found)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda values: values[1:], "values for 53 rows, but fit has 54"),
        (lambda values: values.rename(index="loom {}".format), "labels of r_fit"),
        (lambda values: np.column_stack([values, values]), "2 columns, but the fit has 1"),
        (lambda values: values.replace(values[0], np.inf), "r_fit"),
    ],
)
def test_numbers_that_do_not_go_with_the_rows_are_refused(fit, in_r, change, message):
    with pytest.raises(ValueError, match=message):
        fppr.compare(fit, change(in_r))


def test_a_model_from_fppr_will_do(fit):
    assert fppr.compare(fit, fit.update())
    assert fppr.compare(fit, fit.update(bass=5)).causes == ["options"]


@pytest.mark.parametrize("options", [{}, {"data": True}])
def test_a_file_from_fppr_will_do(fit, tmp_path, options):
    fit.save(tmp_path / "model.fppr", **options)
    assert fppr.compare(fit, tmp_path / "model.fppr")
    assert fppr.compare(fit.update(bass=5), tmp_path / "model.fppr").causes == ["options"]
