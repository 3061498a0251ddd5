import getpass

import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.model.actions import ActionFilter, ActionType
from anna_tui.model.briefs import Brief, Channel, Item, Topic
from anna_tui.service import directives
from anna_tui.service.briefs.select import note_given
from anna_tui.service.derive.registry import derive
from anna_tui.service.history.queries import block_of, history_page
from anna_tui.service.history.statistics import statistics
from anna_tui.service.workspace import Settings
from anna_tui.store.history import archive
from tests.support.clients import ClaudeCode, noise
from tests.support.transcripts import tool_use
from tests.support.work import TOTAL, CodexWork, Work


async def recorded(workspace, **wanted):
    """Oldest first, and only what was recorded without being asked for."""
    return (await history_page(workspace, ActionFilter(**wanted))).actions[::-1]


async def metadata(workspace, columns):
    return await workspace.database.rows(f"SELECT {columns} FROM session_metadata")


@pytest.mark.parametrize("agent", [Work, CodexWork])
async def test_imported_calls_become_actions_without_a_snapshot(workspace, tmp_path, agent):
    work = agent(tmp_path)
    work.ask("Fix it.")
    edit = work.edit("cart.py", "a", "b")
    work.shell("npm ls --all", "npm error missing: left-pad", failed=True)
    await work.store(workspace)
    first, second = await recorded(workspace)
    assert (first.type, first.outcome, first.items, first.error) == ("edit", "success", ("cart.py",), None)
    assert (second.name, second.command, second.outcome) == ("npm ls", "npm ls --all", "failure")
    assert "missing: left-pad" in second.error and second.duration > 0 and second.user == getpass.getuser()
    assert first.resources is second.resources is None
    assert (await block_of(workspace, first)).call_id == edit
    assert await metadata(workspace, "actions, failures, boot_id, interactive") == [(2, 1, None, None)]


@pytest.mark.parametrize(
    ("agent", "stated", "interactive"),
    [
        (Work, '"entrypoint": "sdk-cli", "cwd"', 0),
        (Work, '"entrypoint": "cli", "cwd"', 1),
        (CodexWork, '"source": "exec", "cwd"', 0),
        (CodexWork, '"source": "cli", "cwd"', 1),
    ],
)
async def test_a_headless_session_is_automated_however_many_prompts_it_has(
    workspace, project, agent, stated, interactive
):
    work = agent(project)
    work.break_total()
    work.say("Done.")
    work.ask("Once more.")
    work.log.path.write_text(work.log.path.read_text().replace('"cwd"', stated))
    await work.store(workspace)
    assert await metadata(workspace, "interactive, user, actions > 0") == [
        (interactive, getpass.getuser(), 1)
    ]


async def test_what_a_script_did_counts_and_not_the_script(workspace, tmp_path):
    work = CodexWork(tmp_path)
    work.break_total()
    await work.store(workspace)
    assert [(a.name, a.outcome, a.error) for a in await recorded(workspace)] == [
        ("pytest", "success", None),
        ("apply_patch", "success", None),
        ("pytest", "failure", f"Failed: {TOTAL}"),
    ]


async def test_outcomes(workspace, tmp_path):
    work = Work(tmp_path)
    work.ask("Look.")
    log = noise("log", 60) + "\nTraceback (most recent call last):\nKeyError: 1"
    work.log.tool("Read", {"file_path": "/srv/shop/app.log"}, log)
    work.red()
    work.shell("git push", "The user doesn't want to proceed with this tool use.", failed=True)
    work.log.reply(tool_use("lost", "Bash", {"command": "sleep 9"}))
    work.ask("Never mind.")
    work.log.reply(tool_use("open", "Bash", {"command": "make"}))
    await work.store(workspace)
    outcomes = [action.outcome for action in await recorded(workspace)]
    assert outcomes == ["success", "failure", "cancelled", "cancelled", "pending"]
    assert await metadata(workspace, "interactive") == [(1,)]
    work.log.user([{"type": "tool_result", "tool_use_id": "open", "content": "Built."}])
    await work.store(workspace)
    assert [action.outcome for action in await recorded(workspace)] == [*outcomes[:-1], "success"]


async def test_reading_a_session_again_adds_nothing_even_to_what_is_archived(workspace, tmp_path):
    work = Work(tmp_path)
    work.break_total()
    await work.store(workspace)
    before = await recorded(workspace)
    await archive.move_old(workspace.database, "action_history", 1)
    await workspace.database.run("DELETE FROM session_metadata")
    await derive(workspace, only="actions")
    assert await recorded(workspace) == before and len(before) == 3
    assert await metadata(workspace, "actions") == [(3,)]


async def test_live_calls_directives_and_briefs_are_actions_with_a_snapshot(proxy, workspace):
    client = ClaudeCode(proxy)
    [call] = await client.work(noise("listing", 200))
    await client.drop(call)
    brief = Brief(
        "shop", client.id, "claude-code", Topic.RED, (Item("key", "Mind it.", file="cart.py"),), "Mind it."
    )
    await note_given(workspace, brief, Channel.HOOK)
    read, drop, told = await recorded(workspace)
    assert (read.command, read.outcome) == ("cat first.txt", "success")
    assert (drop.name, drop.subject, drop.block_id) == ("drop", "cat", (await client.result_block(call)).id)
    assert (told.type, told.user, told.items) == ("brief", "anna", ("cart.py",))
    assert all(action.resources["memory_available"] > 0 for action in (read, drop, told))
    await derive(workspace, only="actions")
    assert await metadata(workspace, "actions, directives, briefs, boot_id NOT NULL") == [(3, 1, 1, 1)]


async def test_an_undone_directive_is_cancelled_until_it_is_redone(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.drop(*await client.work(noise("listing", 200)))
    for step, outcome in ((directives.undo, "cancelled"), (directives.redo, "success")):
        await step(workspace, await client.session())
        assert (await recorded(workspace, type=ActionType.DIRECTIVE))[0].outcome == outcome


async def test_a_store_from_before_the_history_gets_one(proxy, workspace):
    client = ClaudeCode(proxy)
    await client.drop(*await client.work(noise("listing", 200)))
    for table in ("action_history", "session_metadata"):
        await workspace.database.run(f"DELETE FROM {table}")
    await derive(replace(workspace, clock=lambda: 2e9), only="actions")
    assert [(a.name, a.resources) for a in await recorded(workspace)] == [("cat", None), ("drop", None)]


async def test_with_metadata_alone_no_argument_is_kept(workspace, tmp_path):
    workspace, work = replace(workspace, settings=Settings(Config(privacy="metadata"))), Work(tmp_path)
    work.ask("Go.")
    work.shell("npm run marker", "Error: marker", failed=True)
    work.edit("marker.py", "a", "b")
    await work.store(workspace)
    found = await recorded(workspace)
    assert [(a.name, a.outcome) for a in found] == [("Bash", "failure"), ("Edit", "success")]
    assert "marker" not in repr(found)


async def test_statistics_count_actions_and_price_each_day(workspace, tmp_path):
    for name, hours in (("monday", 0), ("tuesday", 24)):
        work = Work(tmp_path, name, hours=hours)
        work.break_total()
        await work.store(workspace)
    found = await statistics(workspace)
    assert [(a.name, a.count, a.success_rate) for a in found.actions] == [("pytest", 4, 0.5), ("Edit", 2, 1)]
    assert [day.name for day in found.days] == ["2026-12-01", "2026-12-02"]
    # Four requests, each with 3 fresh tokens at $5 a million, the rest at $0.50, and 50 of output at $25.
    prompt = 15_400 + 15_800 + 16_200 + 16_600
    assert found.days[0].prompt_tokens == prompt
    assert found.days[0].cost == pytest.approx((12 * 5 + (prompt - 12) * 0.5 + 200 * 25) / 1e6)
    assert len((await statistics(workspace, session_id="monday")).days) == 1
