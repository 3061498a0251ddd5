"""Describes the tools to an agent, and runs its calls to them."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from anna_tui.agents.registry import PROFILES
from anna_tui.display import one_line, printable
from anna_tui.errors import AnnaError, cause_of
from anna_tui.jsonio import Json, as_text
from anna_tui.mcp.tools import TOOLS, Asker, Record, Tool
from anna_tui.service.derive.registry import derive
from anna_tui.service.sessions import get_session
from anna_tui.service.workspace import Workspace

_LONGEST_ERROR = 400


class ToolCalls(msgspec.Struct, frozen=True):
    """Answers one agent's calls. Unless `is_fixed`, one that names its session gets the session's project."""

    workspace: Workspace
    project: str
    is_fixed: bool = False

    async def __call__(self, name: str, arguments: Json, meta: Json) -> Json:
        try:
            tool = _parsed(name, arguments)
            await self.workspace.refresh_settings()
            asker = await self._asker(meta)
            await derive(self.workspace, project=asker.project, only="memory")
            text, failed = await tool.answer(asker), False
        except Exception as error:
            text, failed = one_line(printable(cause_of(error)), _LONGEST_ERROR), True
        return {"content": [{"type": "text", "text": text}], "isError": failed}

    async def _asker(self, meta: Json) -> Asker:
        """Finds the session and the call behind a request, as far as the agent's `meta` names them."""
        workspace = self.workspace
        call_id = _first_in(meta, (profile.mcp_call_field for profile in PROFILES)) or None
        session_id = _first_in(meta, (profile.mcp_session_field for profile in PROFILES))
        with suppress(AnnaError):  # none is named, or anna has yet to see it
            session = await get_session(workspace, printable(session_id))
            if session.project and (session.project == self.project or not self.is_fixed):
                return Asker(workspace, session.project, session.id, call_id)
        return Asker(workspace, self.project, None, call_id)


def descriptions() -> list[Json]:
    return [_described(name, tool) for name, tool in TOOLS.items()]


def _described(name: str, tool: type[Tool]) -> Json:
    """A tool's MCP description. Limits and defaults would cost tokens, so only an error states them."""
    [schema] = msgspec.json.schema(tool)["$defs"].values()
    properties = {
        field: {"type": spec.get("type", "string")} | ({"enum": spec["enum"]} if "enum" in spec else {})
        for field, spec in schema["properties"].items()
    }
    hints = {"destructiveHint": False} if tool is Record else {"readOnlyHint": True}
    return {
        "name": name,
        "description": schema["description"],
        "inputSchema": {"type": "object", "properties": properties, "required": schema["required"]},
        "annotations": hints | {"openWorldHint": False},
    }


def _parsed(name: str, arguments: Json) -> Tool:
    if name not in TOOLS:
        raise AnnaError(f"There is no tool {one_line(name, 40)}. There are: {', '.join(TOOLS)}.")
    given = {field: value for field, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, TOOLS[name], strict=False)  # models also write numbers as text
    except msgspec.ValidationError as error:
        takes = ", ".join(TOOLS[name].__struct_fields__)
        raise AnnaError(f"{name} takes {takes}. {error}.") from None


def _first_in(meta: Json, fields: Iterable[str | None]) -> str:
    return next((as_text(meta[field]) for field in fields if field and field in meta), "")
