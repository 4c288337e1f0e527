"""Fits that R saved, and ours of the same calls, for the tests of `compare`."""

from pathlib import Path

import fppr

from ..reference import store

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
IN_R = EXAMPLES / "warpbreaks-fit.rds"
FORMULA = "breaks ~ wool * tension"


def compared(data, formula=FORMULA, **options):
    return fppr.compare(fppr.ppr(formula, data=data, nterms=1, **options), IN_R)


def report(found):
    return " ".join(str(found).split())


def rock():
    return fppr.load_rock().eval("area1 = area / 10000\nperi1 = peri / 10000")


def rock_fit(generation, **changes):
    """Return our fit of the rock data, and the path of R's."""
    path = store.folder(generation) / "rock.rds"
    options = {"nterms": 2, "max_terms": 5} | store.build(generation) | changes
    return fppr.ppr(fppr.read_rds(path).formula, data=rock(), **options), path
