"""A live R, for the tests that ask for one."""

import pytest

from .live import running_r


@pytest.fixture(scope="module")
def r():
    with running_r() as session:
        yield session
