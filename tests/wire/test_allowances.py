"""Each spelling of a subscription's allowances."""

import pytest

from anna_tui.model.allowances import Gauge
from anna_tui.wire.allowances import read_codex_limits, read_headers

AT, RESET = 1_800_000_000, 1_800_003_600
HOURS_5, WEEK = 18_000, 604_800


def gauges_in(prefix, figures):
    reading = read_headers({}, {prefix + name: value for name, value in figures.items()}, AT)
    return set(reading.gauges) if reading else None


@pytest.mark.parametrize(
    ("figures", "gauges"),
    [
        ({"5h-utilization": "0.62", "5H-Reset": str(RESET)}, {Gauge("5h", HOURS_5, 0.62, RESET)}),
        ({"7d_sonnet-utilization": "0", "overage-utilization": "0.5"}, {Gauge("7d sonnet", WEEK, 0, None)}),
        ({"5h-status": "rejected", "7d-status": "allowed"}, {Gauge("5h", HOURS_5, 1, None)}),
        (
            {"status": "rejected", "representative-claim": "seven_day", "reset": str(RESET)},
            {Gauge("7d", WEEK, 1, RESET)},
        ),
        ({"5h-utilization": "0.1", "5h-reset": "soon"}, {Gauge("5h", HOURS_5, 0.1, None)}),
        *(({"5h-utilization": bad}, None) for bad in ("nan", "inf", "-1", "", "much")),
    ],
)
def test_anthropics_headers(figures, gauges):
    assert gauges_in("anthropic-ratelimit-unified-", figures) == gauges


@pytest.mark.parametrize(
    ("figures", "gauges"),
    [
        (
            {
                "primary-used-percent": "12.5",
                "primary-window-minutes": "10080",
                "primary-reset-at": str(RESET),
            },
            {Gauge("7d", WEEK, 0.125, RESET)},
        ),
        (
            {"secondary-used-percent": "3", "secondary-reset-after-seconds": "3600"},
            {Gauge("secondary", 0, 0.03, RESET)},
        ),
        (
            {"spark-primary-used-percent": "4", "spark-primary-window-minutes": "300"},
            {Gauge("5h spark", HOURS_5, 0.04, None)},
        ),
        (
            {f"primary-{name}": "0" for name in ("used-percent", "window-minutes", "reset-after-seconds")},
            None,
        ),
    ],
)
def test_codexs_headers(figures, gauges):
    assert gauges_in("x-codex-", figures) == gauges


@pytest.mark.parametrize(
    ("limits", "resets_at"),
    [
        (
            {"limit_id": "codex", "primary": {"used_percent": 9, "window_minutes": 300, "resets_at": RESET}},
            RESET,
        ),
        ({"primary": {"used_percent": 9.0, "window_minutes": 299, "resets_in_seconds": 3600}}, RESET),
        (
            {
                "primary_used_percent": 9,
                "primary_window_minutes": 299,
                "primary_to_secondary_ratio_percent": 3,
            },
            None,
        ),
    ],
)
def test_each_generation_of_rollouts(limits, resets_at):
    assert read_codex_limits(limits, AT).gauges == (Gauge("5h", HOURS_5, 0.09, resets_at),)


def test_a_subscription_shows_without_a_window_and_a_key_does_not():
    assert read_headers({"anthropic-beta": "a,oauth-2025-04-20"}, {}, AT).plan == "Claude"
    assert read_headers({"chatgpt-account-id": "mine"}, {}, AT).plan == "ChatGPT"
    assert read_codex_limits({"primary": None, "plan_type": "team"}, AT).gauges == ()
    assert not read_headers({"x-api-key": "k"}, {"anthropic-ratelimit-tokens-remaining": "9"}, AT)
    assert not read_codex_limits({"limit_id": "codex", "primary": None, "plan_type": None}, AT)
