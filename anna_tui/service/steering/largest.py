"""Proposes to drop what takes the most room in a context: one file, or one result of a tool."""

from collections import defaultdict

from msgspec.structs import replace

from anna_tui import display
from anna_tui.context.breakdown import file_of, is_earlier_copy
from anna_tui.context.explain import title_of
from anna_tui.errors import AnnaError
from anna_tui.model.directives import Verb
from anna_tui.model.entries import BlockState, Entry
from anna_tui.model.parts import Kind
from anna_tui.model.views import ContextView
from anna_tui.service.context.blocks import read_block
from anna_tui.service.context.view import view_context
from anna_tui.service.steering.changes import Proposal, propose_drop
from anna_tui.service.workspace import Workspace
from anna_tui.steering.budget import is_protected
from anna_tui.steering.refusals import check_steerable, why_not

_LARGER_THAN_A_STUB = 100
_COPIES_WORTH_DROPPING = 0.25  # of the file's tokens


async def propose_largest(workspace: Workspace, session_id: str) -> Proposal:
    """Of a file that was read again, the latest copy stays. So does whatever a budget plan would spare."""
    view = await view_context(workspace, session_id)
    check_steerable(view)
    for group in sorted(_groups(view), key=_tokens, reverse=True):
        if not (free := [entry for entry in group if await _can_drop(workspace, view, entry)]):
            continue
        name, copies = file_of(free[0]) or title_of(free[0]), list(filter(is_earlier_copy, free))
        said = f"The largest is {display.one_line(name, 60)}."
        if _tokens(copies) >= _COPIES_WORTH_DROPPING * _tokens(free):
            free, said = copies, f"{said} Only its earlier copies go."
        proposal = await propose_drop(workspace, [entry.block for entry in free])
        return replace(proposal, warnings=[said, *proposal.warnings])
    raise AnnaError("No file or tool result here is large enough to drop, and free to be dropped.")


def _groups(view: ContextView) -> list[list[Entry]]:
    """Each file's blocks together, and each other result alone."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in view.entries:
        is_held = (
            entry.state in (BlockState.KEPT, BlockState.COMPRESSED) and entry.tokens > _LARGER_THAN_A_STUB
        )
        if (
            is_held
            and not is_protected(entry, view)
            and (file_of(entry) or entry.block.kind is Kind.TOOL_RESULT)
        ):
            groups[file_of(entry) or entry.block.id].append(entry)
    return list(groups.values())


async def _can_drop(workspace: Workspace, view: ContextView, entry: Entry) -> bool:
    body = await read_block(workspace, entry.block)
    return not why_not(entry, Verb.DROP, body.raw, body.text, view)


def _tokens(entries: list[Entry]) -> int:
    return sum(entry.tokens for entry in entries)
