"""Extended precision in software rounds as x86 does."""

import re

import numpy as np
import pytest

from fppr._numerics import extended as module
from fppr._numerics.extended import doubles, extended, long_sum

from ..reference import store
from ..reference.compare import assert_same_bits, check_formula


@pytest.fixture
def in_software(monkeypatch):
    return lambda: monkeypatch.setattr(module, "IS_NATIVE", False)


@pytest.mark.skipif(not module.IS_NATIVE, reason="compares with the processor's own")
def test_every_operation(in_software):
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 20_000)) * 2.0 ** rng.integers(-70, 70, (3, 20_000))
    a[:5000], b[:5000] = rng.integers(1, 2**53, 5000), rng.integers(1, 2**13, 5000)  # Many ties.
    a[-3:], b[-3:] = [np.inf, np.nan, 1], [2, 2, 0]

    def results():
        x = extended(a)
        with np.errstate(all="ignore"):
            found = [x * b, x / b, x + b, b - x * c, c / (x * b), x * b / c + x]
            rests = [value - doubles(value) for value in found]  # The last eleven bits.
            return doubles([*found, *rests]) + 0.0, doubles(long_sum(a[:-4]))

    native = results()
    in_software()
    for ours, theirs in zip(results(), native, strict=True):
        assert_same_bits(ours, theirs)


def test_poly_and_scale_give_rs_bits_in_software(in_software):
    in_software()
    cases = [c for c in store.read_cases("4.6", "formula") if re.search(r"poly|scale|\+ o", c.name)]
    assert len(cases) > 10
    for case in cases:
        check_formula(case, "4.6")
