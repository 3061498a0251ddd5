import asyncio
import sqlite3

import pytest

from anna_tui.errors import StoreError
from anna_tui.service.recording import block_ids
from anna_tui.service.workspace import open_workspace
from anna_tui.store import blocks, leases, schema
from tests.support.transcripts import ClaudeLog


async def test_only_one_of_several_first_runs_makes_the_store(project):
    async def is_new():
        async with open_workspace(project / "a.db") as workspace:
            return workspace.is_new

    assert sorted(await asyncio.gather(*(is_new() for _ in range(6)))) == [False] * 5 + [True]


def test_migrations_are_numbered_without_gaps():
    assert [int(file.name[:3]) for file in schema.MIGRATIONS] == list(range(1, len(schema.MIGRATIONS) + 1))


async def test_a_migration_that_fails_leaves_the_store_as_it_was(workspace, project, monkeypatch):
    (broken := project / "999_broken.sql").write_text("CREATE TABLE half (a);\nNOT SQL;\n")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, broken])
    with pytest.raises(StoreError):
        await workspace.database.migrate()
    assert not await workspace.database.rows("SELECT * FROM sqlite_master WHERE name = 'half'")


async def test_a_store_from_a_newer_anna_is_refused_untouched(project):
    connection = sqlite3.connect(store := project / "a.db")
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    before = store.read_bytes()
    with pytest.raises(StoreError, match="newer anna"):
        async with open_workspace(store):
            pass
    assert store.read_bytes() == before


async def test_blocks_are_found_in_batches_and_equal_texts_are_stored_once(workspace, project):
    log = ClaudeLog(project / "a.jsonl")
    for _ in range(1500):
        log.user("Again.")
    ids = [entry.block.id for entry in (await log.view(workspace)).entries]
    assert len(await blocks.by_ids(workspace.database, [*ids, "unknown"])) == 1500
    assert await workspace.database.value("SELECT count(*) FROM contents WHERE text = 'Again.'") == 1


async def test_ids_stay_unique_when_their_hashes_clash(workspace, project, monkeypatch):
    monkeypatch.setattr(block_ids, "_ID_BYTES", 1)
    ids = []
    for name in "ab":
        (log := ClaudeLog(project / f"{name}.jsonl", session=name)).chat(30)
        ids += [entry.block.id for entry in (await log.view(workspace)).entries]
    assert len(set(ids)) == len(ids) == 122


async def test_a_lease_has_one_holder_until_it_lapses(workspace):
    attempts = [("a", 0), ("b", 1), ("a", 10), ("b", 20), ("b", 26)]
    granted = [await leases.claim(workspace.database, "job", holder, now) for holder, now in attempts]
    assert granted == [True, False, True, False, True]
