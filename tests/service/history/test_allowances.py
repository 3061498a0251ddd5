"""Where a plan went, from the proxy's answers and from rollouts."""

from datetime import UTC, datetime

import pytest

from anna_tui.render.allowances import share_rows
from anna_tui.service.history.allowances import binding_allowance, open_allowances
from anna_tui.service.history.statistics import statistics
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import open_workspace
from tests.support.answers import Say
from tests.support.clients import ClaudeCode, Codex
from tests.support.transcripts import ClaudeLog, CodexLog

NOW, HOUR = 1_800_000_000, 3_600


@pytest.fixture
async def workspace(clock):
    async with open_workspace(clock=clock) as opened:
        yield opened


def claude_says(provider, five_hours, week=0.2, resets_at=NOW + HOUR, account="org-of-ada"):
    figures = {"5h-utilization": five_hours, "5h-reset": resets_at}
    figures |= {"7d-utilization": week, "7d-reset": NOW + 90 * HOUR}
    provider.headers = {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in figures.items()}
    provider.headers["anthropic-organization-id"] = account


async def spend(client, *levels, **more):
    """A call of one size for each level."""
    for level in levels:
        claude_says(client.proxy.provider, level, **more)
        client.history.append(client.user("Go on."))
        await client.turn(Say("Done.", prompt_tokens=100_000))


async def used(workspace):
    return [(each.window, each.used) for each in await open_allowances(workspace)]


async def shares(workspace):
    first, *_ = await open_allowances(workspace)
    return {each.session: each.share for each in first.sessions} | {"elsewhere": first.elsewhere}


def rollout(folder, name, ago, *percents, resets_at=NOW + HOUR, **meta):
    log = CodexLog(folder / f"{name}.jsonl", name, datetime.fromtimestamp(NOW - ago, UTC), **meta)
    for percent in percents:
        log.message("user", "Go on.")
        log.message("assistant", f"At {percent}.")
        log.usage(50_000)
        log.add("event_msg", type="token_count", rate_limits=limits(percent, resets_at))
    return log


def limits(percent, resets_at=NOW + HOUR):
    return {"primary": {"used_percent": percent, "window_minutes": 300, "resets_at": resets_at}}


async def test_sessions_get_what_their_calls_explain_and_the_rest_went_elsewhere(proxy, workspace, clock):
    one, other = ClaudeCode(proxy), ClaudeCode(proxy)
    await spend(one, 0.10, 0.12, 0.14, 0.16)
    clock.now += 900
    await spend(other, 0.40, 0.42)
    assert await used(workspace) == [("5h", 0.42), ("7d", 0.2)]
    assert await shares(workspace) == pytest.approx(
        {one.id: 0.06, other.id: 0.04, "elsewhere": 0.32}, abs=0.002
    )


async def test_a_leap_between_two_quick_calls_went_elsewhere(proxy, workspace):
    await spend(client := ClaudeCode(proxy), 0, 0.02, 0.04, 0.50, 0.52)
    assert await shares(workspace) == pytest.approx({client.id: 0.08, "elsewhere": 0.44}, abs=0.002)


async def test_a_refusal_is_read_and_relayed_and_no_account_id_is_stored(proxy, workspace, provider):
    await spend(client := ClaudeCode(proxy), 0.97)
    claude_says(provider, 1.0)
    received = await client.send([*client.history, client.user("More.")], Say("Limit reached.", status=429))
    assert (client.response.status, client.answer) == (429, received.answer)
    assert all(client.response.headers[name] == value for name, value in provider.headers.items())
    assert (await binding_allowance(workspace, await client.session())).used == 1
    assert len(provider.received) == 2
    assert "org-of-ada" not in str(await workspace.database.rows("SELECT * FROM allowance_levels"))


async def test_a_window_that_has_reset_is_gone(proxy, workspace, clock):
    await spend(client := ClaudeCode(proxy), 0.9)
    clock.now += HOUR + 1
    assert await used(workspace) == [("7d", 0.2)]
    await spend(client, 0.03, resets_at=NOW + 6 * HOUR)
    assert await used(workspace) == [("5h", 0.03), ("7d", 0.2)]
    assert (await binding_allowance(workspace, await client.session())).window == "7d"


@pytest.mark.parametrize(
    ("level", "resets_at", "shown"), [(0.59, HOUR, 0.6), (0.01, HOUR, 0.01), (0.01, 5 * HOUR, 0.01)]
)
async def test_a_late_answer_changes_nothing_and_an_early_reset_does(
    proxy, workspace, level, resets_at, shown
):
    await spend(ClaudeCode(proxy), 0.6)
    await spend(ClaudeCode(proxy), level, resets_at=NOW + resets_at)
    assert await used(workspace) == [("5h", shown), ("7d", 0.2)]


async def test_two_accounts_stay_apart(proxy, workspace):
    await spend(home := ClaudeCode(proxy), 0.3)
    await spend(ClaudeCode(proxy), 0.8, account="org-at-work")
    assert sorted(await used(workspace)) == [("5h", 0.3), ("5h", 0.8), ("7d", 0.2), ("7d", 0.2)]
    assert (await binding_allowance(workspace, await home.session())).used == 0.3


async def test_a_key_pays_dollars_and_takes_no_share(proxy, workspace, provider):
    subscriber, payer = ClaudeCode(proxy), ClaudeCode(proxy)
    await spend(subscriber, 0.1, 0.12)
    provider.headers = {}
    await payer.ask("Hello.")
    await spend(subscriber, 0.14)
    assert await shares(workspace) == {subscriber.id: 0.04, "elsewhere": 0.1}
    found = await statistics(workspace)
    costs = {each.name: (each.cost, each.equivalent_cost) for each in found.sessions}
    assert costs[payer.id][0] > 0 == costs[payer.id][1]
    assert costs[subscriber.id] == (found.totals.equivalent_cost,) * 2


async def test_a_transcript_of_the_same_agent_shares_a_rise(proxy, workspace, clock, tmp_path):
    await spend(client := ClaudeCode(proxy), 0.1, 0.12)
    log = ClaudeLog(tmp_path / "editor.jsonl", "editor", datetime.fromtimestamp(NOW + 10, UTC))
    log.chat(3)
    await log.view(workspace)
    clock.now += 60
    await spend(client, 0.15)
    assert (await shares(workspace)).keys() == {client.id, "editor", "elsewhere"}


async def test_codexs_event_is_read_under_the_requests_account(proxy, workspace, provider):
    window = {"used_percent": 40, "window_minutes": 10_080, "reset_at": NOW + HOUR}
    provider.first_events = [{"type": "codex.rate_limits", "rate_limits": {"primary": window}}]
    client = Codex(proxy)
    await client.send(
        [client.user("Hello.")], headers={"chatgpt-account-id": "mine", "accept-encoding": "gzip"}
    )
    [found] = await open_allowances(workspace)
    assert (found.plan, found.window, found.used, found.resets_at) == ("ChatGPT", "7d", 0.4, NOW + HOUR)
    assert found.account not in (None, "mine")


async def test_a_sub_agents_share_is_its_parents(workspace, tmp_path):
    await rollout(tmp_path, "child", 500, 14, 16, parent_thread_id="main").view(workspace)
    await rollout(tmp_path, "main", 600, 10, 12).view(workspace)
    assert await shares(workspace) == {"main": 0.06, "elsewhere": 0.1}


async def test_a_forks_replayed_readings_are_not_new(workspace, tmp_path):
    origin = rollout(tmp_path, "origin", 900, 10, 20, 30)
    fork = rollout(tmp_path, "fork", 60, forked_from_id="origin")
    for record in origin.records:
        fork.write(record | {"timestamp": fork.records[0]["timestamp"]})
    await fork.view(workspace)
    assert not await used(workspace) and (await get_session(workspace, "fork")).on_plan
    await rollout(tmp_path, "later", 600, 50).view(workspace)
    await origin.view(workspace)
    assert await used(workspace) == [("5h", 0.5)]


async def test_figures_that_a_rollout_repeats_do_not_put_off_the_reset(workspace, tmp_path):
    log = rollout(tmp_path, "old", 2 * HOUR, 0, resets_at=NOW - 9 * HOUR)
    stale = {"primary": {"used_percent": 80, "window_minutes": 299, "resets_in_seconds": HOUR}}
    log.add("event_msg", type="token_count", rate_limits=stale)
    log.start = datetime.fromtimestamp(NOW - 60, UTC)
    log.add("event_msg", type="token_count", rate_limits=stale)
    await log.view(workspace)
    assert not await used(workspace)


async def test_statistics_sum_by_project_session_and_model(workspace, tmp_path):
    await rollout(tmp_path, "small", 900, 1).view(workspace)
    await rollout(tmp_path, "large", 600, 2, 3, cwd="/srv/blog").view(workspace)
    call = (49_900 * 2.5 + 100 * 0.25 + 30 * 15) / 1e6
    found = await statistics(workspace)
    assert (found.totals.requests, found.totals.cost) == (3, pytest.approx(3 * call))
    for outlays, names in (
        (found.projects, ["/srv/blog", "/srv/shop"]),
        (found.sessions, ["large", "small"]),
    ):
        assert [each.name for each in outlays] == names
        assert [each.cost for each in outlays] == pytest.approx([2 * call, call])
    assert [(each.name, each.prompt_tokens) for each in found.models] == [("gpt-5.4", 150_000)]
    narrowed = await statistics(workspace, project="/srv/shop")
    assert (narrowed.totals.requests, narrowed.limits) == (1, found.limits)


def refused(folder, text, name="refused", ago=60, turns=1, **fields):
    """NOW is 08:00 UTC on 15 January."""
    log = ClaudeLog(folder / f"{name}.jsonl", name, datetime.fromtimestamp(NOW - ago, UTC))
    log.chat(turns)
    log.user("More.")
    log.reply(text, model="<synthetic>", isApiErrorMessage=True, error="rate_limit", **fields)
    return log


def quota(kind, resets_at):
    return {"quotaLimits": {"status": "rejected", "rateLimitType": kind, "resetsAt": resets_at}}


@pytest.mark.parametrize(
    ("text", "fields", "window", "hours"),
    [
        ("You've hit your limit · resets 3:30pm (Asia/Kolkata)", {}, "5h", 2),
        ("You've hit your limit · resets 12am (UTC)", {}, "7d", 16),
        ("You've hit your limit · resets Jan 18 at 4am (America/New_York)", {}, "7d", 73),
        ("You've hit your weekly limit · resets 9am (UTC)", {}, "7d", 1),
        ("You've hit your session limit · resets 12pm (UTC)", {}, "5h", 4),
        ("You've hit your Opus limit · resets Jan 16, 8am (UTC)", {}, "7d opus", 24),
        ("5-hour limit reached ∙ resets 10am (UTC)", {}, "5h", 2),
        (f"Claude AI usage limit reached|{NOW + HOUR}", {}, "5h", 1),
        ("No more for now.", quota("seven_day_sonnet", NOW + 2 * HOUR), "7d sonnet", 2),
        ("You've hit your limit · resets 9am (UTC)", quota("seven_day", NOW + 25 * HOUR), "7d", 25),
        ("You've hit your limit · resets 9am (UTC)", quota([], "soon"), "5h", 1),
    ],
)
async def test_a_refusal_in_a_transcript_shows_a_full_window(
    workspace, tmp_path, text, fields, window, hours
):
    view = await refused(tmp_path, text, **fields).view(workspace)
    found = await binding_allowance(workspace, view.session)
    assert (found.plan, found.window, found.used, found.resets_at) == (
        "Claude",
        window,
        1,
        NOW + hours * HOUR,
    )
    totals = (await statistics(workspace)).totals
    assert totals.requests == 1 and totals.equivalent_cost == totals.cost > 0


@pytest.mark.parametrize(
    ("text", "on_plan"),
    [
        ("API Error: Request rejected (429) · Rate limit reached, resets 9am (UTC)", False),
        ("Context limit reached · /compact or /clear to continue", False),
        ("You've hit your limit · resets 9am (Middle/Earth)", True),
        ("You've hit your limit · resets 9:75am (UTC)", True),
        ("You've hit your limit · resets 7:58am (UTC)", True),
    ],
)
async def test_other_errors_and_unclear_or_past_resets_show_no_window(workspace, tmp_path, text, on_plan):
    view = await refused(tmp_path, text).view(workspace)
    assert (view.session.on_plan, await used(workspace)) == (on_plan, [])


async def test_a_refusal_alone_gives_each_session_a_ceiling(workspace, tmp_path):
    earlier = "You've hit your limit · resets 5am (UTC)"
    await refused(tmp_path, earlier, "night", ago=4 * HOUR).view(workspace)
    resumed = refused(tmp_path, earlier, "resumed", ago=4 * HOUR)
    resumed.start, resumed.tokens = datetime.fromtimestamp(NOW - HOUR, UTC), 15_000
    resumed.chat(1)
    await resumed.view(workspace)
    await refused(tmp_path, "You've hit your limit · resets 10am (UTC)").view(workspace)
    [found] = await open_allowances(workspace)
    assert sorted((label.split()[0], words) for label, words, _ in share_rows(found, 5)) == [
        ("elsewhere", "unknown"),
        ("refused", "up to 50%"),
        ("resumed", "up to 50%"),
    ]


async def test_a_subscribers_sub_agent_pays_no_dollars(workspace, tmp_path):
    log = refused(tmp_path, "You've hit your limit · resets 10am (UTC)")
    log.user("Look around.", isSidechain=True, agentId="helper")
    log.reply("Nothing here.", isSidechain=True, agentId="helper")
    await log.view(workspace)
    assert [each.cost == each.equivalent_cost > 0 for each in (await statistics(workspace)).sessions] == [
        True
    ] * 2
