"""A large import runs two processes beside its own. Here every import counts as large."""

import asyncio
import os
import sqlite3
from contextlib import closing

import psutil
import pytest
from msgspec.structs import replace

from anna_tui.service.derive import blame, registry
from anna_tui.service.imports import importer
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.recording import blocks
from anna_tui.service.search import search
from anna_tui.service.workspace import open_workspace
from anna_tui.store import word_index
from tests.support.transcripts import ClaudeLog, CodexLog
from tests.support.work import pytest_output

pytestmark = pytest.mark.slow

TABLES = ("sessions", "blocks", "versions", "contents", "turns", "edits", "tasks", "action_history", "files")


@pytest.fixture
def history(home):
    """The long one takes more than one batch."""
    folder = home / "history"
    long = ClaudeLog(folder / "long.jsonl", session="long")
    long.user("Raise the tax.")
    long.tool("Edit", {"file_path": "/srv/shop/tax.py", "old_string": "19", "new_string": "20"}, "Done.")
    long.tool("Bash", {"command": "pytest -q"}, pytest_output({"test_tax.py::test_rate": "assert 20 == 19"}))
    for number in range(3):
        long.tool("Bash", {"command": f"cat {number}.log"}, f"line {number} of a log\n" * 30_000)
    long.append("a damaged line\n")
    long.chat(2)
    os.utime(long.path, (2_000_000_000, 2_000_000_000))
    CodexLog(folder / "short.jsonl", session="short").message("user", "Hello.")
    (folder / "events.jsonl").write_text('{"event": "click"}\n')
    return folder


@pytest.fixture
async def alone(home, history, monkeypatch):
    """What one process makes of the history."""
    async with open_workspace(home / "alone.db") as other:
        outcome = await import_paths(other, [history]), await dump(other)
    monkeypatch.setattr(importer, "BYTES_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    return outcome


async def dump(workspace):
    return {table: await workspace.database.rows(f"SELECT * FROM {table}") for table in TABLES}


def side_processes():
    running = (each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE)
    return [each for each in running if "side_process" in " ".join(each.cmdline())]


async def test_the_side_processes_do_the_work_and_the_store_is_the_same(
    workspace, history, alone, monkeypatch
):
    monkeypatch.delattr(blocks, "summarize")
    monkeypatch.delattr(blame, "blame_since")
    memory, *others = registry.DERIVERS
    monkeypatch.setattr(registry, "DERIVERS", [replace(memory, step=None), *others])
    assert (await import_paths(workspace, [history]), await dump(workspace)) == alone
    assert alone[1]["edits"] and not side_processes()
    assert await workspace.database.column("SELECT verdict FROM breakages") == ["broke"]


async def test_the_import_does_the_work_of_side_processes_that_die(workspace, history, alone):
    killed = []

    def kill(done, total):
        for process in [] if killed else side_processes():
            process.kill()
            killed.append(process)

    report, stored = await import_paths(workspace, [history], kill), await dump(workspace)
    assert killed and report == alone[0]
    assert {**stored, "sessions": None} == {**alone[1], "sessions": None}  # but for their revisions


async def test_the_import_does_the_work_if_no_process_can_start(workspace, history, alone, monkeypatch):
    monkeypatch.setattr("sys.executable", "/nowhere/python")
    assert (await import_paths(workspace, [history]), await dump(workspace)) == alone


async def test_an_interrupted_import_leaves_no_process_and_the_next_one_finishes_it(
    workspace, history, alone
):
    def interrupt(done, total):
        if done == total:
            raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        await import_paths(workspace, [history], interrupt)
    assert not side_processes()
    await import_paths(workspace, [history])
    stored = await dump(workspace)
    assert [sorted(stored[table]) for table in ("edits", "tasks")] == [
        sorted(alone[1][table]) for table in ("edits", "tasks")
    ]


async def test_the_words_are_indexed_as_the_import_goes_and_all_by_its_end(
    workspace, history, alone, monkeypatch
):
    monkeypatch.setattr("anna_tui.service.imports.open_transcript.INDEXED_AT_ONCE", 3)
    indexed = []
    with closing(sqlite3.connect(workspace.database.path)) as store:
        sql = "SELECT count(*) FROM search_words ('tax')"
        await import_paths(workspace, [history], lambda *_: indexed.extend(store.execute(sql).fetchone()))
    assert indexed[0] and not await word_index.is_behind(workspace.database)


async def test_a_search_finds_what_an_interrupted_import_has_stored(workspace, history, alone):
    def interrupt(done, total):
        raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        await import_paths(workspace, [history], interrupt)
    assert await word_index.is_behind(workspace.database)
    assert "Raise the tax." in [hit.snippet for hit in await search(workspace, "raise")]
