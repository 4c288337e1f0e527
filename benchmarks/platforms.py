"""What another platform's arithmetic costs: fused multiply-adds, and long doubles in software.

python -m benchmarks.platforms
"""

import functools
from unittest import mock

import numpy as np
import pandas as pd

import fppr
from fppr._numerics.extended import NATIVE_TYPES

from .timing import cpu_time, hardware

FORMULAS = ["scale(a) + scale(b) + scale(c)", "poly(a, 3) + b", "I(a/sd(a)) + b", "I(a %% 0.7) + b"]


def table(n, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 10)), columns=list("abcdefghij"))
    return data.assign(y=np.sin(data.a + data.b) + data.c * data.d + rng.normal(0, 0.3, n))


def time_ratio(call, usual):
    """Alternate the two, so that both meet the same load. The first round compiles."""
    times = [(cpu_time(call, 0.2), cpu_time(usual, 0.2)) for _ in range(5)]
    return np.divide(*np.min(times, axis=0))


def fused_over_usual(n):
    """Rounding changes how many steps a fit takes, so take the median over several tables."""
    ratios = []
    for seed in range(5):
        data = table(n, seed)
        fit = functools.partial(fppr.ppr, data.drop(columns="y"), data.y, nterms=3, max_terms=6)
        ratios.append(time_ratio(functools.partial(fit, r_platform="apple-silicon"), fit))
    return np.median(ratios)


def software_over_native(formula, r_platform):
    fit = functools.partial(fppr.ppr, f"y ~ {formula}", data=table(200_000), nterms=1)

    def in_software():
        with mock.patch.dict(NATIVE_TYPES, {53: np.float64}, clear=True):
            fit(r_platform=r_platform)

    return time_ratio(in_software, fit)


def main():
    print(hardware())
    for n in (500, 10_000, 100_000):
        print(f"Fused over usual, n = {n:,}: {fused_over_usual(n):.2f}")
    for formula in FORMULAS:
        x87, quadruple = (software_over_native(formula, name) for name in ("x86-64", "arm-linux"))
        print(f"Software over native, {formula}: 64 bits {x87:.2f}, 113 bits {quadruple:.2f}")


if __name__ == "__main__":
    main()
