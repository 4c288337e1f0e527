"""fppr against a running R, on problems that are in no fixture."""

import io
import re
import string
import warnings

import numpy as np
import pandas as pd
import pytest

import fppr
from support.r_session import RError

from . import cases, written_tables
from .arithmetic_cases import arithmetic_cases, standardize_cases
from .compare import (
    assert_same_bits,
    check_csv,
    check_expression,
    check_fit,
    check_matrix,
    check_ppr,
    check_standardized,
    check_supsmu,
)
from .csv_cases import DATA_SETS, drawn_numbers
from .generate import is_comparable
from .live import needs_r, with_seed
from .vocabulary_cases import random_cases

pytestmark = [needs_r, with_seed]


def test_ppr(r, seed):
    problems = [*cases.synthetic_cases(seed, (60, 350)), *cases.large_cases(seed)]
    problems = [case for case in problems if is_comparable(case, r)]
    unanswered = []
    for case in problems:
        try:
            outputs = r.call("fit_ppr_if_defined", options=case.options, **case.inputs)
        except RError:
            outputs = None
        if outputs is None:  # R stopped or complained. models/test_faults.py covers these kinds.
            unanswered.append(case.name)
        else:
            check_ppr(case._replace(outputs=outputs), r.build)
    assert len(unanswered) < len(problems) / 5, unanswered


def test_supsmu(r, seed):
    for case in cases.supsmu_cases(seed):
        outputs = r.call("fit_supsmu", options=case.options, **case.inputs)
        check_supsmu(case._replace(outputs=outputs), r.build)


def test_formulas_and_updates(r, seed):
    for case in random_cases(seed, 300):
        outputs = r.call("formula_matrix", options=case.options, **case.inputs)
        check_matrix(case._replace(outputs=outputs), r.build)


def test_numbers_in_a_file(r, seed):
    text = drawn_numbers(seed, 20_000).inputs["text"]
    check_csv(
        fppr.read_csv(io.StringIO(text), r_platform=r.platform),
        r.call("read_text", text=text, options={}),
    )


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("name", DATA_SETS)
def test_the_same_file_and_script(r, seed, name, scaled, tmp_path):
    path, response = str(tmp_path / "data.csv"), DATA_SETS[name]
    outputs = r.call("fit_through_csv", name=name, response=response, scaled=scaled, path=path)
    with warnings.catch_warnings(record=True, action="always") as caught:
        data = fppr.read_csv(path, strings_as_factors=True, r_platform=r.platform)
        fit = fppr.ppr(f"{response} ~ .", data=data, nterms=2, max_terms=3, **r.build)
    check_csv(data, outputs.pop("frame"))
    check_fit(fit, 2, outputs, None)
    about_the_fit = re.compile("dwarfs|growth stopped")  # Clean data raise no other warning.
    assert [str(w.message) for w in caught if not about_the_fit.search(str(w.message))] == []


@pytest.mark.parametrize(
    "code",
    [
        "(function(d, spare = 2) ppr(mpg ~ wt + hp, data = d, nterms = 1))(mtcars)",
        "(function(d, absent) ppr(mpg ~ wt + hp, data = d, nterms = 1))(mtcars)",
        "(function(d, ...) ppr(mpg ~ wt + hp, data = d, ...))(mtcars, nterms = 2)",
        "(function(d, ...) ppr(mpg ~ wt + hp, data = d, nterms = 1))(mtcars, stop('unused'))",
        "lapply(1:2, function(k) ppr(mpg ~ wt + hp, data = mtcars, nterms = k))[[2]]",
        "Map(function(k, f) ppr(mpg ~ wt + hp, data = mtcars, nterms = k), 1, list(mean))[[1]]",
        "compiler::cmpfun(function(d, n = nrow(d)) ppr(mpg ~ wt, data = d, nterms = 1))(mtcars)",
    ],
)
def test_a_fit_made_inside_a_function_opens(r, seed, code, tmp_path):
    outputs = r.call("save_fit", code=code, rds=str(tmp_path / "fit.rds"))
    predicted = fppr.read_rds(tmp_path / "fit.rds").predict(pd.DataFrame(outputs["data"]))
    assert_same_bits(predicted, outputs["predicted"])


@pytest.mark.parametrize(
    "text",
    [
        'n,town\n1, "Leeds, UK"\n2, "York, UK"\n',
        'n,v\n1, "2.5"\n2,\t"3.5"\n',
        'n, "a, b"\n1,  "say ""so"", then"\n2,"x, ""y"""\n',
        "आयु,ชื่อ,e\u0301,٣a\n1,2,3,4\n",
    ],
)
def test_quotes_and_names_in_a_file(r, seed, text):
    table = fppr.read_csv(io.StringIO(text), strings_as_factors=True)
    check_csv(table, r.call("read_text", text=text, options={}))


def test_text_sorts_as_in_r(r, seed):
    rng = np.random.default_rng(seed)
    for alphabet in (string.printable[:95], "aAbB _-1", "aAäÄeéÉoØøßs zZ_1λБ"):
        texts = ["".join(rng.choice(list(alphabet), rng.integers(1, 5))) for _ in range(500)]
        assert list(fppr.factor(texts).categories) == r.call("sort_texts", texts=texts)


def test_standardize_is_rs_scale(r, seed):
    for case in standardize_cases(seed, 20):
        outputs = r.call("fit_scaled", options=case.options, **case.inputs)
        check_standardized(case._replace(outputs=outputs), r.build)


def test_expressions(r, seed):
    for case in arithmetic_cases(seed):
        outputs = r.call("evaluate_on", options=case.options, **case.inputs)
        check_expression(case._replace(outputs=outputs), r.build)


def test_no_table_that_r_writes_is_misread(r, seed):
    trials = list(written_tables.outcomes(r, seed=1, count=500))
    assert [text for outcome, text in trials if outcome == "misread"] == []
    assert sum(outcome == "equal" for outcome, _ in trials) > 375
