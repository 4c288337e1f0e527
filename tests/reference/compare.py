"""Runs a case in fppr and compares the result with R's."""

import contextlib
import platform
import re
import warnings

import numpy as np
import pytest

import fppr

from .formula_cases import data_frame

#: Whether pow, log and the like are those of the R that made the fixtures. All else is portable.
EXACT_PLATFORM = platform.libc_ver()[0] == "glibc"
TOLERANCE = 1e-6  # Elsewhere, for well-conditioned cases, relative to the largest entry.


def assert_same_bits(ours, theirs, what=""):
    ours, theirs = (np.asarray(values, float).ravel() for values in (ours, theirs))
    np.testing.assert_array_equal(ours, theirs, err_msg=what, strict=True)
    numbers = ~np.isnan(theirs)
    assert ours[numbers].tobytes() == theirs[numbers].tobytes(), f"{what}: signs of zero differ"


def assert_close(ours, theirs, what=""):
    scale = np.nanmax(np.abs(theirs), initial=0)
    np.testing.assert_allclose(np.ravel(ours), np.ravel(theirs), 0, TOLERANCE * scale, err_msg=what)


assert_matches = assert_same_bits if EXACT_PLATFORM else assert_close


def uses_c_library(case):
    """Tell whether a case takes a power other than a square, or a logarithm or the like."""
    formula = case.inputs.get("formula", "")
    if re.search(r"(log|exp|sin|cos|tan|bs)\w*\(|[^)]\^(?!2)|\)\^\d/|poly\(.*[3-9]", formula):
        return True
    return case.options.get("bass", 0) > 0 or case.options.get("sm_method", "supsmu") != "supsmu"


@contextlib.contextmanager
def allowing_for_the_c_library(case):
    """With another C library, count a miss as expected if the case uses that library."""
    try:
        yield
    except AssertionError:
        if EXACT_PLATFORM or not uses_c_library(case):
            raise
        pytest.xfail("this C library rounds otherwise")


def quietly(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fppr.PPRWarning)
        return function(*arguments, **options)


def check_fit(fit, nterms, outputs, new, compare=assert_same_bits):
    """Compare every component. With optlevel=0, fppr also shows terms that R hides."""
    ours = {
        "alpha": np.asarray(fit.alpha)[:, :nterms],
        "beta": np.asarray(fit.beta)[..., :nterms],
        "edf": fit.edf[:nterms],
        "fitted": fit.fitted_values,
        "predicted": fit.predict(new),
    }
    for name, theirs in outputs.items():
        compare(ours[name] if name in ours else getattr(fit, name), theirs, name)


def check_ppr(case, r_version, compare=assert_same_bits):
    x, y, new = (case.inputs[name] for name in ("x", "y", "new"))
    fit = quietly(fppr.ppr, x, y, r_version=r_version, **case.options)
    check_fit(fit, case.options["nterms"], case.outputs, new, compare)


def check_supsmu(case, r_version):
    smooth = quietly(fppr.supsmu, **case.inputs, **case.options, r_version=r_version)
    assert_same_bits(smooth.x, case.outputs["x"], "x")
    assert_same_bits(smooth.y, case.outputs["y"], "y")


def without_offset(formula):
    """R ignores an offset. fppr refuses it, and says that the rest gives R's fit."""
    return re.sub(r" \+ offset\(\w+\)", "", formula)


def check_formula(case, r_version):
    inputs, outputs = case.inputs, dict(case.outputs)
    d = data_frame(inputs["data"], inputs["kinds"])
    X = d[["a", "b"]]  # noqa: F841  # Formulas find this and d here.
    with warnings.catch_warnings(action="ignore", category=fppr.PPRWarning):
        formula = without_offset(inputs["formula"])
        fit = fppr.ppr(formula, data=d, r_version=r_version, **case.options)
        assert fit.xnames == outputs.pop("names")
        assert_same_bits(fit.model_matrix, outputs.pop("matrix"), "model matrix")
        check_fit(
            fit, 2, outputs, data_frame(inputs["new"], inputs["kinds"]) if "new" in inputs else None
        )
    return fit


def check_matrix(case, r_version):
    data = data_frame(case.inputs["data"], case.inputs["kinds"])
    options = {"nterms": 1, "optlevel": 0, "r_version": r_version}
    fit = quietly(fppr.ppr, case.inputs["formula"], data=data, **options)
    if "update" in case.options:
        fit = quietly(fit.update, without_offset(case.options["update"]))
    assert fit.xnames == case.outputs["names"], case.name
    assert_same_bits(fit.model_matrix, case.outputs["matrix"], case.name)


def check_csv(frame, outputs):
    """Compare a frame with what `describe_frame` in csv.R says of R's."""
    assert list(frame.columns) == list(outputs)
    kinds = {"category": "factor", "bool": "logical", "boolean": "logical", "int64": "integer"}
    for name, theirs in outputs.items():
        column, (kind,) = frame[name], theirs["class"]
        if kind == "integer" and column.isna().any():
            kind = "numeric"
        assert kinds.get(str(column.dtype), "numeric") == kind, name
        if kind == "factor":
            assert list(column.cat.categories) == theirs["levels"], name
            column = column.cat.codes.where(column.notna()) + 1
        assert_same_bits(column.to_numpy(float, na_value=np.nan), theirs["values"], name)


def assert_shows(summary, earlier):
    """Check that a summary has every line of an earlier release's. A line may have gained words."""
    now, then = (
        [re.findall(r"[-\w.]+", line) for line in str(text).splitlines()]
        for text in (summary, earlier)
    )
    for words in then:
        assert any(all(word in rest for word in words) for rest in map(iter, now)), words
