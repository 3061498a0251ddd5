"""What agents' own files say of the sessions that real processes have open."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack

import psutil
import pytest

from anna_tui.model.board import TmuxPane
from anna_tui.presence.files import latest_records
from anna_tui.presence.registry import presences
from tests.support.commands import terminal

NOON = "2026-12-01T12:00:00Z"


def append(file, *records):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        stream.writelines(json.dumps(each, separators=(",", ":")) + "\n" for each in records)


def status_file(folder, **fields):
    usual = {"pid": os.getpid(), "sessionId": "monday", "cwd": "/my.shop", "startedAt": time.time() * 1000}
    append(folder / "sessions/7.json", usual | {"status": "idle", "statusUpdatedAt": 5000} | fields)


def report():
    return presences()["monday"].report


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"status": "busy"}, "working"),
        ({"status": "shell"}, "done"),
        ({"status": "waiting", "waitingFor": "permission prompt"}, "permission"),
        ({"status": "waiting", "waitingFor": "input needed"}, "question"),
        ({"status": "waiting", "waitingFor": "dialog open"}, "unknown"),
    ],
)
def test_claude_code_states_its_status(home, fields, status):
    status_file(home / ".claude", **fields)
    assert (report().status, report().since) == (status, 5)


@pytest.mark.parametrize("status", ["dreaming", None, ["busy"]])
def test_a_status_that_is_not_known_is_no_report(home, status):
    status_file(home / ".claude", status=status)
    assert report() is None


@pytest.mark.parametrize(
    "fields",
    [{"startedAt": 1e12}, {"pid": 0}, {"pid": -1}, {"pid": 2**40}, {"pid": "x"}, {"sessionId": 7}],
    ids=str,
)
def test_a_file_whose_process_is_gone_or_another_counts_for_nothing(home, fields):
    status_file(home / ".claude", **fields)
    (home / ".claude/sessions/8.json").write_bytes(b'{"pid": \xff')
    (home / ".claude/sessions/9.json").mkdir()
    assert presences() == {}


def test_each_process_in_tmux_has_its_pane_and_one_that_only_has_the_variables_has_none(home):
    def pane_of(pid):
        (home / ".claude/sessions/7.json").unlink(missing_ok=True)
        status_file(home / ".claude", pid=int(pid))
        return presences()["monday"].pane

    with ExitStack() as windows:
        for _ in range(2):  # the second terminal is newer than the first look
            window = windows.enter_context(terminal("sh", "-c", "echo up; cat"))
            window.shows("up")
            pid, *place = window.tmux("display", "-p", "#{pane_pid} #{socket_path} #{pane_id}").split()
            assert pane_of(pid) == TmuxPane(*place)
        inherited = psutil.Process(int(pid)).environ()
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=inherited) as daemon:
            assert pane_of(daemon.pid) is None


def test_a_folder_that_a_run_has_moved_is_read_too(home):
    status_file(home / "work")
    assert presences() == {} and "monday" in presences([{"claude-code": str(home / "work")}])


def test_claude_codes_transcript_tells_of_an_error_until_the_next_prompt(home):
    status_file(home / ".claude")
    transcript = home / ".claude/projects/-my-shop/monday.jsonl"
    assert report().status == "done"
    said = [{"type": "text", "text": 'API Error: 529 {"error":{"message":"Overloaded"}}'}]
    append(transcript, {"type": "assistant", "isApiErrorMessage": True, "message": {"content": said}})
    assert (report().status, report().text) == ("error", "API Error: 529 Overloaded")
    append(transcript, {"type": "user", "message": {"content": "Again."}})
    assert report().status == "done"


@pytest.fixture
def codex(home):
    """A process named like Codex that has a thread's lock and rollout open."""
    lock, rollout = home / ".codex/thread-writer-locks/monday.lock", home / ".codex/rollout-monday.jsonl"
    append(lock)
    append(lock.with_stem("left-by-a-crash"))
    (home / "codex").symlink_to(shutil.which("cat"))
    with lock.open("a") as locked, rollout.open("a") as logged:
        process = subprocess.Popen([home / "codex"], stdin=subprocess.PIPE, stdout=locked, stderr=logged)

    def log(kind, **payload):
        append(rollout, {"timestamp": NOON, "type": kind, "payload": payload})

    with process:
        yield process, log


def test_codex_has_a_thread_open_until_it_ends(codex):
    process, _ = codex
    assert list(presences()) == ["monday"] and report() is None
    process.communicate()
    assert presences() == {}


def test_codexs_rollout_tells_of_turns_and_of_calls_that_may_be_asking(codex):
    _, log = codex
    log("event_msg", type="task_started")
    log("response_item", type="function_call", call_id="a")
    assert (report().status, report().may_be_asking) == ("working", True)
    log("response_item", type="function_call_output", call_id="a", output='{"type":"task_complete"}')
    assert (report().status, report().may_be_asking) == ("working", False)
    log("event_msg", type="task_complete", error={"message": "No such shop"})
    assert (report().status, report().text) == ("error", "No such shop")
    log("event_msg", type="task_started")
    log("turn_context", approval_policy="never")
    log("response_item", type="function_call", call_id="b")
    assert not report().may_be_asking
    log("event_msg", type="turn_aborted")
    assert (report().status, report().text) == ("done", "Interrupted.")


def test_records_are_read_backwards_past_long_and_unfinished_lines(tmp_path):
    append(
        file := tmp_path / "log", *({"n": n, "text": "x" * size} for n, size in enumerate((9, 300_000, 9)))
    )
    with file.open("a") as stream:
        stream.write('{"n": 3, "te')
    assert [each["n"] for each in latest_records(file, b'"n"')] == [2, 1, 0]
