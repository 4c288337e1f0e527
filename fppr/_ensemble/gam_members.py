"""Members that are quick `ppr_gam` fits."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import check_flag, check_whole
from .._base.arrays import Floats, Positions
from .._base.hints import Configurations
from .._base.text import listing
from .._base.threads import one_blas_thread
from .._base.warnings import collect_warnings
from .._gam.blueprint import Wishes, set_up
from .._gam.families import FAMILIES, Family
from .._gam.layout import Layout
from .._gam.posterior import bare
from .._gam.reading import checked_family
from .._gam.sample import Sample
from .._gam.search.additive import fit_additive
from .._gam.search.growth import find_model
from .._inputs.task import Task
from .blend import Blend, GamMember, NormalScores
from .insight import MemberTerms

_REACH = 2.0  # How far a member may predict beyond its responses, over their range.

DEFAULTS: Configurations = (
    {},
    {"reweight": True, "normal_scores": True},
    {"reweight": True, "normal_scores": True, "additive": True},
    {"nterms": 1},  # A signal that is too weak to pass the guard can still help to predict.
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

    sample: Sample  # As given: neither merged nor standardised.
    family: str
    responses: int
    layout: Layout
    names: Sequence[Hashable]

    @classmethod
    def of(cls, task: Task, family: str | None) -> GamMembers:
        if task.offset is not None:
            raise ValueError(
                "an ensemble takes no offset. Subtract it from the response or, for counts, fit "
                "their rate with the exposure as weights and family='quasipoisson'."
            )
        data = task.data
        n = len(data.x)
        family = checked_family(task, family)
        are_trials = FAMILIES[family].has_classes and bool((data.y % 1).any())
        observed = FAMILIES[family]().observe(data.y, data.weights, counted=are_trials)
        sample = Sample(data.x.T, observed, np.zeros(n), np.ones(n), task.groups)
        layout = Layout.of(data.predictors)
        names = data.predictors.names
        if layout.parts:  # What is wrong with all the rows is not a fold's fault.
            with collect_warnings():
                set_up(sample, layout, names, FAMILIES[family](), Wishes(None, 0, True))
        return cls(sample, family, len(data.y), layout, names)

    def jobs(
        self, rows: Sequence[Positions], kinds: Sequence[GamConfiguration], rng: np.random.Generator
    ) -> list[tuple[object, ...]]:
        return [(self, own, kind, rng.integers(2**63)) for own in rows for kind in kinds]

    def fit(self, rows: Positions, kind: GamConfiguration, seed: int) -> Blend:
        family = FAMILIES[self.family]()
        factors = np.zeros(self.sample.size)
        factors[rows] = self._random_weights(rows, seed) if kind.reweight else 1.0
        raw = self.sample.subsample(factors, family)
        scores = NormalScores.learn(raw.x.T, self.layout.pursuit if kind.normal_scores else [])
        raw = raw._replace(x=scores.apply(raw.x.T).T)
        with one_blas_thread():
            wishes = Wishes(kind.nterms if self.layout.pursuit else None, kind.max_terms, True)
            try:
                sample, blueprint = set_up(raw, self.layout, self.names, family, wishes)
            except ValueError as error:
                raise ValueError(f"in the training rows of one fold, {error}") from error
            if kind.additive:
                outcome = fit_additive(sample, blueprint)
            else:
                outcome = find_model(sample, blueprint).outcome
            predictor = blueprint.reported(bare(outcome, sample, sample))
        member = GamMember(scores, blueprint.units.scaling, predictor, self._limits(raw, family))
        return Blend(self.family, self.responses, [member], np.ones(1))

    def _limits(self, rows: Sample, family: Family) -> Floats:
        """A line goes on for ever, so a wild row that a member never saw would swamp the others."""
        if family.has_classes or not self.layout.parts:
            return np.array([-np.inf, np.inf])
        y = rows.observed.y
        return np.array([y.min(), y.max()]) + _REACH * np.ptp(y) * np.array([-1, 1])

    def _random_weights(self, rows: Positions, seed: int) -> Floats:
        """Draw the Bayesian bootstrap's weights, with one for each group."""
        groups = self.sample.groups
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
        x = member.standardised(self.sample.x.T)
        ridges = member.predictor.ridges.values()
        directions = np.zeros((len(ridges), len(x)))
        for direction, ridge in zip(directions, ridges, strict=True):
            direction[ridge.columns] = ridge.direction
        return MemberTerms(directions, np.array([r.values(x).var(axis=1).sum() for r in ridges]))
