"""Recommendations: which apply where, and the user's answer to one."""

from collections.abc import Iterable

from msgspec.structs import replace

from anna_tui import settings
from anna_tui.config import Config
from anna_tui.display import one_line
from anna_tui.errors import AnnaError
from anna_tui.model.actions import ActionFilter
from anna_tui.model.blocks import Block
from anna_tui.model.habits import Advice, Habit, HabitStatus, HabitType, SetBy, Setting
from anna_tui.render.habits import advice_text
from anna_tui.service.derive.actions import call_behind
from anna_tui.service.history.habits import known_habits, latest_actions, learn_from_directives
from anna_tui.service.settings import get_setting, store_preference
from anna_tui.service.workspace import Workspace
from anna_tui.store.history import habits, usage
from anna_tui.tools.names import name_of

_LATEST = 200


async def open_advice(workspace: Workspace) -> list[Advice]:
    """The recommendations that would change a setting, and that the user has not turned down."""
    config = workspace.config
    return [
        Advice(habit, advice_text(habit, config.experience))
        for habit in await known_habits(workspace)
        if _would_change(habit, config)
    ]


async def advice_for_block(workspace: Workspace, block: Block) -> list[Advice]:
    return await _advice_for_outputs(workspace, [block])


async def advice_after_change(workspace: Workspace, changed: Iterable[Block]) -> list[Advice]:
    """The recommendations that apply now that the user has dropped or compressed these blocks."""
    await learn_from_directives(workspace)
    return await _advice_for_outputs(workspace, changed)


async def _advice_for_outputs(workspace: Workspace, blocks: Iterable[Block]) -> list[Advice]:
    calls = [await call_behind(workspace, block) for block in blocks]
    names = {name_of(call.tool, call.features) for call in calls if call}
    return [each for each in await open_advice(workspace) if each.habit.data.get("name") in names]


async def advice_for_session(workspace: Workspace, session_id: str) -> list[Advice]:
    """The advice that fits what the session has done lately."""
    if not (offered := await open_advice(workspace)):
        return []
    latest = await latest_actions(workspace, ActionFilter(session_id=session_id), _LATEST)
    applicable: dict[HabitType, set[str | None]] = {
        HabitType.REPEATED_DIRECTIVE: {action.name for action in latest if action.type.is_tool_call},
        HabitType.REPEATED_PLAN: {None for action in latest if action.advice == "plan"},
    }
    return [each for each in offered if each.habit.data.get("name") in applicable[each.habit.type]]


async def accept(workspace: Workspace, habit_id: str) -> Setting:
    """Accepts a habit's recommendation, and returns the setting that now carries it out."""
    async with workspace.database.transaction():
        habit = await find_habit(workspace, habit_id)
        if not (wanted := habit.recommendation):
            raise AnnaError(f"Habit {habit.id} recommends no change. Confirm it or dismiss it.")
        setting = await get_setting(workspace, wanted.setting)
        value = [*dict.fromkeys([*setting.value, wanted.value])] if setting.type == "list" else wanted.value
        await store_preference(workspace, setting, value, SetBy.USER)
        await habits.save(workspace.database, [replace(habit, status=HabitStatus.ACCEPTED)])
    return await get_setting(workspace, setting.name)


async def confirm(workspace: Workspace, habit_id: str) -> Habit:
    """Marks a habit as true. No setting changes."""
    async with workspace.database.transaction():
        habit = await find_habit(workspace, habit_id)
        habit = replace(
            habit,
            status=habit.status if habit.status is HabitStatus.ACCEPTED else HabitStatus.CONFIRMED,
            confidence=1.0,
            confirmations=habit.confirmations + 1,
            last_confirmed=workspace.clock(),
        )
        await habits.save(workspace.database, [habit])
    return habit


async def dismiss(workspace: Workspace, habit_id: str) -> Habit:
    """Stops offering a habit. If it had been accepted, its effect is taken back."""
    async with workspace.database.transaction():
        habit = await find_habit(workspace, habit_id)
        if habit.status is HabitStatus.ACCEPTED and (wanted := habit.recommendation):
            setting = await get_setting(workspace, wanted.setting)
            value = (
                [v for v in setting.value if v != wanted.value] if setting.type == "list" else setting.default
            )
            await store_preference(workspace, setting, value, SetBy.USER)
        habit = replace(habit, status=HabitStatus.DISMISSED)
        await habits.save(workspace.database, [habit])
    return habit


async def mark_helpful(workspace: Workspace, command: str | None = None, helpful: bool = True) -> str:
    """Marks the latest use of a command or key action, or of any, as helpful or not. Returns its name."""
    if marked := await usage.mark(workspace.database, command and one_line(ascii(command)[1:-1]), helpful):
        return marked
    which = repr(one_line(command)) if command else "any command"
    raise AnnaError(f"There is no recorded use of {which}. `anna stats` lists those that there are.")


def _would_change(habit: Habit, config: Config) -> bool:
    if not (wanted := habit.recommendation) or habit.status is HabitStatus.ACCEPTED:
        return False
    value = settings.value_of(config, wanted.setting)
    return wanted.value not in (value if isinstance(value, list) else [value])


async def find_habit(workspace: Workspace, habit_id: str) -> Habit:
    found = [h for h in await habits.stored(workspace.database) if habit_id and h.id.startswith(habit_id)]
    if len(found) > 1:
        raise AnnaError(f"Several habits start with {habit_id}. Type more of the id.")
    if not found:
        raise AnnaError(f"There is no habit {one_line(habit_id)!r}. `anna habits --all` lists them.")
    return found[0]
