"""What the formats share in how they report usage."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from anna_tui.jsonio import Json, as_count, as_object, as_text
from anna_tui.model.turns import Extras, Usage

_TIERS = ("fast", "ultrafast", "priority", "flex", "batch")
# Servers that speak OpenAI's formats name the cache's counts as they like, in the details or beside them.
_READS = ("cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
_WRITES = ("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens")


def tier_of(*stated: Any) -> str | None:
    """The first of the stated tiers that has a price of its own."""
    return next((tier for each in stated if (tier := as_text(each).lower()) in _TIERS), None)


def with_extras(usage: Usage | None, **extras: Any) -> Usage | None:
    return usage and replace(usage, extras=replace(usage.extras, **extras))


def latest(reports: Iterable[Any]) -> Json:
    """The last word of a stream on each count. A zero is none, as some gateways end with zeros."""
    merged: Json = {}
    for report in reports:
        for name, value in as_object(report).items():
            if isinstance(value, dict):
                merged[name] = latest([merged.get(name), value])
            elif value or merged.get(name) is None:
                merged[name] = value
    return merged


def openai_usage(usage: Json, prompt_name: str, output_name: str) -> Usage | None:
    """The usage in either of OpenAI's formats, which differ in the names of the two totals."""
    prompt, output = as_count(usage.get(prompt_name)), as_count(usage.get(output_name))
    details = usage.get(f"{prompt_name}_details") or usage.get("prompt_token_details")  # Mistral's spelling
    holders = as_object(details), usage
    read, written = (
        max(as_count(holder.get(name)) for holder in holders for name in names) for names in (_READS, _WRITES)
    )
    reasoning = as_object(usage.get(f"{output_name}_details")).get("reasoning_tokens")
    if usage.get("total_tokens") == prompt + output + as_count(reasoning):  # xAI counts reasoning apart
        output += as_count(reasoning)
    if max(read, written) > prompt:  # a gateway has passed on Anthropic's count, which leaves the cache out
        prompt += read + written
    lifetimes = holders[0].get("cache_creation_token_details") or usage.get("cache_creation")
    extras = Extras(web_searches=web_searches(usage), long_write_tokens=long_writes(lifetimes))
    thinking = None if reasoning is None else as_count(reasoning)
    return Usage(prompt, output, read, written, thinking, extras) if prompt else None


def web_searches(usage: Json) -> int:
    tools = usage.get("server_tool_use") or usage.get("server_tool_use_details")
    return as_count(as_object(tools).get("web_search_requests"))


def long_writes(lifetimes: Any) -> int | None:
    """The tokens written for an hour, from Anthropic's split of the writes. None if it tells nothing."""
    short, long = (as_count(as_object(lifetimes).get(f"ephemeral_{t}_input_tokens")) for t in ("5m", "1h"))
    return long if short or long else None
