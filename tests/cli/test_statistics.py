"""`anna stats` and the other commands with dollars, for a subscriber."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.clients import noise
from tests.support.commands import anna, anna_json, complaint
from tests.support.transcripts import CodexLog

pytestmark = pytest.mark.slow


def test_a_subscribers_dollars_are_marked_and_the_plan_is_shown(project, home):
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=10)
    reset = start + timedelta(hours=3)
    log = CodexLog(home / "rollout.jsonl", "mine", start, str(project))
    for percent in (20, 22, 24):
        log.message("user", noise(percent))
        log.message("assistant", f"At {percent}.")
        log.usage(50_000)
        window = {"used_percent": percent, "window_minutes": 300, "resets_at": reset.timestamp()}
        log.add("event_msg", type="token_count", rate_limits={"primary": window})
    anna("import", log.path)

    found = anna_json("stats", "--project", project)
    [limit] = found["limits"]
    assert (limit["window"], limit["used"], limit["elsewhere"]) == ("5h", 0.24, 0.2)
    assert datetime.fromisoformat(limit["resets_at"]) == reset
    assert [(each["session"], each["share"]) for each in limit["sessions"]] == [("mine", 0.04)]
    assert found["projects"] == [{"project": str(project)} | found["totals"]]
    assert found["days"][0]["day"] and found["totals"]["equivalent_cost"] == anna_json("receipt")["cost"]
    printed = anna("stats")
    assert "ChatGPT 5h: 24% used, resets " in printed
    block = next(each["id"] for each in anna_json("blocks") if each["kind"] == "message")
    for text in (printed, anna("receipt"), anna("drop", block, "--dry-run")):
        assert "list-price equivalents" in text
    assert anna_json("stats", "--project", home)["totals"]["requests"] == 0
    assert "not a folder" in complaint("stats", "--project", home / "gone")
