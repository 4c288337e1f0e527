"""Checks the arguments of `fppr.ppr_ensemble` that say what its members are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._base.arguments import check_choice, check_whole
from .._base.arrays import Floats, Positions
from .._base.hints import Configurations
from .._gam.families import class_test
from .._inputs.task import Task
from .._numerics.r_build import DEFAULT_R
from .._results.parallel import portable
from . import gam_members, members
from .blend import Model
from .insight import MemberTerms

_USUAL_REPEATS = {"ppr": 4, "gam": 2}


class Maker(Protocol):
    """Fits and joins the members of one base. Their type, and their configurations', is its own."""

    def jobs(
        self, rows: Sequence[Positions], kinds: Sequence[Any], rng: np.random.Generator
    ) -> list[tuple[object, ...]]:
        """Return the arguments of `fit` for each kind on each set of rows, with itself first."""

    def fit(self, *job: Any, **options: Any) -> Model: ...

    def combined(self, members: Sequence[Any], shares: Floats) -> Model: ...

    def terms(self, member: Any, /) -> MemberTerms: ...


class Plan(NamedTuple):
    base: str
    family: str | None
    configurations: list[dict[str, Any]]  # As they were given.
    kinds: Sequence[members.Configuration | gam_members.GamConfiguration]
    repeats: int
    reading: dict[str, Any]  # Arguments for `read_task`.

    def maker(self, task: Task) -> tuple[Maker, dict[str, str]]:
        """Return the members' maker, and the arguments that tell them from the default ones."""
        if self.base == "ppr":
            return members.PprMembers(portable(task.data)), {}
        maker = gam_members.GamMembers.of(task, self.family)
        return maker, {"base": "gam", "family": maker.family}


def read_plan(
    base: str,
    family: str | None,
    configurations: Configurations | None,
    repeats: int | None,
    weighting: str,
) -> Plan:
    check_choice(base, "base", list(_USUAL_REPEATS))
    if configurations is None:
        configurations = members.DEFAULTS if base == "ppr" else gam_members.DEFAULTS
    if not (configurations and all(isinstance(each, Mapping) for each in configurations)):
        raise ValueError("configurations must be a list of dicts of options, one for each kind")
    given = list(map(dict, configurations))
    repeats = _USUAL_REPEATS[base] if repeats is None else check_whole(repeats, "repeats", 1)

    if base == "ppr":
        if family is not None:
            raise ValueError("family goes with base='gam', since ppr fits by least squares alone")
        kinds = [members.Configuration.read(dict(each)) for each in given]
        return Plan(base, None, given, kinds, repeats, {"r": kinds[0].options.r})

    if weighting != "corrected":
        raise ValueError("weighting goes with base='ppr', which fits classes by least squares")
    reading = {
        "r": DEFAULT_R,
        "uses_offset": True,  # So as to refuse it.
        "has_named_terms": True,
        "are_classes": class_test(family),
    }
    gam_kinds = [gam_members.GamConfiguration.read(each) for each in given]
    return Plan(base, family, given, gam_kinds, repeats, reading)
