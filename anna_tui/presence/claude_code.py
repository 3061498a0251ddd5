"""Claude Code keeps `sessions/PID.json` while it runs, with its session's id and status."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.agents.claude_code import HOME, PROFILE
from anna_tui.jsonio import Json, as_count, as_name, as_objects, as_text, object_in, value_at
from anna_tui.machine import processes
from anna_tui.model.board import LiveStatus
from anna_tui.model.sessions import CLOCK_SLACK
from anna_tui.model.signals import INTERRUPTED, Presence, StatusReport
from anna_tui.presence.files import Stamp, latest_records, stamp_of
from anna_tui.presence.reader import PresenceReader
from anna_tui.transcripts.times import parse_time
from anna_tui.wire.failures import complaint_in

_STATUSES = {"busy": LiveStatus.WORKING, "idle": LiveStatus.DONE, "shell": LiveStatus.DONE}
"""It stays `busy` while a background sub-agent works. With `shell`, only a background command is left."""
_MESSAGES = (b'"type":"assistant"', b'"type":"user"', b'"subtype":"api_error"')


class _Running(Struct, frozen=True):
    pid: int
    presence: Presence


def present(home: Path) -> Iterator[Presence]:
    for file in _status_files(home / "sessions", stamp_of(home / "sessions")):
        if (running := _read(file, stamp_of(file))) and processes.exists(running.pid):
            transcript = running.presence.transcript
            yield _with_ending(running.presence, stamp_of(transcript))


@lru_cache(16)
def _status_files(folder: Path, _: Stamp) -> list[Path]:
    return sorted(folder.glob("*.json"))


@lru_cache(256)
def _read(file: Path, _: Stamp) -> _Running | None:
    try:
        fields = object_in(file.read_text(encoding="utf-8", errors="replace"))
    except OSError:
        return None
    pid, session_id = as_count(fields.get("pid")), as_name(fields.get("sessionId"))
    if not (pid and session_id and _is_its_process(pid, fields)):
        return None
    transcript = _transcript(file.parents[1] / "projects", as_text(fields.get("cwd")), session_id)
    return _Running(pid, Presence(session_id, transcript, _report(fields), processes.pane_of(pid)))


def _is_its_process(pid: int, fields: Json) -> bool:
    """A killed agent leaves its file, and the id may since be another's. So may one from a container."""
    with suppress(OSError):
        domain = as_text(fields.get("pidDomain"))
        if "pid:[" in domain and not domain.endswith(str(Path("/proc/self/ns/pid").readlink())):
            return False
    started = processes.start_of(pid)
    return started is not None and started <= as_count(fields.get("startedAt")) / 1000 + CLOCK_SLACK


def _transcript(projects: Path, folder: str, session_id: str) -> Path | None:
    """Where its transcript is or, before the first prompt, will be."""
    if not re.fullmatch(r"[\w-]{1,200}", session_id):
        return None
    usual = projects / re.sub("[^a-zA-Z0-9]", "-", folder) / f"{session_id}.jsonl"
    return usual if stamp_of(usual) else next(projects.glob(f"*/{usual.name}"), usual)


def _report(fields: Json) -> StatusReport | None:
    status, since = as_text(fields.get("status")), as_count(fields.get("statusUpdatedAt")) / 1000
    since = since or as_count(fields.get("updatedAt")) / 1000
    if status != "waiting":
        return StatusReport(_STATUSES[status], since) if status in _STATUSES else None
    match as_text(fields.get("waitingFor")):
        case "input needed":
            return StatusReport(LiveStatus.QUESTION, since)
        case "dialog open":  # most often the user's own, such as /model
            return StatusReport(LiveStatus.UNKNOWN, since, "A dialog is open.")
    return StatusReport(LiveStatus.PERMISSION, since)


@lru_cache(256)
def _with_ending(presence: Presence, _: Stamp) -> Presence:
    """Adds what only the transcript tells: that the turn met an error, or was interrupted."""
    if not (presence.transcript and (report := presence.report)):
        return presence
    last = next(latest_records(presence.transcript, *_MESSAGES), {})
    content = value_at(last, "message", "content")
    text = as_text(content) or " ".join(as_text(part.get("text")) for part in as_objects(content))
    if report.status is LiveStatus.DONE and last.get("isApiErrorMessage"):
        report = StatusReport(LiveStatus.ERROR, report.since, complaint_in(text))
    elif report.status is LiveStatus.DONE and text.startswith("[Request interrupted"):
        report = replace(report, text=INTERRUPTED)
    elif report.status is LiveStatus.WORKING and last.get("subtype") == "api_error":
        at, status = parse_time(last.get("timestamp")) or 0, as_count(value_at(last, "error", "status"))
        if at >= report.since:
            report = StatusReport(
                LiveStatus.ERROR, at, f"Retrying: the provider failed ({status or 'no answer'})."
            )
    return replace(presence, report=report)


READER = PresenceReader(PROFILE.name, HOME, present)
