"""Members that are `ppr` fits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import check_flag
from .._base.arrays import Floats, Positions
from .._base.hints import Configurations
from .._base.warnings import collect_warnings
from .._inputs.options import read_options
from .._inputs.training_data import Columns, Training, near_one
from .._numerics.direction import StepSpace, conjugate_gradients, normal_equations, padded
from .._numerics.fit_options import Options
from .._numerics.standardising import Scaling
from .._numerics.sum_of_ridges import RidgeSum
from .._ppr.fitting import fit_path
from .insight import MemberTerms

DEFAULTS: Configurations = (
    {"nterms": 1, "sm_method": "spline", "df": 3, "shrink": True, "extrapolate": True},
    {"nterms": 1, "sm_method": "spline", "df": 2, "extrapolate": True},
    {"nterms": 2, "sm_method": "poly", "degree": 2},
    {"nterms": 2, "sm_method": "spline", "df": 4},
    {"nterms": 3, "max_terms": 6},
    {"nterms": 5, "max_terms": 6, "sm_method": "spline", "df": 6},
)
_KNOTS = 256  # For each ridge function, so that an ensemble does not grow with n.


class Configuration(NamedTuple):
    options: Options
    shrink: bool  # Whether directions are confined to those of ridge regression.
    extrapolate: bool  # Whether ridge functions go on rising beyond the training rows.

    @classmethod
    def read(cls, given: dict[str, Any]) -> Configuration:
        flags = [check_flag(given.pop(name, False), name) for name in ("shrink", "extrapolate")]
        options = read_options(given, Options(nterms=1, standardize=True))
        if not (options.standardize and options.optlevel):
            raise ValueError("configurations cannot set standardize=False or optlevel=0")
        return cls(options, *flags)

    @property
    def searches(self) -> bool:
        """Whether its directions are found in the data, as `ppr`'s always are."""
        return True

    def __str__(self) -> str:
        extras = [f"{name}=True" for name in ("shrink", "extrapolate") if getattr(self, name)]
        return ", ".join(self.options._replace(standardize=False).as_arguments() + extras)


class PprMembers(NamedTuple):
    """The data, as a worker needs them."""

    data: Training

    def jobs(
        self, rows: Sequence[Positions], kinds: Sequence[Configuration], rng: np.random.Generator
    ) -> list[tuple[object, ...]]:
        return [(self, own, kind) for own in rows for kind in kinds]

    def fit(self, rows: Positions, kind: Configuration) -> RidgeSum:
        sample = self.data.rows(rows)
        relative = sample.weights / sample.weights.max()  # Smoothers are not free of their scale.
        sample = sample._replace(weights=relative / relative.mean())
        scaling = Scaling.learn(sample.x, sample.weights)  # The same for all members of a split.
        fit = _fit_shrunken if kind.shrink else _fit
        return _extended(fit(sample, kind.options, scaling).pooled(_KNOTS), kind.extrapolate)

    def combined(self, members: Sequence[RidgeSum], shares: Floats) -> RidgeSum:
        """Add up the members of one split, which share their scaling and mean, into one model."""
        used = [(member, share) for member, share in zip(members, shares, strict=True) if share > 0]
        return RidgeSum(
            np.vstack([member.directions for member, _ in used]),
            np.vstack([share * member.ys * member.loadings for member, share in used]),
            np.vstack([member.knots for member, _ in used]),
            np.vstack([member.values for member, _ in used]),
            members[0].yb,
            1.0,
            members[0].scaling,
        ).owned()

    def terms(self, member: RidgeSum) -> MemberTerms:
        return MemberTerms(
            member.directions, (near_one(self.data.ww) * member.loadings**2).sum(axis=1)
        )


def _fit(data: Training, options: Options, scaling: Scaling | None) -> RidgeSum:
    return fit_path(data, options, [options.nterms], scaling=scaling)[0].model


def _fit_shrunken(data: Training, options: Options, scaling: Scaling) -> RidgeSum:
    """Fit to the projections on each response's ridge-regression direction.

    With few rows for its columns, a direction that least squares is free to choose is mostly
    noise. einsum, unlike BLAS, sums in one order however many threads a worker has.
    """
    x = scaling.apply(data.x)
    basis = np.array([_ridge_regression(x, y, data.weights) for y in data.y])
    names = Columns(data.responses.names, True)
    reduced = data._replace(x=np.einsum("ip,qp->iq", x, basis), predictors=names)
    with collect_warnings():  # They would speak of the projections; other members speak of x.
        model = _fit(reduced, options._replace(standardize=False), None)
    return model._replace(
        directions=np.einsum("mq,qp->mp", model.directions, basis), scaling=scaling
    )


def _ridge_regression(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Return the coefficients, at length 1, under a penalty of 2p/n. The weights average 1."""
    n, p = x.shape
    space = StepSpace.allocate(p)
    direction = np.empty(p)
    y = y / (np.abs(y).max() or 1.0)
    normal_equations(padded(x), weights, False, float(n), np.ones(n), y - y.mean(), space)
    space.diagonal[:] += 2 * p / n
    conjugate_gradients(space, direction)
    length = np.sqrt((direction**2).sum())
    return direction / length if 0 < length < np.inf else np.full(p, p**-0.5)


def _extended(model: RidgeSum, extrapolate: bool) -> RidgeSum:
    """Add a knot half the range beyond each end: on the chord's slope, or else level."""
    reach = model.knots[:, -1:] / 2 - model.knots[:, :1] / 2
    rise = (model.values[:, -1:] - model.values[:, :1]) / 2 * extrapolate
    return model._replace(
        knots=np.hstack([model.knots[:, :1] - reach, model.knots, model.knots[:, -1:] + reach]),
        values=np.hstack([model.values[:, :1] - rise, model.values, model.values[:, -1:] + rise]),
    )
