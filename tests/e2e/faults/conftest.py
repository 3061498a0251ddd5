import pytest

from tests.e2e.faults.processes import Children


@pytest.fixture
def children():
    with Children() as started:
        yield started
