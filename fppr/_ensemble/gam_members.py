"""Members that are quick `ppr_gam` fits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import check_flag, check_whole
from .._base.arrays import Floats, Positions
from .._base.hints import Configurations
from .._base.text import listing
from .._gam.families import FAMILIES
from .._gam.member import MemberRows
from .._inputs.task import Task
from .blend import Blend, GamMember, NormalScores
from .insight import MemberTerms

_MARGIN = 2.0  # How far a member may predict beyond its responses, over their range.

DEFAULTS: Configurations = (
    {},
    {"reweight": True, "normal_scores": True},
    {"reweight": True, "normal_scores": True, "additive": True},
    # A signal that is too weak for the leave-one-out test can still help to predict.
    {"nterms": 1},
)


class GamConfiguration(NamedTuple):
    nterms: int | None = None
    max_terms: int = 8
    reweight: bool = False  # Whether rows get random weights, so that members differ more.
    normal_scores: bool = False  # Whether the pursuit sees those in place of the columns.
    additive: bool = False  # Whether each column gets a term, in place of the search.

    @classmethod
    def read(cls, given: dict[str, Any]) -> GamConfiguration:
        if unknown := given.keys() - set(cls._fields):
            raise ValueError(
                f"with base='gam', configurations take {listing(cls._fields)}, "
                f"not {listing(unknown)}"
            )
        nterms, max_terms, reweight, normal_scores, additive = cls(**given)
        if check_flag(additive, "additive") and given.keys() & {"nterms", "max_terms"}:
            raise ValueError("additive=True gives each column a term: drop nterms and max_terms")
        return cls(
            None if nterms is None else check_whole(nterms, "nterms", 0),
            check_whole(max_terms, "max_terms", 0),
            check_flag(reweight, "reweight"),
            check_flag(normal_scores, "normal_scores"),
            bool(additive),
        )

    @property
    def searches(self) -> bool:
        """Whether its directions are found in the data."""
        return not self.additive

    def __str__(self) -> str:
        usual = self._field_defaults
        changed = [f"{k}={value}" for k, value in self._asdict().items() if value != usual[k]]
        return ", ".join(changed) or "the quick fit"


class GamMembers(NamedTuple):
    """The data, as a worker needs them."""

    rows: MemberRows
    responses: int

    @classmethod
    def of(cls, task: Task, family: str | None) -> GamMembers:
        if task.offset is not None:
            raise ValueError(
                "an ensemble takes no offset. Subtract it from the response or, for counts, fit "
                "their rate with the exposure as weights and family='quasipoisson'."
            )
        return cls(MemberRows.of(task, family), len(task.data.y))

    @property
    def family(self) -> str:
        return self.rows.family

    def jobs(
        self, rows: Sequence[Positions], kinds: Sequence[GamConfiguration], rng: np.random.Generator
    ) -> list[tuple[object, ...]]:
        return [(self, own, kind, rng.integers(2**63)) for own in rows for kind in kinds]

    def fit(self, rows: Positions, kind: GamConfiguration, seed: int) -> Blend:
        factors = np.zeros(len(self.rows.x))
        factors[rows] = self._random_weights(rows, seed) if kind.reweight else 1.0
        own = self.rows.reweighted(factors)
        scores = NormalScores.learn(own.x, own.formula_terms.pursuit if kind.normal_scores else [])
        own = own.with_x(scores.apply(own.x))
        scaling, predictor = own.fit(kind.nterms, kind.max_terms, kind.additive)
        member = GamMember(scores, scaling, predictor, _limits(own))
        return Blend(self.family, self.responses, [member], np.ones(1))

    def _random_weights(self, rows: Positions, seed: int) -> Floats:
        """Draw the Bayesian bootstrap's weights, with one for each group."""
        groups = self.rows.sample.groups
        units, unit_of_row = np.unique(
            rows if groups is None else groups[rows], return_inverse=True
        )
        weights = np.random.default_rng(seed).exponential(size=units.size)[unit_of_row]
        return weights / weights.mean()

    def combined(self, members: Sequence[Blend], shares: Floats) -> Blend:
        used = np.flatnonzero(shares)
        kept = [members[number].members[0] for number in used.tolist()]
        return Blend(self.family, self.responses, kept, shares[used])

    def terms(self, blend: Blend) -> MemberTerms:
        """Return a member's directions, each with the variance of its curves."""
        (member,) = blend.members
        x = member.standardised(self.rows.x)
        ridges = member.predictor.ridges.values()
        variances = np.array([ridge.values(x).var(axis=1).sum() for ridge in ridges])
        return MemberTerms(member.predictor.directions(len(x)), variances)


def _limits(rows: MemberRows) -> Floats:
    """A line goes on for ever, so an outlier that a member never saw would swamp the others."""
    if FAMILIES[rows.family].has_classes or not rows.formula_terms.named:
        return np.array([-np.inf, np.inf])
    y = rows.sample.observed.y
    return np.array([y.min(), y.max()]) + _MARGIN * np.ptp(y) * np.array([-1, 1])
