"""The default budget is the point at which the session's agent compacts."""

import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from anna_tui.config import Config, ModelSettings
from anna_tui.errors import AnnaError
from anna_tui.model.directives import Position
from anna_tui.model.limits import CompactionSettings
from anna_tui.model.turns import Source
from anna_tui.service.imports.importer import import_session
from anna_tui.service.recording.recorder import Recorder
from anna_tui.service.sessions import budget_of, get_session, set_budget
from anna_tui.service.steering import autopilot, pins
from anna_tui.service.workspace import Settings
from anna_tui.store import schema
from anna_tui.transcripts.transcript import Transcript
from tests.support.clients import ClaudeCode, noise
from tests.support.commands import anna, anna_json, run
from tests.support.histories import OpenCodeSession
from tests.support.proxy import proxy_for
from tests.support.transcripts import ClaudeLog, CodexLog

pytestmark = pytest.mark.slow

LARGE = {"anthropic-beta": "context-1m-2025-08-07"}


class Sonnet(ClaudeCode):
    fields = {"model": "claude-sonnet-4-6"}


async def budget(workspace, session_id):
    limit = budget_of(workspace, await get_session(workspace, session_id))
    return limit.tokens, limit.basis


async def imported(workspace, log):
    return await budget(workspace, (await import_session(workspace, log.path))[0])


def claude(project, name, *sizes, model="claude-opus-4-6"):
    return grown(ClaudeLog(project / f"{name}.jsonl", name), *sizes, model=model)


def grown(log, *sizes, model="claude-opus-4-6"):
    for size in sizes:
        log.user(f"Question {len(log.records)}?")
        log.tokens = size - 400
        log.reply(f"Answer {len(log.records)}.", model=model)
    return log


def codex(project, name, size, *, compacts, prompt=None):
    log = CodexLog(project / f"{name}.jsonl", name)
    log.message("user", "Look around.")
    log.call("call_1", "ls")
    log.usage(size)
    log.output("call_1", "a.py")
    if compacts:
        log.add("compacted", message="We looked around.")
        if prompt:
            log.message("user", prompt)
        log.message("assistant", "Done.")
        log.usage(9_000)
    return log


@pytest.mark.parametrize(
    ("agent", "model", "peak", "expected"),
    [
        ("claude-code", "claude-opus-4-6", 170_000, (167_000, "table")),
        ("claude-code", "claude-opus-4-6", 230_000, (967_000, "table")),
        ("claude-code", "claude-sonnet-4-20250514", 20_000, (167_000, "table")),
        ("claude-code", "claude-opus-4-5", 190_000, (200_000, "window")),
        ("claude-code", "claude-opus-4-8", 20_000, (367_000, "table")),
        ("claude-code", "claude-opus-5-6", 450_000, (967_000, "table")),
        ("codex", "gpt-5.5", 20_000, (244_800, "table")),
        ("codex", "gpt-6.1-sol", 20_000, (450_000, "table")),
        ("gemini-cli", "gemini-3-pro-preview", 20_000, (524_288, "table")),
        ("gemini-cli", "gemini-3-pro-preview", 700_000, (1_048_576, "window")),
        ("opencode", "claude-opus-4-5", 20_000, (168_000, "table")),
        ("aider", "gpt-4o", 20_000, (128_000, "window")),
    ],
)
async def test_the_table_holds_until_a_context_has_outgrown_it(
    workspace, project, agent, model, peak, expected
):
    steps = Transcript(claude(project, "one", peak, 10_000, model=model).path).read_batch()
    steps = [replace(step, session=replace(step.session, agent=agent)) for step in steps]
    await Recorder(workspace, Source.TRANSCRIPT).record(steps)
    assert await budget(workspace, "one") == expected


@pytest.mark.parametrize(
    ("trigger", "expected"), [("auto", (155_200, "record")), ("manual", (167_000, "table"))]
)
async def test_only_an_automatic_compaction_teaches_and_only_of_its_model(
    workspace, project, trigger, expected
):
    first = claude(project, "first", 150_000)
    first.tool("Bash", {"command": "ls"}, "a.py")
    first.compact(trigger=trigger, preTokens=155_200)
    first.reply("Going on.")
    assert await imported(workspace, first) == expected
    assert await imported(workspace, claude(project, "second", 20_000)) == expected
    other = claude(project, "other", 20_000, model="claude-sonnet-4-6")
    assert await imported(workspace, other) == (167_000, "table")
    assert await imported(workspace, claude(project, "larger", 260_000)) == (967_000, "table")


async def test_opencode_states_which_of_its_compactions_are_automatic(workspace, project):
    session = OpenCodeSession()
    session.user("First.")
    session.reply("One.", tokens={"input": 90_000, "output": 20})
    session.message("user", {"type": "compaction", "auto": True})
    session.reply("We counted.", summary=True)
    session.user("Second.")
    session.reply("Two.")
    await import_session(workspace, session.export(project / "export.json"))
    assert await budget(workspace, "ses_one") == (90_020, "record")


@pytest.mark.parametrize(
    ("size", "prompt", "expected"),
    [
        (230_000, None, (244_800, "stated")),
        (90_000, None, (90_030, "record")),
        (90_000, "Stop.", (244_800, "stated")),
    ],
)
async def test_a_stated_window_yields_only_to_a_much_earlier_compaction_in_mid_task(
    workspace, project, size, prompt, expected
):
    assert await imported(workspace, codex(project, "one", size, compacts=True, prompt=prompt)) == expected
    assert await imported(workspace, codex(project, "two", 9_000, compacts=False)) == (244_800, "stated")


async def test_the_upgrade_finds_the_same_peaks_and_compactions_in_stored_turns(workspace, project):
    await imported(workspace, codex(project, "itself", 90_000, compacts=True))
    await imported(workspace, codex(project, "asked", 80_000, compacts=True, prompt="Stop."))
    [migration] = (file for file in schema.MIGRATIONS if file.stem.endswith("_limits"))
    with closing(sqlite3.connect(workspace.database.path)) as store:
        store.execute("DROP INDEX compacted_sessions")
        for column in ("compaction_settings", "compacted_model", "compacted_at", "peak_tokens"):
            store.execute(f"ALTER TABLE sessions DROP COLUMN {column}")
        store.executescript(migration.read_text())
        rows = store.execute("SELECT id, compacted_at, peak_tokens FROM sessions ORDER BY id").fetchall()
    assert rows == [("asked", None, 80_000), ("itself", 90_030, 90_000)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (CompactionSettings(is_untuned=True), (967_000, "table")),
        (CompactionSettings(ceiling=600_000), (567_000, "stated")),
        (CompactionSettings(share=0.5), (190_000, "stated")),
        (CompactionSettings(window=150_000), (117_000, "stated")),
        (CompactionSettings(tokens=50_000), (50_000, "stated")),
        (CompactionSettings(tokens=10_000), (367_000, "table")),
        (CompactionSettings(is_off=True), (1_000_000, "window")),
    ],
)
async def test_the_settings_of_a_launched_agent_stay_with_its_session(workspace, project, settings, expected):
    launched = replace(workspace, launched={"": CompactionSettings(tokens=1), "opus": settings})
    await imported(launched, claude(project, "one", 20_000, model="claude-opus-5-6"))
    assert await budget(workspace, "one") == expected


async def test_the_users_budget_and_window_come_first(workspace, project):
    def given(**config):
        return replace(workspace, settings=Settings(Config(**config)))

    await imported(workspace, claude(project, "one", 20_000))
    assert await budget(given(budget=300_000), "one") == (300_000, "user")
    models = {"claude-opus-4-6": ModelSettings(window=500_000)}
    assert await budget(given(models=models), "one") == (500_000, "user")
    await set_budget(workspace, await get_session(workspace, "one"), 90_000)
    assert await budget(given(budget=300_000, models=models), "one") == (90_000, "user")


async def test_each_request_says_whether_it_has_the_large_window(proxy, workspace):
    client = Sonnet(proxy)
    await client.send([client.user("Hello.")], headers=LARGE)
    assert await budget(workspace, client.id) == (967_000, "stated")
    await client.send([client.user("Hello again.")])
    assert await budget(workspace, client.id) == (167_000, "table")


async def test_a_pin_that_a_larger_window_had_room_for_is_still_sent_and_can_be_moved(proxy, workspace):
    client, text = Sonnet(proxy), noise("rule", 3_200)
    await client.send([client.user("Hello.")], headers=LARGE)
    pinned = await pins.pin_text(workspace, await client.session(), text, Position.PRIMACY_TOP)
    await client.ask("Hello again.")
    with pytest.raises(AnnaError, match=r"\(20k tokens\)"):
        await pins.pin_text(workspace, await client.session(), "One more.", Position.PRIMACY_TOP)
    await pins.pin(workspace, pinned.blocks, Position.RECENCY_BOTTOM)
    assert [pin.position for pin in await pins.pins_in(workspace, client.id)] == [Position.RECENCY_BOTTOM]
    assert text.splitlines()[-1] in str(proxy.provider.received[-1].body)


@pytest.mark.parametrize(("trigger", "basis"), [("auto", "record"), ("manual", "table")])
async def test_a_header_says_which_compactions_are_automatic(proxy, workspace, trigger, basis):
    client = Sonnet(proxy)
    client.compacted = {"x-claude-code-context-compacted": trigger}
    await client.work(noise("log", 150))
    await client.compact()
    assert (await budget(workspace, client.id))[1] == basis


@pytest.mark.parametrize("is_on", [False, True])
async def test_near_the_agents_point_only_an_autopilot_that_is_on_changes_a_request(
    workspace, provider, is_on
):
    workspace = replace(workspace, settings=Settings(Config(autopilot=True) if is_on else Config()))
    async with proxy_for(workspace, provider) as proxy:
        client = Sonnet(proxy)
        await client.work(*(noise(f"log{n}", 800) for n in range(22)))
        received = await client.ask("Go on.")
        if is_on:
            assert received.tokens < 0.8 * 167_000
        else:
            assert received.raw == client.sent and await autopilot.plan_for(workspace, await client.view())


@pytest.mark.parametrize(
    ("sizes", "left"),
    [
        ((100_000, 102_000, 104_000, 106_000), 30),
        ((100_000, 102_000, 104_000), None),
        ((100_000, 100_000, 100_000, 100_000), None),
        ((100_000, 110_000, 120_000, 130_000, 40_000, 41_000), None),
        ((100_000, 130_000, 40_000, 41_000, 42_000, 43_000), 120),
        ((140_000, 150_000, 160_000, 170_000), 0),
    ],
)
def test_turns_left_follow_the_pace_since_the_context_was_last_cut_back(project, sizes, left):
    anna("import", claude(project, "one", *sizes).path)
    assert anna_json("sessions")[0]["turns_left"] == left
    assert anna_json("budget", "--session", "one")["turns_left"] == left
    assert ("recent pace" in run("budget", "--session", "one").stderr) == (left is not None)


async def test_no_turns_are_counted_across_a_compaction_or_at_an_earlier_turn(workspace, project):
    log = claude(project, "one", 100_000, 102_000, 104_000, 106_000, 108_000)
    assert (await log.view(workspace)).turns_left == 29
    assert (await log.view(workspace, 4)).turns_left is None
    log.compact(trigger="manual")
    assert (await grown(log, 100_000, 101_000).view(workspace)).turns_left is None
