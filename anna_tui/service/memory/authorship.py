"""Corrects the stored messages that are not the user's, before memory reads them.

An earlier release knew fewer of the agents' own texts, and some commands show only in their files.
"""

import asyncio
from collections.abc import Sequence

from anna_tui.agents.markers import kind_of_user_text
from anna_tui.machine import command_files
from anna_tui.memory.text.templates import expansion_indices
from anna_tui.model.parts import Kind, Role
from anna_tui.model.sessions import Session
from anna_tui.store import authorship
from anna_tui.store.blocks import StoredBlock
from anna_tui.store.database import Database
from anna_tui.wire.authorship import file_indices
from anna_tui.wire.callers import CODEX, GEMINI_CLI, OPENCODE

_COMMAND_FILES = {
    CODEX: command_files.of_codex,
    GEMINI_CLI: command_files.of_gemini_cli,
    OPENCODE: command_files.of_opencode,
}


async def correct_authorship(
    database: Database, session: Session, start: int, found: Sequence[StoredBlock]
) -> set[str]:
    """Returns the ids of the blocks that it made reminders. `found` are those from the number `start` on."""
    messages = {each.number: each for each in found if each.kind is Kind.MESSAGE and each.role is Role.USER}
    if not messages:
        return set()
    by_number = await authorship.added_by_agent(database, session.id, start, max(messages))
    by_number |= {each.number: (each.kind, each.role, each.content.text) for each in found}
    numbers = sorted(by_number)
    pieces = [by_number[number] for number in numbers]
    templates = await asyncio.to_thread(_templates, session)
    pasted = {numbers[index] for index in (*file_indices(pieces), *expansion_indices(pieces, templates))}
    ids = {
        block.id
        for number, block in messages.items()
        if number in pasted or kind_of_user_text(block.content.text) is Kind.REMINDER
    }
    if ids:
        await authorship.make_reminders(database, ids)
    return ids


def _templates(session: Session) -> list[str]:
    read = _COMMAND_FILES.get(session.agent)
    return list(read(session.folder)) if read else []
