"""A summary shows the call with its arguments, and the R that the model follows."""

import numpy as np
import pytest

import fppr

FITS = {
    "ppr": (fppr.ppr, {"nterms": 1}),
    "classify": (fppr.ppr_classify, {"nterms": 1}),
    "cv": (fppr.ppr_cv, {"max_terms": 1}),
    "ensemble": (fppr.ppr_ensemble, {"folds": 2, "repeats": 1}),
    "gam": (fppr.ppr_gam, {"resamples": 0}),
}
pytestmark = pytest.mark.filterwarnings("ignore::fppr.PPRWarning")


def summary(name, frame, **more):
    function, options = FITS[name]
    data = frame.assign(w=np.linspace(1, 2, 100), h=np.resize(list("pqrs"), 100))
    return str(function("y > 0.5 ~ a + g + h", data=data, **options, **more).summary())


def call(name, frame, **more):
    return summary(name, frame, **more).splitlines()[1]


@pytest.mark.parametrize("name", FITS)
def test_the_arguments_about_rows(frame, name):
    given = {"subset": "b > -1", "contrasts": {"h": "contr.sum"}, "na_action": "exclude"}
    assert ", ".join(f"{k}={v!r}" for k, v in given.items()) in call(name, frame, **given)


@pytest.mark.parametrize("name", FITS)
def test_an_array_is_three_dots(frame, name):
    assert "subset=..., contrasts={'h': ...}" in call(
        name, frame, subset=frame.b > -1, contrasts={"h": np.eye(4)[:, 1:]}
    )


@pytest.mark.parametrize(
    ("name", "argument", "value", "shown"),
    [
        *((name, "loss", [[0, 1], [2, 0]], "...") for name in FITS if name != "ppr"),
        *((name, "weighting", "friedman", None) for name in ("classify", "cv", "ensemble")),
        *((name, "groups", "c", None) for name in ("cv", "ensemble")),
        *((name, "weights", "w", None) for name in FITS if name != "gam"),
        ("gam", "groups", "c", "..."),
        ("gam", "weights", "w", "..."),
        *((name, "random_state", 7, None) for name in ("cv", "ensemble", "gam")),
        ("cv", "grid", {"bass": [0, 5]}, None),
        ("cv", "choose", "one_se", None),
        ("ensemble", "configurations", [{"nterms": 1}], None),
        ("gam", "offset", "b", None),
    ],
)
def test_the_other_arguments(frame, name, argument, value, shown):
    assert f"{argument}={shown or repr(value)}" in call(name, frame, **{argument: value})


@pytest.mark.parametrize("name", FITS)
def test_the_default_version_is_named(frame, name):
    assert "Follows R 4.6" in summary(name, frame)


@pytest.mark.parametrize(
    "text",
    [
        "4.2.2",
        "R version 4.2.2 (2022-10-31 ucrt)",
        'R version 4.2.2 Patched (2022-11-10 r83330) -- "Innocent and Trusting"\nCopyright',
        '[1] "R version 4.2.2 (2022-10-31)"\n',
        "Rscript (R) version 4.2.2 (2022-10-31)",
    ],
)
def test_r_version_takes_what_r_prints(frame, text):
    assert "Follows R 4.2.2." in summary("ppr", frame, r_version=text)


@pytest.mark.parametrize("text", ["4", "4.2.2.1", "4.x", "R Under development (unstable)", 4.2])
def test_r_version_needs_a_version(frame, text):
    with pytest.raises(ValueError, match="r_version must be"):
        summary("ppr", frame, r_version=text)
