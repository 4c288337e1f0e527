"""A table for the tests of `ppr_gam`."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """300 rows with one ridge in a and b, and a response of each kind."""
    rng = np.random.default_rng(1)
    d = pd.DataFrame(rng.normal(size=(300, 3)), [f"r{k}" for k in range(300)], list("abc"))
    signal = np.sin(2 * d.a - d.b)
    d = d.assign(g=np.resize(list("uvw"), 300), time=rng.uniform(1, 5, 300))
    d = d.assign(y=signal + rng.normal(0, 0.3, 300), count=rng.poisson(d.time * np.exp(signal)))
    return d.assign(side=np.where(d.y > 0, "up", "down"), band=pd.cut(d.y, 3, labels=list("lmh")))
