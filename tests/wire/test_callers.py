"""What each agent's headers say of a request, and what a path says of its format."""

import json

import pytest

from anna_tui.model.turns import Purpose
from anna_tui.wire.callers import Caller, caller_of
from anna_tui.wire.endpoints import endpoint_of

CLAUDE = {"x-claude-code-session-id": "main"}
CODEX = {"session-id": "root", "thread-id": "root"}


def codex_stating(**metadata):
    return CODEX | {"x-codex-turn-metadata": json.dumps(metadata)}


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({}, Caller("unknown")),
        ({"x-anna-agent": "mine", "x-anna-session": "one"}, Caller("mine", "one")),
        (CLAUDE | {"x-claude-code-agent-id": "a" * 17}, Caller("claude-code", "a" * 17, "main")),
        (CLAUDE | {"x-claude-code-context-compacted": ""}, Caller("claude-code", "main", compacted=True)),
        (CLAUDE | {"anthropic-beta": "a,context-1m-2025"}, Caller("claude-code", "main", window=1_000_000)),
        (CLAUDE | {"user-agent": "claude-cli/2 (sdk-cli)"}, Caller("claude-code", "main", is_headless=True)),
        (CODEX | {"originator": "codex_exec"}, Caller("codex", "root", is_headless=True)),
        (CODEX | {"thread-id": "child"}, Caller("codex", "child", "root")),
        (CODEX | {"thread-id": "b", "x-codex-parent-thread-id": "a"}, Caller("codex", "b", "a")),
        ({"x-opencode-session-id": "b", "x-opencode-parent-session-id": "a"}, Caller("opencode", "b", "a")),
    ],
)
def test_headers_name_the_agent_and_its_session(headers, expected):
    assert caller_of(headers) == expected


@pytest.mark.parametrize(
    ("headers", "purpose"),
    [
        (CLAUDE, None),
        (CLAUDE | {"x-claude-code-request-class": "workflow"}, Purpose.TURN),
        (CLAUDE | {"x-claude-code-request-class": "auxiliary"}, Purpose.SIDE),
        (CLAUDE | {"x-claude-code-request-class": "compaction"}, Purpose.COMPACTION),
        (CODEX | {"x-codex-turn-metadata": "not JSON"}, None),
        (codex_stating(request_kind="turn", thread_source="user"), Purpose.TURN),
        (codex_stating(request_kind="turn", thread_source="thread_title"), Purpose.SIDE),
        (codex_stating(request_kind="prewarm"), Purpose.SIDE),
        (codex_stating(request_kind="compaction"), Purpose.COMPACTION),
    ],
)
def test_headers_state_the_purpose(headers, purpose):
    assert caller_of(headers).purpose is purpose


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/gateway/v1/messages/", ("anthropic-messages", Purpose.TURN, None)),
        ("/v1/messages/count_tokens", ("anthropic-messages", Purpose.COUNT, None)),
        ("/v1/responses/compact", ("openai-responses", Purpose.COMPACTION, None)),
        ("/v1/responses/input_tokens", ("openai-responses", Purpose.COUNT, None)),
        ("/v1/messages/compact", ("anthropic-messages", Purpose.COMPACTION, None)),
        ("/v1/chat/completions/count_tokens", ("openai-chat", Purpose.COUNT, None)),
        ("/v1/chat/completions", ("openai-chat", Purpose.TURN, None)),
        ("/v1beta/models/flash:streamGenerateContent", ("gemini", Purpose.TURN, "flash")),
        ("/v1internal:countTokens", ("gemini", Purpose.COUNT, None)),
        ("/v1/threads/thread_1/messages", None),
        ("/v1/messages/batches", None),
    ],
)
def test_a_paths_ending_gives_the_format(path, expected):
    found = endpoint_of(path)
    assert (found and (found.format.name, found.purpose, found.format.model)) == expected
