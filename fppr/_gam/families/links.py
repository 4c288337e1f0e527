"""Links between the mean of the response, (q, n), and the linear predictor eta, (nlp, n)."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from functools import cache

import numpy as np
import scipy

from ..._base.arrays import Floats

_LARGEST_LOG = 300.0  # Keeps a far trial step finite, so that it is simply rejected.


class Link(ABC):
    """A link of one number to one number. Intervals are symmetric on the scale of eta."""

    name = "{}"  # Of eta, around the response's.
    limits = (-math.inf, math.inf)  # Of the mean, and of the response.

    @abstractmethod
    def eta(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def mean(self, eta: Floats) -> Floats: ...

    @abstractmethod
    def slopes(self, eta: Floats) -> Floats:
        """Return the mean's derivatives by eta: (q, nlp, n)."""

    def nlp(self, q: int) -> int:
        """Return nlp, for a mean of q rows."""
        return q

    def shown(self, nlp: int) -> Floats:
        """Return the combinations of eta's rows that curves and contributions show: (c, nlp)."""
        return np.eye(nlp)

    def unbounded(self, eta: Floats) -> tuple[Floats, Floats]:
        """Return each mean on the scale of its intervals, (q, n), and its slopes by eta."""
        return eta, np.ones((1, *eta.shape))

    def bounded(self, values: Floats) -> Floats:
        """Return the means that `unbounded` values stand for."""
        return self.mean(values)

    def moved(self, mean: Floats, step: Floats) -> Floats:
        """Add a step to a mean, on the scale of its intervals, so that it stays in range."""
        eta = self.eta(mean)
        return self.mean(eta + step / self.slopes(eta)[0])


class Identity(Link):
    def eta(self, mean: Floats) -> Floats:
        return mean

    def mean(self, eta: Floats) -> Floats:
        return eta

    def slopes(self, eta: Floats) -> Floats:
        return np.ones((1, *eta.shape))


class Log(Link):
    name = "log mean of {}"
    limits = (0.0, math.inf)

    def eta(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -_LARGEST_LOG, _LARGEST_LOG))

    def slopes(self, eta: Floats) -> Floats:
        return self.mean(eta)[None]


class LogOdds(Link):
    """The classes' log odds are orthonormal contrasts of eta, so that no class is special."""

    name = "log odds"
    limits = (0.0, 1.0)

    def contrasts(self, nlp: int) -> Floats:
        """Return (classes, nlp): Helmert's."""
        return _helmert(nlp + 1)

    def log_probabilities(self, eta: Floats) -> Floats:
        return scipy.special.log_softmax(self.contrasts(len(eta)) @ eta, axis=0)

    def eta(self, mean: Floats) -> Floats:
        return np.linalg.pinv(self.contrasts(len(mean) - 1)) @ np.log(np.maximum(mean, 1e-9))

    def mean(self, eta: Floats) -> Floats:
        return np.exp(self.log_probabilities(eta))

    def slopes(self, eta: Floats) -> Floats:
        contrasts = self.contrasts(len(eta))
        probabilities = self.mean(eta)
        return probabilities[:, None] * (contrasts[:, :, None] - contrasts.T @ probabilities)

    def nlp(self, q: int) -> int:
        return q - 1

    def shown(self, nlp: int) -> Floats:
        return self.contrasts(nlp)

    def unbounded(self, eta: Floats) -> tuple[Floats, Floats]:
        """Take the log odds of each class against the rest, which are nearly normal."""
        contrasts = self.contrasts(len(eta))
        gaps = contrasts[:, None] - contrasts  # From eta to each class's log odds against each.
        is_itself = np.eye(len(gaps), dtype=bool)[:, :, None]
        rivals = np.where(is_itself, -np.inf, -gaps @ eta)
        slopes = np.einsum("cdi,cda->cai", scipy.special.softmax(rivals, axis=1), gaps)
        return -scipy.special.logsumexp(rivals, axis=1), slopes

    def bounded(self, values: Floats) -> Floats:
        return scipy.special.expit(values)

    def moved(self, mean: Floats, step: Floats) -> Floats:
        mean = np.clip(mean, 1e-15, 1 - 1e-15)
        return self.bounded(scipy.special.logit(mean) + step / (mean * (1 - mean)))


class Logit(LogOdds):
    """eta is the log odds of the second of two classes."""

    def contrasts(self, nlp: int) -> Floats:
        return np.array([[-0.5], [0.5]])

    def log_probabilities(self, eta: Floats) -> Floats:
        of_likelier = -np.log1p(np.exp(-np.abs(eta)))
        return of_likelier + np.minimum(np.concatenate([-eta, eta]), 0)

    def shown(self, nlp: int) -> Floats:
        return np.eye(1)


@cache
def _helmert(classes: int) -> Floats:
    """Return orthonormal Helmert contrasts.

    Each class rises over those before it. SciPy's contrasts have the other sign.
    """
    return -scipy.linalg.helmert(classes).T
