"""The functions of a fit that tables and figures show, each with its derivatives by theta."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from ..._base.arrays import Floats
from .blocks import blocks
from .families.links import Link
from .stored.summands import Predictor


class Quantity(Protocol):
    def value(self, predictor: Predictor) -> Floats:
        """Return a table of numbers, (c, n)."""

    def gradients(self, predictor: Predictor) -> Iterator[Floats]:
        """Yield their derivatives, (c, parameters, block), for consecutive blocks of the n."""


class Means(NamedTuple):
    """Each row's mean, on the scale of the link's intervals."""

    x: Floats
    offset: Floats
    link: Link

    def value(self, predictor: Predictor) -> Floats:
        eta = predictor.eta(self.x) + self.offset
        by_block = [self.link.unbounded(eta[:, rows])[0] for rows in blocks(eta.shape[1])]
        return np.hstack(by_block)

    def gradients(self, predictor: Predictor) -> Iterator[Floats]:
        eta = predictor.eta(self.x) + self.offset
        for rows in blocks(eta.shape[1]):
            jacobian = predictor.jacobian(self.x[:, rows])
            yield np.array(list(map(jacobian.times, self.link.unbounded(eta[:, rows])[1])))


class Average(NamedTuple):
    """The weighted average of the rows' means: (q, 1)."""

    x: Floats
    offset: Floats
    link: Link
    weights: Floats

    def value(self, predictor: Predictor) -> Floats:
        return self.link.mean(predictor.eta(self.x) + self.offset) @ self.weights[:, None]

    def gradients(self, predictor: Predictor) -> Iterator[Floats]:
        slopes = self.link.slopes(predictor.eta(self.x) + self.offset) * self.weights
        total = np.zeros((len(slopes), predictor.theta.size))
        for rows in blocks(self.weights.size):
            jacobian = predictor.jacobian(self.x[:, rows])
            total += list(map(jacobian.gradient, slopes[:, :, rows]))
        yield total[:, :, None]


class CurveValues(NamedTuple):
    """One term's curve at projections u, less its training mean."""

    place: int  # Among the summands.
    u: Floats
    shown: Floats  # The combinations of eta's rows.

    def value(self, predictor: Predictor) -> Floats:
        ridge = predictor.terms[self.place]
        return self.shown @ ridge.coefficients @ ridge.centred_basis(self.u)

    def gradients(self, predictor: Predictor) -> Iterator[Floats]:
        ridge = predictor.terms[self.place]
        end = predictor.spans[self.place].stop
        for rows in blocks(self.u.size):
            design = ridge.centred_basis(self.u[rows])
            gradients = np.zeros((len(self.shown), predictor.theta.size, design.shape[1]))
            gradients[:, end - ridge.coefficients.size : end] = np.kron(
                self.shown[:, :, None], design
            )
            yield gradients


class Entries(NamedTuple):
    """One term's direction: (1, its columns)."""

    place: int

    def value(self, predictor: Predictor) -> Floats:
        return predictor.terms[self.place].direction[None]

    def gradients(self, predictor: Predictor) -> Iterator[Floats]:
        p = predictor.terms[self.place].direction.size
        yield np.eye(predictor.theta.size, p, -predictor.spans[self.place].start)[None]
