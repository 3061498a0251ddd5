import asyncio
import sqlite3

import pytest

from anna_tui.errors import StoreError
from anna_tui.service.workspace import open_workspace
from anna_tui.store import schema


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
