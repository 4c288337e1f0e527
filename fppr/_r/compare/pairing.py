"""Finds, for each of R's rows, which of ours it is."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Container, Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from ..._base.arrays import Floats, Positions
from .evidence import Inputs, RFit, are_near

_Block = tuple[Floats, Floats]  # Our values and R's, each (k, rows).
_STEP = 1e-7  # Of a column's size. Values that differ by rounding nearly always share a step.


def pair_rows(ours: Inputs, theirs: RFit) -> Positions:
    """Return -1 for a row that we lack.

    Labels may have been reset and values may have changed, so the pairing by label, by position
    or by value wins under which most values agree.
    """
    blocks = list(_blocks(ours, theirs))
    n = theirs.data.nobs

    def agreement(partners: Positions) -> int:
        is_paired = partners >= 0
        near = (
            are_near(these[:, partners[is_paired]], other[:, is_paired]) for these, other in blocks
        )
        return sum(map(np.count_nonzero, near))

    labelled = list(by_label(ours.labels, theirs.rows.names))
    pairings = [partners for partners in labelled if agreement(partners)]
    if len(ours.labels) == n:
        pairings.append(np.arange(n))
    pairings += labelled
    best = max(map(agreement, pairings), default=0)
    if len(blocks) > 1 or 2 * best <= n:  # Alone, a response with ties can mislead.
        by_value = _by_value(blocks, n)
        if not pairings or 2 * np.count_nonzero(by_value >= 0) > min(n, len(ours.labels)):
            pairings.append(by_value)
    return max(pairings, key=agreement)


def _blocks(ours: Inputs, theirs: RFit) -> Iterator[_Block]:
    if ours.x is not None and theirs.directions.size:
        yield theirs.project(ours.x), theirs.projections
    if len(ours.y) == len(theirs.data.y):
        yield ours.y, theirs.data.y


def by_label(labels: pd.Index, names: list[str]) -> Iterator[Positions]:
    """Yield the ways to pair rows by their labels.

    R counts rows from 1, but numbers may also be labels of their own.
    """
    for shifted in [labels + 1, labels] if labels.dtype.kind in "iu" else [labels]:
        spelled = pd.Index(list(map(str, shifted)))
        if names and spelled.is_unique and len(set(names)) == len(names):
            yield spelled.get_indexer(names)


def _by_value(blocks: list[_Block], n: int) -> Positions:
    """Pair rows that agree in everything; then, of the rest, those that one block tells apart."""
    partners = np.full(n, -1)
    keys = list(map(_keys, blocks))
    if keys:
        these, other = (list(zip(*side, strict=True)) for side in zip(*keys, strict=True))
        _pair_alike(partners, these, other, set(other))
    for ours, theirs in keys:
        here, there = Counter(ours), Counter(theirs)
        telling = {key for key in there if here[key] == there[key] == 1}
        _pair_alike(partners, ours, theirs, set(there) if here == there else telling)
    return partners


def _pair_alike(
    partners: Positions,
    ours: Sequence[Hashable],
    theirs: Sequence[Hashable],
    keys: Container[Hashable],
) -> None:
    """Give partners to R's rows that lack one. Rows that are alike keep their order."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for row in np.setdiff1d(np.arange(len(ours)), partners).tolist():
        waiting[ours[row]].append(row)
    for row in np.flatnonzero(partners < 0).tolist():
        if theirs[row] in keys and waiting[theirs[row]]:
            partners[row] = waiting[theirs[row]].popleft()


def _keys(block: _Block) -> tuple[list[bytes], list[bytes]]:
    step = _STEP * np.abs(block[1]).max(axis=1, keepdims=True)
    step[step == 0] = 1.0
    these, other = ([row.tobytes() for row in (np.rint(values / step) + 0.0).T] for values in block)
    return these, other
