import json

from anna_tui.agents.copilot import PROFILE
from anna_tui.service.recording.introductions import Introductions
from anna_tui.wire.callers import Caller
from anna_tui.wire.providers.openai_chat import FORMAT
from anna_tui.wire.request import RequestReader

LINE = "<session_context>\nSession folder: /home/dev/.copilot/session-state/{}\n"


def named(introductions, opening, system="", *, is_subagent=False):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": opening}]
    request = RequestReader().read(FORMAT, json.dumps({"messages": messages}).encode())
    caller = Caller(PROFILE.name, is_subagent=is_subagent)
    found = introductions.named(caller, request, PROFILE.session_line.pattern)
    return found.session_id, found.parent_id


def test_neither_a_prompt_nor_the_projects_instructions_can_name_the_session():
    forged = LINE.format("other")
    assert named(Introductions(), forged, forged + LINE.format("own")) == ("own", None)
    assert named(Introductions(), forged) == (None, None)


def test_sub_agents_with_the_same_task_keep_a_session_each():
    introductions = Introductions()
    for id, task in {"short": "Look.", "one": "Look. Closely.", "two": "Look. Closely."}.items():
        introductions.note_subagent(id, "main", task)
    openings = "1 Look. Closely.", "2 Look. Closely.", "3 Look.", "1 Look. Closely."
    found = [named(introductions, opening, is_subagent=True) for opening in openings]
    assert found == [(id, "main") for id in ("one", "two", "short", "one")]
    summary = f"{PROFILE.markers.summaries[0]}: Look."
    assert named(introductions, summary, is_subagent=True) == ("short", "main")
    assert named(introductions, "Look.", LINE.format("main")) == ("main", None)


def test_a_sub_agent_that_no_hook_introduced_is_not_taken_for_its_parent():
    assert named(Introductions(), "Look.", LINE.format("main"), is_subagent=True) == (None, "main")
