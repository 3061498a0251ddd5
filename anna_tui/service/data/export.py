"""Exports everything in the store as JSON, or one session as Markdown."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from anna_tui import display
from anna_tui.errors import AnnaError
from anna_tui.machine.files import private_file
from anna_tui.model.blocks import Block
from anna_tui.model.directives import CHANGES
from anna_tui.model.parts import Kind
from anna_tui.model.sessions import Session
from anna_tui.regexes import Regex
from anna_tui.service.data import export_format
from anna_tui.service.directives import active_directives
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks
from anna_tui.store.data.rows import snapshot
from anna_tui.text_files import Undecodable, open_text

_PROSE = (Kind.MESSAGE, Kind.THINKING, Kind.SUMMARY)
_FENCE = Regex(r"^ {0,3}(`{3,}|~{3,})", re.MULTILINE)
_JSON_OPENING = Regex(r'\s*\{\s*"anna_export"\s*:')
_MARKDOWN_OPENING = Regex(r"# .*\n\n- Session: .+\n- Agent: .+\n(- (Model|Project): .+\n)*- Started: ")
_OPENING_CHARACTERS = 8192


def is_for_markdown(file: Path) -> bool:
    return file.name.lower().removesuffix(".gz").endswith((".md", ".markdown"))


def loss_at(workspace: Workspace, file: Path, *, as_markdown: bool) -> str | None:
    """What an export to that file would destroy, in a sentence. An earlier one of its kind is no loss."""
    _refuse_the_store(workspace, file)
    with suppress(OSError):  # it is not there, or writing it will fail and say why
        if file.is_block_device():
            return f"{file.name} is a disk."
        if file.is_file() and file.stat().st_size:
            opening = _opening_of(file)
            if _JSON_OPENING.match(opening):
                return f"{file.name} is an export of everything." if as_markdown else None
            if _MARKDOWN_OPENING.match(opening):
                return None if as_markdown else f"{file.name} is an export of one session."
            return f"{file.name} exists, and is no export of anna's."
    return None


def _opening_of(file: Path) -> str:
    with suppress(OSError, Undecodable), open_text(file) as text:
        return text.read(_OPENING_CHARACTERS)
    return ""


def _refuse_the_store(workspace: Workspace, file: Path) -> None:
    store = workspace.database.path.resolve()
    if os.path.realpath(file) in (f"{store}{end}" for end in ("", "-wal", "-shm")):
        raise AnnaError(f"{file} is the store itself. Export to another file.")


async def export_everything(workspace: Workspace, to: Path | TextIO) -> dict[str, int]:
    """Writes the export, and returns each table's number of rows."""

    def export() -> dict[str, int]:
        with _opened(workspace, to) as file, snapshot(workspace.database.path) as tables:
            return export_format.write(file, tables, display.timestamp(workspace.clock()))

    return await asyncio.to_thread(export)


async def warnings_of(workspace: Workspace) -> list[str]:
    """What to tell the user about an export of everything."""
    if not (count := await blocks.count_damaged_texts(workspace.database)):
        return []
    return [
        f"The export has a placeholder for {display.plural(count, 'damaged text')}. `anna doctor` says where."
    ]


async def export_session(workspace: Workspace, session: Session, to: Path | TextIO) -> None:
    with _opened(workspace, to) as file:
        async with workspace.database.transaction(write=False):
            async for section in _sections(workspace, session):
                file.write(display.printable(section) + "\n\n")


@contextmanager
def _opened(workspace: Workspace, to: Path | TextIO) -> Iterator[TextIO]:
    if not isinstance(to, Path):
        yield to
        return
    _refuse_the_store(workspace, to)
    with private_file(to) as file:
        yield file


async def _sections(workspace: Workspace, session: Session) -> AsyncIterator[str]:
    """The Markdown of a session.

    It has every block in the order of its first appearance, so also what a compaction has taken away.
    """
    facts = {
        "Session": session.id,
        "Agent": session.agent,
        "Model": session.model,
        "Project": session.project_folder,
        "Started": display.moment(session.started),
        "Last active": display.moment(session.last_active),
        "Turns": session.turns,
    }
    yield f"# {session.title or session.id}"
    yield "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)
    active = await active_directives(workspace, session.id)
    pinned = {pin.block_id: pin.position for pin in active.pins}
    for block in (await blocks.of_session(workspace.database, session.id)).values():
        if block.kind in (Kind.UNSEEN, Kind.TOOL_DEFINITION):
            continue
        text = (await blocks.content(workspace.database, block)).text
        position = f", pinned to {pinned[block.id]}" if block.id in pinned else ""
        yield f"## {_heading(block)}\n\n*{block.id}, {display.moment(block.since)}{position}*"
        yield _body(text, block.kind) if text.strip() else f"*({block.features.label or 'empty'})*"
        if (change := active.changes.get(block.id)) and change.verb in CHANGES and change.text:
            yield f"After anna's {change.verb}:\n\n{_fenced(change.text)}"


def _heading(block: Block) -> str:
    name = block.role if block.kind is Kind.MESSAGE else block.kind.replace("_", " ")
    return name.capitalize() + (f": {display.one_line(block.tool)}" if block.tool else "")


def _body(text: str, kind: Kind) -> str:
    """A block's text as Markdown.

    Prose is fenced only if it leaves a fence open that would swallow the rest.
    """
    return text.strip("\n") if kind in _PROSE and len(_FENCE.findall(text)) % 2 == 0 else _fenced(text)


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return "\n".join((fence, text.strip("\n"), fence))
