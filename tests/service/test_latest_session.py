"""Which session is the live or the latest one, when a clock was wrong."""

from datetime import UTC, datetime

from anna_tui.service.imports.importer import import_paths
from anna_tui.service.sessions import all_sessions, find_session, get_session, session_to_show, tree_order
from anna_tui.store import leases, sessions
from tests.support.clients import ClaudeCode
from tests.support.transcripts import ClaudeLog

HOUR = 3600


async def ended(workspace, project, name, hours_from_now):
    start = datetime.fromtimestamp(workspace.clock() + hours_from_now * HOUR, UTC)
    log = ClaudeLog(project.parent / f"{name}.jsonl", name, start=start, cwd=str(project))
    log.user("Look around.")
    log.reply("Done.")
    await import_paths(workspace, [log.path])


async def choices(workspace, project):
    """Of a command, of the interface and of the list."""
    [(first, _), *_] = tree_order(await all_sessions(workspace), str(project))
    return {
        (await find_session(workspace, None)).id,
        await session_to_show(workspace, str(project)),
        first.id,
    }


async def test_a_live_session_goes_before_any_that_has_ended(timed_proxy, clock, project):
    workspace = timed_proxy.workspace
    await ended(workspace, project, "live", -3)
    await ended(workspace, project, "recent", -1)
    await ended(workspace, project, "ahead", 2)
    await leases.mark_live(workspace.database, ["live"], "proxy", clock())
    assert await choices(workspace, project) == {"live"}


async def test_a_date_ahead_does_not_make_a_session_the_latest(workspace, project):
    await ended(workspace, project, "ahead", 2)
    assert await choices(workspace, project) == {"ahead"}
    await ended(workspace, project, "recent", -1)
    assert await choices(workspace, project) == {"recent"}
    assert [(each.id, each.waiting) for each in await all_sessions(workspace)][1] == ("ahead", None)


async def test_a_killed_process_holds_nothing_after_the_clock_is_set_back(workspace, project):
    database, now = workspace.database, workspace.clock()
    await ended(workspace, project, "killed", 2)
    await ended(workspace, project, "recent", -1)
    await leases.mark_live(database, ["killed"], "dead", now + 2 * HOUR)
    await leases.claim(database, "job", "dead", now + 2 * HOUR)
    assert not (await get_session(workspace, "killed")).live
    assert await choices(workspace, project) == {"recent"}
    assert await leases.claim(database, "job", "next", now)


async def test_a_session_that_goes_on_after_the_clock_is_set_back_takes_the_new_time(timed_proxy, clock):
    client = ClaudeCode(timed_proxy)
    await client.ask("Hello.")
    clock.now -= 2 * HOUR
    await client.ask("Go on.")
    assert clock.now - 5 < (await client.session()).last_active <= clock.now


async def test_the_last_prefix_hash_is_the_tip_whatever_the_clock_says(workspace, project):
    await ended(workspace, project, "chat", -1)
    await sessions.add_prefix_hashes(workspace.database, "chat", ["first"], 3 * HOUR)
    await sessions.add_prefix_hashes(workspace.database, "chat", ["second"], HOUR)
    found = await sessions.with_prefix_hashes(workspace.database, ["first", "second"])
    assert found == [("first", "chat", False), ("second", "chat", True)]
