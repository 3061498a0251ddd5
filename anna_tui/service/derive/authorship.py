"""Corrects the stored messages that are not the user's, before memory reads them.

An earlier release knew fewer of the agents' own texts, and some commands show only in their files.
"""

import asyncio
from collections.abc import Sequence

from anna_tui.agents.markers import kind_of_user_text
from anna_tui.agents.registry import profile_of
from anna_tui.machine.command_files import command_templates
from anna_tui.memory.text.templates import expansion_indices
from anna_tui.model.blocks import StoredBlock
from anna_tui.model.parts import Kind, Role
from anna_tui.model.sessions import Session
from anna_tui.store import blocks
from anna_tui.store.database import Database
from anna_tui.wire.authorship import file_indices


async def correct_authorship(
    database: Database, session: Session, start: int, found: Sequence[StoredBlock]
) -> set[str]:
    """Turns messages that the user did not type into reminders, and returns their ids.

    `found` are the blocks from the number `start` on.
    """
    messages = {each.number: each for each in found if each.kind is Kind.MESSAGE and each.role is Role.USER}
    if not messages:
        return set()
    by_number = await blocks.added_by_agent(database, session.id, start, max(messages))
    by_number |= {each.number: (each.kind, each.role, each.content.text) for each in found}
    numbers = sorted(by_number)
    pieces = [by_number[number] for number in numbers]
    templates = await asyncio.to_thread(command_templates, profile_of(session.agent), session.folder)
    pasted = {numbers[index] for index in (*file_indices(pieces), *expansion_indices(pieces, templates))}
    ids = {
        block.id
        for number, block in messages.items()
        if number in pasted or kind_of_user_text(block.content.text) is Kind.REMINDER
    }
    if ids:
        await blocks.make_reminders(database, ids)
    return ids
