"""Reads a subscription's allowances from what its provider sends anyway. Nothing here raises."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from anna_tui.display import duration, one_line
from anna_tui.jsonio import Json, as_count, as_name, as_object
from anna_tui.model.allowances import Gauge, Reading
from anna_tui.regexes import Regex
from anna_tui.wire.endpoints import server_sent_events

CLAUDE, CHATGPT = "Claude", "ChatGPT"
_UNIFIED = "anthropic-ratelimit-unified-"
_CLAUDE_WINDOW = Regex(rf"{_UNIFIED}((\d{{1,3}})([hd])(?:_(\w+))?)-(?:utilization|status)")
_CLAIMS = {"five_hour": "5h", "seven_day": "7d"}
_CODEX_HEADER = Regex(r"x-(codex(?:-[\w-]{1,60}?)??)-(primary|secondary)-([\w-]{1,60})")
_CODEX_EVENT = "codex.rate_limits"
_HOUR, _DAY = 3_600, 86_400


def read_headers(request: Mapping[str, str], answer: Mapping[str, str], at: float) -> Reading | None:
    """What an exchange's headers say. None unless they show a subscription."""
    headers = {name.lower(): value.strip() for name, value in answer.items()}
    if (gauges := tuple(_claude_gauges(headers))) or "oauth-" in request.get("anthropic-beta", ""):
        return Reading(at, CLAUDE, gauges, _hashed(headers.get("anthropic-organization-id")))
    limits: dict[str, Json] = {}
    for name, value in headers.items():
        if found := _CODEX_HEADER.fullmatch(name):
            limit = limits.setdefault(found[1], {"limit_id": found[1]})
            limit[f"{found[2]}_{found[3]}".replace("-", "_")] = value
    gauges = tuple(gauge for limit in limits.values() for gauge in _codex_gauges(limit, at))
    account = _hashed(request.get("chatgpt-account-id"))
    return Reading(at, CHATGPT, gauges, account) if gauges or account else None


def with_events(reading: Reading | None, body: bytes, at: float) -> Reading | None:
    """The headers' reading, with what the events of the answer's body add to it."""
    events = server_sent_events(body) if _CODEX_EVENT.encode() in body else []
    for event in (each for each in events if each.get("type") == _CODEX_EVENT):
        reading = reading or Reading(at, CHATGPT)
        limit = {"limit_id": event.get("metered_limit_name")} | as_object(event.get("rate_limits"))
        gauges = {gauge.window: gauge for gauge in (*reading.gauges, *_codex_gauges(limit, at))}
        reading = replace(reading, gauges=tuple(gauges.values()))
    return reading


def read_codex_limits(limits: Json, at: float) -> Reading | None:
    """What a rollout's `rate_limits` say. With an API key they have neither a window nor a plan."""
    gauges = tuple(_codex_gauges(limits, at))
    return Reading(at, CHATGPT, gauges) if gauges or limits.get("plan_type") else None


def read_claude_refusal(claim: str | None, resets_at: float | None, at: float) -> Reading:
    """A refusal by the window that Anthropic calls `claim`, such as `five_hour`."""
    stated = {"representative-claim": claim or "", "status": "rejected", "reset": str(resets_at)}
    return Reading(at, CLAUDE, tuple(_claude_gauges({_UNIFIED + end: each for end, each in stated.items()})))


def _claude_gauges(headers: dict[str, str]) -> Iterator[Gauge]:
    claim = headers.get(f"{_UNIFIED}representative-claim", "")
    for words, length in _CLAIMS.items():
        if claim.startswith(words):  # a refusal may give only the figures of the window that binds
            own = f"{_UNIFIED}{claim.replace(words, length)}"
            headers = {
                f"{own}-{end}": headers.get(_UNIFIED + end, "") for end in ("status", "reset")
            } | headers
    for name, count, unit, scope in {m.groups() for m in map(_CLAUDE_WINDOW.fullmatch, headers) if m}:
        used = _number(headers.get(f"{_UNIFIED}{name}-utilization"), 0, 10)
        if used is None and headers.get(f"{_UNIFIED}{name}-status") == "rejected":
            used = 1.0
        if used is not None:
            seconds = int(count) * (_HOUR if unit == "h" else _DAY)
            yield Gauge(_name(seconds, scope), seconds, used, _time(headers.get(f"{_UNIFIED}{name}-reset")))


def _codex_gauges(limits: Json, at: float) -> Iterator[Gauge]:
    scope = (as_name(limits.get("limit_id")) or "").replace("-", "_").removeprefix("codex").strip("_")
    for slot in ("primary", "secondary"):
        flat = {name.removeprefix(f"{slot}_"): value for name, value in limits.items() if slot in name}
        window = as_object(limits.get(slot)) or flat
        percent = _number(window.get("used_percent"), 0, 1_000)
        minutes = as_count(_number(window.get("window_minutes"), 0, 1e6))
        seconds = round(minutes / 60) * _HOUR if minutes >= 59 else minutes * 60  # five hours may come as 299
        resets_at = _time(window.get("resets_at", window.get("reset_at")))
        wait = _number(window.get("resets_in_seconds", window.get("reset_after_seconds")), 0, 1e8)
        if resets_at is None and wait is not None and (wait or seconds):
            resets_at = at + wait
        if percent is not None and (percent or seconds or resets_at):  # all zeros stand for no window
            name = _name(seconds, scope) if seconds else f"{slot} {scope}".strip()
            yield Gauge(name, seconds, percent / 100, resets_at)


def _name(seconds: int, scope: str | None) -> str:
    length = f"{seconds // _HOUR}h" if seconds > _DAY and seconds % _DAY else duration(seconds)
    return one_line(f"{length} {scope or ''}", 30)


def _number(value: Any, least: float, most: float) -> float | None:
    try:
        return number if least <= (number := float(value)) <= most else None
    except (TypeError, ValueError, OverflowError):
        return None


def _time(value: Any) -> float | None:
    return _number(value, 1e9, 1e10)


def _hashed(account: str | None) -> str | None:
    return hashlib.sha256(account.encode(errors="replace")).hexdigest()[:8] if account else None
