import json

from anna_tui.model.parts import Kind, Role
from anna_tui.model.routes import Route
from anna_tui.model.turns import Purpose
from anna_tui.wire.callers import agent_of, caller_of, purpose_of
from anna_tui.wire.keys import in_conversation, prefix_hashes
from anna_tui.wire.providers import openai_chat
from anna_tui.wire.request import RequestReader
from anna_tui.wire.rewrite import Revision, revised

RULES = "\n\n# File editing rules:\nBe exact."


def read(*texts, system="Act as an expert software developer."):
    turns = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]
    body = {"messages": [{"role": "system", "content": system}, *turns]}
    return RequestReader().read(openai_chat.FORMAT, json.dumps(body).encode())


def prompt(done, file, current):
    examples = ("Add a flag.", "Here is an edit.", "I switched to a new code base.", "Ok.")
    files = (f"I have *added these files to the chat*\n{file}", "Ok, noted.")
    return read(*examples, *done, *files, current + RULES)


def test_the_conversation_only_grows_while_the_files_change_and_move():
    first, second = prompt([], "a + b", "Subtract."), prompt(["Subtract.", "Done."], "a - b", "Multiply.")
    assert [part.text for part in second.parts if in_conversation(part)] == [
        "Subtract.",
        "Done.",
        "Multiply.",
    ]
    assert [*prefix_hashes(first.parts)] == [*prefix_hashes(second.parts)][:1]
    made_up = [part.kind for part in first.parts if part.role is Role.SYSTEM]
    assert made_up == [Kind.SYSTEM] * 5 + [Kind.REMINDER] * 2


def test_an_edited_prompt_keeps_the_rules_that_aider_appended():
    request = prompt([], "a + b", "Subtract.")
    body = json.loads(revised(request, Revision({len(request.parts) - 1: "Divide."})))
    assert body["messages"][-1]["content"] == "Divide." + RULES


def test_a_commit_message_is_no_turn():
    routed = caller_of(Route("", "aider", "run").hints)
    assert routed.session_id == "run"
    assert purpose_of(prompt([], "", "Hi."), routed, Purpose.TURN) is Purpose.TURN
    assert purpose_of(read("A diff.", system="Write a commit message."), routed, Purpose.TURN) is Purpose.SIDE


def test_aider_is_told_by_its_prompt_and_a_script_that_opens_alike_is_not():
    assert agent_of(prompt([], "", "Hi."), caller_of({})) == "aider"
    assert agent_of(read("Hi."), caller_of({})) != "aider"
