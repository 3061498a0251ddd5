"""Learns habits from the history, and lists them."""

import asyncio
from collections.abc import Container, Iterable
from typing import Any

import xxhash
from msgspec.structs import replace

from anna_tui.history.habits import in_activity, in_directives
from anna_tui.model.actions import Action, ActionFilter, ActionType
from anna_tui.model.findings import Line
from anna_tui.model.habits import DOUBTS, Habit, HabitStatus, HabitType, Observation, SetBy
from anna_tui.render.habits import habit_line
from anna_tui.service.derive.registry import derive
from anna_tui.service.settings import get_setting, store_preference
from anna_tui.service.workspace import Workspace
from anna_tui.store.history import habits, machine, pages, usage

_ACTIONS, _DIRECTIVES, _USES = 10_000, 2_000, 5_000
_OF_DIRECTIVES = (HabitType.REPEATED_DIRECTIVE, HabitType.REPEATED_PLAN)


async def learn(workspace: Workspace, *, afresh: bool = False) -> None:
    """Learns habits from the history. With `afresh`, those that it no longer shows are removed."""
    database = workspace.database
    await derive(workspace, only="actions")
    actions = await latest_actions(workspace, ActionFilter(), _ACTIONS)
    uses = await usage.latest(database, _USES)
    observed = await asyncio.to_thread(list, in_activity(actions, uses, await machine.declines(database)))
    observed += await _observe_directives(workspace)
    async with database.transaction():
        await _merge(workspace, observed, tuple(HabitType))
        if afresh:
            await habits.keep_only(database, map(_id_of, observed))
        for level in (each.data["level"] for each in observed if each.type is HabitType.EXPERIENCE):
            await store_preference(
                workspace, await get_setting(workspace, "experience"), level, SetBy.LEARNING
            )


async def learn_from_directives(workspace: Workspace) -> None:
    """Learns from directives alone. That is cheap enough to do after each, so advice comes at once."""
    observed = await _observe_directives(workspace)
    async with workspace.database.transaction():
        await _merge(workspace, observed, _OF_DIRECTIVES)


async def known_habits(workspace: Workspace, *, everything: bool = False) -> list[Habit]:
    """The habits by type, surest first. Dismissed and lapsed ones come only with `everything`."""
    found = [
        habit
        for habit in await habits.stored(workspace.database)
        if everything or (habit.confidence and habit.status is not HabitStatus.DISMISSED)
    ]
    return sorted(found, key=lambda habit: list(HabitType).index(habit.type))


async def habit_lines(workspace: Workspace) -> list[Line]:
    """Learns, and then lists the habits that are not routine."""
    await learn(workspace)
    return [habit_line(habit) for habit in await known_habits(workspace) if not habit.is_routine]


async def latest_actions(workspace: Workspace, wanted: ActionFilter, limit: int) -> list[Action]:
    """The latest actions that pass a filter, oldest first."""
    return (await pages.page(workspace.database, wanted, None, limit)).actions[::-1]


async def _observe_directives(workspace: Workspace) -> list[Observation]:
    issued = await latest_actions(workspace, ActionFilter(type=ActionType.DIRECTIVE), _DIRECTIVES)
    return list(in_directives(issued))


async def _merge(workspace: Workspace, observed: Iterable[Observation], types: Container[HabitType]) -> None:
    """Stores observations. Only new evidence confirms a habit, and an open one that is not seen lapses."""
    known = {habit.id: habit for habit in await habits.stored(workspace.database) if habit.type in types}
    now, changed = workspace.clock(), []
    for each in observed:
        if not (old := known.pop(id := _id_of(each), None)):
            wanted, status = each.recommendation, HabitStatus.OPEN
            changed.append(Habit(id, each.type, each.data, each.confidence, now, now, 1, wanted, status))
        elif _evidence(old.data) != _evidence(each.data) or not old.confidence:
            confidence = max(each.confidence, old.confidence if old.status is HabitStatus.CONFIRMED else 0)
            seen = replace(old, last_confirmed=now, confirmations=old.confirmations + 1)
            changed.append(replace(seen, data=each.data, confidence=confidence))
        elif old.data != each.data:
            changed.append(replace(old, data=each.data))
    changed += [
        replace(h, confidence=0) for h in known.values() if h.confidence and h.status is HabitStatus.OPEN
    ]
    await habits.save(workspace.database, changed)


def _evidence(data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name not in DOUBTS}


def _id_of(observation: Observation) -> str:
    """A habit's id, which is the same in every store."""
    return "h" + xxhash.xxh3_64_hexdigest(f"{observation.type} {observation.key}".encode())[:7]
