"""fppr against a running R, on problems that are in no fixture.

These run when FPPR_LIVE_R is set, and then a missing R is a failure. Its value is the seed,
or "fresh" for a new one, which the test names show.
"""

import os
import secrets

import pytest

from . import cases
from .compare import check_ppr, check_supsmu
from .r_session import RError, RSession

SETTING = os.environ.get("FPPR_LIVE_R", "")
SEED = int(SETTING) if SETTING.isdigit() else secrets.randbelow(10**9)

pytestmark = [
    pytest.mark.skipif(not SETTING, reason="set FPPR_LIVE_R=fresh to compare with a running R"),
    pytest.mark.parametrize("seed", [SEED] if SETTING else [0]),
]


@pytest.fixture(scope="module")
def r():
    with RSession(time_limit=30) as session:
        session.version = session.call("describe")["version"][0]
        yield session


def test_ppr(r, seed):
    problems = [*cases.synthetic_cases(seed, (60, 350)), *cases.large_cases(seed)]
    unanswered = []
    for case in problems:
        try:
            outputs = r.call("fit_ppr_if_defined", options=case.options, **case.inputs)
        except RError:
            outputs = None
        if outputs is None:  # R stopped or complained. models/test_faults.py covers these kinds.
            unanswered.append(case.name)
        else:
            check_ppr(case._replace(outputs=outputs), r.version)
    assert len(unanswered) < len(problems) / 5, unanswered


def test_supsmu(r, seed):
    for case in cases.supsmu_cases(seed):
        outputs = r.call("fit_supsmu", options=case.options, **case.inputs)
        check_supsmu(case._replace(outputs=outputs), r.version)
