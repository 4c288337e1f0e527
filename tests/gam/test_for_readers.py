"""What a fit shows, and what it declines to."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import fppr

from ..reference.compare import quietly
from .helpers import gam


@pytest.fixture(scope="module")
def with_a_false_term():
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.normal(size=(200, 6)), columns=list("abcdef"))
    d["y"] = np.sin(d.a + d.b) + 0.3 * rng.normal(size=200)
    return gam("y ~ .", d, nterms=2, resamples=20)


def test_the_plot_marks_an_unstable_term(with_a_false_term):
    titles = [axes.get_title() for axes in with_a_false_term.plot().axes]
    plt.close("all")
    assert {"term 1", "term 2 (unstable)"} <= set(titles)


def test_the_summary_leaves_out_its_direction(with_a_false_term):
    text = str(with_a_false_term.summary())
    assert ("Term 1," in text, "Term 2," in text) == (True, False)


@pytest.mark.parametrize("show", [repr, lambda fit: fit._repr_html_()])
def test_repr_does_not_wait_for_the_halves(frame, show):
    fit = gam("y ~ a + b + c", frame, resamples=None)
    assert "call summary()" in show(fit)
    assert not fit._fit.lazy_half_samples.is_ready


def test_a_study_has_no_confusion_matrix(frame):
    d = frame.assign(y=frame.y + frame.c > 0.5)
    texts = [str(gam(formula, d).summary()) for formula in ("y ~ a + b", "y ~ linear(a + b)")]
    assert ["by true class" in text for text in texts] == [True, False]


@pytest.mark.parametrize(
    ("pair", "label"),
    [
        ((1 / 3, 2 / 3), "0.3333 to 0.6667"),
        ((1.00001, 1.00002), "1.00001 to 1.00002"),
        ((0, 1), "0 to 1"),
    ],
)
def test_a_contrast_s_label_is_rounded(frame, pair, label):
    assert gam("y ~ linear(a)", frame).contrast({"a": pair}).index.item() == f"a: {label}"


@pytest.mark.parametrize("fitter", [gam, fppr.ppr_ensemble])
def test_a_level_that_no_training_row_had_predicts_as_nan(frame, fitter):
    d = frame.astype({"g": "category"})
    fit = quietly(fitter, "y ~ a + g", data=d[d.g != "v"])
    with pytest.warns(fppr.PPRWarning, match="level 'v' of g.*NaN"):
        assert fit.predict(d).isna().equals(d.g == "v")


@pytest.mark.parametrize("fitter", [gam, fppr.ppr_ensemble, fppr.ppr_classify])
def test_a_blank_outcome_is_no_class(fitter):
    rows = "".join(f"{k},{['yes', 'no', 'no', ' ', 'yes', ''][k % 6]}\n" for k in range(30))
    d = fppr.read_csv(io.StringIO(f"a,cured\n{rows}"))
    options = {"nterms": 1} if fitter is fppr.ppr_classify else {}
    with pytest.raises(ValueError, match="blank in 10 rows"):
        fitter("cured ~ a", data=d, **options)


def test_a_second_random_intercept_of_too_many_levels_is_refused():
    d = {"y": np.arange(9000) % 7, "g": np.arange(9000) // 3, "h": np.arange(9000) % 2001}
    with pytest.raises(ValueError, match=r"2,001 levels.*limit is 2,000"):
        gam("y ~ (1 | g) + (1 | h)", d)
