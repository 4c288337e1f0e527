"""Registers the parts of a penalised fit with the file format."""

from __future__ import annotations

import math

from ..._storage.checks import require_finite, require_that
from ..._storage.records import register
from .basis import SIZE, Basis
from .curves import combinations
from .fit import GamFit, GamOptions
from .inference import Posterior
from .terms import Terms


def _check_loaded(fit: GamFit) -> None:
    posterior, (n, p) = fit.posterior, fit.data.x.shape
    m, k = len(posterior.edf), combinations(fit).shape[1]
    size, pieces = m * (p + SIZE * k) + k, posterior.basis.knots.size + 1
    require_finite(fit, offset=(n,))
    require_finite(posterior.terms, directions=(m, p), coefficients=(k, 1 + m * SIZE))
    require_finite(posterior, covariance=(size, size), ranges=(m, 2), centres=(m, SIZE), edf=(m,))
    require_finite(posterior.basis, knots=(SIZE + 1,), table=(pieces, 4, SIZE))
    require_finite(posterior.scaling, centre=(p,))
    require_finite(posterior.scaling, least=math.ulp(0), scale=(p,))
    require_that(posterior.scale > 0 and posterior.degrees > 0, "its scale is invalid")
    require_that(
        not fit.classes or len(fit.classes.labels) == len(fit.data.y), "its classes differ"
    )


def register_gam_parts() -> None:
    register("gam-fit", GamFit, check=_check_loaded)
    register("gam-options", GamOptions)
    register("posterior", Posterior)
    register("terms", Terms)
    register("basis", Basis)
