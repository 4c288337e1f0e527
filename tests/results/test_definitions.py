"""Figures that the models report, each against its definition worked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fppr
from fppr._ensemble.fit import _stack
from fppr._ensemble.insight import MemberTerms, match_directions, permutation_importance
from fppr._ensemble.members import _ridge_regression
from fppr._inputs.folds import random_folds
from fppr._inputs.task import read_task
from fppr._numerics.r_build import RBuild
from fppr._ppr import sensitivity

from ..reference.compare import quietly


def task_of(x, y, **options):
    return read_task(x, y, task="auto", r=RBuild(), **options)


def line_along(direction):
    """Return the model of one straight term."""
    x = np.random.default_rng(0).normal(size=(50, len(direction)))
    return fppr.ppr(x, x @ direction, nterms=1)._solution.model


def test_the_spread_of_directions_is_a_sample_standard_deviation():
    directions = np.array([[0.8, 0.6], [0.96, 0.28], [1, 0]])
    found = match_directions([MemberTerms(direction[None], np.ones(1)) for direction in directions])
    assert_allclose(found.spreads[0], directions.std(axis=0, ddof=1), atol=1e-3)


def test_importance_passes_over_rows_of_no_weight():
    x = np.random.default_rng(1).uniform(-1, 1, size=(400, 2))
    counts = np.arange(400) < 300
    data = task_of(x, np.where(counts, x[:, 0], 50), weights=1.0 * counts).data
    rng = np.random.default_rng(0)
    rises = permutation_importance(data, [line_along([1, 0])], [np.arange(400)], rng)
    assert rises[0, 0] == pytest.approx(2, abs=0.3)  # The difference of two like variables.


def test_shrunken_members_use_a_ridge_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12, 2)) @ [[1, 0.9], [0, 0.4]]
    x -= x.mean(axis=0)
    y = x[:, 0] + rng.normal(0, 0.1, 12)
    expected = np.linalg.solve(x.T @ x / 12 + 2 * 2 / 12 * np.eye(2), x.T @ y)
    assert_allclose(_ridge_regression(x, y, np.ones(12)), expected / np.hypot(*expected), 1e-6)


def test_stacking_weighs_the_rows():
    data = task_of([0, 1], [0, 1], weights=[9, 1]).data
    shares, _ = _stack(data, np.eye(2)[:, None])  # Each configuration errs on one row.
    assert_allclose(shares, [0.1, 0.9])


def test_a_penalised_fits_residual_spread_allows_for_its_freedom(xy):
    fit = quietly(fppr.ppr_gam, *xy)
    assert f"residual spread {np.sqrt(fit.scale):.4g}" in str(fit.summary())


def test_the_confusion_table_has_the_true_classes_as_rows():
    fit = quietly(fppr.ppr_gam, np.zeros(8), list("aaaaabbb"))
    assert fit._scores().confusion.tolist() == [[5, 0], [3, 0]]


def test_sensitivity_reports_the_refit_that_moved_most(xy, monkeypatch):
    fit = fppr.ppr(*xy, nterms=1)
    moves = iter([0.0, 0.3, 0.0])
    monkeypatch.setattr(sensitivity, "_refit", lambda *_: (fit.gof, next(moves), 0.0))
    assert fit.sensitivity(3).prediction_spread == 0.3


def test_folds_share_out_each_class_evenly():
    labels = np.array(["rare"] * 10 + ["usual"] * 90)
    splits = random_folds(task_of(range(100), labels), 5, np.random.default_rng(0))
    assert [np.sum(labels[test] == "rare") for _, test in splits] == [2] * 5


def test_a_fold_takes_inverse_variances_from_its_own_rows():
    y = np.random.default_rng(0).normal(size=(20, 2))
    data = task_of(range(20), y, ww="inverse-variance").data
    assert_allclose(data.rows(np.arange(8)).ww, 1 / y[:8].var(axis=0))


def test_effects_on_a_long_table_are_still_averages():
    x = np.random.default_rng(0).normal(size=(5000, 2))
    effect = fppr.ppr(x, 10 + x[:, 0], nterms=1).partial_dependence("X1", points=5)
    assert_allclose(effect.prediction, 10 + effect.X1, atol=0.01)


def test_the_band_of_an_effect_weighs_the_rows(frame):
    fit = quietly(fppr.ppr_gam, "y ~ a + b + c", frame, weights=np.resize([1, 9], 100))
    rows = frame[:2]
    background = fit._background(rows)._replace(weights=np.array([1.0, 0.0]))
    weighted = fit._average(rows, background, 0.95)[1:, 0]
    assert_allclose(weighted, np.ravel(fit.confidence_interval(rows[:1])))


def test_effects_hold_an_offset_at_its_mean():
    offset = np.array([0.0, 0, 0, 8])
    fit = fppr.ppr_gam(range(4), offset + 1, offset=offset, nterms=0)
    assert_allclose(fit.partial_dependence("X1").prediction, 3, atol=1e-4)


def test_a_formulas_offset_follows_the_rows_that_are_kept(frame):
    frame.loc["r0", "a"] = np.nan
    formula = "y ~ a + offset(b)"
    chosen = quietly(fppr.ppr_gam, formula, frame, subset="c > 0", nterms=0)
    kept = frame[frame.c > 0].dropna()
    assert chosen.intercept == pytest.approx((kept.y - kept.b).mean(), abs=1e-5)
