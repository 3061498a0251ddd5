"""Brings transcript files into the store. Doing it again changes nothing."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct, field

from anna_tui.errors import AnnaError
from anna_tui.model.turns import Source
from anna_tui.service.deriving import connect_sessions, derive
from anna_tui.service.recording import Recorder
from anna_tui.service.workspace import Workspace
from anna_tui.store import files
from anna_tui.store.files import ImportedFile
from anna_tui.transcripts import discovery
from anna_tui.transcripts.discovery import Found
from anna_tui.transcripts.transcript import NotATranscript, Transcript

Progress = Callable[[int, int], None]
"""Is given the bytes read so far, and the bytes to read in all."""


class ImportReport(Struct):
    imported: int = 0
    unchanged: int = 0
    not_transcripts: int = 0
    sessions: list[str] = field(default_factory=list)
    """Each file's own session, whether or not the file had changed."""
    skipped_lines: dict[str, int] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


class OpenTranscript:
    """A file that is being imported. Kept open, it reads only what is added to it."""

    def __init__(self, workspace: Workspace, path: Path) -> None:
        self._workspace = workspace
        self._transcript = Transcript(path)
        self._recorder = Recorder(workspace, Source.TRANSCRIPT)
        self._session_id: str | None = None

    @property
    def offset(self) -> int:
        return self._transcript.records.offset

    @property
    def damaged_lines(self) -> int:
        """Not counting a last line that may still be being written."""
        return self._transcript.records.skipped

    async def catch_up(self, found: Found, on_offset: Callable[[int], None] | None = None) -> ImportedFile:
        transcript, finished = self._transcript, False
        recorded: dict[str, None] = {}
        while not finished:
            steps = await asyncio.to_thread(transcript.read_batch)
            await self._recorder.record(steps)
            recorded |= dict.fromkeys(step.session.id for step in steps)
            for step in steps:
                if not self._session_id or not step.session.parent_id:
                    self._session_id = step.session.id
            if on_offset:
                on_offset(self.offset)
            finished = transcript.finished
        for session_id in recorded:
            await derive(self._workspace, session_id)
        skipped = transcript.records.skipped + transcript.records.torn
        imported = ImportedFile(found.size, found.modified_ns, self._session_id, skipped)
        await files.save(self._workspace.database, found.path, imported)
        return imported


def is_unchanged(found: Found, before: ImportedFile | None) -> bool:
    return before is not None and (before.size, before.modified_ns) == (found.size, found.modified_ns)


async def import_paths(
    workspace: Workspace, places: Iterable[Path], progress: Progress | None = None
) -> ImportReport:
    """With no places, from the agents' own folders. One bad file does not stop the others."""
    everything = discovery.find(list(places) or filter(Path.is_dir, discovery.agent_folders()))
    known = await files.imported(workspace.database)
    report, changed = ImportReport(), []
    for found in everything:
        before = known.get(str(found.path))
        if before and before.session_id and is_unchanged(found, before):
            report.unchanged += 1
            report.sessions.append(before.session_id)
        else:
            changed.append(found)
    done, total = 0, sum(found.size for found in changed)

    def on_offset(offset: int) -> None:
        if progress:
            progress(done + offset, total)

    for found in changed:
        await _import_file(workspace, found, report, on_offset)
        done += found.size
    await connect_sessions(workspace)  # once, since files come in any order and blame goes by time
    return report


async def import_session(
    workspace: Workspace, file: Path, progress: Progress | None = None
) -> tuple[str, ImportReport]:
    """Imports one file with its sub-agents', and gives the id of its own session."""
    report = await import_paths(workspace, [file], progress)
    imported = (await files.imported(workspace.database)).get(str(file.resolve()))
    if not imported or not imported.session_id:
        raise AnnaError(report.failures[0] if report.failures else f"{file} holds no conversation yet.")
    return imported.session_id, report


async def _import_file(
    workspace: Workspace, found: Found, report: ImportReport, on_offset: Callable[[int], None]
) -> None:
    try:
        imported = await OpenTranscript(workspace, found.path).catch_up(found, on_offset)
    except NotATranscript as error:
        if found.named:
            report.failures.append(str(error))
        else:
            report.not_transcripts += 1
    except OSError as error:
        report.failures.append(f"Cannot read {found.path}: {error.strerror}.")
    else:
        report.imported += 1
        if imported.session_id:
            report.sessions.append(imported.session_id)
        if imported.skipped_lines:
            report.skipped_lines[str(found.path)] = imported.skipped_lines
