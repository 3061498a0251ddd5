"""A store that was written without today's rules: what anna says of it, and what `anna doctor` does."""

import re
import sqlite3
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from anna_tui import paths
from anna_tui.redact import search
from anna_tui.service.imports.importer import import_session
from anna_tui.service.workspace import open_workspace
from anna_tui.store.data import older_records
from tests.support.clients import ClaudeCode
from tests.support.commands import anna, anna_json, run, terminal
from tests.support.proxy import proxy_for
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow

IN_FILE, IN_COMMAND, IN_EDIT, IN_PROMPT, BARE = (
    "Zq7kx2vWm9pT4h",
    "Jd8wq3Xn5bRk7c",
    "Vb4nz9Ks2xQm6w",
    "Hy5tq8Lw3zPc9k",
    "Wn3xk7Qd9vBz2m",
)
SECRETS = (IN_FILE, IN_COMMAND, IN_EDIT, IN_PROMPT, BARE)
GREEN = "..\n2 passed in 0.1s"
RED = f".F\nFAILED tests/test_db.py::test_login - KeyError: DB_PASS={IN_EDIT}\n1 failed, 1 passed in 0.1s"


@contextmanager
def knowing_no_secrets():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "search", lambda text, exposure: [])
        yield


def leaky_log():
    log = ClaudeLog(Path.home() / "monday.jsonl", "monday")
    log.user(f"Always log in with DB_PASS={IN_PROMPT} from now on.")
    log.tool("Bash", {"command": "cat .env"}, f"BILLING={IN_FILE}{IN_FILE}\n" + "PORT=8080\n" * 60)
    log.tool("Bash", {"command": "pytest -q"}, GREEN)
    edit = {"file_path": "/srv/shop/db.py", "old_string": "pass", "new_string": f'PASSWORD = "{IN_EDIT}"'}
    log.tool("Edit", edit, "Updated.")
    log.tool("Bash", {"command": f"DB_PASS={IN_COMMAND} pytest -q"}, RED, failed=True)
    log.tool("Bash", {"command": "printenv DB_PASSWORD"}, BARE, failed=True)
    for _ in range(3):  # a label ends in the middle of this one
        command = f"curl https://shop.example/{'a' * 75} -u ada:{IN_COMMAND}"
        log.tool("Bash", {"command": command}, "Exit code 7\ncurl: (7) refused", failed=True)
    log.reply("It still fails.")
    return log


async def stored_earlier(log):
    async with open_workspace() as workspace:
        with knowing_no_secrets():
            session_id, _ = await import_session(workspace, log.path)
        await older_records.add(workspace.database, [session_id])


def on_disk(secrets=SECRETS):
    """The secrets whose start is in the store's files or its packed texts, in any case."""
    files = b"".join(file.read_bytes() for file in paths.store_file().parent.glob("context.db*"))
    with closing(sqlite3.connect(paths.store_file())) as store:
        packed = store.execute("SELECT text FROM contents WHERE typeof(text) = 'blob'").fetchall()
    everything = (files + b"".join(zlib.decompress(text) for (text,) in packed)).lower()
    return [secret for secret in secrets if secret[:8].lower().encode() in everything]


def secrets_check():
    return next((each for each in anna_json("doctor") if each["name"] == "secrets"), None)


async def test_a_new_import_stores_none_of_them_and_nothing_is_said():
    assert "older" not in run("import", leaky_log().path).stderr
    assert on_disk() == [] and secrets_check() is None


async def test_it_is_said_once_and_nothing_changes():
    await stored_earlier(leaky_log())
    assert ["anna doctor" in run("sessions").stderr for _ in range(2)] == [True, False]
    assert "--redact" in anna("doctor") and secrets_check()["status"] == "warning"
    assert on_disk() == list(SECRETS)


async def test_nothing_is_said_of_records_without_secrets():
    log = ClaudeLog(Path.home() / "monday.jsonl", "monday")
    log.chat(3)
    await stored_earlier(log)
    assert run("sessions").stderr == "" and secrets_check() is None


async def test_redacting_leaves_no_trace_and_loses_nothing_else():
    await stored_earlier(log := leaky_log())

    def outline():
        blocks = [block["id"] for block in anna_json("blocks", "monday")]
        broke = [each["verdict"] for each in anna_json("broke", "--session", "monday")]
        return blocks, broke, len(anna_json("history")), len(anna_json("search", "8080"))

    before = outline()
    async with open_workspace():  # another process keeps the write-ahead log from being deleted
        assert re.search(r"Redacted \d+ older records of 1 session", run("doctor", "--redact").stderr)
        assert on_disk() == []
    assert outline() == before and before[1] and secrets_check() is None
    assert anna_json("search", IN_COMMAND) == []
    log.path.touch()
    anna("import", log.path)
    assert outline() == before and on_disk() == []


async def test_a_password_that_is_a_word_goes_from_a_quoted_error_and_the_word_stays():
    log = ClaudeLog(Path.home() / "monday.jsonl", "monday")
    log.user("Open the bluewhale database.")
    log.tool("Bash", {"command": "cat ~/.pgpass missing"}, "db:5432:shop:app:bluewhale", failed=True)
    log.reply("It failed.")
    await stored_earlier(log)
    anna("doctor", "--redact")
    assert ":bluewhale" not in anna("export", "-")
    assert anna_json("sessions")[0]["title"] == "Open the bluewhale database."


@pytest.mark.parametrize(("answer", "left"), [("y", []), ("n", list(SECRETS))])
async def test_on_a_terminal_the_doctor_asks(answer, left):
    await stored_earlier(leaky_log())
    with terminal("anna", "doctor") as window:
        window.shows("It cannot be undone.")
        window.press(answer, "Enter")
        window.shows("exited with 0")
    assert on_disk() == left


async def test_a_restored_export_is_looked_at_too(tmp_path):
    await stored_earlier(leaky_log())
    anna("export", export := tmp_path / "all.json")
    anna("forget", "--session", "monday", "--yes")
    assert "anna doctor" in run("restore", export).stderr
    anna("doctor", "--redact")
    assert on_disk() == []


async def test_changes_and_typed_pins_are_sent_as_before(provider):
    async with open_workspace() as workspace, proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        with knowing_no_secrets():
            calls = await client.work("Look.", "listing\n" * 200 + f"DB_PASS={IN_FILE}")
            await client.drop(calls[1])
            await client.pin_text(f"Use DB_PASS={IN_PROMPT} for the tests.")
            await client.ask("Go on.")
        await older_records.add(workspace.database, [client.id])
        anna("doctor", "--redact")
        sent = (await client.ask("And on.")).raw.decode()
    assert IN_PROMPT in sent and IN_FILE not in sent and "[REDACTED" not in sent
    assert on_disk() == [IN_PROMPT] and "anna forget --session" in secrets_check()["remedy"]
