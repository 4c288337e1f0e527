import pytest

from .r_session import RSession


@pytest.fixture(scope="module")
def r():
    with RSession(time_limit=30) as session:
        session.version = session.call("describe")["version"][0]
        yield session
