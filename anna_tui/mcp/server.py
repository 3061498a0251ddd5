"""Offers the tools over MCP. The SDK is slow to import, so no other module may."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import msgspec
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from anna_tui.agents.registry import PROFILES
from anna_tui.display import one_line, printable
from anna_tui.errors import AnnaError, cause_of
from anna_tui.jsonio import as_text
from anna_tui.mcp.tools import TOOLS, Asker, Record, Tool
from anna_tui.service.derive.registry import derive
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import Workspace

_LONGEST_ERROR = 400


async def serve(workspace: Workspace, project: str, *, is_fixed: bool) -> None:
    """Serves MCP until input ends. Unless `is_fixed`, a call that names its session gets that project."""

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(
        _: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            tool = _parsed(call.name, call.arguments or {})
            await workspace.refresh_settings()
            asker = await _asker(workspace, project, is_fixed, call.meta or {})
            await derive(workspace, project=asker.project, only="memory")
            text, failed = await tool.answer(asker), False
        except Exception as error:  # the SDK would give the model a bug's message
            text, failed = one_line(printable(cause_of(error)), _LONGEST_ERROR), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    server = Server("anna", version=version("anna-tui"), on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _described(name: str, tool: type[Tool]) -> types.Tool:
    """A tool's MCP description. Limits and defaults would cost tokens, so only an error states them."""
    [schema] = msgspec.json.schema(tool)["$defs"].values()
    properties = {
        field: {"type": spec.get("type", "string")} | ({"enum": spec["enum"]} if "enum" in spec else {})
        for field, spec in schema["properties"].items()
    }
    hints = {"destructive_hint": False} if tool is Record else {"read_only_hint": True}
    return types.Tool(
        name=name,
        description=schema["description"],
        input_schema={"type": "object", "properties": properties, "required": schema["required"]},
        annotations=types.ToolAnnotations.model_validate(hints | {"open_world_hint": False}),
    )


def _parsed(name: str, arguments: dict[str, Any]) -> Tool:
    if name not in TOOLS:
        raise AnnaError(f"There is no tool {one_line(name, 40)}. There are: {', '.join(TOOLS)}.")
    given = {field: value for field, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, TOOLS[name], strict=False)  # models also write numbers as text
    except msgspec.ValidationError as error:
        takes = ", ".join(TOOLS[name].__struct_fields__)
        raise AnnaError(f"{name} takes {takes}. {error}.") from None


async def _asker(workspace: Workspace, project: str, is_fixed: bool, meta: Mapping[str, Any]) -> Asker:
    """Finds the session and the call behind a request, as far as the agent's `meta` names them."""
    call_id = _first_in(meta, (profile.mcp_call_field for profile in PROFILES)) or None
    session_id = _first_in(meta, (profile.mcp_session_field for profile in PROFILES))
    with suppress(AnnaError):  # none is named, or anna has yet to see it
        session = await get_session(workspace, printable(session_id))
        if session.project and (session.project == project or not is_fixed):
            return Asker(workspace, session.project, session.id, call_id)
    return Asker(workspace, project, None, call_id)


def _first_in(meta: Mapping[str, Any], fields: Iterable[str | None]) -> str:
    return next((as_text(meta[field]) for field in fields if field and field in meta), "")
