"""Reads an answer as it streams, to tell when it is about to make the agent write."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from anna_tui.agents.profile import Profile
from anna_tui.agents.registry import profile_of
from anna_tui.jsonio import Unreadable, as_object, as_text
from anna_tui.machine.projects import worktree_of
from anna_tui.model.parts import Kind, Part
from anna_tui.model.tools import ToolKind
from anna_tui.model.turns import Purpose
from anna_tui.regexes import Regex
from anna_tui.service.live.exchange import Incoming
from anna_tui.tools.catalog import kind_of
from anna_tui.tools.edits.aider import edits_in
from anna_tui.tools.writes import Reach, reach_of
from anna_tui.wire.aider import message_id
from anna_tui.wire.callers import agent_of
from anna_tui.wire.compression import decompress
from anna_tui.wire.endpoints import read_reply

# A stream is parsed only where one of these has just come, or a long answer would be read a thousand times.
_CALL = Regex(
    rb'"(?:tool_use|function_call|functionCall|custom_tool_call|local_shell_call)"'
    rb'|"tool_calls":\s{0,40}\[\s{0,40}\{'
)
_END_OF_ARGUMENTS = Regex(rb'\}(?:\\n| ){0,9}"')
_END = Regex(rb'"(?:finish_reason|finishReason|stop_reason)":\s?"|"response\.completed"')


class StreamedAnswer:
    def __init__(self, incoming: Incoming, encoding: str | None, body: bytearray) -> None:
        """`body` is the relay's own, which grows as the answer comes."""
        self._incoming, self._encoding, self._body = incoming, encoding, body
        self._scanned = 0
        self._has_calls = self._writes = False

    @cached_property
    def profile(self) -> Profile:
        return profile_of(agent_of(self._incoming.request, self._incoming.caller))

    @cached_property
    def folder(self) -> str:
        return self._incoming.agent_folder or self._incoming.started_in or ""

    def starts_to_write(self) -> bool:
        """Whether the latest bytes are the first with which the agent could begin a change."""
        if self._writes or self._incoming.purpose is not Purpose.TURN:
            return False
        self._writes = self._has_news() and bool(self.writers())
        return self._writes

    def _has_news(self) -> bool:
        plain = decompress(bytes(self._body), self._encoding) if self._encoding else self._body
        new = plain[self._scanned :]
        self._scanned += max(0, new.rfind(b"\n\n"), new.rfind(b"\n\r\n"))  # a torn event is read again
        if not self.profile.has_tool_calls:
            return bool(_END.search(new))
        self._has_calls |= (begins_call := bool(_CALL.search(new)))
        return begins_call or (self._has_calls and bool(_END_OF_ARGUMENTS.search(new) or _END.search(new)))

    def writers(self) -> dict[str, Reach]:
        """The calls so far that may write, by their ids. A reply with edits in its text counts as one."""
        if not self.profile.has_tool_calls:
            return {message_id(self._text()): Reach()} if self.edited_files() else {}
        return writers_among([part for part in self._parts() if not _is_unfinished(part)], self.folder)

    def edited_files(self) -> list[Path]:
        """The files that the reply's text edits, for an agent without tools."""
        edits = [] if self.profile.has_tool_calls else edits_in(self._text(), True)
        return [Path(worktree_of(self.folder), edit.file) for edit in edits]

    def _text(self) -> str:
        return "".join(part.text for part in self._parts() if part.kind is Kind.MESSAGE)

    def _parts(self) -> tuple[Part, ...]:
        with suppress(Unreadable):
            plain = decompress(bytes(self._body), self._encoding)
            return read_reply(self._incoming.endpoint.format, plain).parts
        return ()


def writers_among(parts: list[Part], folder: str) -> dict[str, Reach]:
    calls = (part for part in parts if part.kind is Kind.TOOL_CALL and part.tool)
    reaches = ((part.call_id, reach_of(part.tool, part.arguments, folder)) for part in calls)
    return {call_id or "": reach for call_id, reach in reaches if reach}


def _is_unfinished(part: Part) -> bool:
    """Whether it is a shell call whose command has yet to arrive. No agent can run that."""
    text = as_text(part.arguments).lstrip()
    return kind_of(part.tool) is ToolKind.SHELL and not as_object(part.arguments) and text[:1] in ("", "{")
