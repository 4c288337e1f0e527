"""`compare` on stored fits, with no R. tests/reference plants causes at random."""

import re

import numpy as np
import pytest

import fppr

from ..reference import store
from .fits import FORMULA, IN_R, compared, report, rock_fit


def test_an_equal_fit(data):
    found = compared(data)
    assert (found.is_equal, bool(found), found.causes, found.check()) == (True, True, [], None)


def test_check_raises_with_the_report(data):
    found = compared(data, bass=5)
    with pytest.raises(AssertionError) as raised:
        found.check()
    assert str(raised.value) == str(found)


@pytest.mark.parametrize(
    ("change", "options", "cause", "advice"),
    [
        (None, {"max_terms": 2}, "options", "has max_terms=2. For R's, pass max_terms=1"),
        (None, {"standardize": True}, "options", "pass standardize=False"),
        (None, {"subset": "breaks < 70"}, "rows", "Only R has the rows that it calls '5'"),
        (lambda d: d[::-1], {}, "rows", "another order"),
        (None, {"formula": "breaks ~ wool + tension"}, "columns", "Only R has 'woolB:tensionM'"),
        (lambda d: d.astype({"tension": str}), {}, "levels", "'H', 'L', 'M' here.*'L', 'M', 'H'"),
        (None, {"contrasts": {"tension": "sum"}}, "contrasts", "'tension': 'contr.treatment'"),
        (lambda d: d.assign(breaks=d.breaks + (d.index == 7)), {}, "response", "row 7 by \\+1"),
        (None, {"weights": "breaks"}, "weights", "R's has none"),
    ],
)
def test_one_cause_is_named_and_its_remedy_tried(data, change, options, cause, advice):
    found = compared(change(data) if change else data, **options)
    assert found.causes == [cause]
    assert re.search(f"{advice}.* gives R's bits.$", report(found))


def test_two_causes_are_both_named(data):
    assert compared(data[1:], bass=5).causes == ["options", "rows"]


def test_changed_predictors_are_found_by_label(data):
    x = fppr.ppr(FORMULA, data=data, nterms=1).model_matrix.set_axis(data.index + 100)
    x.loc[103, "woolA"] = 2
    found = fppr.compare(fppr.ppr(x, data.breaks.to_numpy(), nterms=1), IN_R)
    assert found.causes == ["predictors"]
    assert "in 1 of 54 rows: row 103 by" in report(found)


@pytest.mark.parametrize("ours", store.GENERATIONS)
@pytest.mark.parametrize("theirs", store.GENERATIONS)
def test_both_generations(ours, theirs):
    found = fppr.compare(*rock_fit(theirs, r_version=ours))
    assert found.causes == ([] if ours == theirs else ["r_version"])


def test_without_a_cause_it_reports_the_sensitivity(data):
    theirs = fppr.read_rds(IN_R)
    theirs._solution = theirs._solution._replace(gof=np.nextafter(theirs.gof, 0))
    found = fppr.compare(fppr.ppr(FORMULA, data=data, nterms=1), theirs)
    assert found.causes == ["unknown"]
    assert re.search("No cause was found.* In 20 refits", report(found))


def test_saved_models_are_compared(data, tmp_path):
    fppr.read_rds(IN_R).save(tmp_path / "theirs", data=True)
    fppr.ppr(FORMULA, data=data, nterms=1, bass=5).save(tmp_path / "ours", data=True)
    found = fppr.compare(fppr.load(tmp_path / "ours"), fppr.load(tmp_path / "theirs"))
    assert found.causes == ["options"]


def test_the_fits_in_the_wrong_order_are_refused(data):
    with pytest.raises(ValueError, match="Pass a new fit first"):
        fppr.compare(fppr.read_rds(IN_R), fppr.ppr(FORMULA, data=data, nterms=1))
