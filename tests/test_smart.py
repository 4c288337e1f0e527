"""What doc/development.md promises of SMART's design."""

import pytest

from .processes import run

NEW_SMOOTHER = """
from typing import NamedTuple

from .._jit.modes import kernel
from .smoother import Smoothed


class Exact(NamedTuple):
    edf: float

    @classmethod
    def allocate(cls, n, options, unit_weights, repair):
        return cls(float(n))

    @staticmethod
    def vectors(options):
        return 0


@kernel
def interpolate(smoother, x, y, weights, out) -> Smoothed:
    for i in range(y.size):
        out[i] = y[i]
    return smoother.edf, True
"""


@pytest.mark.slow
def test_a_new_smoother_is_one_file_and_one_line(install):
    (install / "fppr/_numerics/exact.py").write_text(NEW_SMOOTHER)
    smart = install / "fppr/smart.py"
    line = 'from ._numerics import exact\nSMOOTHERS = {"exact": Smoother(exact.Exact, exact.interpolate),'
    smart.write_text(smart.read_text().replace("SMOOTHERS = {", line))
    code = """
        import fppr
        fit = fppr.ppr([1, 2, 3, 4], [3, 1, 4, 1], nterms=1, sm_method="exact")
        print(fit.fitted_values.round(9), fit.edf)
    """
    assert run(code, cwd=install) == "[3. 1. 4. 1.] [4.]"
