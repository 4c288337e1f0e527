"""Replaces a penalised fit's training rows by the few facts that its methods need of them."""

from __future__ import annotations

from typing import cast

import numpy as np

from ..._base.arrays import Floats
from ..._inputs.training import Training
from ..._inputs.withheld import Withheld
from . import summary
from .reach import binary_columns, column_ranges
from .rows import experience, is_array, usual_offset
from .stored.records import Digest, GamFit


def without_rows(fit: GamFit) -> GamFit:
    if fit.digest:
        return fit
    digest = Digest(
        deviance=summary.deviance(fit),
        aic=summary.aic(fit),
        scores=summary.scores(fit),
        ranges=_rounded_outwards(column_ranges(fit)),
        are_binary=binary_columns(fit),
        experience=experience(fit),
    )
    given = {"offset": fit.options.offset, "groups": fit.options.groups}
    emptied = {name: np.empty(0) for name, value in given.items() if is_array(value)}
    return fit._replace(
        data=cast(Training, Withheld.of(fit.data, emptied)),
        options=fit.options._replace(**emptied),  # type: ignore[arg-type]
        offset=np.empty(0),
        groups=None,
        usual_offset=usual_offset(fit),
        digest=digest,
    )


def _rounded_outwards(ranges: Floats) -> Floats:
    """A least or a greatest value is one row's own. Move each by up to 1% of their distance."""
    low, high = ranges
    step = 2.0 ** (np.frexp(high / 2 - low / 2)[1] - 7)
    return np.array([np.floor(low / step), np.ceil(high / step)]) * step
