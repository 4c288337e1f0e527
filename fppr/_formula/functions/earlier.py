"""Where release 0.1 differed from R. Only the models that it saved can call these."""

from __future__ import annotations

import numpy as np

from ..values import is_missing
from .operators import choose, is_in
from .table import RFunction, elementwise, logical

REPLACED = {"%%": ".mod", "%/%": ".floor.divide", "%in%": ".is.in", "ifelse": ".ifelse"}
EARLIER_FUNCTIONS = {
    ".mod": RFunction(lambda x, y: elementwise(np.mod, x, y)),
    ".floor.divide": RFunction(lambda x, y: elementwise(np.floor_divide, x, y)),
    ".is.in": RFunction(lambda x, y: logical((is_in(x, y).values == 1) & ~is_missing(x))),
    ".ifelse": RFunction(choose),
}
