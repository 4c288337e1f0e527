"""The functions and operators that formulas know, by topic.

To add one, decorate it with `r_function` in its topic's module, and list it in doc/formulas.md.
"""

from __future__ import annotations

from ..syntax import Node
from . import (  # noqa: F401  # They fill the table.
    bases,
    contrasts,
    dates,
    factors,
    numbers,
    operators,
    summaries,
)
from .earlier import EARLIER_FUNCTIONS
from .table import FUNCTIONS, RFunction

DOCUMENTED = [name for name in FUNCTIONS if name[0].isalpha()]
NAMED_TERMS = ("linear", "s", "index")  # Of a formula of ppr_gam.

# What to say of functions that people bring from R's other models.
_INSTEAD = {
    **dict.fromkeys(
        NAMED_TERMS,
        "only ppr_gam has it, and only as a whole term. Use fppr.ppr_gam, or "
        "write its columns as plain terms",
    ),
    **dict.fromkeys(
        ("te", "ti", "t2"),
        "smooths of several columns are not supported. In ppr_gam use an s() for each, or index(); "
        "or write them as plain terms, among which the pursuit finds interactions",
    ),
    "Surv": "survival times are not supported. Use a survival package, or fit the events by "
    "ppr_gam with family='poisson' and the log of the time at risk as an offset",
}


def plain_name(name: str) -> str:
    """Drop the package from the name of one of R's own functions."""
    package, _, plain = name.rpartition("::")
    return plain if package in ("base", "stats", "splines") else name


def unknown_functions(node: Node) -> list[str]:
    known = FUNCTIONS.keys() | EARLIER_FUNCTIONS.keys()
    return [name for name in node.calls if plain_name(name) not in known]


def find_function(name: str) -> RFunction:
    if advice := _INSTEAD.get(name.rpartition("::")[2]):
        raise ValueError(advice)
    if plain_name(name) not in FUNCTIONS:
        raise ValueError(
            f"there is no function {name!r}. Make its result a column of the data, or define a "
            f"Python function of that name. Formulas know {', '.join(sorted(DOCUMENTED))}"
        )
    return FUNCTIONS[plain_name(name)]
