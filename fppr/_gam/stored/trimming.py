"""Leaves out of a penalised fit what a file or a pickle must not hold."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..._inputs.fitted_only import fitted_only
from .records import GamFit


def without_rows(fit: GamFit) -> GamFit:
    if fit.data.rows is None:
        return fit
    emptied = _emptied(fit)
    return fit._replace(
        data=fit.data.without_rows(emptied),
        options=fit.options._replace(**emptied),  # type: ignore[arg-type]
        offset=np.empty(0),
        groups=None,
        statistics=fit.statistics._replace(ranges=_rounded_outwards(fit.statistics.ranges)),
    )


def for_pickle(fit: GamFit) -> GamFit:
    named = [given for given in (fit.options.offset, fit.options.groups) if isinstance(given, str)]
    data = fitted_only(fit.data, named)
    if data.call is None or data.call.data is not None:  # Then every row was fitted.
        return fit._replace(data=data)
    emptied = _emptied(fit)
    options = fit.options._replace(**emptied)  # type: ignore[arg-type]
    return fit._replace(data=data.without_frame(emptied), options=options)


def _emptied(fit: GamFit) -> dict[str, Floats]:
    """Return, without their values, the arguments that were given row by row."""
    given = {"offset": fit.options.offset, "groups": fit.options.groups}
    return {name: np.empty(0) for name, own in given.items() if not isinstance(own, str | None)}


def _rounded_outwards(ranges: Floats) -> Floats:
    """A least or a greatest value is one row's own. Move each by up to 1% of their distance."""
    low, high = ranges
    step = 2.0 ** (np.frexp(high / 2 - low / 2)[1] - 7)
    return np.array([np.floor(low / step), np.ceil(high / step)]) * step
