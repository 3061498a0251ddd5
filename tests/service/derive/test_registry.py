"""The one loop that decides what is stale, and runs the derivers."""

import asyncio

import pytest
from msgspec.structs import replace

from anna_tui.model.breakages import Verdict
from anna_tui.model.decisions import Decider, DecisionType
from anna_tui.service.decisions import manual
from anna_tui.service.decisions.queries import query
from anna_tui.service.derive import registry
from anna_tui.service.derive.deriver import Deriver
from anna_tui.service.derive.registry import current_cursor, derive
from anna_tui.service.memory.corrections import correct
from anna_tui.service.memory.queries import what_broke
from anna_tui.service.workspace import change_marker, open_workspace
from anna_tui.store import sessions
from tests.support.work import ROOT, Work

DERIVED = ("edits", "test_runs", "tasks", "breakages", "states", "decisions", "action_history")


@pytest.fixture
async def stored(workspace, project):
    """Two sessions that each broke a test, in two projects."""
    for work in (Work(project), Work(project, "elsewhere", hours=1, root="/srv/blog")):
        work.break_total()
        work.say("The total is wrong now.")
        await work.store(workspace)


@pytest.fixture
def steps(monkeypatch):
    """The deriver, session and cursor of each step that is taken."""
    taken = []

    def logged(deriver):
        async def step(workspace, session, cursor):
            taken.append((deriver.name, session.id, cursor))
            return await deriver.step(workspace, session, cursor)

        return replace(deriver, step=step)

    monkeypatch.setattr(registry, "DERIVERS", [logged(each) for each in registry.DERIVERS])
    return taken


async def records(workspace):
    return {table: await workspace.database.rows(f"SELECT * FROM {table}") for table in DERIVED}


async def forget_cursors(workspace):
    for table in ("bookmarks", "states", "session_metadata", "action_history"):
        await workspace.database.run(f"DELETE FROM {table}")


async def test_every_deriver_stores_its_version_and_then_has_nothing_to_do(workspace, stored, steps):
    before = await change_marker(workspace)
    await derive(workspace)
    assert not steps and await change_marker(workspace) == before
    for deriver in registry.DERIVERS:
        assert await current_cursor(workspace, deriver.name, "monday")


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"session": "monday"}, ["monday"]),
        ({"session": "forgotten"}, []),
        ({"project": "/srv/blog"}, ["elsewhere"]),
        ({"batch": ["elsewhere", "forgotten", "monday"]}, ["elsewhere", "monday"]),
        ({"batch": []}, []),
        ({}, ["monday", "elsewhere"]),
    ],
)
async def test_the_derivers_run_in_order_on_the_sessions_in_scope(workspace, stored, steps, scope, expected):
    await forget_cursors(workspace)
    await derive(workspace, **scope)
    assert [step[:2] for step in steps] == [(each.name, id) for each in registry.DERIVERS for id in expected]


async def test_one_deriver_alone_still_finds_memory_read(workspace, stored, steps):
    await forget_cursors(workspace)
    await derive(workspace, session="monday", only="actions")
    assert [name for name, _, _ in steps] == ["memory", "actions"]
    failed = await workspace.database.rows("SELECT name FROM action_history WHERE outcome = 'failure'")
    assert failed == [("pytest",)]  # its exit code was lost in a pipe, so only memory knows that it was red


async def test_memory_also_reads_a_turn_that_arrives_while_other_sessions_are_derived(
    workspace, stored, monkeypatch
):
    memory, state, *_ = registry.DERIVERS
    is_read = {}

    async def step(workspace, session, cursor):
        read = await current_cursor(workspace, "memory", session.id)
        is_read[session.id] = read.revision == session.revision
        if session.id == "monday":  # as another process would, on recording a turn
            await workspace.database.run("UPDATE sessions SET revision = revision + 1 WHERE id = 'elsewhere'")
        return await state.step(workspace, session, cursor)

    await forget_cursors(workspace)
    monkeypatch.setattr(registry, "DERIVERS", [memory, replace(state, step=step)])
    await derive(workspace)
    assert is_read == {"monday": True, "elsewhere": True}


@pytest.mark.parametrize("name", ["memory", "state", "decisions"])
async def test_a_new_version_reads_from_the_start_and_keeps_what_the_user_said(
    workspace, stored, steps, monkeypatch, name
):
    [breakage] = await what_broke(workspace, ROOT)
    corrected = await correct(workspace, breakage.id, verdict=Verdict.FLAKY, lesson="It is the clock.")
    await manual.record(workspace, ROOT, "Prices are in cents.", author=Decider.USER, type=DecisionType.NOTE)
    await derive(workspace)
    decisions = await query(workspace, ROOT)
    raised = [replace(d, version=d.version + 1) if d.name == name else d for d in registry.DERIVERS]
    monkeypatch.setattr(registry, "DERIVERS", raised)
    await derive(workspace, project=ROOT)
    assert [(cursor.next_block, cursor.state) for each, _, cursor in steps if each == name] == [(0, "")]
    assert await current_cursor(workspace, name, "monday")
    assert not await current_cursor(workspace, name, "elsewhere")
    assert (await what_broke(workspace, ROOT), await query(workspace, ROOT)) == ([corrected], decisions)


async def test_a_deriver_goes_on_from_its_cursor(workspace, stored, steps):
    reached = [await current_cursor(workspace, each.name, "monday") for each in registry.DERIVERS]
    await workspace.database.run("UPDATE sessions SET revision = revision + 1 WHERE id = 'monday'")
    await derive(workspace)
    assert [cursor for _, _, cursor in steps] == reached


async def test_processes_that_derive_at_once_store_what_one_does(workspace, stored):
    before = await records(workspace)
    await forget_cursors(workspace)
    async with open_workspace(workspace.database.path, clock=workspace.clock) as other:
        await asyncio.gather(derive(workspace), derive(other))
    assert {table: len(rows) for table, rows in (await records(workspace)).items()} == {
        table: len(rows) for table, rows in before.items()
    }


async def test_a_new_deriver_is_a_step_and_a_line(workspace, stored, monkeypatch):
    database = workspace.database
    await database.run("CREATE TABLE lengths (session_id PRIMARY KEY, version, revision, turns)")

    async def step(workspace, session, cursor):
        values = session.id, cursor.version, session.revision, session.turns
        return lambda: database.run("REPLACE INTO lengths VALUES (?, ?, ?, ?)", *values)

    line = Deriver("lengths", 1, step, "SELECT session_id, version, revision, 0, '', 0 FROM lengths")
    monkeypatch.setattr(registry, "DERIVERS", [*registry.DERIVERS, line])
    await derive(workspace, project=ROOT)
    turns = (await sessions.get(database, "monday", 0)).turns
    assert await database.rows("SELECT session_id, turns FROM lengths") == [("monday", turns)]
