"""Reading on the caller's thread gives what the usual way gives."""

import asyncio

import pytest

from anna_tui.errors import StoreError
from anna_tui.store.database import connect
from anna_tui.store.quick_reads import reading_quickly

COUNT = "SELECT count(*) FROM things"
LONG = """SELECT max(n) FROM (
    WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 99999) SELECT n FROM up
)"""


@pytest.fixture
async def quick(workspace):
    await workspace.database.run("CREATE TABLE things (n)")
    async with connect(workspace.database.path, 5) as usual:
        with reading_quickly(usual) as database:
            yield database


async def test_it_sees_what_others_have_committed_and_what_it_is_writing(quick, workspace):
    await workspace.database.run("INSERT INTO things VALUES (1)")
    async with quick.transaction():
        await quick.run("INSERT INTO things VALUES (2)")
        assert (await quick.value(COUNT), await asyncio.create_task(quick.value(COUNT))) == (2, 1)
    assert await quick.value(COUNT) == 2


async def test_a_reading_transaction_is_one_moment_for_its_own_task_alone(quick, workspace):
    async with quick.transaction(write=False):
        await workspace.database.run("INSERT INTO things VALUES (1)")
        assert (await quick.value(COUNT), await asyncio.create_task(quick.value(COUNT))) == (0, 1)
        assert await quick.value(LONG) == 99_999
    assert await quick.value(COUNT) == 1


async def test_a_long_query_lets_other_tasks_run(quick):
    other = asyncio.create_task(asyncio.sleep(0))
    assert await quick.value(LONG) == 99_999
    assert other.done()


async def test_a_fault_is_reported_as_usual(quick):
    with pytest.raises(StoreError, match="no such table"):
        await quick.value("SELECT * FROM nothing_here")
