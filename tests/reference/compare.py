"""Runs a case in fppr and compares the result with R's."""

import contextlib
import io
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


def uses_splines(case):
    return case.options.get("sm_method", "supsmu") != "supsmu"


def uses_c_library(case, r_platform="x86-64"):
    """Tell whether a case takes a power other than a square, or a logarithm or the like."""
    formula = case.inputs.get("formula", "") + case.options.get("update", "")
    if re.search(r"(log|exp|sin|cos|tan|bs)\w*\(|[^)]\^(?!2)|\)\^\d/|poly\(.*[3-9]", formula):
        return True
    bass = case.options.get("bass", 0)
    by_squaring = r_platform == "windows" and bass % 1 == 0
    return (bass > 0 and not by_squaring) or uses_splines(case)


def _has_other_hyperbolics(case, generation):
    """glibc 2.43, which Arm R 4.6 had, rounds sinh and its kin otherwise than up to 2.41."""
    is_new_here = tuple(map(int, platform.libc_ver()[1].split("."))) >= (2, 43)
    return "sinh(" in case.name and is_new_here != (generation == "4.6-arm-linux")


@contextlib.contextmanager
def allowing_for_the_c_library(case, generation):
    """With another C library, count a miss as expected if the case uses that library."""
    try:
        yield
    except AssertionError:
        if not (
            _has_other_hyperbolics(case, generation) if EXACT_PLATFORM else uses_c_library(case)
        ):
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


def check_ppr(case, build, compare=assert_same_bits):
    x, y, new = (case.inputs[name] for name in ("x", "y", "new"))
    fit = quietly(fppr.ppr, x, y, **build, **case.options)
    check_fit(fit, case.options["nterms"], case.outputs, new, compare)


def check_supsmu(case, build):
    smooth = quietly(fppr.supsmu, **case.inputs, **case.options, **build)
    assert_same_bits(smooth.x, case.outputs["x"], "x")
    assert_same_bits(smooth.y, case.outputs["y"], "y")


def check_standardized(case, build):
    x, y, new = (case.inputs[name] for name in ("x", "y", "new"))
    fit = quietly(fppr.ppr, x, y, standardize=True, **case.options, **build)
    # Our alpha is in the columns' own units.
    outputs = {name: value for name, value in case.outputs.items() if name != "alpha"}
    check_fit(fit, case.options["nterms"], outputs, new)


def check_expression(case, build):
    ours = quietly(fppr.evaluate, case.inputs["expression"], case.inputs["data"], **build)
    assert_same_bits(ours, case.outputs["value"], case.name)


def without_offset(formula):
    """R ignores an offset. fppr refuses it, and says that the rest gives R's fit."""
    return re.sub(r" \+ offset\(\w+\)", "", formula)


def check_formula(case, build):
    inputs, outputs = case.inputs, dict(case.outputs)
    d = data_frame(inputs["data"], inputs["kinds"])
    X = d[["a", "b"]]  # noqa: F841  # Formulas find this and d here.
    with warnings.catch_warnings(action="ignore", category=fppr.PPRWarning):
        formula = without_offset(inputs["formula"])
        fit = fppr.ppr(formula, data=d, **build, **case.options)
        assert fit.xnames == outputs.pop("names")
        assert_same_bits(fit.model_matrix, outputs.pop("matrix"), "model matrix")
        check_fit(
            fit, 2, outputs, data_frame(inputs["new"], inputs["kinds"]) if "new" in inputs else None
        )
    return fit


def check_matrix(case, build):
    data = data_frame(case.inputs["data"], case.inputs["kinds"])
    options = {"nterms": 1, "optlevel": 0, **build}
    fit = quietly(fppr.ppr, case.inputs["formula"], data=data, **options)
    if "update" in case.options:
        fit = quietly(fit.update, without_offset(case.options["update"]))
    assert fit.xnames == case.outputs["names"], case.name
    assert_same_bits(fit.model_matrix, case.outputs["matrix"], case.name)


def check_file(case, build):
    options = {"decimal" if k == "dec" else k: value for k, value in case.options.items()}
    options |= {"strings_as_factors": True, "r_platform": build["r_platform"]}
    check_csv(quietly(fppr.read_csv, io.StringIO(case.inputs["text"]), **options), case.outputs)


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
