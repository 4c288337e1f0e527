"""A result that holds a `ppr` model: a classifier, or a cross-validation."""

from __future__ import annotations

import abc
import os
from typing import Any

import pandas as pd

from .._base.arrays import Floats
from .._base.hints import NewRows, Seed
from .._inputs.model_data import ModelData
from .._results.effects import Outcomes
from .._results.scores import Scores
from .._results.with_terms import TermResult
from .sensitivity import Sensitivity


class Wrapper(TermResult):
    """A result that holds a model, and is read as that is unless it says otherwise."""

    def sensitivity(
        self,
        repeats: int = 20,
        random_state: Seed = 0,
        *,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Sensitivity:
        """Return `PPRModel.sensitivity` of the fit that this holds.

        Examples
        --------
        >>> import fppr
        >>> fppr.ppr_classify([1, 2, 8, 9], list("aabb"), nterms=1).sensitivity(2).is_stable
        True
        """
        return self._inner.sensitivity(repeats, random_state, n_jobs=n_jobs, progress=progress)

    @property
    @abc.abstractmethod
    def _inner(self) -> Any: ...

    @property
    def _data(self) -> ModelData:
        return self._inner._data

    def _write_for_r(self, path: str | os.PathLike[str]) -> None:
        self._inner.to_r(path)

    @property
    def _outcomes(self) -> Outcomes:
        return self._inner._outcomes

    def _arguments(self) -> dict[str, Any]:
        return self._inner._arguments()

    def _scores(self) -> Scores:
        return self._inner._scores()

    def _expected(self, new: NewRows | None) -> Floats:
        return self._inner._expected(new)

    def _tidy(self, level: float) -> pd.DataFrame:
        return self._inner._tidy(level)

    def _term_values(self, new: NewRows | None) -> tuple[Floats, pd.Index | None]:
        return self._inner._term_values(new)

    def _constant(self) -> Floats:
        return self._inner._constant()
