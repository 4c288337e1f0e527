"""What the tests that need a running R share.

They run when FPPR_LIVE_R is set, and then a missing R is a failure. Its value is the seed,
or "fresh" for a new one, which the test names show.

rpy2 loads the R that `R_HOME` or `PATH` names, unless FPPR_R_COMMAND names a program that starts
one. FPPR_R_PLATFORM is for an R that stands in for another platform's.
"""

import contextlib
import os
import secrets
from pathlib import Path

import pytest

from fppr._numerics.r_build import platform_name
from support.r_session import RSession

SETTING = os.environ.get("FPPR_LIVE_R", "")
SEED = int(SETTING) if SETTING.isdigit() else secrets.randbelow(10**9)

needs_r = pytest.mark.skipif(not SETTING, reason="set FPPR_LIVE_R=fresh to use a running R")
with_seed = pytest.mark.parametrize("seed", [SEED] if SETTING else [0])


@contextlib.contextmanager
def running_r():
    """Yield a session, whose `build` has the arguments by which fppr follows it."""
    from support.r_command import RCommand  # It needs rdata, and the fixtures' tests do not.

    folder = Path(__file__).parent
    command = os.environ.get("FPPR_R_COMMAND")
    with RCommand(command, folder, 300) if command else RSession(folder, 60) as r:
        r.description = {name: value for name, (value,) in r.call("describe").items()}
        r.version = r.description["version"]
        r.platform = platform_name(os.environ.get("FPPR_R_PLATFORM") or r.description["platform"])
        r.build = {"r_version": r.version, "r_platform": r.platform}
        yield r
