import pytest

from tests.faults.processes import Children


@pytest.fixture
def children():
    with Children() as started:
        yield started
