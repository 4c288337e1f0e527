"""Long doubles in software round as the processor, and exact fractions, say they should."""

import operator
import re
from fractions import Fraction

import numpy as np
import pytest

from fppr._numerics.extended import NATIVE_TYPES, SoftArray, doubles, extended, long_sum

from ..reference import store
from ..reference.compare import assert_same_bits, check_expression, check_formula

OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv]


def operands(n):
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, n)) * 2.0 ** rng.integers(-70, 70, (3, n))
    a[: n // 4] = rng.integers(1, 2**53, n // 4)  # Many ties.
    b[: n // 4] = rng.integers(1, 2**13, n // 4)
    return a, b, c


def in_pieces(values):
    """Return three doubles whose sum is each long double."""
    first = doubles(values)
    second = doubles(values - first)
    return np.array([first, second, doubles(values - first - second)]) + 0.0


def rounded(number, bits):
    if number == 0:
        return number
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    exponent += abs(number) >= Fraction(2) ** exponent
    unit = Fraction(2) ** (exponent - bits)
    return round(number / unit) * unit


@pytest.mark.parametrize("bits", [bits for bits in NATIVE_TYPES if bits > 53])
def test_every_operation_is_the_processors(bits):
    a, b, c = operands(20_000)
    a[-3:], b[-3:] = [np.inf, np.nan, 1], [2, 2, 0]

    def results(convert):
        x, y, z = (convert(values, bits) for values in (a, b, c))
        with np.errstate(all="ignore"):
            found = [x * b, x / b, x + b, y - x * c, z / (x * b), x * b / c + x]
            return [*map(in_pieces, found), in_pieces(long_sum(convert(a[:-4], bits)))]

    for ours, theirs in zip(results(SoftArray.of), results(extended), strict=True):
        assert_same_bits(ours, theirs)


@pytest.mark.parametrize("bits", [64, 113])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_operation_rounds_the_exact_result(bits, operation):
    a, b, c = operands(400)
    found = operation(SoftArray.of(a, bits) / c, SoftArray.of(b, bits) / c)
    for *given, pieces in zip(a, b, c, in_pieces(found).T, strict=True):
        left, right, divisor = map(Fraction, given)
        exact = operation(rounded(left / divisor, bits), rounded(right / divisor, bits))
        assert sum(map(Fraction, pieces)) == rounded(exact, bits)


def test_shapes_that_differ_are_refused():
    with pytest.raises(ValueError, match="shapes"):
        SoftArray.of(np.ones(3), 64) + np.ones(2)


@pytest.fixture
def in_software(monkeypatch):
    monkeypatch.delitem(NATIVE_TYPES, 64, raising=False)


def test_poly_and_scale_give_rs_bits_in_software(in_software):
    cases = [c for c in store.read_cases("4.6", "formula") if re.search(r"poly|scale|\+ o", c.name)]
    assert len(cases) > 10
    for case in cases:
        check_formula(case, store.build("4.6"))


def test_sums_and_remainders_give_rs_bits_in_software(in_software):
    for case in store.read_cases("4.6", "arithmetic"):
        check_expression(case, store.build("4.6"))
