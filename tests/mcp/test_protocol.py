"""Messages that the official client would not send."""

import json

import pytest

from anna_tui.mcp.protocol import answer


async def no_tool(*call):
    pytest.fail(f"a tool was called: {call}")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"params": {"name": "what_broke", "arguments": '{"about": "cart"}'}}, -32602),
        ({"params": {"arguments": {}}}, -32602),
        ({"id": None, "params": {"name": "what_broke"}}, -32600),
        ({"method": "resources/list"}, -32601),
    ],
)
async def test_a_malformed_request_is_refused(fields, code):
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call"} | fields).encode()
    assert json.loads(await answer(line, no_tool))["error"]["code"] == code
