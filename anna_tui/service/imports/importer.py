"""Brings transcript files into the store. Doing it again changes nothing."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from msgspec import Struct, field

from anna_tui.context.models import USUAL_ENCODING
from anna_tui.errors import AnnaError, StoreError
from anna_tui.machine import tokenizer
from anna_tui.machine.projects import worktree_of
from anna_tui.service.imports.backlog import reported_backlog
from anna_tui.service.imports.open_transcript import ImportWorkers, OpenTranscript
from anna_tui.service.imports.parse_worker import parse_worker
from anna_tui.service.workspace import Workspace
from anna_tui.store import files, sessions
from anna_tui.store.files import ImportedFile
from anna_tui.transcripts import discovery
from anna_tui.transcripts.discovery import Found, Listing
from anna_tui.transcripts.format import SearchPath
from anna_tui.transcripts.transcript import NotATranscript

Progress = Callable[[int, int], None]
"""A callback for the bytes read so far, and the bytes to read in all."""
_Changed = dict[Found, ImportedFile | None]
BYTES_WORTH_A_PROCESS = 2 * 2**20


class ImportReport(Struct):
    imported: int = 0
    unchanged: int = 0
    not_transcripts: int = 0
    left_out: int = 0
    """Files whose sessions are all excluded or forgotten."""
    sessions: list[str] = field(default_factory=list)
    """Each file's own sessions that were read, and the last one of each unchanged file."""
    skipped_lines: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """The files that `not_transcripts` counts."""
    notes: list[str] = field(default_factory=list)

    def pass_over(self, path: Path) -> None:
        self.not_transcripts += 1
        self.passed_over.append(str(path))


def is_unchanged(found: Found, before: ImportedFile | None) -> bool:
    return before is not None and (before.size, before.modified_ns) == (found.size, found.modified_ns)


async def agent_places(workspace: Workspace) -> list[SearchPath]:
    """Where agents keep transcripts. For Aider that is here, and wherever an agent has worked."""
    folders = await sessions.folders(workspace.database)
    with suppress(FileNotFoundError):
        folders += [str(Path.cwd()), worktree_of(str(Path.cwd()))]
    return discovery.agent_places(
        Path(each) for each in folders if "\0" not in each and Path(each).is_absolute()
    )


async def import_paths(
    workspace: Workspace, paths: Iterable[Path], progress: Progress | None = None
) -> ImportReport:
    """Imports files and folders, or with none, the agents' own. One bad file does not stop the others."""
    report, paths = ImportReport(), list(paths)
    places = [] if paths else await agent_places(workspace)
    listing = Listing(discovery.find(paths)) if paths else discovery.survey(places)
    for path in listing.passed_over:
        report.pass_over(path)
    changed = await _changed(workspace, listing.transcripts, report)
    async with _workers_for(workspace, changed) as workers:
        await _import_all(workspace, changed, workers, report, progress)
        if not paths:
            learnt = discovery.find_in(set(await agent_places(workspace)).difference(places))
            await _import_all(workspace, await _changed(workspace, learnt, report), workers, report, None)
        await workers.deriver.finish()
    for kept in discovery.retentions() if report.imported else ():
        if kept.is_default and await files.has_any_of(workspace.database, kept.agent.name):
            report.notes.append(kept.note)
    return report


async def import_session(
    workspace: Workspace, file: Path, progress: Progress | None = None
) -> tuple[str, ImportReport]:
    """Imports one file with its sub-agents', and gives the id of its own session, or its latest."""
    report = await import_paths(workspace, [file], progress)
    imported = (await files.imported(workspace.database)).get(str(file.resolve()))
    if report.left_out and not imported:
        raise AnnaError(f"{file} belongs to an excluded project or a forgotten session.")
    if not imported or not imported.session_id:
        raise AnnaError(next(iter(report.failures + report.warnings), f"{file} holds no conversation yet."))
    return imported.session_id, report


async def _changed(workspace: Workspace, everything: list[Found], report: ImportReport) -> _Changed:
    """The files that have changed since their last import. The others are counted in the report."""
    known, changed = await files.imported(workspace.database), {}
    for found in everything:
        before = known.get(str(found.path))
        if before and before.session_id and is_unchanged(found, before):
            report.unchanged += 1
            report.sessions.append(before.session_id)
        else:
            changed[found] = before
    return changed


@asynccontextmanager
async def _workers_for(workspace: Workspace, changed: _Changed) -> AsyncIterator[ImportWorkers]:
    # Most of a file that has only grown is stored already, so there is little in it to prepare.
    new = [found for found, before in changed.items() if not before]
    parsed_ahead = [found.path for found in new] if _is_much(new) else []
    with parse_worker(parsed_ahead) as parser:
        # Memory's rules and the tokenizer are slow to load, so they do while the first file is parsed.
        from anna_tui.service.imports.derive_worker import derive_worker

        with derive_worker(workspace, _is_much(changed)) as deriver:
            if parsed_ahead:
                await asyncio.to_thread(tokenizer.counter, USUAL_ENCODING)
            yield ImportWorkers(parser, deriver)


def _is_much(some: Iterable[Found]) -> bool:
    return sum(found.size for found in some) >= BYTES_WORTH_A_PROCESS


async def _import_all(
    workspace: Workspace,
    changed: _Changed,
    workers: ImportWorkers,
    report: ImportReport,
    progress: Progress | None,
) -> None:
    done, total, files_left = 0, sum(found.size for found in changed), len(changed)

    def on_offset(offset: int) -> None:
        if progress:
            progress(done + offset, total)

    async with reported_backlog(workspace, lambda: files_left):
        for found, before in changed.items():
            transcript = OpenTranscript(workspace, found.path, before, workers=workers)
            await _import_file(transcript, found, report, on_offset)
            done, files_left = done + found.size, files_left - 1


async def _import_file(
    transcript: OpenTranscript, found: Found, report: ImportReport, on_offset: Callable[[int], None]
) -> None:
    try:
        imported = await transcript.import_new(found, on_offset)
    except NotATranscript as error:
        if found.named:
            report.failures.append(str(error))
        elif not found.is_other:
            report.pass_over(found.path)
    except StoreError:
        raise
    except AnnaError as error:
        report.failures.append(str(error))
    except OSError as error:
        report.failures.append(f"Cannot read {found.path}: {error.strerror}.")
    else:
        if transcript.is_left_out:
            report.left_out += 1
        else:
            report.imported += 1
        report.sessions += transcript.sessions
        report.warnings += transcript.file.warnings.values()
        if imported.skipped_lines:
            report.skipped_lines[str(found.path)] = imported.skipped_lines
