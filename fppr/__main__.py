"""``python -m fppr`` compiles everything ahead, and prints what a bug report needs."""

from __future__ import annotations

import io
import itertools
import platform
from importlib.metadata import version
from typing import cast

import numpy as np

from . import __version__, evaluate, ppr, ppr_ensemble, ppr_gam, read_csv, supsmu
from ._base.arrays import Floats
from ._base.hints import SmootherName
from ._base.warnings import collect_warnings
from ._jit.cache import folder
from ._jit.modes import mode
from ._numerics.r_build import PLATFORMS, VERSIONS
from .smart import SMOOTHERS


def compile_everything() -> None:
    """Make small fits that between them reach every kernel."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 3))
    y = rng.normal(size=(60, 5))
    table = {"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "g": np.arange(60) % 6}
    table["y"] = rng.poisson(3, 60)
    for r_platform in PLATFORMS:
        for rows, weights in itertools.product((x, x.round()), (None, 1 + rng.random(60))):
            _smooth_and_fit(rows, y, weights, r_platform)
        for r_version in VERSIONS:
            expression = "cbind(poly(a, 2), scale(b), ns(c, 2), a %% 0.3 * sd(a) * mean(a), c^3)"
            evaluate(expression, table, r_version, r_platform)
        read_csv(io.StringIO("a\n0.5"), r_platform=r_platform)
    ppr_ensemble(x, y[:, 0], folds=2, repeats=1, progress=False)
    formula = "y ~ a + b + s(c, bs='cc') + (1 | g)"
    ppr_gam(formula, data=table, family="poisson", nterms=2, resamples=2, progress=False).summary()


def _smooth_and_fit(x: Floats, y: Floats, weights: Floats | None, r_platform: str) -> None:
    within_period = x[:, 0] % 1 / 2 + (x[:, 1] > 0) / 2
    for periodic, bass in itertools.product((False, True), (0, 5)):
        supsmu(within_period, y[:, 0], weights, periodic=periodic, bass=bass, r_platform=r_platform)
    supsmu(x[:, 0] * 0, y[:, 0], weights, r_platform=r_platform)
    methods = cast(list[SmootherName], list(SMOOTHERS))
    # Few rows need repairs, and a constant x has its own smooth.
    for method, rows in itertools.product(methods, (x, x[:4], x[:2], x * 0)):
        n = len(rows)
        fit = ppr(
            rows,
            y[:n],
            weights=None if weights is None else weights[:n],
            nterms=1,
            max_terms=3,
            sm_method=method,
            bass=5,
            r_platform=r_platform,
        )
        fit.predict(rows)


def main() -> None:
    print(f"fppr {__version__}")
    for package in ("numba", "llvmlite", "numpy", "scipy", "pandas"):
        print(f"{package} {version(package)}")
    print(f"Python {platform.python_version()} on {platform.platform()}", flush=True)
    if mode() != "python":
        with collect_warnings():
            compile_everything()
    print(f"mode: {mode()}")
    print(f"cache: {(mode() != 'python' and folder()) or 'none'}")


if __name__ == "__main__":
    main()
