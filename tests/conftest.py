"""Small tables and a bare copy of the package, for any test."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fppr


@pytest.fixture
def xy():
    """100 rows of three standard normal predictors, and a smooth response with a little noise."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 3))
    return x, np.sin(x[:, 0] + x[:, 1]) + x[:, 2] ** 2 / 2 + 0.05 * rng.normal(size=100)


@pytest.fixture
def frame(xy):
    """The same as columns a, b, c and y, with a factor g and an index of text."""
    x, y = xy
    table = pd.DataFrame(x, columns=list("abc"), index=[f"r{i}" for i in range(100)])
    return table.assign(g=np.resize(["u", "v", "w"], 100), y=y)


@pytest.fixture
def install(tmp_path):
    """A copy of the package, with no compiled code."""
    source = Path(fppr.__file__).parent
    shutil.copytree(source, tmp_path / "fppr", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path
