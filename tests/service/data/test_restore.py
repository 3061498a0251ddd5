import gzip
import json
import lzma
import sqlite3
from contextlib import closing

import pytest

from anna_tui import json_stream, paths
from anna_tui.errors import AnnaError
from anna_tui.model.decisions import Decider
from anna_tui.model.directives import Position
from anna_tui.service.context.view import view_context
from anna_tui.service.data.export import export_everything
from anna_tui.service.data.restore import restore
from anna_tui.service.decisions.manual import record, withdraw
from anna_tui.service.decisions.queries import find_decision
from anna_tui.service.directives import active_directives, undo
from anna_tui.service.memory.queries import what_broke
from anna_tui.service.search import search
from anna_tui.service.sessions import get_session
from anna_tui.service.steering.pins import pin_text, pinned_texts
from anna_tui.service.workspace import open_workspace
from anna_tui.store import schema
from anna_tui.store.data.tables import EXPORTED, TABLES
from tests.support.clients import ClaudeCode, noise
from tests.support.proxy import proxy_for
from tests.support.traces import dump
from tests.support.transcripts import labels
from tests.support.work import ROOT, Work

pytestmark = pytest.mark.slow


@pytest.fixture
async def other(home):
    async with open_workspace(home / "other" / "context.db") as opened:
        yield opened


@pytest.fixture
async def export(workspace, project, home):
    work = Work(project)
    work.break_total('Speed up the cart, 好吗? 🚀 "Now"\r\n\\ \0.')
    await work.store(workspace)
    await export_everything(workspace, file := home / "export.json")
    return file


async def merge(source, target, home):
    """Twice, since the second time must change nothing."""
    await export_everything(source, file := home / "merged.json")
    merged, once = await restore(target, file), dump(target.database.path)
    assert not (await restore(target, file)).rows and dump(target.database.path) == once
    assert await target.database.rows("PRAGMA foreign_key_check") == []
    return merged


async def pin(workspace, text, session_id="monday"):
    await pin_text(workspace, await get_session(workspace, session_id), text, Position.PRIMACY_BOTTOM)


async def pins(workspace, session_id="monday"):
    return [
        each.text for each in await pinned_texts(workspace, await active_directives(workspace, session_id))
    ]


async def test_every_table_is_accounted_for(workspace):
    rows = await workspace.database.rows(
        "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite_%'"
    )
    assert sorted(row[0] for row in rows) == sorted(table.name for table in TABLES)


async def test_every_id_that_differs_between_stores_is_accounted_for(workspace):
    numbered = {table.name for table in EXPORTED if table.identity}
    for table in EXPORTED:
        keys = await workspace.database.rows(
            "SELECT name, type FROM pragma_table_info(?) WHERE pk", table.name
        )
        assert ([*map(tuple, keys)] == [("id", "INTEGER")]) == (table.name in numbered), table.name
        sql = 'SELECT "from", "table" FROM pragma_foreign_key_list(?)'
        for column, parent in await workspace.database.rows(sql, table.name):
            assert parent not in numbered or table.refers[column] == parent


def pretty(text):
    return json.dumps(json.loads(text), indent=2, sort_keys=True)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"\ufeff{text}".encode("utf-16-be"),
        lambda text: lzma.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: pretty(text).encode(),
        lambda text: json.dumps(json.loads(text)).encode(),
        lambda text: gzip.compress(pretty(text).replace("\n", "\r\n").encode("utf-16")),
    ],
)
async def test_an_export_restores_the_same_however_it_was_saved(workspace, other, export, saved, monkeypatch):
    monkeypatch.setattr(json_stream, "CHUNK", 7)
    export.write_bytes(saved(export.read_text()))
    await restore(other, export)
    here, there = dump(workspace.database.path), dump(other.database.path)
    assert all(here.get(table.name) == there.get(table.name) for table in EXPORTED)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text[:-3], "cut short"),
        (lambda text: text + text, "more after its end"),
        (lambda text: text.replace("cheaper", "cheapen"), "checksum"),
        (lambda text: text.replace('"monday",', '"monday",,', 1), r"not valid JSON \(line 3\)"),
        (lambda text: text.replace('"monday",', "", 1), "does not fit the table sessions"),
        (lambda text: text.replace('"monday"', '{"a":1}', 1), "does not fit"),
        (lambda text: text.replace('"monday"', '"\\ud800"', 1), "does not fit"),
        (lambda text: text.replace('"monday"', "[" * 100_000, 1), "not valid JSON"),
        (lambda text: text.replace('"name":"turns"', '"name":"spurns"'), "no table 'spurns'"),
        (lambda text: text.replace('"name":"turns"', '"name":"turns; DROP"'), "has no name"),
        (lambda text: text.replace('"tables":[', '"tables":[7,'), "damaged"),
        (lambda text: text.replace('"anna_export":1', '"anna_export":2'), "newer anna"),
        (lambda text: text.replace('"store_format":', '"store_format":9'), "newer anna"),
        (lambda text: '{"anna_export":1}', "damaged"),
        (lambda text: '{"type":"user"}\n{"type":"user"}', "not an export"),
        (lambda text: json.dumps(dict(reversed(json.loads(text).items()))), "fields were reordered"),
        (lambda text: "[]", "not an export"),
        (lambda text: "", "not an export"),
    ],
)
async def test_a_damaged_export_is_refused_with_its_cause(other, export, damage, cause):
    before = dump(other.database.path)
    export.write_text(damage(export.read_text()))
    with pytest.raises(AnnaError, match=cause):
        await restore(other, export)
    assert dump(other.database.path) == before


async def test_a_later_anna_restores_it_through_its_migrations(export, home):
    later = home / "999_later.sql"
    later.write_text(
        "ALTER TABLE sessions ADD COLUMN mood TEXT;\nUPDATE sessions SET mood = 'was ' || agent;\n"
    )
    schema.MIGRATIONS.append(later)
    try:
        async with open_workspace(home / "later.db") as upgraded:
            await restore(upgraded, export)
            assert await upgraded.database.value("SELECT mood FROM sessions") == "was claude-code"
    finally:
        schema.MIGRATIONS.pop()


async def test_rewrites_are_replayed_to_the_byte_from_a_used_store(proxy, other, provider, home):
    async def steered(through):
        client = ClaudeCode(through)
        first, second = await client.work(noise(client.id), noise("b"))
        await client.pin_text(f"Mind {client.id}.")
        await client.drop(first)
        await client.ask("Go on.")
        await client.drop(second)
        await undo(through.workspace, await client.session())
        return client, (await client.ask("And on.")).raw, client.history[:-1]

    client, sent, history = await steered(proxy)
    async with proxy_for(other, provider) as other_proxy:
        own, own_sent, own_history = await steered(other_proxy)
    assert (await merge(proxy.workspace, other, home)).added == [client.id]
    async with proxy_for(other, provider) as restarted:
        client.proxy = own.proxy = restarted
        assert (await client.send(history)).raw == sent
        assert (await own.send(own_history)).raw == own_sent


async def test_the_further_conversation_stands_with_the_pins_of_either(workspace, other, project, home):
    work = Work(project)
    work.break_total()
    await work.store(other)
    await pin(other, "Keep the walrus.")
    work.mend_total()
    await work.store(workspace)
    await export_everything(other, behind := home / "behind.json")

    assert (await merge(workspace, other, home)).updated == ["monday"]
    assert (await restore(workspace, behind)).updated == ["monday"]
    for each in (workspace, other):
        assert (await get_session(each, "monday")).turns == len(dump(paths.store_file())["turns"]) == 7
        assert await pins(each) == ["Keep the walrus."]
        assert (await what_broke(each, ROOT))[0].ending and await search(each, "undoing")
    assert dump(other.database.path)["turns"] == dump(paths.store_file())["turns"]


async def test_directives_that_went_two_ways_are_reported_and_not_mixed(workspace, other, export, home):
    await restore(other, export)
    await pin(workspace, "From there.")
    await pin(other, "From here.")
    assert (await merge(workspace, other, home)).conflicting == ["monday"]
    assert await pins(other) == ["From here."]


async def test_a_withdrawal_is_merged_and_never_undone(workspace, other, home):
    rule = (await record(workspace, ROOT, "Use tabs.", author=Decider.USER)).decision
    await export_everything(workspace, early := home / "early.json")
    await restore(other, early)
    await withdraw(workspace, rule.id)
    await merge(workspace, other, home)
    await restore(other, early)
    assert (await find_decision(other, rule.id)).state == "withdrawn"


async def test_blocks_whose_ids_clash_are_all_kept(workspace, other, project, home, monkeypatch):
    monkeypatch.setattr("anna_tui.service.recording.block_ids.ID_BYTES", 1)
    for name, store in (("monday", workspace), ("tuesday", other)):
        (work := Work(project, name)).log.chat(40)
        await work.store(store)
    await pin(workspace, "Keep the walrus.")
    await merge(workspace, other, home)
    assert labels(await view_context(other, "monday")) == labels(await view_context(workspace, "monday"))
    assert await pins(other) == ["Keep the walrus."]


async def test_calls_whose_keys_changed_at_a_resume_keep_their_ids(workspace, other, export, home):
    await restore(other, export)
    await workspace.database.run("UPDATE blocks SET key = 'resumed ' || key WHERE call_id IS NOT NULL")
    await workspace.database.run("UPDATE turns SET source = 'wire' WHERE number = 1")
    assert (await merge(workspace, other, home)).updated
    ids = "SELECT id FROM blocks ORDER BY id"
    assert await other.database.column(ids) == await workspace.database.column(ids)


async def test_a_merge_that_fails_leaves_the_store_as_it_was(other, export):
    with closing(sqlite3.connect(other.database.path)) as connection:
        connection.execute("CREATE TRIGGER trap BEFORE INSERT ON turns BEGIN SELECT json('{'); END")
    before = dump(other.database.path)
    with pytest.raises(AnnaError, match="Cannot use the store"):
        await restore(other, export)
    assert dump(other.database.path) == before


async def test_whole_numbers_may_have_gained_a_point(other, export):
    export.write_text(export.read_text().replace('"anna_export":1', '"anna_export":1.0'))
    assert (await restore(other, export)).added
