"""The three forms in which a term describes itself to the compiled step, which knows no kinds."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from .basis import Basis


class ColumnsForm(NamedTuple):
    """The coefficients multiply columns of x, the constant, or indicators of levels."""

    columns: Positions  # -1 for the constant.
    levels: Positions  # The value that each indicates, or -1 for the column as it is.

    def design(self, x: Floats) -> Floats:
        values = np.where(self.columns[:, None] < 0, 1.0, x[self.columns])
        return np.where(self.levels[:, None] < 0, values, values == self.levels[:, None])


class SplineForm(NamedTuple):
    """They multiply a basis, at one column or at a projection whose direction is fitted."""

    basis: Basis
    columns: Positions
    is_cyclic: bool = False
    covariance: Floats | None = None  # Of the columns, if there is a direction.
    has_extra_penalty: bool = False  # For the uncertainty of that direction.


class ComputedForm(NamedTuple):
    """They multiply some fixed functions of x."""

    design: Callable[[Floats], Floats]


class AbsorbedForm(NamedTuple):
    """Each is the effect of a level, and they are too many for dense matrices."""

    column: int  # It numbers the levels.


Form = ColumnsForm | SplineForm | ComputedForm | AbsorbedForm
