"""Tasks share one connection, and other processes share its file."""

import asyncio
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from anna_tui.errors import StoreError
from anna_tui.store.database import connect

COUNT = "SELECT count(*) FROM things"
ADD = "INSERT INTO things VALUES (1)"
FOR_EVER = 600


@pytest.fixture
async def database(workspace):
    await workspace.database.run("CREATE TABLE things (n)")
    workspace.database.set_lock_timeout(FOR_EVER)
    return workspace.database


@pytest.fixture
def other(database):
    """Another program's connection."""
    with closing(sqlite3.connect(database.path, isolation_level=None)) as connection:
        yield connection


async def test_another_task_sees_nothing_of_a_transaction_that_fails(database):
    with pytest.raises(LookupError):
        async with database.transaction():
            await database.run(ADD)
            reading = asyncio.create_task(database.value(COUNT))
            assert await database.value(COUNT) == 1
            raise LookupError
    assert await reading == 0


async def test_a_reading_transaction_is_one_moment(database, other):
    async with database.transaction(write=False):
        before = await database.value(COUNT)
        other.execute(ADD)
        assert await database.value(COUNT) == before == 0
    assert await database.value(COUNT) == 1


async def test_reading_goes_on_while_a_write_waits_for_a_lock(database, other):
    other.execute("BEGIN IMMEDIATE")
    writing = asyncio.create_task(database.run(f"{ADD} RETURNING n"))
    for _ in range(20):
        async with database.transaction(write=False):
            assert await database.value(COUNT) == 0
    other.rollback()
    assert await writing == [(1,)]


async def test_a_write_that_waits_can_be_cancelled(database, other):
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(database.run(ADD), 0.05)
    other.rollback()
    await database.run(ADD)
    assert await database.value(COUNT) == 1


async def test_a_transaction_that_is_cancelled_at_any_step_is_all_or_nothing(database, other):
    async def add_two():
        async with database.transaction():
            await database.run(ADD)
            await database.run(ADD)

    for steps in count():
        writing = asyncio.create_task(add_two())
        for _ in range(steps):
            await asyncio.to_thread(int)  # about as long as a statement takes
        while writing.cancel():  # also while it rolls back
            await asyncio.sleep(0)
        assert await database.value(COUNT) % 2 == 0
        other.execute("BEGIN IMMEDIATE")  # no lock is left
        other.rollback()
        if not writing.cancelled():
            break
    assert writing.exception() is None and await database.value(COUNT) >= 2


async def test_a_commit_waits_for_a_reader_of_a_copy_that_has_no_write_ahead_log(database, tmp_path):
    await database.rows("VACUUM INTO ?", str(copy := tmp_path / "copy.db"))
    async with connect(copy, FOR_EVER) as copied:
        with closing(sqlite3.connect(copy, isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute(COUNT).fetchall()
            async with copied.transaction():
                await copied.run(ADD)
                asyncio.get_running_loop().call_later(0.05, reader.rollback)
        assert await copied.value(COUNT) == 1


async def test_a_lock_that_outlasted_one_write_is_not_waited_for_again(database, other):
    other.execute("BEGIN IMMEDIATE")
    for seconds in (0.01, FOR_EVER):
        database.set_lock_timeout(seconds, after_failure=0)
        with pytest.raises(StoreError, match="database is locked"):
            await database.run(ADD)
    other.rollback()
    await database.run(ADD)
    other.execute("BEGIN IMMEDIATE")
    asyncio.get_running_loop().call_later(0.05, other.rollback)
    await database.run(ADD)  # a new lock gets the whole wait
    assert await database.value(COUNT) == 2


async def test_a_fault_names_its_cause(database):
    with pytest.raises(StoreError, match="no such table"):
        await database.value("SELECT * FROM nothing_here")
