"""Copilot CLI lists its open sessions, marks each with `inuse.PID.lock`, and logs the prompts it shows."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from anna_tui.agents.copilot import EVENTS, HOME, PROFILE, SESSIONS
from anna_tui.jsonio import Json, as_object, as_objects, as_text, object_in
from anna_tui.machine import processes
from anna_tui.model.board import LiveStatus, TmuxPane
from anna_tui.model.sessions import CLOCK_SLACK
from anna_tui.model.signals import INTERRUPTED, Presence, StatusReport
from anna_tui.model.tools import ToolKind
from anna_tui.presence.files import Stamp, latest_records, stamp_of
from anna_tui.presence.reader import PresenceReader
from anna_tui.tools.catalog import kind_of
from anna_tui.transcripts.times import parse_time
from anna_tui.wire.failures import complaint_in

_MARKS = tuple(
    b'"type":"%s' % opening
    for opening in (b"permission.", b"tool.", b"user.", b"assistant.message", b"abort", b"session.")
)


def present(home: Path) -> Iterator[Presence]:
    for session_id in _listed(listing := home / "open-sessions-state.json", stamp_of(listing)):
        folder = home / SESSIONS / session_id
        for pid, pane in _holders(folder, stamp_of(folder)):
            if processes.exists(pid):
                events = folder / EVENTS
                yield Presence(session_id, events, _report(events, stamp_of(events)), pane)


@lru_cache(16)
def _listed(listing: Path, _: Stamp) -> list[str]:
    """The sessions that were open, some of which have since been closed."""
    with suppress(OSError):
        return list(object_in(listing.read_text(encoding="utf-8", errors="replace")))
    return []


@lru_cache(1024)
def _holders(folder: Path, stamp: Stamp) -> list[tuple[int, TmuxPane | None]]:
    """A killed agent leaves its lock, and the id may since be another process's."""
    holders = []
    for lock in folder.glob("inuse.*.lock") if stamp else ():
        with suppress(OSError, ValueError):
            started = processes.start_of(pid := int(lock.suffixes[0][1:]))
            if started is not None and started <= lock.stat().st_mtime + CLOCK_SLACK:
                holders.append((pid, processes.pane_of(pid)))
    return holders


@lru_cache(256)
def _report(events: Path, _: Stamp) -> StatusReport | None:
    """Reads back to the latest turn's end or start."""
    answered, has_replied = set[str](), False
    for record in latest_records(events, *_MARKS):
        data, at = as_object(record.get("data")), parse_time(record.get("timestamp")) or 0
        match record.get("type"):
            case "permission.completed" | "tool.execution_complete":
                answered |= {as_text(data.get("requestId")), as_text(data.get("toolCallId"))}
            case "permission.requested" if as_text(data.get("requestId")) not in answered:
                return StatusReport(LiveStatus.PERMISSION, at)
            case _ if record.get("agentId"):
                continue
            case "abort":
                return StatusReport(LiveStatus.DONE, at, INTERRUPTED)
            case "session.error":
                return StatusReport(LiveStatus.ERROR, at, complaint_in(as_text(data.get("message"))))
            case "session.task_complete":
                return StatusReport(LiveStatus.DONE, at)
            case "assistant.message" if not has_replied:
                has_replied = True
                if status := _status_after(as_objects(data.get("toolRequests")), answered):
                    return StatusReport(status, at)
            case "user.message":
                return StatusReport(LiveStatus.WORKING, at)
            case "session.resume":
                break
    return None


def _status_after(calls: list[Json], answered: set[str]) -> LiveStatus | None:
    """What the latest reply has left it waiting for, if anything."""
    open_tools = (
        as_text(call.get("name")) for call in calls if as_text(call.get("toolCallId")) not in answered
    )
    if any(kind_of(tool) in (ToolKind.ASK, ToolKind.PROPOSE_PLAN) for tool in open_tools):
        return LiveStatus.QUESTION
    return None if calls else LiveStatus.DONE


READER = PresenceReader(PROFILE.name, HOME, present)
