import json
import os

import pytest

from anna_tui.presence.registry import presences
from tests.support.copilot import SESSION, CopilotLog


@pytest.fixture
def log(home):
    log = CopilotLog(home / f".copilot/session-state/{SESSION}/events.jsonl")
    (home / ".copilot/open-sessions-state.json").write_text(json.dumps({SESSION: {}, "closed": {}}))
    log.path.with_name(f"inuse.{os.getpid()}.lock").touch()
    return log


def told():
    report = presences()[SESSION].report
    return report and (report.status, report.text)


def test_the_status_follows_the_events(log):
    assert list(presences()) == [SESSION] and told() is None
    log.user("Tidy up.")
    task, log.agent = log.call("task", {}), "child"
    log.add("permission.requested", requestId="one")
    assert told() == ("permission", "")
    log.add("permission.completed", requestId="one")
    log.reply("The sub-agent is done.")
    log.agent = None
    assert told() == ("working", "")
    log.result(task, "Done.")
    question = log.call("ask_user", {"message": "Which?"})
    assert told() == ("question", "")
    log.result(question, "That.")
    assert told() == ("working", "")
    log.reply("Done.")
    assert told() == ("done", "")
    log.add("session.error", message="429 Slow down.")
    assert told() == ("error", "429 Slow down.")
    log.add("permission.requested", requestId="two")
    log.add("session.resume")
    assert told() is None, "a prompt does not outlive its process"


def test_a_lock_from_before_its_process_began_is_a_killed_agents(log):
    os.utime(log.path.with_name(f"inuse.{os.getpid()}.lock"), (1, 1))
    log.path.with_name("inuse.x.lock").touch()
    assert not presences()
