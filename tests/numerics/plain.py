"""Short, slow versions of the tuned kernels, written straight from their descriptions."""

import itertools
import math

import numpy as np


def in_order(terms):
    """Add from left to right, as neither numpy's sum nor Python's promises to."""
    total = 0.0
    for term in terms:
        total = total + term
    return total


def singleton_order(values):
    z, rows = list(values), list(range(len(values)))

    def swap(a, b):
        z[a], z[b], rows[a], rows[b] = z[b], z[a], rows[b], rows[a]

    pending = [(0, len(z) - 1)]
    while pending:
        i, j = pending.pop()
        if j <= i or (i > 0 and j - i < 11):
            for k in range(i + 1, j + 1):
                while k > i and z[k] < z[k - 1]:
                    swap(k, k - 1)
                    k -= 1
            continue
        m = (i + j) // 2
        if z[i] > z[m]:
            swap(i, m)
        if z[j] < z[m]:
            swap(j, m)
            if z[i] > z[m]:
                swap(i, m)
        pivot, up, down = z[m], i, j
        while True:
            down = next(k for k in range(down - 1, -1, -1) if z[k] <= pivot)
            up = next(k for k in range(up + 1, len(z)) if z[k] >= pivot)
            if up > down:
                break
            swap(up, down)
        pending += [(i, down), (up, j)]
    return rows


def spread(x):
    i, j = len(x) // 4 - 1, 3 * (len(x) // 4) - 1
    while x[j] - x[i] <= 0:
        i, j = max(i - 1, 0), min(j + 1, len(x) - 1)
    return x[j] - x[i]


def runs(x):
    return [list(run) for _, run in itertools.groupby(range(len(x)), key=lambda i: x[i])]


def running_line(x, y, v, span):
    n, h = len(x), max(2, int(0.5 * span * len(x) + 0.5))
    flat = (float(np.float32(1e-3)) * spread(x)) ** 2
    total = mx = my = sxx = sxy = 0.0
    fit, residual, added = np.empty(n), np.zeros(n + 1), 0
    for j in range(n):
        if j > h and j + h < n:
            i, before = j - h - 1, total
            total -= v[i]
            k = before * v[i] * (x[i] - mx) / total if total > 0 else 0.0
            sxx, sxy = sxx - k * (x[i] - mx), sxy - k * (y[i] - my)
            if total > 0:
                mx, my = (before * mx - v[i] * x[i]) / total, (before * my - v[i] * y[i]) / total
        for i in range(added, min(max(j, h) + h + 1, n)):
            before, total, added = total, total + v[i], i + 1
            if total > 0:
                mx, my = (before * mx + v[i] * x[i]) / total, (before * my + v[i] * y[i]) / total
            k = total * v[i] * (x[i] - mx) / before if before > 0 else 0.0
            sxx, sxy = sxx + k * (x[i] - mx), sxy + k * (y[i] - my)
        offset = x[j] - mx
        fit[j] = (sxy / sxx if sxx > flat else 0.0) * offset + my
        leverage = (1 / total if total > 0 else 0.0) + (
            offset * offset / sxx if sxx > flat else 0.0
        )
        slack = 1 - v[j] * leverage
        residual[j + 1] = abs(y[j] - fit[j]) / slack if slack > 0 else residual[j]
    for run in runs(x):
        if len(run) > 1:
            weight = in_order(v[run])
            fit[run] = in_order(v[run] * fit[run]) / weight if weight > 0 else 0.0
    return fit, residual[1:]


def supersmoother(x, y, v):
    spans = np.array([0.05, 0.2, 0.5])
    (small, middle, large), residuals = zip(*(running_line(x, y, v, s) for s in spans), strict=True)
    best = spans[np.argmin([running_line(x, r, v, 0.2)[0] for r in residuals], axis=0)]
    d = running_line(x, best, v, 0.2)[0].clip(0.05, 0.5) - 0.2
    g = np.where(d >= 0, d / (0.5 - 0.2), -d / (0.2 - 0.05))
    return running_line(x, (1 - g) * middle + g * np.where(d >= 0, large, small), v, 0.05)[0]


def slopes(x, f, v):
    gap, n = 0.02 * spread(x) * 2, len(x)
    x, f, v = x.copy(), f.copy(), v.copy()

    def end_of(i, way):
        while 0 <= i + way < n and x[i + way] == x[i]:
            i += way
        return i

    def merge(a, b):
        weight = v[a] + v[b]
        pooled = (x[a] * v[a] + x[b] * v[b]) / weight, (f[a] * v[a] + f[b] * v[b]) / weight
        x[a : b + 1], f[a : b + 1], v[a : b + 1] = *pooled, weight

    last = -1
    while last + 1 < n:
        first, last = last + 1, end_of(last + 1, 1)
        if last + 1 < n and x[last + 1] - x[last] < gap:
            beyond = end_of(last + 1, 1)
            if beyond + 1 < n and x[beyond + 1] - x[beyond] < x[last + 1] - x[last]:
                continue
            merge(first, last := beyond)
        while first > 0 and x[first] - x[first - 1] < gap:
            merge(first := end_of(first - 1, -1), last)
    pools, result = runs(x), np.zeros(n)
    for k, pool in enumerate(pools if len(pools) > 1 else []):
        a, b = pools[max(k - 1, 0)][0], pools[min(k + 1, len(pools) - 1)][0]
        result[pool] = (f[b] - f[a]) / (x[b] - x[a])
    return result


def direction_step(x, w, d, r):
    total, p = in_order(w), x.shape[1]
    u = d[:, None] * x - in_order((w * d)[:, None] * x) / total
    gram = np.triu(in_order((w[:, None] * u)[:, :, None] * u[:, None, :]) / total)
    gram += np.triu(gram, 1).T
    rho = -(in_order((w * r)[:, None] * u) / total)
    z, search, gamma, norm = np.zeros(p), np.zeros(p), 0.0, in_order(rho * rho)
    for _ in range(p):
        if norm <= 0:
            break
        search = gamma * search - rho
        orders = ([k, *range(k), *range(k + 1, p)] for k in range(p))
        image = np.array([in_order(gram[order[0], order] * search[order]) for order in orders])
        length = norm / in_order(image * search)
        z, rho = z + length * search, rho + length * image
        gamma, norm = in_order(rho * rho) / norm, in_order(rho * rho)
    return z


def loadings(y, values, w, ww):
    """Return each response's loading, and then the loss."""
    found = in_order((w * y * values).T) / in_order(w)
    squares = in_order((w * (y - np.outer(found, values)) ** 2).T)
    return [*found, in_order(ww * squares / in_order(w))]


def interpolate(knots, values, t):
    if not knots[0] < t < knots[-1]:
        return values[0 if t <= knots[0] else -1]
    high = int(np.searchsorted(knots, t, side="right"))
    rise = (values[high] - values[high - 1]) * (t - knots[high - 1])
    return values[high - 1] + rise / (knots[high] - knots[high - 1])


def spline_sums(knots, u, y, w, coefficients, inverse):
    """Return the band of the Gram matrix, the right side, the values and the sum of leverages."""
    size = len(knots) - 4
    gram, rhs, values, edf = np.zeros((size, 4)), np.zeros(size), [], 0.0
    for at, response, weight in zip(u, y, w, strict=True):
        i = min(int(np.searchsorted(knots, at, side="right")) - 1, size - 1)
        b, inside = _basis(knots, i, at), _basis(knots, i, 1 - 1e-11 if at == 1 else at)
        rhs[i - 3 : i + 1] += weight * response * b
        form = 0.0
        for j, k in itertools.combinations_with_replacement(range(4), 2):
            gram[i - 3 + j, k - j] += weight * (b[j] * b[j]) if j == k else weight * b[j] * b[k]
            s = inverse[i - 3 + j, k - j]
            form += s * (inside[j] * inside[j]) if j == k else 2 * s * inside[j] * inside[k]
        edf += form * weight
        c = list(coefficients[i - 3 : i + 1])
        for e in (3, 2, 1):
            for j in range(e):
                left, right = at - knots[i + 1 - e + j], knots[i + 1 + j] - at
                c[j] = (c[j + 1] * left + c[j] * right) / (left + right)
        values.append(c[0])
    return gram, rhs, np.array(values), edf


def _basis(knots, i, u):
    b = [1.0]
    for j in (1, 2, 3):
        carry = 0.0
        for k in range(j):
            left, right = u - knots[i + 1 - j + k], knots[i + 1 + k] - u
            g = b[k] / (right + left)
            b[k], carry = carry + right * g, left * g
        b.append(carry)
    assert math.isclose(sum(b), 1)
    return np.array(b)
