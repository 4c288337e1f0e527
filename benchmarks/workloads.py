"""The data that the benchmarks time: normal X, and y a sum of ridge functions plus noise."""

from typing import NamedTuple

import numpy as np


class Workload(NamedTuple):
    name: str
    n: int
    p: int = 10
    q: int = 1
    kind: str = "ppr"
    sm_method: str = "supsmu"


WORKLOADS = [
    Workload("48, 3, 1", 48, 3),
    Workload("500, 10, 1", 500),
    Workload("1e4, 10, 1", 10_000),
    Workload("1e4, 10, 1 weighted", 10_000, kind="weighted"),
    Workload("1e4, 50, 1", 10_000, 50),
    Workload("1e4, 10, 5", 10_000, q=5),
    Workload("1e4, 10, 1 spline", 10_000, sm_method="spline"),
    Workload("1e4, 10, 1 gcvspline", 10_000, sm_method="gcvspline"),
    Workload("1e4, 6, 1 tied", 10_000, 6, kind="tied"),
    Workload("1e5, 10, 1", 100_000),
    Workload("supsmu, 1e6", 1_000_000, kind="supsmu"),
    Workload("predict, 1e6", 10_000, kind="predict"),
]


def regression(n, p, q, rng, tied=False):
    x = rng.integers(0, 4, (n, p)).astype(float) if tied else rng.normal(size=(n, p))
    directions = rng.normal(size=(p, 3))
    t = (x - x.mean(axis=0)) @ (directions / np.linalg.norm(directions, axis=0))
    ridges = np.column_stack([np.sin(2 * t[:, 0]), t[:, 1] ** 2 / 2, np.tanh(2 * t[:, 2])])
    y = ridges @ (np.ones((3, 1)) if q == 1 else rng.normal(size=(3, q)))
    y += 0.3 * rng.normal(size=(n, q))
    return x, y[:, 0].copy() if q == 1 else y


def curve(n, rng):
    x = rng.random(n)
    return x, np.sin(2 * np.pi * (1 - x) ** 2) + x * rng.normal(size=n)
