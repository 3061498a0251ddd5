"""Recording decisions by hand, and finding them again."""

import sqlite3

import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.errors import AnnaError
from anna_tui.model.decisions import (
    DAY,
    Decider,
    DecisionScope,
    DecisionState,
    DecisionType,
    Priority,
    Relation,
)
from anna_tui.service.decisions import manual, queries
from anna_tui.service.workspace import open_workspace
from tests.support.work import ROOT, Work


async def record(workspace, text="Use cents.", author=Decider.USER, project=ROOT, **terms):
    return (await manual.record(workspace, project, text, author=author, **terms)).decision


async def test_a_decision_never_changes(workspace):
    old = await record(workspace, priority=Priority.LOW)
    with pytest.raises(sqlite3.IntegrityError, match="never changes"):
        await workspace.database.run("UPDATE decisions SET text = 'Use floats.'")
    new = await record(workspace, "Use Decimal.", supersedes=old.id[:7])
    assert (new.type, new.priority, new.keep_until - new.at) == ("note", "low", 30 * DAY)
    assert await queries.query(workspace, ROOT) == [new]
    assert [each.text for each in await queries.query(workspace, ROOT, states=DecisionState)] == [
        "Use Decimal.",
        "Use cents.",
    ]
    with pytest.raises(AnnaError, match="already superseded"):
        await record(workspace, supersedes=old.id)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"text": " \n"}, "needs some text"),
        ({"text": "x" * 2_001}, "Shorten"),
        ({"type": DecisionType.RULE, "priority": Priority.LOW}, "A rule is critical"),
        ({"type": DecisionType.RULE, "days": 3}, "until it is withdrawn"),
        ({"type": DecisionType.NOTE, "days": 0}, "at least one day"),
        ({"scope": DecisionScope.SESSION}, "needs that session"),
        ({"supersedes": "d-none"}, "no decision d-none"),
        ({"links": [(Relation.FOLLOWS, "%")]}, "no decision %"),
    ],
)
async def test_bad_terms_record_nothing(workspace, terms, cause):
    with pytest.raises(AnnaError, match=cause):
        await record(workspace, **terms)
    assert await queries.query(workspace, ROOT, states=DecisionState) == []


async def test_an_agent_reaches_neither_the_users_decisions_nor_another_projects(workspace):
    own, foreign = await record(workspace), await record(workspace, project="/srv/blog")
    with pytest.raises(AnnaError, match="only the user"):
        await record(workspace, author=Decider.AGENT, supersedes=own.id)
    with pytest.raises(AnnaError, match="no decision"):
        await record(workspace, author=Decider.AGENT, links=[(Relation.FOLLOWS, foreign.id)])


@pytest.mark.parametrize("config", [Config(privacy="metadata"), Config(excluded_projects=[ROOT])])
async def test_an_agent_records_nothing_that_the_user_does_not_want_stored(config):
    async with open_workspace(config=config) as workspace:
        with pytest.raises(AnnaError, match="Nothing was recorded"):
            await record(workspace, author=Decider.AGENT)


async def test_a_rule_with_a_secret_is_refused_and_a_note_is_kept_without_it(workspace):
    text = "Log in with ghp_" + "a1" * 18
    with pytest.raises(AnnaError, match="secret"):
        await record(workspace, text)
    note = await manual.record(workspace, ROOT, text, author=Decider.USER, priority=Priority.LOW)
    assert "a1a1" not in note.decision.text and "not stored" in note.warnings[0]
    assert await queries.query(workspace, ROOT) == [note.decision]


async def test_a_rule_is_not_recorded_twice(workspace):
    first, second = [
        await manual.record(workspace, ROOT, "Use cents.", author=Decider.USER) for _ in range(2)
    ]
    assert second.decision == first.decision and "already rule" in second.warnings[0]


async def test_queries_by_session_type_and_text(workspace):
    rule = await record(workspace, 'Größe is 100% "exact".')
    note = await record(workspace, "Sizes are exact.", type=DecisionType.NOTE, session_id="monday")
    for filters, found in (
        ({"session_id": "monday"}, [note]),
        ({"type": DecisionType.RULE}, [rule]),
        ({"text": "EXACT"}, [note, rule]),
        ({"text": 'GRÖSSE "exact'}, [rule]),
        ({"text": "s%s"}, []),
        ({"limit": 1}, [note]),
    ):
        assert await queries.query(workspace, ROOT, **filters) == found


async def test_a_lineage_has_every_root_and_no_siblings(workspace):
    async def note(text, *parents):
        return await record(
            workspace, text, priority=Priority.LOW, links=[(Relation.FOLLOWS, p.id) for p in parents]
        )

    left, right = await note("left"), await note("right")
    await note("sibling", left)
    await note("last", both := await note("both", left, right))
    assert [(each.depth, each.decision.text) for each in await queries.lineage(workspace, both)] == [
        *((0, "left"), (1, "both"), (2, "last")),
        *((0, "right"), (1, "both")),
    ]


async def test_a_deleted_session_takes_its_decisions_but_not_the_projects_rules(workspace, home):
    work = Work(home)
    work.break_total()
    await work.store(workspace)
    await record(workspace, "Local.", session_id=work.session)
    rule = await record(workspace, session_id=work.session, scope=DecisionScope.PROJECT)
    await workspace.database.run("DELETE FROM sessions")
    assert await queries.query(workspace, ROOT, states=DecisionState) == [rule]


async def test_a_store_that_takes_no_writes_shows_a_decision_that_is_due_to_be_archived(workspace):
    note = await record(workspace, type=DecisionType.NOTE, days=1)
    later = replace(workspace, clock=lambda: note.keep_until + 1)
    await workspace.database.rows("PRAGMA query_only = ON")
    assert await queries.query(later, ROOT) == [note]
    assert (await queries.get_record(later, note.id)).decision == note
    assert await queries.lineage(later, note)
