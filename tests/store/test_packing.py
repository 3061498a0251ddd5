"""Long texts are packed, and nothing but the store's size shows it."""

import json

import pytest

from anna_tui.service.owning.exporting import export_everything
from anna_tui.service.owning.restoring import restore
from anna_tui.service.searching import search
from anna_tui.service.workspace import open_workspace
from anna_tui.store import blocks
from anna_tui.store.database import StoreError
from anna_tui.store.packing import TEXT
from anna_tui.store.quick_reads import reading_quickly
from tests.support.commands import anna
from tests.support.traces import MARKER, files_with
from tests.support.transcripts import SESSION, ClaudeLog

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
    with reading_quickly(workspace.database) as quick:
        assert (await blocks.content(quick, block)).text == LONG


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
    with pytest.raises(StoreError):
        await blocks.content(workspace.database, block)
