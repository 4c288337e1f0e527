"""The vector intrinsics round each lane as scalar arithmetic does."""

from fractions import Fraction

import numba
import numpy as np
import pytest

from fppr._kernels import lanes, window
from fppr._kernels.lanes import lane, load, load_column, load_point, store, store_point, where

from .reference.compare import assert_same_bits


@numba.njit(error_model="numpy")
def operate(a, b, out):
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


def move(matrix, pairs):
    out = np.zeros((8, 6))
    lanes.prefetch(matrix, 10**6, 0)
    store(out, 0, 1, load(matrix, 1, 2))
    store(out, 1, 0, load_column(matrix, 1, 2))
    store(out, 2, 0, load_point(matrix[0], 3))
    store(out, 3, 2, lanes.pack(1, 2, lane(load(matrix, 0, 0), 3), 4) + lanes.splat(0.5))
    store_point(out[4], 5, load(matrix, 2, 1))
    lanes.store_half(out[4], 1, load(matrix, 2, 1))
    lanes.store_four(out[5], 2, lanes.load_four(matrix[3], 1))
    for k, column in enumerate(lanes.load_pairs(pairs, 3, 0, 1)):
        store(out, 6 + k, 0, column)
    return out


def test_loads_and_stores():
    moved = numba.njit(move)(np.arange(30.0).reshape(5, 6), np.arange(8.0).reshape(4, 2))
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


def test_loads_obey_bounds_checking():
    checked = numba.njit(move, boundscheck=True)
    checked(np.zeros((5, 6)), np.zeros((4, 2)))
    for matrix, pairs in [((5, 5), (4, 2)), ((4, 6), (4, 2)), ((5, 6), (3, 2))]:
        with pytest.raises(IndexError):
            checked(np.zeros(matrix), np.zeros(pairs))


@pytest.mark.parametrize("values", [np.zeros(8)[::2], np.zeros(4, np.float32)])
def test_only_contiguous_doubles_are_loaded(values):
    with pytest.raises(TypeError, match="contiguous array of doubles"):
        numba.njit(lambda given: lane(lanes.load_four(given, 0), 0))(values)


def test_transpose():
    @numba.njit
    def transposed(a):
        out = np.empty((4, 4))
        rows = load_point(a, 0), load_point(a, 1), load_point(a, 2), load_point(a, 3)
        for k, column in enumerate(lanes.transpose(*rows)):
            store_point(out, k, column)
        return out

    square = np.arange(16.0).reshape(4, 4)
    assert np.array_equal(transposed(square), square.T)


@numba.njit
def quotients(numerators, counts, out):
    for i in range(len(out)):
        store_point(
            out, i, window.divide(load_point(numerators, i), window.count(load_point(counts, i)))
        )


def test_division_by_a_count_is_correctly_rounded():
    rng = np.random.default_rng(0)
    counts = np.floor(2 ** rng.uniform(0, 31, (250_000, 4)))
    numerators = rng.normal(size=counts.shape) * 10 ** rng.uniform(-190, 190, counts.shape)
    for k in range(4000):  # The hardest: quotients as near to a midpoint as they can be.
        count = int(counts.flat[k]) | 1
        midpoint = pow(count, -1, 2**31) + 2**31 * int(rng.integers(2**22, 2**23))
        counts.flat[k], numerators.flat[k] = count, float(Fraction(midpoint * count, 2**54))
    out = np.empty_like(counts)
    quotients(numerators, counts, out)
    assert_same_bits(out, numerators / counts)
