"""Compares the version of R, its platform, and the options."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..._inputs.options import read_options
from ..._inputs.training_data import Training
from ..._numerics.fit_options import Options
from ..._numerics.r_build import PLATFORMS, RBuild
from ..rds.fits import fusings
from .evidence import Finding, RFit, evaluated

_OF_SMOOTHER = {"supsmu": ("bass", "span"), "spline": ("df",), "gcvspline": ("gcvpen",)}
_WORTH_TRYING = {"optlevel": range(4), "sm_method": list(_OF_SMOOTHER), "bass": range(11)}


def compare_versions(data: Training, options: Options, theirs: RFit) -> list[Finding]:
    """Report a version of R that differs, unless its arithmetic is the same."""
    changed = options._replace(r_version=theirs.options.r_version)
    again = evaluated(data.call._replace(r=changed.r)) if data.call else None
    has_same_columns = again is None or np.array_equal(again.x, data.x)
    if has_same_columns and options.constants == changed.constants:
        return []
    return [other_version(options, theirs.options)]


def other_version(ours: Options, theirs: Options) -> Finding:
    version = theirs.r_version
    text = f"This fit follows R {ours.r_version}, and not R {version}. Pass r_version={version!r}."
    return Finding("r_version", text, is_rounding=True)


def possible_platforms(options: Options, theirs: RFit) -> list[str]:
    """List the platforms on which R may have run.

    No file of R's names its platform, but its sums show whether it fused. Ours comes first.
    """
    if not theirs.is_from_r:
        return [theirs.options.r_platform]
    solution = theirs.solution
    possible = fusings(solution.model, theirs.rows.projections, solution.fitted)
    names = dict.fromkeys([options.r_platform, theirs.options.r_platform, *PLATFORMS])
    return [name for name in names if RBuild(platform=name).is_fused in possible]


def compare_platforms(options: Options, theirs: RFit) -> list[Finding]:
    if options.r_platform == theirs.options.r_platform:
        return []
    return [other_platform(options, theirs.options, is_guessed=theirs.is_from_r)]


def other_platform(ours: Options, theirs: Options, is_guessed: bool) -> Finding:
    platform = theirs.r_platform
    text = (
        f"This fit follows R on {ours.r_platform}, and the other was rounded as on {platform}. "
        f"Pass r_platform={platform!r}, also to any call of read_csv or evaluate."
    )
    if is_guessed and platform == "apple-silicon" and not ours.r.is_fused:
        text += " If that R ran on Arm Linux, which mostly rounds alike, pass 'arm-linux'."
    return Finding("r_platform", text, is_rounding=True)


def unknown_options(theirs: RFit) -> list[str]:
    """Name the options for which R's call has only a variable's name."""
    return [name for name in theirs.data.unknown or () if name in Options._fields]


def options_of_r(options: Options, theirs: RFit) -> Options:
    """Return R's options, with ours for those that it did not keep."""
    kept = {name: getattr(options, name) for name in unknown_options(theirs)}
    if "sm_method" in kept and not theirs.solution.edf.any():  # Only splines have an edf.
        kept["sm_method"] = "supsmu"
    return theirs.options._replace(**kept)


def compare_options(ours: Options, theirs: Options) -> list[Finding]:
    """Report the options that differ, except those of a smoother that is not used."""
    of_smoother = _OF_SMOOTHER.get(theirs.sm_method, ("degree",))
    names = ("nterms", "max_terms", "optlevel", "sm_method", *of_smoother, "standardize")
    here, there = (each._replace(max_terms=each.most_terms)._asdict() for each in (ours, theirs))
    differing = [name for name in names if here[name] != there[name]]
    if not differing:
        return []
    used, wanted = (", ".join(f"{n}={each[n]!r}" for n in differing) for each in (here, there))
    return [Finding("options", f"This fit has {used}. For R's, pass {wanted}.")]


def guesses(options: Options, names: list[str]) -> Iterator[Options]:
    """Yield other values of some options, one at a time."""
    for name in names:
        for value in _WORTH_TRYING.get(name, ()):
            if value != getattr(options, name):
                yield read_options({name: value}, options)


def single_changes(options: Options) -> Iterator[Options]:
    """Yield the options with one changed, in the ways that a port most often gets wrong."""
    yield from guesses(options, list(_WORTH_TRYING))
    yield options._replace(standardize=not options.standardize)
    yield options._replace(span=0.0)
    for nterms in range(1, options.nterms + 3):
        most = options.max_terms and max(options.max_terms, nterms)
        yield options._replace(nterms=nterms, max_terms=most)
    for most in range(options.nterms, options.most_terms + 4):
        yield options._replace(max_terms=most)
