"""Compares the version of R, and the options."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..._inputs.options import read_options
from ..._inputs.training_data import Training
from ..._numerics.fit_options import Options
from .evidence import Finding, RFit, evaluated

_OF_SMOOTHER = {"supsmu": ("bass", "span"), "spline": ("df",), "gcvspline": ("gcvpen",)}
_WORTH_TRYING = {"optlevel": range(4), "sm_method": list(_OF_SMOOTHER), "bass": range(11)}


def compare_versions(data: Training, options: Options, theirs: RFit) -> list[Finding]:
    """Versions that give the same arithmetic are as one."""
    version = theirs.options.r_version
    if options.constants == theirs.options.constants:
        again = evaluated(data.call._replace(r=theirs.options.r)) if data.call else None
        if again is None or np.array_equal(again.x, data.x):
            return []
    text = (
        f"R {version} saved its fit, and this one follows R {options.r_version}. "
        f"Pass r_version={version!r}."
    )
    return [Finding("r_version", text)]


def options_of_r(options: Options, theirs: RFit) -> Options:
    """Return R's options, with ours where R's call has only a variable's name."""
    unknown = set(theirs.data.unknown or ()) & set(Options._fields)
    kept = {name: getattr(options, name) for name in (*unknown, "standardize")}
    if "sm_method" in unknown and not theirs.solution.edf.any():  # Only splines have an edf.
        kept["sm_method"] = "supsmu"
    return theirs.options._replace(**kept)


def compare_options(ours: Options, theirs: Options) -> list[Finding]:
    """An option of another smoother makes no difference."""
    own = _OF_SMOOTHER.get(theirs.sm_method, ())
    names = ("nterms", "max_terms", "optlevel", "sm_method", *own, "standardize")
    here, there = (each._replace(max_terms=each.most_terms)._asdict() for each in (ours, theirs))
    differing = [name for name in names if here[name] != there[name]]
    if not differing:
        return []
    used, wanted = (", ".join(f"{n}={each[n]!r}" for n in differing) for each in (here, there))
    return [Finding("options", f"This fit has {used}. For R's, pass {wanted}.")]


def guesses(options: Options, theirs: RFit) -> Iterator[Options]:
    """Yield other values of the options that R did not keep, one at a time."""
    for name in theirs.data.unknown or ():
        for value in _WORTH_TRYING.get(name, ()):
            if value != getattr(options, name):
                yield read_options({name: value}, options)
