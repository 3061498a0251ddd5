"""What each format says was billed, whole or streamed."""

import json

import pytest

from anna_tui.model.turns import Extras, Usage
from anna_tui.wire.endpoints import read_reply
from anna_tui.wire.providers import anthropic, gemini, openai_chat, openai_responses


def streamed(provider, *events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return read_reply(provider.FORMAT, body.encode()).usage


def bill(usage):
    return [(model, used.prompt_tokens, used.output_tokens) for model, used in usage.by_pass("called")]


def counts(prompt, output, **more):
    return {"input_tokens": prompt, "output_tokens": output} | more


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (counts(0, 9), Usage(500, 9, 400)),
        (counts(0, 9, cache_read_input_tokens=0), Usage(500, 9, 400)),
        (counts(0, 9, cache_read_input_tokens=400), Usage(500, 9, 400)),
        (counts(0, 9, cache_read_input_tokens=500), Usage(500, 9, 500)),
        (counts(300, 9), Usage(700, 9, 400)),
    ],
)
def test_a_zero_in_claudes_last_event_stands_only_beside_a_new_count(last, expected):
    start = {"type": "message_start", "message": {"usage": counts(100, 1, cache_read_input_tokens=400)}}
    assert streamed(anthropic, start, {"type": "message_delta", "usage": last}) == expected


@pytest.mark.parametrize(
    ("provider", "event"),
    [
        (openai_chat, lambda n, out: {"usage": {"prompt_tokens": n, "completion_tokens": out}}),
        (
            openai_chat,
            lambda n, out: {"choices": [{"usage": {"prompt_tokens": n, "completion_tokens": out}}]},
        ),
        (openai_responses, lambda n, out: {"response": {"usage": counts(n, out)}}),
        (gemini, lambda n, out: {"usageMetadata": {"promptTokenCount": n, "candidatesTokenCount": out}}),
    ],
)
def test_later_zeros_undo_no_count(provider, event):
    assert streamed(provider, event(500, 1), event(0, 9), event(0, 0)) == Usage(500, 9)


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ({"cached_tokens": 400}, Usage(500, 9, 400)),
        ({"num_cached_tokens": 400, "prompt_tokens_details": None}, Usage(500, 9, 400)),
        ({"prompt_token_details": {"cached_tokens": 400}}, Usage(500, 9, 400)),
        ({"prompt_cache_hit_tokens": 400}, Usage(500, 9, 400)),
        ({"cache_read_input_tokens": 400, "cache_creation_input_tokens": 50}, Usage(500, 9, 400, 50)),
        ({"cache_read_input_tokens": 4000}, Usage(4500, 9, 4000)),
        ({"completion_tokens_details": {"reasoning_tokens": 5}, "total_tokens": 509}, Usage(500, 9, 0, 0, 5)),
        (
            {"completion_tokens_details": {"reasoning_tokens": 5}, "total_tokens": 514},
            Usage(500, 14, 0, 0, 5),
        ),
    ],
)
def test_other_servers_count_in_their_own_ways(reported, expected):
    assert openai_chat.read_usage({"prompt_tokens": 500, "completion_tokens": 9} | reported) == expected


@pytest.mark.parametrize(("model", "output"), [("gemini-2.5-pro", 100), ("claude-opus-5", 9)])
def test_what_only_geminis_total_counts_is_output(model, output):
    usage = {"prompt_tokens": 500, "completion_tokens": 9, "total_tokens": 600}
    assert streamed(openai_chat, {"model": model, "usage": usage}) == Usage(500, output)


def test_a_compaction_on_the_server_is_billed_and_is_not_the_context():
    summary, answer = counts(9000, 300, type="compaction"), counts(500, 9, type="message")
    usage = anthropic.read_usage(counts(500, 9, iterations=[summary, answer]))
    assert (usage.counts, bill(usage)) == (Usage(500, 9), [("called", 9000, 300), ("called", 500, 9)])
    assert bill(anthropic.read_usage(counts(0, 0, iterations=[summary]))) == [("called", 9000, 300)]


def test_a_fallback_is_billed_as_the_model_that_answered():
    first, second = (
        counts(600, 4, type="message", model="a"),
        counts(500, 9, type="fallback_message", model="b"),
    )
    usage = anthropic.read_usage(counts(500, 9, iterations=[first, second]))
    assert (usage.prompt_tokens, bill(usage)) == (500, [("a", 600, 4), ("b", 500, 9)])
    assert bill(anthropic.read_usage(counts(500, 9, iterations=[second]))) == [("b", 500, 9)]


def test_openai_bills_a_search_and_not_the_opening_of_a_page():
    output = [{"type": "web_search_call", "action": {"type": action}} for action in ("search", "open_page")]
    response = {"output": output, "usage": counts(500, 9), "service_tier": "flex"}
    assert streamed(openai_responses, {"type": "response.completed", "response": response}).extras == Extras(
        "flex", 1
    )


def test_a_chat_stream_names_its_tier_in_any_chunk():
    usage = {"prompt_tokens": 500, "server_tool_use_details": {"web_search_requests": 2}}
    assert streamed(openai_chat, {"service_tier": "priority"}, {"usage": usage}).extras == Extras(
        "priority", 2
    )


@pytest.mark.parametrize(("model", "searches"), [("gemini-2.5-pro", 1), ("gemini-3-pro", 2)])
def test_gemini_bills_its_tier_its_searches_and_what_its_tools_fetched(model, searches):
    reported = {"promptTokenCount": 500, "toolUsePromptTokenCount": 70, "trafficType": "ON_DEMAND_FLEX"}
    candidate = {"groundingMetadata": {"webSearchQueries": ["tides", "moon"]}}
    usage = streamed(gemini, {"usageMetadata": reported, "candidates": [candidate], "modelVersion": model})
    assert (usage.extras.tier, usage.extras.web_searches) == ("flex", searches)
    assert bill(usage) == [("called", 500, 0), ("called", 70, 0)]
