import pytest

from tests.support.reverts import LIST
from tests.support.steps import CALC, LiveWork


@pytest.fixture
async def work(workspace, project):
    files = {".gitignore": "__pycache__/\n*.db\n", "list.txt": LIST, "logo.png": b"\x89PNG\0one"}
    work = await LiveWork.start(workspace, project, CALC | files)
    work.ask("Tidy up.")
    return work
