"""`ppr_gam` beside its peers in a running R, on designs that are in no fixture."""

import pytest

from .gam_designs import PEERS, trial
from .live import needs_r

pytestmark = needs_r


@pytest.mark.parametrize("peer", PEERS)
def test_random_designs_agree(r, peer):
    results = [trial(r, peer, [0, k]) for k in range(20)]
    assert set(results) <= {"agrees", "unanswered"}
    assert results.count("agrees") >= 14
