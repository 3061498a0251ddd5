"""MCP's messages, for a server that has tools and nothing else.

Each is answered by itself, with no state from a handshake, so any of anna's processes can answer the next.
The SDK is not used: an agent waits for this answer as it starts, and the SDK's import takes most of a second.
"""

from collections.abc import Awaitable, Callable

from anna_tui.jsonio import Json, as_object, as_text, encode, object_in, value_at
from anna_tui.mcp.calls import descriptions
from anna_tui.version import VERSION

CallTool = Callable[[str, Json, Json], Awaitable[Json]]
"""Takes a tool's name, its arguments and the request's `_meta`, and returns the result."""

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = ("2026-07-28",)
_FIELD = "io.modelcontextprotocol/"
_SERVER = {"name": "anna", "version": VERSION}
_CAPABILITIES = {"tools": {"listChanged": False}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}


class _Refusal(Exception):
    def __init__(self, code: int, message: str, **data: object) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


async def answer(line: bytes, call_tool: CallTool) -> bytes:
    """The line that answers a message. It is empty for a notification, and for a line that is no message."""
    message = object_in(line.decode(errors="replace"))
    if "id" not in message or "method" not in message:
        return b""
    try:
        if not isinstance(message["id"], str | int):
            raise _Refusal(-32600, "A request's id is a string or an integer")
        result = await _result(as_text(message["method"]), as_object(message.get("params")), call_tool)
    except _Refusal as refusal:
        return _line(message["id"], error=refusal.error)
    return _line(message["id"], result=result)


async def _result(method: str, parameters: Json, call_tool: CallTool) -> Json:
    if method == "initialize":
        asked = parameters.get("protocolVersion")
        agreed = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
        return {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": _SERVER}
    version = value_at(parameters, "_meta", f"{_FIELD}protocolVersion")
    if version and version not in _STATELESS:
        raise _Refusal(-32022, "Unsupported protocol version", supported=_STATELESS, requested=version)
    result: Json
    match method:
        case "server/discover" if version:
            result = {"supportedVersions": _STATELESS, "capabilities": _CAPABILITIES} | _UNCACHED
        case "tools/list":
            result = {"tools": descriptions()} | (_UNCACHED if version else {})
        case "tools/call":
            name, arguments = parameters.get("name"), parameters.get("arguments") or {}
            if not isinstance(name, str) or not isinstance(arguments, dict):
                raise _Refusal(-32602, "A call takes a tool's name, and its arguments as an object")
            result = await call_tool(name, arguments, as_object(parameters.get("_meta")))
        case "ping":
            result = {}
        case _:
            raise _Refusal(-32601, "Method not found")
    return (
        result | {"resultType": "complete", "_meta": {f"{_FIELD}serverInfo": _SERVER}} if version else result
    )


def _line(id: object, **outcome: object) -> bytes:
    return encode({"jsonrpc": "2.0", "id": id, **outcome}) + b"\n"
