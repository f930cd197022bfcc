import pytest

from tests.support.pair import started_pair


@pytest.fixture
def pair(tmp_path, mail):
    with started_pair(tmp_path, mail) as started:
        yield started
