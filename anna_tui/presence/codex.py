"""Codex holds `thread-writer-locks/THREAD.lock` open while it has a thread, and logs each turn's end."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from anna_tui.agents.codex import HOME, PROFILE
from anna_tui.jsonio import as_object, as_text, value_at
from anna_tui.machine import processes
from anna_tui.model.board import LiveStatus, TmuxPane
from anna_tui.model.signals import INTERRUPTED, Presence, StatusReport
from anna_tui.presence.files import Stamp, latest_records, stamp_of
from anna_tui.presence.reader import PresenceReader
from anna_tui.transcripts.times import parse_time
from anna_tui.wire.failures import complaint_in

_MARKS = (b'"task_started"', b'"task_complete"', b'"turn_aborted"', b'"turn_context"', b'"call_id"')
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")


@dataclass
class _Thread:
    id: str
    pid: int
    pane: TmuxPane | None
    rollout: Path | None = None
    """It is made at the first prompt."""


def present(home: Path) -> Iterator[Presence]:
    locks = home / "thread-writer-locks"
    for thread in _threads(locks, stamp_of(locks)):
        if processes.exists(thread.pid):
            rollout = thread.rollout = thread.rollout or _rollout_of(thread)
            report = _report(rollout, stamp_of(rollout)) if rollout else None
            yield Presence(thread.id, rollout, report, thread.pane)


@lru_cache(16)
def _threads(locks: Path, stamp: Stamp) -> list[_Thread]:
    """Finds who holds the locks by their open files, since to try a lock could keep Codex from taking it."""
    real = locks.resolve()
    return [
        _Thread(file.stem, pid, processes.pane_of(pid))
        for pid in (processes.named(PROFILE.command) if stamp else ())
        for file in processes.open_files(pid)
        if file.parent == real and not file.name.startswith(".")
    ]


def _rollout_of(thread: _Thread) -> Path | None:
    files = processes.open_files(thread.pid)
    return next((file for file in files if file.suffix == ".jsonl" and thread.id in file.name), None)


@lru_cache(256)
def _report(rollout: Path, _: Stamp) -> StatusReport | None:
    """Reads back to the latest turn's end or start. Nothing in it shows a permission prompt."""
    answered, has_open_call, can_ask = set[str](), False, True
    for record in latest_records(rollout, *_MARKS):
        payload, at = as_object(record.get("payload")), parse_time(record.get("timestamp")) or 0
        kind, call_id = as_text(payload.get("type")), as_text(payload.get("call_id"))
        if kind == "turn_aborted":
            return StatusReport(LiveStatus.DONE, at, INTERRUPTED)
        if kind == "task_complete":
            error = as_text(value_at(payload, "error", "message"))
            return StatusReport(LiveStatus.ERROR if error else LiveStatus.DONE, at, complaint_in(error))
        if kind == "task_started":
            return StatusReport(LiveStatus.WORKING, at, may_be_asking=has_open_call and can_ask)
        if record.get("type") == "turn_context":
            can_ask = payload.get("approval_policy") != "never"
        elif kind.endswith("_output"):
            answered.add(call_id)
        elif kind in _CALLS and call_id not in answered:
            has_open_call = True
    return None


READER = PresenceReader(PROFILE.name, HOME, present, session_variable="CODEX_THREAD_ID")
