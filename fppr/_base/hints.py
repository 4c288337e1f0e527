"""The types of the public functions' arguments, so that an editor completes and checks a call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict, Union

import numpy as np


class SupportsArray(Protocol):
    """An array, a column or a table of numpy, pandas, polars or Arrow."""

    def __array__(self) -> object: ...


class Splitter(Protocol):
    """One of scikit-learn's ways to make folds."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[Data, Data]]: ...


class ContrastCoding(Protocol):
    """One of formulaic's contrasts."""

    def get_coding_matrix(self, levels: Any, /) -> object: ...


# A mapping's keys are `Any` because the type of a key must match exactly.
Data = SupportsArray | Sequence[object]
Frame = SupportsArray | Mapping[Any, object]
NewRows = Data | Frame
PerRow = Data | str  # A value for each row or, with a formula, a column's name.
Subset = Data | str | slice
Folds = int | PerRow | Splitter | Iterable[tuple[Data, Data]]
Seed = Union[int, np.integer, "np.random.Generator", "np.random.RandomState", None]
TermPair = Sequence[int]
Grid = Mapping[str, object] | Sequence[Mapping[str, object]]
Configurations = Sequence[Mapping[str, object]]

ContrastScale = Literal["difference", "ratio", "odds"]
Decision = Literal["risk", "argmax"]
NaAction = Literal["omit", "exclude", "fail", "na.omit", "na.exclude", "na.fail"]
OptLevel = Literal[0, 1, 2, 3]
Rule = Literal["best", "one_se"]
SmootherName = Literal["supsmu", "spline", "gcvspline", "gcv", "poly"]
Span = float | Literal["cv"]
TaskName = Literal["auto", "regression", "classification"]

BaseName = Literal["ppr", "gam"]
Weighting = Literal["corrected", "friedman"]
ContrastName = Literal[
    "contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS",
    "treatment", "sum", "helmert", "poly", "SAS",
]  # fmt: skip
PlotKind = Literal[
    "terms", "residuals", "gofn", "classes", "calibration", "errors", "importance",
    "effects", "surface",
]  # fmt: skip

_Numbers = SupportsArray | Sequence[float]
ClassWeights = Literal["balanced"] | Mapping[Any, float]
Contrasts = Mapping[str, ContrastName | ContrastCoding | SupportsArray | Sequence[_Numbers | float]]
ResponseWeights = Literal["inverse-variance"] | float | _Numbers | Mapping[Any, float]


class SmoothingOptions(TypedDict, total=False):
    """The options of `fppr.ppr` apart from its numbers of terms."""

    optlevel: OptLevel
    sm_method: SmootherName
    bass: float
    span: Span
    df: float
    gcvpen: float
    degree: int
    standardize: bool
    r_version: str
    r_platform: str


class FitOptions(SmoothingOptions, total=False):
    max_terms: int | None


class DataChanges(TypedDict, total=False):
    """What `update` can change of any model's data."""

    x: Data
    y: Data
    weights: PerRow | None
    data: Frame
    subset: Subset | None
    na_action: NaAction
    contrasts: Contrasts | None


class Changes(FitOptions, DataChanges, total=False):
    """The arguments of `fppr.PPRModel.update`."""

    nterms: int
    ww: ResponseWeights | None
    trace: bool
