import sqlite3

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from anna_tui.model.decisions import Decider
from anna_tui.model.hits import HitType
from anna_tui.service.context.view import view_context
from anna_tui.service.decisions.manual import record
from anna_tui.service.search import search
from anna_tui.service.workspace import open_workspace
from anna_tui.store import schema
from anna_tui.store import search as index
from tests.support.clients import ClaudeCode
from tests.support.commands import anna, anna_json
from tests.support.work import ROOT, Work

BLOCKS = [HitType.BLOCK]


async def said(workspace, folder, *texts, **where):
    work = Work(folder, **where)
    for text in texts:
        work.ask(text)
        work.say("Noted.")
    await work.store(workspace)


async def snippets(workspace, text, **options):
    return [hit.snippet for hit in await search(workspace, text, **{"types": BLOCKS} | options)]


async def test_a_hit_leads_to_its_block_in_the_turn_that_first_held_it(workspace, project):
    work = Work(project)
    work.log.chat(3)
    work.shell("cat notes", "x " * 500 + "the Walrus is here " + "y " * 500)
    work.say("Seen.")
    work.log.compact()
    work.log.chat(1)
    await work.store(workspace)
    [hit] = await search(workspace, "walrus")
    assert (hit.type, hit.session_id, hit.project, hit.turn) == ("block", "monday", ROOT, 5)
    assert [hit.snippet[start:stop] for start, stop in hit.marks] == ["Walrus"]
    assert len(hit.snippet) < 170
    assert hit.block_id in (await view_context(workspace, hit.session_id, hit.turn)).zone_of


async def test_edits_and_decisions_are_found_as_what_they_are(workspace, project):
    work = Work(project)
    work.edit("cart.py", "total = 0", "total = walrus()")
    work.shell("grep -r total", "walrus in cart.py")
    await work.store(workspace)
    rule = (await record(workspace, ROOT, "Never feed the walrus.", author=Decider.USER)).decision
    hits = {hit.type: hit for hit in await search(workspace, "walrus")}
    assert (hits["edit"].label, hits["decision"].id) == ("cart.py", rule.id)
    for type in HitType:
        assert await search(workspace, "walrus", types=[type]) == [hits[type]]
    assert await search(workspace, "walrus", project="/srv/other") == []


@pytest.mark.parametrize("most_listed", [1, 1000])
async def test_a_search_can_keep_to_a_project_or_a_session(workspace, project, monkeypatch, most_listed):
    monkeypatch.setattr(index, "MOST_LISTED", most_listed)
    await said(workspace, project, "Feed the walrus.", "A walrus on Monday.")
    await said(workspace, project, "Feed the walrus.", name="tuesday", root="/srv/zoo", hours=24)
    assert len(await snippets(workspace, "walrus")) == 2  # one text is one hit
    for scope in ({"project": "/srv/zoo"}, {"session_id": "tuesday"}):
        assert [hit.session_id for hit in await search(workspace, "walrus", types=BLOCKS, **scope)] == [
            "tuesday"
        ]
    assert {hit.session_id for hit in await search(workspace, "walrus", project=ROOT)} == {"monday"}


async def test_words_in_order_come_first_however_old_and_beginnings_of_words_last(
    workspace, project, monkeypatch
):
    texts = "The cache miss.", "A cached mission.", "We miss the cache.", "Miss one, cache " + "pad " * 300
    await said(workspace, project, *texts)
    assert [text[:8] for text in await snippets(workspace, "cache miss")] == [
        *("The cach", "We miss ", "Miss one", "A cached")
    ]
    monkeypatch.setattr("anna_tui.service.search.MOST_RANKED", 1)
    assert await snippets(workspace, "cache miss", limit=1) == ["The cache miss."]


async def test_of_many_matches_the_latest_sessions_are_ranked(workspace, project, monkeypatch):
    await said(workspace, project, "A walrus today.", name="tuesday", hours=24)
    await said(workspace, project, "A walrus once.", "A walrus twice.")
    monkeypatch.setattr("anna_tui.service.search.MOST_RANKED", 1)
    monkeypatch.setattr(index, "MOST_LISTED", 2)
    assert await snippets(workspace, "walrus", limit=1) == ["A walrus today."]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("连接", "修复数据库连接池的错误"),
        ("ベース", "データベースを直す"),
        ("데이터", "데이터베이스를 고치다"),
        ("ข้อมูล", "แก้ฐานข้อมูลให้ด้วย"),
        ("ОШИБКА", "Это ошибка"),
        ("त्रुटि", "यह त्रुटि है"),
        ("خطأ", "هذا خطأ"),
        ("cafe", "Au Café"),
        ("cafe\u0301", "Au Café"),
        ("pool", "修复pool的错误"),
        ("🚀", "Shipped🚀today"),
        ("✅", "All ✅"),
        ("->", "def f() -> int"),
        ("cart.py:12", "See cart.py:12."),
        ("load_json", "Call load_json(path)"),
        ('"one two"', "Say one two"),
        ("NOT (a OR", "It is not a or b"),
        ('text:"x*', "The text x"),
        ("'; DROP TABLE blocks; --", "Send '; DROP TABLE blocks; --"),
    ],
)
async def test_text_is_found_as_typed_in_any_script(workspace, project, query, text):
    await said(workspace, project, text, "Say two, then one. 接连")
    [hit] = await search(workspace, query, types=BLOCKS)
    assert hit.snippet == text and hit.marks


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from('"*^:() -a\0')))
async def test_any_text_is_a_query(workspace, text):
    assert await search(workspace, text) == []


async def test_lines_in_a_string_literal_are_found_and_shown_as_lines(workspace, project):
    literal, path = r'{"output": "Ran:\nwalrus failed\n\tin C:\\notes"}', r"Open D:\new\nests"
    await said(workspace, project, literal, path)
    for query in ("walrus", '"failed in"', "notes"):
        assert await snippets(workspace, query) == [r'{"output": "Ran: walrus failed in C:\notes"}']
    assert await snippets(workspace, "nests") == [path]


async def test_a_snippet_cannot_drive_the_terminal(workspace, project):
    await said(workspace, project, "\x1b[2J walrus\nagain")
    assert await snippets(workspace, "walrus") == ["\\x1b[2J walrus again"]


async def test_live_traffic_and_typed_pins_are_found(proxy):
    await (client := ClaudeCode(proxy)).ask("Feed the walrus.")
    await client.pin_text("The walrus eats first.")
    assert len(await snippets(proxy.workspace, "walrus")) == 2


async def test_a_store_of_the_first_format_gets_the_index(workspace, project, monkeypatch):
    await said(workspace, project, *(f"Walrus number {number}." for number in range(9)))
    old = sqlite3.connect(store := project / "old.db")
    old.executescript(schema.MIGRATIONS[0].read_text() + "PRAGMA user_version = 1;")
    old.execute("ATTACH ? AS new", [str(workspace.database.path)])
    with old:
        for table in ("sessions", "contents", "blocks", "versions", "turns"):
            columns = ", ".join(row[1] for row in old.execute(f"PRAGMA main.table_info({table})"))
            old.execute(f"INSERT INTO {table} SELECT {columns} FROM new.{table}")
    old.close()
    monkeypatch.setattr("anna_tui.service.search.INDEXED_AT_ONCE", 4)
    async with open_workspace(store) as migrated:
        assert len(await snippets(migrated, "walrus")) == 9


async def test_the_command_takes_text_that_looks_like_an_option(workspace, project):
    await said(workspace, project, "Commit with --no-verify.")
    [hit] = anna_json("search", "--no-verify", "--session", "mon", "--type", "block")
    assert hit["block_id"] in anna("search", "commit", "with", "--project", ROOT)
    assert anna("search", "walrus") == "Nothing matches.\n"


@pytest.mark.parametrize("most_completions", [1, 64])
async def test_the_start_of_a_word_finds_each_of_its_endings(
    workspace, project, monkeypatch, most_completions
):
    monkeypatch.setattr(index, "MOST_COMPLETIONS", most_completions)
    texts = ["a walrus", "a Walruses", "a walruß", "a wälrus2"]
    await said(workspace, project, *texts, "a wall", "a walt")
    assert sorted(await snippets(workspace, "a WALR")) == sorted(texts)
    assert await snippets(workspace, "walz") == []
