"""Simulated problems: normal X, and y a sum of ridge functions plus noise."""

import numpy as np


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
