"""Long texts are packed, and nothing but the store's size shows it."""

import json
import sqlite3
from contextlib import closing

import pytest

from anna_tui import paths
from anna_tui.errors import StoreError
from anna_tui.service.data.export import export_everything
from anna_tui.service.data.restore import restore
from anna_tui.service.search import search
from anna_tui.service.workspace import open_workspace
from anna_tui.store import blocks
from anna_tui.store.compression import TEXT
from tests.support.commands import anna, anna_json, run
from tests.support.traces import MARKER, files_with
from tests.support.transcripts import SESSION, ClaudeLog
from tests.support.work import Work

LONG = "A line of a log, 好 🚀.\r\n" * 200 + "Turnip -> \0 and what follows a NUL."


@pytest.fixture
async def block(workspace, project):
    (log := ClaudeLog(project / "a.jsonl")).user(LONG)
    return (await log.view(workspace)).entries[-1].block


async def kept_sizes(workspace):
    return await workspace.database.rows("SELECT length(text) FROM contents WHERE typeof(text) = 'blob'")


async def test_a_long_text_is_kept_small_and_comes_back_whole(workspace, block):
    [(size,)] = await kept_sizes(workspace)
    assert size < len(LONG) / 10
    assert (await blocks.content(workspace.database, block)).text == LONG


@pytest.mark.parametrize("is_packed", [True, False], ids=["packed", "as format 1 kept it"])
async def test_it_is_found_by_words_and_by_symbols(workspace, block, is_packed):
    if not is_packed:
        await workspace.database.run(f"UPDATE contents SET text = {TEXT}")
    for query in ("turnip", "->"):
        assert [hit.id for hit in await search(workspace, query)] == [block.id]
    assert await blocks.ids_containing(workspace.database, SESSION, "TURNIP") == {block.id}


async def test_an_export_spells_it_out_and_a_restore_packs_it_again(workspace, block, home):
    await export_everything(workspace, file := home / "export.json")
    assert json.dumps(LONG, ensure_ascii=False) in file.read_text(encoding="utf-8")
    async with open_workspace(home / "other.db") as other:
        await restore(other, file)
        assert await kept_sizes(other) == await kept_sizes(workspace)
        assert (await blocks.content(other.database, block)).text == LONG


def test_forgetting_leaves_no_packed_copy(project):
    (log := ClaudeLog(project / "a.jsonl")).user(f"{'->' * 500} {MARKER}")
    anna("import", log.path)
    assert files_with(f"-> {MARKER}")
    anna("forget", "--session", SESSION, "--yes")
    assert not files_with(MARKER)


async def test_a_damaged_text_is_reported_as_a_fault_of_the_store(workspace, block):
    await workspace.database.run("UPDATE contents SET text = substr(text, 1, 20) WHERE typeof(text) = 'blob'")
    with pytest.raises(StoreError, match=f"block {block.id} is damaged"):
        await blocks.content(workspace.database, block)


@pytest.mark.slow
def test_damaged_texts_are_found_and_cost_nothing_else(project, home, monkeypatch):
    (work := Work(project)).break_total()
    work.say(LONG)
    ClaudeLog(project / "a.jsonl").user("Sound parsnips.")
    anna("import", project)
    with closing(sqlite3.connect(paths.store_file())) as store, store:
        store.execute("UPDATE contents SET text = substr(text, 1, 20) WHERE typeof(text) = 'blob'")
    doctor = run("doctor", "--json")
    assert doctor.returncode and "damaged text in 1 session: monday." in doctor.stdout
    assert "placeholder" in (done := run("export", home / "all.json")).stderr and not done.returncode
    anna("forget", "--session", SESSION, "--yes")
    assert not anna_json("search", "parsnips") and anna_json("search", "cart")
    anna("forget", "--session", "monday", "--yes")
    assert "is sound" in anna("doctor")
    monkeypatch.setenv("ANNA_HOME", str(home / "other"))
    anna("restore", home / "all.json")
    assert anna_json("search", "parsnips") and anna_json("search", "cart")
