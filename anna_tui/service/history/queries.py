"""Reading the history, a page of actions at a time."""

from msgspec.structs import replace

from anna_tui.display import printable
from anna_tui.errors import AnnaError
from anna_tui.model.actions import Action, ActionFilter, ActionType, CommandUse, HistoryCursor, HistoryPage
from anna_tui.model.blocks import Block
from anna_tui.render.history import command_cell
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks
from anna_tui.store.history import pages, usage
from anna_tui.tools.classify import summarize
from anna_tui.wire.stored_json import arguments_in, raw_json

_EVERYTHING = ActionFilter()


async def history_page(
    workspace: Workspace,
    wanted: ActionFilter = _EVERYTHING,
    start: HistoryCursor | None = None,
    limit: int = 100,
) -> HistoryPage:
    """A page of actions, newest first. `start` is the `older` of the page before."""
    wanted = replace(wanted, text=printable(wanted.text), agent=wanted.agent and printable(wanted.agent))
    return await pages.page(workspace.database, wanted, start, limit)


async def block_of(workspace: Workspace, action: Action) -> Block:
    if found := await blocks.by_ids(workspace.database, [action.block_id or ""]):
        return found[action.block_id or ""]
    raise AnnaError(f"This {action.name} concerns no single block.")


async def whole_command(workspace: Workspace, action: Action) -> str:
    """An action's command in full. The history keeps only the start of a shell command, on one line."""
    if action.type not in (ActionType.SHELL, ActionType.EDIT) or not action.command:
        return command_cell(action)
    block = await block_of(workspace, action)
    if action.type is ActionType.EDIT and not block.features.command_name:
        return command_cell(action)
    content = await blocks.content(workspace.database, block)
    return summarize(block.tool, arguments_in(raw_json(content))).label or action.command


async def agents_in_history(workspace: Workspace) -> list[str]:
    return await pages.agents(workspace.database)


async def note_key_action(
    workspace: Workspace, action_id: str, *, failed: bool = False, since: float | None = None
) -> None:
    """Logs a key's action after it has run. A directive issued since `since` is put down to it."""
    async with workspace.database.transaction():
        now = workspace.clock()  # only now, or a directive stored during the wait would seem to come later
        began = now if since is None else since
        await usage.add(workspace.database, CommandUse(began, action_id, "key", "", int(failed), now - began))
