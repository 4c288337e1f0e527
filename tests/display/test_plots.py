"""Plots show the model's own numbers, on the user's axes, with names as plain text."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import fppr


@pytest.fixture(autouse=True)
def never_shown(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("show was called"))


def test_terms(frame):
    fit = fppr.ppr("y ~ a + b + c", data=frame, nterms=2, standardize=True)
    curve, bars = fit.plot().axes[2:]
    ridge, t = fit.ridge_functions[1], fit.project()["term 2"]
    np.testing.assert_array_equal(curve.lines[0].get_data(), ridge)
    partial = np.interp(t, *ridge) + fit.residuals / fit.beta["term 2"]
    np.testing.assert_allclose(curve.collections[0].get_offsets().T, [t, partial])
    per_deviation = fit.alpha["term 2"] * frame[["a", "b", "c"]].std() / t.std()
    np.testing.assert_allclose([bar.get_width() for bar in bars.patches], per_deviation)
    assert bars.get_xlabel() == "per standard deviation"
    assert [label.get_text() for label in bars.get_yticklabels()] == ["a", "b", "c"]


def test_gofn_and_residuals_on_given_axes(frame):
    fit = fppr.ppr("cbind(y, c) ~ a + b", data=frame, nterms=2, max_terms=3)
    figure, axes = plt.subplots(3)
    assert fit.plot("gofn", ax=axes[0]) is fit.plot("residuals", ax=axes[1:]) is figure
    np.testing.assert_array_equal(axes[0].lines[0].get_data(), [[2, 3], fit.gofn[1:]])
    np.testing.assert_array_equal(
        axes[2].collections[0].get_offsets().T, [fit.fitted_values.c, fit.residuals.c]
    )
    assert plt.get_fignums() == [figure.number]
    with pytest.raises(ValueError, match="needs 4 axes"):
        fit.plot(ax=axes)


def test_names_are_not_mathematics(xy):
    names = ["_hidden", r"$\broken{$", "cost in $ or US$"]
    x, labels = pd.DataFrame(xy[0], columns=names), np.array(names)[xy[0].argmax(axis=1)]
    classifier = fppr.ppr_classify(x, labels, nterms=2)
    figures = [classifier.regression.plot(kind) for kind in ("terms", "residuals")]
    figures += [fppr.ppr_ensemble(x, xy[1], repeats=1).plot(), classifier.plot()]
    for figure in figures:
        figure.canvas.draw()
    legend = [text.get_text() for text in figures[-1].axes[0].get_legend().get_texts()]
    assert legend == [name.replace("$", r"\$") for name in names]


def test_classes_in_a_plane(xy):
    labels = xy[0].argmax(axis=1)
    fit = fppr.ppr_classify(xy[0], labels, nterms=3)
    points = fit.plot(terms=(3, 1)).axes[0].collections[2].get_offsets()
    np.testing.assert_array_equal(points, fit.regression.project()[labels == 2][:, [2, 0]])


def test_cross_validation(xy):
    cv = fppr.ppr_cv(*xy, max_terms=3, grid={"bass": [0, 9]})
    curves = [container.lines[0].get_ydata() for container in cv.plot().axes[0].containers]
    assert np.ravel(curves).tolist() == cv.table.error.tolist()


@pytest.mark.parametrize("color", ["red", ["red"], ("#f00",), [(1, 0, 0)], (1, 0, 0), ["w", "r"]])
def test_a_surface_takes_one_colour_in_any_form(frame, color):
    figure = fppr.ppr("y ~ a + b", data=frame, nterms=1).plot("surface", color=color)
    assert figure.axes[0].collections[0].cmap([0.0, 1.0]).tolist() == [[1, 1, 1, 1], [1, 0, 0, 1]]


@pytest.mark.filterwarnings("ignore:.*dwarfs")
@pytest.mark.parametrize("kind", ["effects", "surface", "terms", "residuals"])
@pytest.mark.parametrize(("low", "high"), [(-93.693, -93.577), (-2e5, 7e5), (0.00011, 0.00083)])
@pytest.mark.slow
def test_long_tick_labels_do_not_overlap(frame, kind, low, high):
    data = frame.assign(far=np.linspace(low, high, 100))
    fit = fppr.ppr("I(far + 0) ~ far + a + b", data=data, nterms=1)
    figure = fit.plot(kind)
    figure.canvas.draw()
    for ax in figure.axes:
        start, end = ax.get_xlim()
        shown = [label for label in ax.get_xticklabels() if start <= label.get_position()[0] <= end]
        boxes = [label.get_window_extent() for label in shown]
        assert not any(one.overlaps(other) for one, other in itertools.pairwise(boxes))
    assert len(figure.axes[0].get_xticks()) > 2
