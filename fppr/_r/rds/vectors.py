"""Reads one of R's vectors as its class means it. A class that is not known here is refused."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._base.text import listing
from . import times
from .r_objects import RObject

PLAIN_KINDS = ("REAL", "INT", "LGL", "STR")

# The classes whose values are their bare numbers: a difftime in its units, a Duration in seconds.
_BARE = {
    "numeric", "double", "integer", "logical", "character", "matrix", "array", "AsIs", "table",
    "xtabs", "ts", "mts", "poly", "ns", "bs", "basis", "difftime", "hms", "Duration", "labelled",
    "haven_labelled", "vctrs_vctr",
}  # fmt: skip


def read_vector(vector: RObject, what: str) -> ArrayLike:
    classes = vector.classes
    known = next((_READERS[name] for name in classes if name in _READERS), None)
    unknown = [name for name in classes if name not in _BARE]
    if not known and unknown and vector.kind != "STR":
        raise ValueError(
            f"{what} has the class {listing(unknown)}, whose meaning fppr does not know. In R, "
            "drop it or make it a plain vector, as with as.numeric."
        )
    if not known and vector.kind not in PLAIN_KINDS:
        problem = "is a list" if vector.kind == "VEC" else "is not numbers, text or logicals"
        raise ValueError(f"{what} {problem}. In R, drop it or make it a plain vector.")
    try:
        return (known or _bare)(vector)
    except (ValueError, LookupError) as error:
        raise ValueError(f"{what}: {error}") from error


def _bare(vector: RObject) -> ArrayLike:
    if vector.kind == "STR":
        return np.where(vector.are_missing(), np.nan, np.array(vector.texts(), object))
    numbers = vector.flat_numbers()
    missing = np.isnan(numbers)
    if vector.kind == "LGL":
        return pd.arrays.BooleanArray(numbers == 1, missing) if missing.any() else numbers == 1
    return numbers if vector.kind == "REAL" or missing.any() else numbers.astype(np.int64)


def _factor(vector: RObject) -> pd.Categorical:
    codes = np.nan_to_num(vector.flat_numbers()).astype(np.intp) - 1
    levels = pd.Index(vector.attribute("levels").texts(), dtype=str)
    return pd.Categorical.from_codes(codes, levels, "ordered" in vector.classes)


def _long_integers(vector: RObject) -> ArrayLike:
    """Return the integers that the package bit64 keeps in the bits of doubles."""
    integers = vector.numbers().ravel(order="F").view(np.int64)
    missing = integers == np.iinfo(np.int64).min
    return pd.arrays.IntegerArray(integers, missing) if missing.any() else integers


def _without_missing_codes(vector: RObject) -> pd.Series:
    """Make SPSS's missing codes missing.

    haven keeps the codes that an SPSS file declares missing, and R takes them for NA.
    """
    values = pd.Series(_bare(vector))
    if codes := vector.attribute("na_values"):
        values = values.mask(values.isin(pd.Series(_bare(codes))))
    if ends := vector.attribute("na_range"):
        values = values.mask(values.between(*pd.Series(_bare(ends))))
    return values


_READERS: dict[str, Callable[[RObject], ArrayLike]] = {
    "factor": _factor,
    "Date": times.dates,
    "POSIXct": times.instants,
    "POSIXlt": times.clock_times,
    "Period": times.period_lengths,
    "integer64": _long_integers,
    "haven_labelled_spss": _without_missing_codes,
    "labelled_spss": _without_missing_codes,
}
