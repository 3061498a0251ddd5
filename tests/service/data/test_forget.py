import asyncio
import sqlite3
from contextlib import suppress

import pytest

from anna_tui import paths
from anna_tui.errors import AnnaError
from anna_tui.model.briefs import BriefTrigger, Channel, Occasion
from anna_tui.model.decisions import Decider
from anna_tui.service.briefs.select import brief_counts, brief_for, note_given
from anna_tui.service.data.export import export_everything
from anna_tui.service.data.forget import Target, compact, forget
from anna_tui.service.data.restore import restore
from anna_tui.service.decisions.manual import record
from anna_tui.service.derive.registry import derive
from anna_tui.service.history.habits import known_habits, learn
from anna_tui.service.history.recommendations import confirm
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.imports.watch import Follower
from anna_tui.service.memory.queries import what_broke
from anna_tui.service.notices import Notifier, latest_notices
from anna_tui.service.search import search
from anna_tui.service.sessions import all_sessions, project_at
from anna_tui.service.workspace import open_workspace
from tests.support.clients import ClaudeCode, noise
from tests.support.commands import anna, anna_json, complaint, terminal
from tests.support.proxy import eventually
from tests.support.traces import MARKER, dump, files_with, indexes_with
from tests.support.transcripts import START, ClaudeLog
from tests.support.work import GOOD, ROOT, Work

pytestmark = pytest.mark.slow

NOON = START.timestamp() + 2 * 3600


def secret_work(folder, **where):
    work = Work(folder, **where)
    work.ask(f"Never touch {MARKER}.")
    work.green()
    work.edit("cart.py", GOOD, f"return {MARKER}", f"I chose {MARKER}.")
    work.shell(f"{MARKER} --flag", f"Error: {MARKER}", failed=True)
    return work


async def ids(workspace):
    return sorted(session.id for session in await all_sessions(workspace))


@pytest.mark.parametrize("target", [Target("monday"), Target(project=ROOT), Target(before=NOON)])
async def test_it_is_nowhere_on_disk_and_an_import_does_not_bring_it_back(workspace, project, target):
    secret = secret_work(project)
    secret.red(error=f"no {MARKER}")
    Work(project, "kept", root="/srv/zoo", hours=24).break_total()
    await import_paths(workspace, [project])
    await record(workspace, ROOT, f"Avoid {MARKER}.", author=Decider.USER, session_id="monday")
    await workspace.database.run("INSERT INTO action_history_archive SELECT * FROM action_history")
    assert files_with() and len(indexes_with()) == 3

    assert (await forget(workspace, target)).sessions == ["monday"]
    assert not files_with() and not indexes_with() and not files_with("monday") and not files_with(ROOT)
    secret.ask(f"More on {MARKER}.")
    assert not (await import_paths(workspace, [project])).failures
    assert await ids(workspace) == ["kept"] and not files_with()
    assert len(await what_broke(workspace, "/srv/zoo")) == 1
    assert await search(workspace, "multiplying")
    assert await workspace.database.rows("PRAGMA foreign_key_check") == []


async def test_what_another_session_was_blamed_on_goes_too(workspace, project):
    secret_work(project)
    (later := Work(project, "tuesday", hours=1)).ask("Run the tests.")
    later.red()
    await import_paths(workspace, [project])
    assert (await what_broke(workspace, ROOT))[0].suspects
    anna("decisions", "--project", ROOT), anna("state", "tuesday")
    await forget(workspace, Target("monday"))
    assert not (await what_broke(workspace, ROOT))[0].suspects
    assert not files_with() and not files_with("monday") and not indexes_with()


@pytest.mark.parametrize("is_red", [False, True])
async def test_what_another_session_was_told_of_it_goes_too(project, is_red):
    async with open_workspace(clock=lambda: NOON + 3600) as workspace:
        (work := Work(project)).ask(f"Mend {MARKER}.")
        for _ in range(3):
            work.shell(f"{MARKER}=1 pytest", "3 passed in 0.1s")
        work.edit(f"{MARKER}.py", "a", "b")
        if is_red:
            work.red()
        await work.store(workspace)
        await derive(workspace, project=await project_at(workspace, ROOT))
        brief = await brief_for(workspace, BriefTrigger(Occasion.START, "tuesday", "codex", ROOT))
        assert MARKER in brief.text and "monday" in [item.about for item in brief.items]
        await note_given(workspace, brief, Channel.HOOK)
        await forget(workspace, Target("monday"))
        assert not files_with() and not files_with("monday") and not indexes_with()
        assert (await brief_counts(workspace, ROOT)).given == 1


async def test_habits_and_notices_that_came_of_it_go_too(workspace, project):
    work = secret_work(project)
    for _ in range(4):
        work.shell(f"{MARKER} build", "Error: no", failed=True)
        work.shell("make clean")
    await work.store(workspace)
    await learn(workspace)
    habit = next(each for each in await known_habits(workspace) if MARKER in str(each.data))
    await confirm(workspace, habit.id)
    await Notifier(workspace).post(f"Cannot import /logs/-srv-{MARKER}/monday.jsonl.")
    await forget(workspace, Target(project=ROOT))
    assert not files_with() and not files_with("monday")


async def test_a_running_session_flows_on_and_is_not_recorded_again(proxy):
    workspace, client, other = proxy.workspace, ClaudeCode(proxy), ClaudeCode(proxy)
    await other.ask("Hello.")
    [call] = await client.work(noise(MARKER))
    await client.pin_text(f"Mind {MARKER}.")
    await client.drop(call, lesson=f"Not {MARKER}.")
    await client.ask("Go on.")
    assert (await forget(workspace, Target(client.id))).live == [client.id]
    assert not files_with() and not indexes_with()
    await client.ask(f"And {MARKER}?")
    await other.ask("Still there?")
    assert await ids(workspace) == [other.id] and not files_with() and not await latest_notices(workspace)


async def test_following_does_not_bring_it_back(workspace, project):
    secret = secret_work(project)
    following = asyncio.create_task(Follower(workspace, [project]).run())
    await eventually(lambda: search(workspace, MARKER))
    await eventually(lambda: workspace.database.rows("SELECT * FROM files"))
    await forget(workspace, Target("monday"))
    secret.ask(f"More on {MARKER}.")
    for name in ("walrus", "narwhal"):  # the newest file is read first, so by the second it has been
        Work(project, name).ask(f"Feed the {name}.")
        await eventually(lambda: search(workspace, name))  # noqa: B023
    following.cancel()
    with suppress(asyncio.CancelledError):
        await following
    assert await ids(workspace) == ["narwhal", "walrus"] and not files_with()


async def test_sub_agents_go_with_their_parent_and_stay_out(workspace, project):
    secret_work(project)
    for name in "ab":
        log = ClaudeLog(
            project / f"monday/subagents/agent-{name}.jsonl", "monday", agentId=name, isSidechain=True
        )
        log.user(f"Find {MARKER}.")
        await import_paths(workspace, [project])
        assert len((await forget(workspace, Target("monday"))).sessions) == (2 if name == "a" else 0)
    assert not files_with()


async def test_a_date_keeps_a_session_that_spans_it_and_keeps_older_ones_out(workspace, project):
    (spanning := Work(project, "spanning")).log.chat(30)
    await spanning.store(workspace)
    before = dump(paths.store_file())["turns"]
    loss = await forget(workspace, Target(before=START.timestamp() + 30))
    assert (loss.sessions, loss.spanning, dump(paths.store_file())["turns"]) == ([], 1, before)
    secret_work(project, hours=-24)
    Work(project, "later", hours=1).log.chat(1)
    await import_paths(workspace, [project])
    assert await ids(workspace) == ["later", "spanning"]


async def test_only_a_restore_brings_it_back_and_another_store_learns_to_leave_it_out(
    workspace, project, home
):
    await secret_work(project).store(workspace)
    await export_everything(workspace, home / "before.json")
    await forget(workspace, Target("monday"))
    await export_everything(workspace, home / "after.json")
    async with open_workspace(home / "other/context.db") as other:
        await restore(other, home / "after.json")
        await import_paths(other, [project])
        assert await ids(other) == []
    await restore(workspace, home / "before.json")
    assert await search(workspace, MARKER)


async def test_it_says_so_when_a_reader_keeps_old_pages(project):
    async with open_workspace(lock_timeout=0.1) as workspace:
        await secret_work(project).store(workspace)
        reader = sqlite3.connect(paths.store_file())
        reader.execute("BEGIN").execute("SELECT * FROM sessions")
        with pytest.raises(AnnaError, match="doctor --compact"):
            await forget(workspace, Target("monday"))
        reader.close()
        await compact(workspace)
        assert not files_with()


def test_the_command_removes_nothing_unless_it_is_told_what_and_to_go_ahead(project):
    secret_work(project)
    anna("import", project)
    assert "--yes" in complaint("forget", "--session", "mon")
    assert "one of" in complaint("forget", "--yes")
    assert "one of" in complaint("forget", "--session", "", "--yes")
    assert "one of" in complaint("forget", "--session", "mon", "--project", ROOT, "--yes")
    assert "not a time" in complaint("forget", "--before", "last week", "--yes")
    assert "Nothing of /srv/shpo" in complaint("forget", "--project", "/srv/shpo", "--yes")
    assert len(anna_json("sessions")) == 1
    assert anna_json("forget", "--before", "2026-12-02", "--yes")["sessions"] == ["monday"]
    assert not files_with()


@pytest.mark.parametrize(("answer", "left"), [("y", 0), ("n", 1)])
def test_in_a_terminal_it_asks(project, answer, left):
    secret_work(project)
    anna("import", project)
    with terminal("anna", "forget", "--session", "monday") as window:
        window.shows("Remove 1 session (monday)")
        window.press(answer, "Enter")
        window.shows(f"exited with {left}")
    assert len(anna_json("sessions")) == left
