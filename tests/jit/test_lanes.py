"""The vector intrinsics round each lane as scalar arithmetic does."""

from fractions import Fraction

import numba
import numpy as np
import pytest

from fppr._jit.lanes import lane, pack, splat, where
from fppr._jit.loads import (
    load,
    load_column,
    load_four,
    load_pairs,
    load_point,
    prefetch,
    store,
    store_four,
    store_half,
    store_point,
    transpose,
)
from fppr._jit.marks import AcceleratorError
from fppr._jit.modes import kernel, mode
from fppr._numerics.window import count, divide

from ..reference.compare import assert_same_bits


@kernel
def operate(a, b, out) -> None:
    for i in range(len(a)):
        x, y = load_point(a, i), load_point(b, i)
        results = (
            x + y, x - y, x * y, x / y, abs(x), 2 - x, x / 3.0,
            where(x < y, x, y), where(x > y, x, 0.0), where(x >= y, 1, y), where(x == y, 1.0, 0.0),
        )  # fmt: skip
        for k, result in enumerate(results):
            store_point(out[k], i, result)


def test_operators():
    rng = np.random.default_rng(0)
    special = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e308]
    a, b = rng.choice([*special, *rng.normal(size=20)], (2, 500, 4))
    out = np.empty((11, 500, 4))
    operate(a, b, out)
    with np.errstate(all="ignore"):
        expected = [a + b, a - b, a * b, a / b, abs(a), 2 - a, a / 3]
    expected += [np.where(a < b, a, b), np.where(a > b, a, 0), np.where(a >= b, 1, b), a == b]
    assert_same_bits(out, expected)


@kernel
def move(matrix, pairs, out) -> None:
    prefetch(matrix, 10**6, 0)
    store(out, 0, 1, load(matrix, 1, 2))
    store(out, 1, 0, load_column(matrix, 1, 2))
    store(out, 2, 0, load_point(matrix[0], 3))
    store(out, 3, 2, pack(1, 2, lane(load(matrix, 0, 0), 3), 4) + splat(0.5))
    store_point(out[4], 5, load(matrix, 2, 1))
    store_half(out[4], 1, load(matrix, 2, 1))
    store_four(out[5], 2, load_four(matrix[3], 1))
    for k, column in enumerate(load_pairs(pairs, 3, 0, 1)):
        store(out, 6 + k, 0, column)


def test_loads_and_stores():
    move(np.arange(30.0).reshape(5, 6), np.arange(8.0).reshape(4, 2), moved := np.zeros((8, 6)))
    assert moved.tolist() == [
        [0, 8, 9, 10, 11, 0],
        [8, 14, 20, 26, 0, 0],
        [3, 3, 3, 3, 0, 0],
        [0, 0, 1.5, 2.5, 3.5, 4.5],
        [0, 13, 14, 0, 0, 13],
        [0, 0, 19, 20, 21, 22],
        [6, 0, 2, 0, 0, 0],
        [7, 1, 3, 1, 0, 0],
    ]


@pytest.mark.skipif(
    not numba.config.BOUNDSCHECK, reason="test_modes.py runs this with the checks on"
)
def test_loads_obey_bounds_checking():
    for matrix, pairs in [((5, 5), (4, 2)), ((4, 6), (4, 2)), ((5, 6), (3, 2))]:
        with pytest.raises(IndexError):
            move(np.zeros(matrix), np.zeros(pairs), np.zeros((8, 6)))


@pytest.mark.skipif(mode() != "accelerated", reason="other modes load one number at a time")
@pytest.mark.parametrize("values", [np.zeros(8)[::2], np.zeros(4, np.float32)])
def test_the_accelerator_loads_only_contiguous_doubles(values):
    from fppr._jit.accelerator.calls import dispatcher

    with pytest.raises(AcceleratorError) as caught:
        dispatcher(lambda given: lane(load_four(given, 0), 0))(values)
    assert "contiguous array of doubles" in str(caught.value.__cause__)


@kernel
def transposed(a, out) -> None:
    columns = transpose(load_point(a, 0), load_point(a, 1), load_point(a, 2), load_point(a, 3))
    for k, column in enumerate(columns):
        store_point(out, k, column)


def test_transpose():
    transposed(square := np.arange(16.0).reshape(4, 4), out := np.empty((4, 4)))
    assert np.array_equal(out, square.T)


@kernel
def quotients(numerators, counts, out) -> None:
    for i in range(len(out)):
        store_point(out, i, divide(load_point(numerators, i), count(load_point(counts, i))))


def test_division_by_a_count_is_correctly_rounded():
    rng = np.random.default_rng(0)
    counts = np.floor(2 ** rng.uniform(0, 31, (250_000, 4)))
    numerators = rng.normal(size=counts.shape) * 10 ** rng.uniform(-190, 190, counts.shape)
    for k in range(4000):  # The hardest: quotients as near to a midpoint as they can be.
        odd = int(counts.flat[k]) | 1
        midpoint = pow(odd, -1, 2**31) + 2**31 * int(rng.integers(2**22, 2**23))
        counts.flat[k], numerators.flat[k] = odd, float(Fraction(midpoint * odd, 2**54))
    out = np.empty_like(counts)
    quotients(numerators, counts, out)
    assert_same_bits(out, numerators / counts)
