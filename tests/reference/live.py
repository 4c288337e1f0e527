"""What the tests that need a running R share.

They run when FPPR_LIVE_R is set, and then a missing R is a failure. Its value is the seed,
or "fresh" for a new one, which the test names show.
"""

import os
import secrets

import pytest

SETTING = os.environ.get("FPPR_LIVE_R", "")
SEED = int(SETTING) if SETTING.isdigit() else secrets.randbelow(10**9)

needs_r = pytest.mark.skipif(not SETTING, reason="set FPPR_LIVE_R=fresh to use a running R")
with_seed = pytest.mark.parametrize("seed", [SEED] if SETTING else [0])
