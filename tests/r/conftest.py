import pytest

import fppr

from .fits import EXAMPLES


@pytest.fixture
def data():
    """R's warpbreaks."""
    return fppr.read_r_data(EXAMPLES / "warpbreaks.rds")
