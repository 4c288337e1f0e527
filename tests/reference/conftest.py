"""A live R, for the tests that ask for one."""

from pathlib import Path

import pytest

from support.r_session import RSession


@pytest.fixture(scope="module")
def r():
    with RSession(Path(__file__).parent, time_limit=30) as session:
        session.version = session.call("describe")["version"][0]
        yield session
