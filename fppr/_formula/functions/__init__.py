"""The functions and operators that formulas know, by topic.

To add one, decorate it with `r_function` in its topic's module, and list it in doc/formulas.md.
"""

from __future__ import annotations

import numpy as np

from ..syntax import Node
from ..values import is_missing
from . import bases, factors, numbers, operators, summaries  # noqa: F401  # They fill the table.
from .operators import choose, is_in
from .table import FUNCTIONS, RFunction, elementwise, logical

DOCUMENTED = [name for name in FUNCTIONS if name[0].isalpha()]

# Release 0.1 knew only these. It looked for any other among the caller's, whose still come first.
FIRST_FUNCTIONS = {
    "I", "log", "log2", "log10", "log1p", "exp", "expm1", "sin", "cos", "tan", "tanh", "sqrt",
    "abs", "floor", "ceiling", "pmin", "pmax", "ifelse", "is.na", "c", "factor", "ordered",
    "as.factor", "as.numeric", "poly", "scale", "cbind",
}  # fmt: skip


# Where release 0.1 differed from R. A model that it fitted must go on predicting as it did.
_FIRST_RULES = {
    "%%": RFunction(lambda x, y: elementwise(np.mod, x, y)),
    "%/%": RFunction(lambda x, y: elementwise(np.floor_divide, x, y)),
    "%in%": RFunction(lambda x, table: logical((is_in(x, table).values == 1) & ~is_missing(x))),
    "ifelse": RFunction(choose),
}


def plain_name(name: str) -> str:
    """Drop the package from the name of one of R's own functions."""
    package, _, plain = name.rpartition("::")
    return plain if package in ("base", "stats", "splines") else name


def unknown_functions(node: Node) -> list[str]:
    return [name for name in node.calls if plain_name(name) not in FUNCTIONS]


def find_function(name: str, first_rules: bool = False) -> RFunction:
    if first_rules and name in _FIRST_RULES:
        return _FIRST_RULES[name]
    if plain_name(name) not in FUNCTIONS:
        raise ValueError(
            f"there is no function {name!r}. Make its result a column of the data, or define a "
            f"Python function of that name. Formulas know {', '.join(sorted(DOCUMENTED))}"
        )
    return FUNCTIONS[plain_name(name)]
