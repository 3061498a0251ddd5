import json
import signal
import sqlite3
import subprocess
import urllib.request

import pytest

from anna_tui import paths
from anna_tui.proxy.addresses import bind
from tests.support.clients import noise
from tests.support.commands import anna, anna_json, complaint, run
from tests.support.transcripts import SESSION, ClaudeLog

pytestmark = pytest.mark.slow


@pytest.fixture
def imported(project):
    log = ClaudeLog(project / "a.jsonl", cwd=str(project))
    log.user("Never edit \x1b]0;title\x07 migrations/.")
    log.tool("Bash", {"command": "ls"}, "a.txt")
    log.chat(6)
    log.append("damaged\n")
    return run("import", log.path)


def test_the_first_run_says_what_is_stored_and_skipped_lines_are_counted(imported):
    assert str(paths.store_file()) in imported.stderr and "Skipped 1 unreadable line" in imported.stderr
    assert run("sessions").stderr == ""


def test_json_has_the_public_fields(imported, project):
    [session] = anna_json("sessions")
    assert session.keys() >= {
        "parent_id",
        "provider",
        "model",
        "title",
        "started",
        "last_active",
        "window",
        "budget",
    }
    assert [session[name] for name in ("id", "agent", "project", "turns", "context_tokens", "live")] == [
        *(SESSION, "claude-code", str(project.resolve()), 7, 17_800, False)
    ]
    first, second, *_ = anna_json("turns")
    assert first.keys() >= {"turn", "cache_read_tokens", "cache_write_tokens", "output_tokens", "compacted"}
    assert (first["prompt_tokens"], first["predicted_tokens"]) == (15_400, None) and second[
        "predicted_tokens"
    ]
    blocks = anna_json("blocks", SESSION[:4], "--turn", 2)
    assert blocks[0].keys() >= {
        "id",
        "turn",
        "call_id",
        "zone",
        "staleness",
        "flags",
        "pin",
        "state",
        "preview",
    }
    assert [block["kind"] for block in blocks] == ["unseen", "message", "tool_call", "tool_result", "message"]
    assert sum(block["tokens"] for block in blocks) == 15_800
    assert anna_json("breakdown")["by_tool"][0]["name"] == "Bash"


def test_a_block_is_shown_pinned_moved_and_unpinned(imported):
    rule = anna_json("blocks")[1]["id"]
    assert anna("show", rule, "--original") == "Never edit \\x1b]0;title\\x07 migrations/.\n"
    assert json.loads(anna("show", rule, "--raw"))["type"] == "text"
    anna("pin", "--text", "Use tabs.", "--to", "recency-top")
    assert "resumed through anna" in run("pin", rule, "--to", "recency-top").stderr
    anna("move", rule, "up")
    assert anna_json("pins")[0]["id"] == rule and "Pinned to recency-top" in anna("show", rule, "--why")
    anna("unpin", rule)
    assert "Use tabs." in anna("pins") and rule not in anna("pins")
    assert anna("budget", "150k") == "150000\n"
    assert "\x1b" not in "".join(
        anna(command) for command in ("sessions", "turns", "blocks", "breakdown", "notices")
    )


def test_mistakes_get_one_clear_line(imported, project):
    (project / "notes.txt").write_text("Buy milk.")
    assert "is not a transcript of Claude Code" in complaint("open", "notes.txt")
    assert "is not a transcript of Claude Code" in complaint("import", "notes.txt")
    assert "No such file" in complaint("open", "missing.jsonl")
    assert "needs a terminal" in complaint("open", SESSION)
    assert "There is no session" in complaint("blocks", "zzz")
    assert "There is no block" in complaint("pin", "zzz")
    assert "There is no turn 99" in complaint("blocks", "--turn", 99)
    assert "either the blocks" in complaint("pin")
    assert "not a budget" in complaint("budget", "lots")
    assert "must be a URL" in complaint("serve", "--port", 0, "--upstream", "gateway")


def test_a_taken_port_gets_one_clear_line():
    with bind(0) as taken:
        taken.listen()
        assert "already in use" in complaint("serve", "--port", taken.getsockname()[1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("theme = ", "Invalid value"), ("recent_turns = 0", "recent_turns"), ("colour = 1", "`colour`")],
)
def test_a_broken_config_gets_one_clear_line(home, monkeypatch, text, cause):
    monkeypatch.setenv("ANNA_HOME", str(home))
    (home / "config.toml").write_text(text)
    assert cause in (line := complaint("sessions")) and "config.toml" in line


def test_a_newer_or_damaged_store_gets_one_clear_line(imported):
    connection = sqlite3.connect(paths.store_file())
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    assert "newer anna" in complaint("sessions")
    paths.store_file().write_text("not a database " * 100)
    assert "Cannot use the store" in complaint("sessions")


def test_serve_records_and_drains_its_queue_when_it_is_stopped(provider):
    command = ["anna", "serve", "--port", "0", "--upstream", provider.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().split()[-1]
        body = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello."}]}
        urllib.request.urlopen(f"{url}/v1/chat/completions", json.dumps(body).encode()).read()
        server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
    assert [(each["provider"], each["turns"], each["live"]) for each in anna_json("sessions")] == [
        ("openai", 1, False)
    ]


def test_changes_print_their_price_and_are_undone(project, monkeypatch):
    log = ClaudeLog(project / "a.jsonl", cwd=str(project))
    log.user("Never edit migrations/.")
    log.tool("Bash", {"command": "npm ls"}, noise("package", 400))
    log.chat(6)
    anna("import", log.path)
    rule, result = (block["id"] for block in anna_json("blocks")[1:4:2])

    def state(block_id):
        return next(block["state"] for block in anna_json("blocks") if block["id"] == block_id)

    price = anna_json("drop", result, "--dry-run")
    assert price.keys() >= {"tokens_recached", "thinking_lost", "cost_once", "payback_requests"}
    assert price["tokens_removed"] > 3000 and state(result) == "kept"
    assert "Tokens removed" in anna("compress", result, "--when", "free") and state(result) == "queued"
    anna("drop", result, "--lesson", "All up to date.")
    assert "All up to date." in anna("show", result) and "package 399" in anna("show", result, "--original")
    assert (anna("undo"), anna("redo")) == ("Undone: drop 2 blocks.\n", "Redone: drop 2 blocks.\n")
    anna("keep", result)
    monkeypatch.setenv("EDITOR", "sed -i -e s/Never/Always/")
    anna("edit", rule)
    assert "+Always edit" in anna("show", rule, "--diff") and (state(rule), state(result)) == (
        "edited",
        "kept",
    )
    assert "nothing to redo" in complaint("redo") and "No request is being held" in complaint("send")

    anna("note", "Staging is down.")
    anna("budget", "19k")
    assert anna_json("plan", "--apply")["changes"][0]["id"] == result and anna_json("plan") is None
    assert (anna("autopilot"), anna("autopilot", "on")) == ("off\n", "on\n")
    assert (
        len(anna_json("receipt")["calls"]) == 7 and "Spent $" in anna("receipt") and anna_json("audit") == []
    )
