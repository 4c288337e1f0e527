"""Projection pursuit regression with R's results, to the last bit."""

from ._model import PPRModel
from ._ppr import ppr
from ._report import Summary
from ._rock import load_rock
from ._warnings import PPRWarning
from .supsmu import Smooth, supsmu

__version__ = "0.1.0"

__all__ = ["PPRModel", "PPRWarning", "Smooth", "Summary", "load_rock", "ppr", "supsmu"]
