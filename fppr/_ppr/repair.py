"""Runs SMART as R does, and again with repairs where R would have no answer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .._base.arrays import Floats
from .._numerics.fit_options import Options
from .._numerics.standardising import binary_exponent
from ..smart import Reporter, Run, SmartFit


def fit_sizes(
    x: Floats,
    y: Floats,
    weights: Floats,
    ww: Floats,
    options: Options,
    sizes: Sequence[int],
    report: Reporter | None = None,
) -> list[SmartFit]:
    """Fit y, (q, n), to x, (n, p), and return the model at each of the falling `sizes`.

    The first run follows R wherever it goes. Only a size at which R would have no answer is
    taken from a second run with repairs, so no repair moves a result that R gets right.
    """
    solutions = list(map(Run(x, y, weights, ww, options, False, report).solution, sizes))
    if None in solutions:
        if report:
            report("R has no answer here; starting again with repairs")
        repaired = _repaired_solutions(x, y, weights, ww, options, sizes, report)
        solutions = [first or second for first, second in zip(solutions, repaired, strict=True)]
    if None in solutions:
        raise ValueError(
            "the fit overflows: x, y, weights or ww spans too many orders of magnitude. "
            "Rescale the columns, or remove the extreme values."
        )
    return [solution for solution in solutions if solution]


def _repaired_solutions(
    x: Floats,
    y: Floats,
    weights: Floats,
    ww: Floats,
    options: Options,
    sizes: Sequence[int],
    report: Reporter | None,
) -> Iterator[SmartFit | None]:
    """Fit with repairs, on data of extreme size brought near 1 by exact powers of two."""
    x_shift, y_shift, w_shift = map(binary_exponent, (x, y, weights))
    ww_shift = binary_exponent(ww) // 2 * 2  # Even, since ys goes with its square root.
    shifts = x_shift, y_shift, w_shift, ww_shift
    x, y, weights, ww = (np.ldexp(a, -s) for a, s in zip((x, y, weights, ww), shifts, strict=True))
    for fit in map(Run(x, y, weights, ww, options, True, report).solution, sizes):
        if fit is None:
            yield None
            continue
        with np.errstate(over="ignore"):
            model = fit.model._replace(
                knots=np.ldexp(fit.model.knots, x_shift),
                loadings=np.ldexp(fit.model.loadings, -ww_shift // 2),
                yb=np.ldexp(fit.model.yb, y_shift),
                ys=float(np.ldexp(fit.model.ys, y_shift + ww_shift // 2)),
            )
            fit = fit._replace(
                model=model,
                fitted=np.ldexp(fit.fitted, y_shift),
                gof=float(np.ldexp(fit.gof, 2 * y_shift + ww_shift)),  # May be infinite.
                gofn=np.ldexp(fit.gofn, 2 * y_shift + ww_shift),
            )
        finite = all(np.isfinite(part).all() for part in (model.knots, model.ys, fit.fitted))
        yield fit if finite else None
