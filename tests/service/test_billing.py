"""The whole of a call's usage at its price, the same in receipts and in sums."""

from datetime import UTC, datetime, timedelta

import genai_prices
import pytest
from msgspec.structs import astuple, replace

from anna_tui.cli.json_output import receipt_record
from anna_tui.config import Config, ModelSettings
from anna_tui.context.cache_life import cache_life
from anna_tui.machine.price_list import rates_of, window_of
from anna_tui.model.turns import Extras, Usage
from anna_tui.render.costs import receipt_row
from anna_tui.service.costs import charges, cost_of, receipt_for, spending, spending_by
from anna_tui.service.imports.importer import import_session
from anna_tui.service.workspace import Settings
from anna_tui.ui.widgets.header import cache_state
from tests.support.answers import Say
from tests.support.clients import ChatScript, ClaudeCode, Codex, noise
from tests.support.histories import OpenCodeSession
from tests.support.transcripts import START, ClaudeLog, CodexLog

NOW = START.timestamp()


def counts(prompt, output, **more):
    return {"input_tokens": prompt, "output_tokens": output} | more


async def billed(workspace):
    return [(each.usage.prompt_tokens, each.usage.output_tokens) for each in await charges(workspace)]


async def claude_call(workspace, project, usage):
    log = ClaudeLog(project / "chat.jsonl")
    log.user("Which index?")
    message = {
        "id": "msg_1",
        "role": "assistant",
        "model": "claude-opus-5",
        "content": "This.",
        "usage": usage,
    }
    log.add("assistant", message=message)
    return (await log.view(workspace)).session


LIFETIMES = {"ephemeral_5m_input_tokens": 900, "ephemeral_1h_input_tokens": 100}
ADVISED = [
    counts(400, 4, type="message"),
    counts(2000, 50, type="advisor_message", model="claude-fable-5"),
    counts(600, 6, type="message"),
]


@pytest.mark.parametrize(
    ("more", "millionths"),
    [
        ({}, 5250),
        ({"speed": "fast"}, 10_500),
        ({"service_tier": "batch"}, 2625),
        ({"server_tool_use": {"web_search_requests": 2}}, 25_250),
        ({"cache_creation_input_tokens": 1000, "cache_creation": LIFETIMES}, 5250 + 900 * 6.25 + 100 * 10),
        ({"iterations": ADVISED}, 5250 + 22_500),
        ({"iterations": ADVISED, "speed": "fast", "server_tool_use": {"web_search_requests": 1}}, 43_000),
    ],
)
async def test_a_receipt_and_the_sums_agree_on_the_whole_usage(workspace, project, more, millionths):
    session = await claude_call(workspace, project, counts(1000, 10, **more))
    assert (await receipt_for(workspace, session)).cost == pytest.approx(millionths / 1e6)
    spent = spending(await charges(workspace))
    assert (spent.requests, spent.cost) == (1, pytest.approx(millionths / 1e6))


async def test_a_receipt_says_what_the_counts_do_not_show(workspace, project):
    usage = counts(1000, 10, iterations=ADVISED, speed="fast", server_tool_use={"web_search_requests": 2})
    receipt = await receipt_for(workspace, await claude_call(workspace, project, usage))
    assert receipt_row(receipt.lines[0])[-1] == "fast, 3 passes, 2 web searches"
    [call] = receipt_record(receipt)["calls"]
    assert (call["prompt_tokens"], [each["prompt_tokens"] for each in call["passes"]]) == (
        600,
        [400, 2000, 600],
    )


async def test_an_advisors_pass_goes_to_its_own_model_at_the_users_price(workspace, project):
    await claude_call(workspace, project, counts(1000, 10, iterations=ADVISED))
    config = Config(models={"claude-fable-5": ModelSettings(input=1, output=2)})
    by_model = spending_by(await charges(replace(workspace, settings=Settings(config))), lambda c: c.model)
    assert {model: spent.cost for model, spent in by_model.items()} == {
        "claude-opus-5": 0.00525,
        "claude-fable-5": 0.0021,
    }


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "claude-haiku-5-5", "gpt-5.4", "gemini-2.5-pro"])
@pytest.mark.parametrize("prompt", [100_000, 100_001, 300_000])
@pytest.mark.parametrize("at", [START - timedelta(days=280), START])
def test_a_cost_is_the_price_lists_own_for_that_size_and_date(workspace, model, prompt, at):
    listed = genai_prices.Usage(
        input_tokens=prompt, output_tokens=70, cache_read_tokens=9000, cache_write_tokens=800, web_searches=3
    )
    expected = genai_prices.calc_price(listed, model, genai_request_timestamp=at).total_price
    usage = Usage(prompt, 70, 9000, 800, extras=Extras(web_searches=3))
    assert cost_of(workspace, model, usage, at.timestamp(), 300) == pytest.approx(float(expected))


def test_an_earlier_opus_is_six_times_as_dear_in_fast_mode_but_for_its_searches():
    assert astuple(rates_of("claude-opus-4-7", 1000, NOW, "fast")) == (30, 150, 3, 37.5, 60, 10)
    assert rates_of("claude-opus-4-5", 1000, NOW, "fast").input == 5  # it has none


def test_a_tier_has_its_price_before_the_list_first_checked_it():
    assert rates_of("gpt-5.4", 1000, datetime(2026, 7, 1, tzinfo=UTC).timestamp(), "priority").input == 5


@pytest.mark.parametrize(
    ("model", "price", "window"),
    [
        ("global.anthropic.claude-opus-4-7", 5, 1_000_000),
        ("bedrock/eu.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3, 200_000),
        ("arn%3Aaws%3Abedrock%3A%3A1%3Ainference-profile%2Fus.anthropic.claude-opus-4-7", 5.5, 1_000_000),
        ("gpt-5.4-fast", 5, 1_050_000),
        ("anthropic/claude-opus-5-fast", 10, 1_000_000),
        ("claude-opus-4-6-fast", 30, 1_000_000),
        ("openai.gpt-5.5", 5.5, 1_000_000),
        ("vertex_ai/claude-opus-4-7@default", 5, 1_000_000),
        ("anthropic/claude-opus-4.7:thinking", 5, 1_000_000),
        ("databricks-gpt-5-4", 2.5, 1_050_000),
        ("moonshotai/kimi-k2.5:free", 0, 262_144),
    ],
)
def test_a_model_is_known_under_a_gateways_name(model, price, window):
    assert (rates_of(model, 1000, NOW).input, window_of(model)) == (price, window)


async def test_the_tier_that_was_asked_for_counts_if_the_answer_names_none(proxy):
    client = Codex(proxy)
    await client.send([client.user("Hello.")], service_tier="priority")
    assert (await client.turns())[0].usage.extras.tier == "priority"


@pytest.mark.parametrize(("is_on_plan", "tier"), [(True, "priority"), (False, None)])
async def test_an_answer_of_the_default_tier_is_believed_unless_it_is_chatgpts(proxy, is_on_plan, tier):
    if is_on_plan:
        limits = {"used-percent": "12", "window-minutes": "300", "reset-at": "1900000000"}
        proxy.provider.headers = {f"x-codex-primary-{name}": value for name, value in limits.items()}
    client = Codex(proxy)
    say = Say("Hi.", response={"service_tier": "default"})
    await client.send([client.user("Hello.")], say, service_tier="priority")
    assert (await client.turns())[0].usage.extras.tier == tier


@pytest.mark.parametrize(("called", "answered"), [("prod-east", "gpt-5.4"), ("gpt-5.4", "gpt-5.4-mini")])
async def test_the_model_that_answered_prices_a_name_that_has_no_price(proxy, workspace, called, answered):
    client = Codex(proxy)
    say = Say("Hi.", prompt_tokens=1000, response={"model": answered})
    await client.send([client.user("Hello.")], say, model=called)
    [charge] = await charges(workspace)
    counted = charge.usage.counts, charge.call.at, 0
    assert (charge.model, charge.cost) == (called, cost_of(workspace, "gpt-5.4", *counted))


async def test_codex_is_billed_at_the_tier_of_the_moment_and_for_its_searches(workspace, project):
    log = CodexLog(project / "rollout.jsonl")
    for number, tier in enumerate(("priority", None)):
        log.add("event_msg", type="thread_settings_applied", thread_settings={"service_tier": tier})
        log.add("event_msg", type="thread_settings_applied", thread_settings={"model": "gpt-5.4"})
        log.message("user", f"Question {number}")
        log.item(type="web_search_call", id=f"ws{number}", action={"type": "search", "query": "tides"})
        log.usage(1000 + number)
    assert [turn.usage.extras for turn in (await log.view(workspace)).turns] == [
        Extras("priority", 1),
        Extras(None, 1),
    ]


def compact(log, usage, **more):
    log.add("token_usage_record", response_id="resp_1", usage=usage, **more)
    log.add("compacted", message="In short.", compaction_response_id="resp_1")


@pytest.mark.parametrize("is_recorded", [False, True])
async def test_a_summary_that_codex_logs_as_a_reply_is_billed_once(workspace, project, is_recorded):
    log = CodexLog(project / "rollout.jsonl")
    log.message("user", "Look.")
    log.message("assistant", "In short.")
    log.usage(9000)
    compact(log, counts(9000, 30) if is_recorded else None)
    assert not (await log.view(workspace)).turns
    log.message("user", "Go on.")
    await log.view(workspace)
    assert await billed(workspace) == [(9000, 30)]


async def test_two_compactions_of_one_size_are_both_billed(workspace, project):
    log = CodexLog(project / "rollout.jsonl")
    for _ in range(2):
        log.message("user", "Look.")
        compact(log, counts(9000, 30))
        await log.view(workspace)
    assert await billed(workspace) == [(9000, 30)] * 2


async def test_another_threads_compaction_is_not_billed(workspace, project):
    log = CodexLog(project / "rollout.jsonl")
    log.message("user", "Look.")
    compact(log, counts(9000, 30), thread_id="origin")
    await log.view(workspace)
    assert await billed(workspace) == []


@pytest.mark.parametrize("proxy_is_first", [True, False])
async def test_a_compaction_in_both_sources_is_billed_once(proxy, workspace, project, proxy_is_first):
    async def summarise(client):
        sent = await client.send([client.user("Summarise.")], Say("In short."), headers=client.summarising)
        return sent.reply["usage"]

    client = Codex(proxy)
    usage = await summarise(client if proxy_is_first else Codex(proxy))
    log = CodexLog(project / "rollout.jsonl", client.id, datetime.now(UTC))
    log.message("user", "Look.")
    compact(log, usage)
    await log.view(workspace)
    if not proxy_is_first:
        await summarise(client)
    [charge] = await charges(workspace, session_id=client.id)
    assert charge.model == "gpt-5.6"


async def test_opencodes_summary_is_billed(workspace, project):
    session = OpenCodeSession()
    session.user("First.")
    session.reply("We counted.", summary=True, tokens={"input": 9000, "output": 30})
    await import_session(workspace, session.export(project / "export.json"))
    assert await billed(workspace) == [(9000, 30)]


@pytest.mark.parametrize(("idle", "is_free"), [(2700, False), (86_000, False), (86_500, True)])
async def test_a_queued_change_waits_until_gpts_cache_is_surely_gone(timed_proxy, clock, idle, is_free):
    client = Codex(timed_proxy)
    junk, _ = await client.work(noise("junk"), "last")
    clock.now += idle
    proposal = await client.drop(junk, waits=True)
    assert (proposal.price.tokens_recached == 0) is is_free
    assert ((await client.ask("Go on.")).count("junk 7:") == 0) is is_free


@pytest.mark.parametrize(
    ("model", "seconds", "idle", "shown"),
    [
        ("claude-opus-5", 300, 60, "cache 4m"),
        ("claude-opus-5", 300, 301, "cache cold"),
        ("gpt-5.5", 1800, 60, "cache 29m+"),
        ("gpt-5.5", 1800, 2700, "cache unsure"),
        ("gpt-5.5", 1800, 86_401, "cache cold"),
        ("kimi-k2.5", 300, 400, "cache unsure"),
    ],
)
def test_the_countdown_promises_only_what_is_sure(model, seconds, idle, shown):
    life = cache_life(model, seconds)
    assert cache_state(life.most - idle, life) == shown


async def test_a_miss_after_a_pause_is_annas_if_gpts_cache_may_have_lasted(timed_proxy, clock):
    client = Codex(timed_proxy)
    junk, *_ = await client.work(noise("junk"), noise("kept", 900))
    clock.now += 2700
    await client.drop(junk)
    await client.ask("Go on.")
    clock.now += 2700
    await client.ask("And on.")
    receipt = await receipt_for(timed_proxy.workspace, await client.session())
    assert [line.miss.cause for line in receipt.lines[-2:]] == ["anna", "expired"]


def marked(ttl):
    return {"cache_control": {"type": "ephemeral", "ttl": ttl}}


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ({"content": [{"type": "text", "text": "Hi."} | marked("5m")]}, 300),
        ({"content": [{"type": "text", "text": "Hi."} | marked("1h")]}, 3600),
        ({"content": "Hi."} | marked("1h"), 3600),
        ({"content": "Hi."}, 3600),  # the answer has cache hits, so the gateway set a marker
    ],
)
async def test_claude_behind_chat_completions_has_its_markers_lifetime(timed_proxy, clock, message, seconds):
    client = ChatScript(timed_proxy)
    await client.send([{"role": "user"} | message], model="anthropic/claude-opus-4.7")
    client.id = await timed_proxy.workspace.database.value("SELECT id FROM sessions")
    assert (await client.view()).cache_expires == pytest.approx(clock.now + seconds, abs=1)


async def test_the_longest_marker_in_the_history_says_when_the_cache_is_gone(timed_proxy, clock):
    client = ClaudeCode(timed_proxy)
    client.history = [
        client.user([{"type": "text", "text": "Hi."} | marked("1h")]),
        {"role": "assistant", "content": "Hello."},
    ]
    await client.ask("Go on.")
    assert (await client.view()).cache_expires == pytest.approx(clock.now + 3600, abs=1)


@pytest.mark.parametrize("day", ["2026-07-20", "2026-09-01", "2026-11-01", "2026-12-05"])
def test_a_tier_doubles_the_price_of_its_day_also_before_the_list_has_it(day):
    at = datetime.fromisoformat(day).timestamp()
    standard, priority = (rates_of("gpt-5.6-sol", 1, at, tier) for tier in (None, "priority"))
    assert (priority.input, priority.output) == (2 * standard.input, 2 * standard.output)
