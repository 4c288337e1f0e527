"""Partial dependence: the average prediction as one or two variables move."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.arguments import check_whole
from .._base.arrays import Floats
from .._base.hints import NewRows
from .._base.text import listing
from .._base.warnings import collect_warnings, warn
from .._display.effects import Effect
from .._inputs.background import Background, thinned


class Outcomes(NamedTuple):
    """What a model predicts: responses, or the probabilities of classes."""

    names: Sequence[Hashable]
    are_classes: bool

    @property
    def shown(self) -> slice:
        """Of two classes, the second says all."""
        return slice(1 if self.are_classes and len(self.names) == 2 else 0, None)

    @property
    def axis_label(self) -> str:
        names = self.names[self.shown]
        if self.are_classes:
            return f"probability of {names[0]}" if len(names) == 1 else "probability"
        return f"predicted {names[0]}" if len(names) == 1 else "prediction"


def partial_effect(
    average: Callable[[NewRows, Background], Floats],
    background: Background,
    variables: Sequence[Hashable],
    points: int | None,
    outcomes: Outcomes,
) -> Effect:
    """`average` takes rows and their origin, and gives the mean and any bounds, (1 or 3, q)."""
    if len(set(variables)) != len(variables) or len(variables) not in (1, 2):
        raise ValueError(f"name one variable or two different ones, not {listing(variables)}")
    count = 50 // len(variables) if points is None else check_whole(points, "points", 2)
    grids = [background.grid(name, count) for name in variables]
    rows = thinned(background)
    with collect_warnings():  # They would be about rows that the user did not pass.
        values = [
            average(rows.with_values(dict(zip(variables, cell, strict=True))), rows)
            for cell in itertools.product(*grids)
        ]
    if np.isnan(values).any():
        warn(
            f"the effect of {listing(variables)} is NaN where it cannot be estimated, since it "
            "needs an aliased coefficient there, as in an empty cell. Pass only rows for which it "
            "can as data=."
        )
    table = np.moveaxis(np.array(values)[:, :, outcomes.shown], 0, -1)
    return Effect(
        variables=variables,
        grids=grids,
        are_factors=[background.is_factor(name) for name in variables],
        values=table.reshape(*table.shape[:2], *map(len, grids)),
        outcomes=outcomes.names[outcomes.shown],
        label=outcomes.axis_label,
        observed=[rows.frame[name] for name in variables],
    )


def effect_table(effect: Effect, outcomes: Outcomes) -> pd.DataFrame:
    levels = list(effect.grids)
    names = list(effect.variables)
    if len(effect.outcomes) > 1:
        levels.append(pd.Index(effect.outcomes, tupleize_cols=False))
        names.append("class" if outcomes.are_classes else "response")
    positions = np.indices([len(level) for level in levels]).reshape(len(levels), -1)
    columns = [level[where] for level, where in zip(levels, positions, strict=True)]
    columns += list(np.moveaxis(effect.values, 1, -1).reshape(len(effect.values), -1))
    names += ["prediction", "lower", "upper"][: len(effect.values)]
    table = pd.DataFrame(dict(enumerate(columns)))  # By position, as names may be repeated.
    return table.set_axis(pd.Index(names, tupleize_cols=False), axis=1)
