"""A store of an earlier release is put right: from its transcripts, or else from what it holds."""

import gzip
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from anna_tui import paths
from tests.store.releases.write import GREEN, RED
from tests.support.commands import anna_json, run
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow
# Later releases read transcripts as this one does.
RELEASES = [Path(__file__).parents[2] / f"store/releases/{number}.db.gz" for number in (1, 8, 16)]
_FORK = {
    "sessions": ("id = 'monday'", "id = 'fork', title = title || ' (Fork)'"),
    "blocks": ("session_id = 'monday'", "session_id = 'fork', id = id || 'f'"),
    "versions": ("block_id || 'f' IN (SELECT id FROM blocks)", "block_id = block_id || 'f'"),
    "turns": ("session_id = 'monday'", "session_id = 'fork'"),
    "action_history": ("session_id = 'monday'", "session_id = 'fork', id = NULL, block_id = block_id || 'f'"),
}


@pytest.fixture(params=RELEASES, ids=lambda file: file.name)
def store(request):
    paths.store_file().parent.mkdir(parents=True)
    paths.store_file().write_bytes(gzip.decompress(request.param.read_bytes()))
    with closing(sqlite3.connect(paths.store_file(), isolation_level=None)) as connection:
        yield connection


def test_a_fork_whose_transcript_is_gone_is_counted_once(store):
    for table, (rows, changes) in _FORK.items():
        if store.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
            store.executescript(
                f"CREATE TEMP TABLE fork AS SELECT * FROM {table} WHERE {rows}; UPDATE fork SET {changes};"
                f" INSERT INTO {table} SELECT * FROM fork; DROP TABLE fork"
            )
    if store.execute("SELECT 1 FROM pragma_table_info('turns') WHERE name = 'is_copied'").fetchone():
        store.execute("UPDATE turns SET is_copied = 1 WHERE session_id = 'fork'")  # as that release did
    fork, origin = (anna_json("receipt", name) for name in ("fork", "monday"))
    assert (fork["calls"], fork["copied_turns"], len(origin["calls"])) == ([], 3, 3)
    assert [each["session"] for each in anna_json("history", "--type", "edit")] == ["monday"]


def test_the_upgrade_tells_of_the_cleanup(store, home):
    log = ClaudeLog(home / ".claude/projects/shop/monday.jsonl", "monday")
    log.user("Speed up the cart.")
    store.execute("INSERT INTO files VALUES (?, 1, 1, 'monday', 0)", [os.fsencode(log.path)])
    assert "after 30 days" in run("stats").stderr


def test_an_unchanged_transcript_is_read_again_once_and_nothing_is_lost(store, tmp_path):
    log = ClaudeLog(tmp_path / "monday.jsonl", "monday")
    log.user("Speed up the cart.")
    log.tool("Bash", {"command": "pytest -q"}, GREEN)
    edit = {"file_path": "/srv/shop/cart.py", "old_string": "price * count", "new_string": "price + count"}
    log.tool("Edit", edit, "Updated.")
    log.tool("Bash", {"command": "pytest -q"}, RED)
    log.records[-2]["message"]["usage"]["speed"] = "fast"
    log.path.write_text("".join(json.dumps(record) + "\n" for record in log.records))
    file = os.fsencode(log.path), log.path.stat().st_size, log.path.stat().st_mtime_ns
    store.execute("INSERT INTO files VALUES (?, ?, ?, 'monday', 0)", file)

    def kept():
        wire = "SELECT message_id, prompt_tokens FROM turns WHERE source = 'wire'"
        queries = wire, "SELECT * FROM directives", "SELECT id FROM blocks ORDER BY id"
        return [store.execute(sql).fetchall() for sql in queries]

    before = kept()
    assert [call["tier"] for call in anna_json("receipt", "monday")["calls"]] == [None, None, "fast"]
    assert "again" not in run("receipt", "monday").stderr
    assert kept() == before and all(before)
