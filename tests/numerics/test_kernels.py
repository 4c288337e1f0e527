"""Each tuned kernel equals its plain version, bit for bit, on random input."""

import numpy as np
import pytest

import fppr
from fppr import smart
from fppr._numerics import direction, slopes, sorting
from fppr._numerics.fit_options import Options
from fppr._numerics.spline import Spline, fit_spline
from fppr._numerics.sum_of_ridges import RidgeSum
from fppr._numerics.workspace import allocate
from fppr.supsmu import Supersmoother, supersmooth

from ..reference.compare import assert_same_bits, quietly
from . import plain

SIZES = [4, 5, 11, 12, 13, 64, 199, 200, 257, 1500]
DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "reversed": lambda rng, n: np.sort(rng.normal(size=n))[::-1].copy(),
    "heavy": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "outlier": lambda rng, n: np.append(rng.normal(size=n - 1), 1e12),
    "some-ties": lambda rng, n: rng.normal(size=n).round(2),
    "mostly-tied": lambda rng, n: np.append(rng.integers(0, 3, n - 1), 5.0),
    "neighbours": lambda rng, n: 1 + np.append(rng.integers(0, 9, n - 1), 10) * 2.0**-52,
}
every_draw = pytest.mark.parametrize("draw", DRAWS)


def samples(draw, sizes=SIZES):
    rng = np.random.default_rng(1)
    return ((DRAWS[draw](rng, n), rng) for n in sizes)


def tuned_sort(values, expect_ties=False):
    ordered, order = np.empty(values.size), np.empty(values.size, np.uint32)
    space = sorting.SortSpace.allocate(values.size)
    return sorting.sort(values, expect_ties, ordered, order, space), ordered, order


@every_draw
@pytest.mark.parametrize("expect_ties", [False, True])
def test_sort(draw, expect_ties):
    for values, _ in samples(draw, [2, 3, *SIZES]):
        tied, ordered, order = tuned_sort(values, expect_ties)
        assert order.tolist() == plain.singleton_order(values)
        assert_same_bits(ordered, values[order])
        assert tied == (np.unique(values).size < values.size)


@pytest.mark.parametrize("levels", [2, 5, 40])
def test_sort_of_every_length_around_a_word(levels):
    rng = np.random.default_rng(levels)
    for n in range(1, 200):
        values = rng.integers(0, levels, n).astype(float)
        assert tuned_sort(values, True)[2].tolist() == plain.singleton_order(values)


def test_sort_of_overflowed_projections_keeps_to_the_rows():
    rng = np.random.default_rng(0)
    for n in SIZES:
        for expect_ties in (False, True):
            infinite = rng.choice([-np.inf, 0, 1, np.inf], n)
            assert tuned_sort(infinite, expect_ties)[2].tolist() == plain.singleton_order(infinite)
            undefined = np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n))
            assert tuned_sort(undefined, expect_ties)[2].max() < n


@every_draw
def test_sort_of_a_million(draw):
    """A quadratic sort would not finish."""
    ((values, _),) = samples(draw, [1_000_000])
    assert np.array_equal(tuned_sort(values)[1], np.sort(values))


def test_an_order_is_reused_only_if_it_ranks_alike():
    ordered = np.array([1.0, 2, 2, 3])
    assert sorting.ranks_alike(ordered, np.array([0.0, 5, 5, 6]))
    for other in ([0.0, 5, 5.5, 6], [0.0, 5, 5, 5], [6.0, 5, 5, 7], [0.0, 5, 4, 6]):
        assert not sorting.ranks_alike(ordered, np.array(other))


@every_draw
@pytest.mark.parametrize("kind", ["unit", "weighted", "underflowing"])
def test_supersmoother(draw, kind):
    for values, rng in samples(draw):
        x, y = np.sort(values), rng.normal(size=values.size)
        if kind == "underflowing":  # Too small for division by multiplication.
            y[: y.size // 2] *= 1e-303
        weights = rng.random(x.size) * (rng.random(x.size) < 0.8) + (np.arange(x.size) == 0)
        wt = weights if kind == "weighted" else None
        order = np.lexsort((y, x))
        expected = plain.supersmoother(x, y[order], np.ones(x.size) if wt is None else wt[order])
        distinct = np.unique(x, return_index=True)[1]
        assert_same_bits(quietly(fppr.supsmu, x, y, wt).y, expected[distinct])


@pytest.mark.parametrize("extreme", [1e-200, 1e200, np.inf, np.nan])
@pytest.mark.parametrize("place", [0, 50, 99])
def test_extreme_values_are_smoothed_as_by_plain_division(extreme, place):
    rng = np.random.default_rng(place)
    x, y, smooths = np.sort(rng.normal(size=100)), rng.normal(size=100), np.empty((2, 100))
    y[place] = extreme
    for unit_weights, out in zip((True, False), smooths, strict=True):
        smoother = Supersmoother.allocate(100, Options(1), unit_weights, False)
        supersmooth(smoother, x, y, np.ones(100), out)
    assert_same_bits(*smooths)


@every_draw
def test_slopes(draw):
    for values, rng in samples(draw):
        n = values.size
        x, f, v = np.sort(values), rng.normal(size=n), rng.uniform(0.1, 2, n)
        order, found = rng.permutation(n).astype(np.uint32), np.empty(n)
        slopes.ridge_slopes(x, f, v, order, 0.02, np.empty((n, 4)), found)
        assert_same_bits(found[order], plain.slopes(x, f, v))


@pytest.mark.parametrize("p", [1, 3, 4, 5, 8, 13, 21])
@pytest.mark.parametrize("weighted", [False, True])
def test_direction_step(p, weighted):
    rng = np.random.default_rng(p)
    space = direction.StepSpace.allocate(p)
    for n in (131, 3, 48, 49, 64):
        x, (d, r) = rng.normal(size=(n, p)), rng.normal(size=(2, n))
        w, step = rng.random(n) if weighted else np.ones(n), np.empty(p)
        problem = direction.padded(x), w, not weighted, plain.in_order(w)
        direction.normal_equations(*problem, d, r, space)
        direction.conjugate_gradients(space, step)
        assert_same_bits(step, plain.direction_step(x, w, d, r))


@every_draw
@pytest.mark.parametrize("rows", [3, 301])
def test_prediction(draw, rows):
    for values, rng in samples(draw):
        knots = np.sort(values)
        ridge, direction, loadings = np.sin(knots), np.array([1, 0.25, -0.5]), np.array([2, -0.3])
        x = np.column_stack([rng.choice(knots, rows), *rng.integers(-1, 2, (2, rows)) / 3])
        model = RidgeSum(direction[None], loadings[None], knots[None], ridge[None], np.ones(2), 1.5)
        found = [plain.interpolate(knots, ridge, plain.in_order(row * direction)) for row in x]
        assert_same_bits(model.predict(x), 1.5 * np.outer(loadings, found) + 1)


@pytest.mark.parametrize("p", [1, 3, 4, 5, 8, 13])
def test_projection(p):
    rng = np.random.default_rng(p)
    for n in (1, 4, 7, 70):
        x, along = rng.normal(size=(n, p)), rng.normal(size=(1, p))
        model = RidgeSum(along, *[np.ones((1, 1))] * 3, np.ones(1), 1.0)
        assert_same_bits(model.project(x)[0], plain.in_order((x * along).T))


@pytest.mark.parametrize("q", [1, 3, 4, 5, 9])
def test_loadings(q):
    rng = np.random.default_rng(q)
    x, y, values = rng.normal(size=(30, 1)), rng.normal(size=(q, 30)), rng.normal(size=30)
    w, ww, found = rng.random(30), rng.random(q), np.empty(q)
    problem = allocate(x, y, w, ww, Options(1), smart.SMOOTHERS["supsmu"], False)[0]
    problem.residuals[:] = y
    loss = smart._fit_loadings(problem, values, found)
    assert_same_bits([*found, loss], plain.loadings(y, values, w, ww))


@pytest.mark.parametrize("n", [9, 15, 62, 301])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("gcv", [False, True])
def test_spline_sums(n, weighted, gcv):
    rng = np.random.default_rng(n)
    x, y, out = np.sort(rng.normal(size=n)), rng.normal(size=n), np.empty(n)
    weights = rng.random(n) if weighted else np.ones(n)
    spline = Spline.allocate(
        n, Options(1, sm_method="gcvspline" if gcv else "spline", df=4.0), not weighted, False
    )
    edf, sound = fit_spline(spline, x, y, weights, out)
    size, system = min(n, 15), spline.system
    u, root = (x - x[0]) / (x[-1] - x[0]), np.sqrt(weights)
    expected = plain.spline_sums(
        spline.knots[: size + 4], u, y, root * root, system.coefficients, system.inverse
    )
    for ours, theirs in zip(
        (system.gram[:size], system.rhs[:size], out, edf), expected, strict=True
    ):
        assert_same_bits(ours, theirs)
    assert sound
