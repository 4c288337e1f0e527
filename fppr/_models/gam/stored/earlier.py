"""Reads the posterior of release 0.2, whose terms shared one basis, as today's record."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...._base.arrays import Floats
from ...._numerics.scaling import Scaling
from ...._storage.checks import require_finite
from ..basis import Basis
from . import records
from .predictor import Predictor
from .summands import Intercept, Ridge, Summand


class Rectangles(NamedTuple):
    """The parameters of all the terms. Their covariance lists one array, and then the other."""

    directions: Floats  # (m, p)
    coefficients: Floats  # (k, 1 + m * size): the intercept, and then each curve.


class SharedBasisPosterior:
    """Making one gives a `records.Posterior`, whether a file or a pickle asks."""

    def __new__(  # type: ignore[misc]
        cls,
        terms: Rectangles,
        covariance: Floats,
        basis: Basis,
        scaling: Scaling,
        ranges: Floats,
        centres: Floats,
        edf: Floats,
        total_edf: float,
        scale: float,
        degrees: float,
    ) -> records.Posterior:
        m, p = terms.directions.shape
        k = len(terms.coefficients)
        require_finite(terms, coefficients=(k, 1 + m * basis.size))
        places = m * p + np.arange(terms.coefficients.size).reshape(k, -1)
        if covariance.shape != (m * p + places.size,) * 2:
            raise ValueError("its array covariance does not fit the others")

        summands: list[Summand] = [Intercept(terms.coefficients[:, :1].copy())]
        order = [places[:, 0]]
        for j, direction in enumerate(terms.directions):
            own = slice(1 + j * basis.size, 1 + (j + 1) * basis.size)
            curve = terms.coefficients[:, own].copy()
            summands.append(Ridge(curve, np.arange(p), direction, basis, ranges[j], centres[j]))
            order += [j * p + np.arange(p), places[:, own].ravel()]
        positions = np.concatenate(order)
        return records.Posterior(
            predictor=Predictor(summands),
            covariance=covariance[np.ix_(positions, positions)],
            scaling=scaling,
            edf=np.append(float(k), edf),
            total_edf=total_edf,
            scale=scale,
            degrees=degrees,
        )


# The names by which pickles ask for them.
Terms = Rectangles
Posterior = SharedBasisPosterior
