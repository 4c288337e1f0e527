"""The data set of R's help page for ``ppr``."""

from __future__ import annotations

from importlib import resources

import numpy as np
import pandas as pd


def load_rock() -> pd.DataFrame:
    """Return R's ``rock`` data: the pores and permeability of 48 petroleum rock samples.

    Returns
    -------
    DataFrame
        `area` and `peri`, the area and perimeter of the pores in pixels; `shape`, perimeter
        over the root of area; `perm`, permeability in millidarcies.

    Notes
    -----
    The data are from BP Research, with image analysis by Ronit Katz, University of Oxford.

    Examples
    --------
    >>> import fppr
    >>> fppr.load_rock().shape
    (48, 4)
    """
    with resources.files(__package__).joinpath("rock.csv").open() as file:
        return pd.DataFrame(np.genfromtxt(file, delimiter=",", names=True))  # Rounds correctly.
