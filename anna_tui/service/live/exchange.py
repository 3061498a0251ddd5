"""A request on its way through the proxy, and the answer that it got."""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.agents.registry import UNKNOWN
from anna_tui.model.briefs import Brief
from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import Insertion, Rewrite
from anna_tui.model.turns import Purpose
from anna_tui.steering.fallbacks import Fallback, Refusal
from anna_tui.steering.plan import SteeringState
from anna_tui.wire.callers import Caller, agent_of, purpose_of
from anna_tui.wire.compression import decompress
from anna_tui.wire.endpoints import Endpoint
from anna_tui.wire.environment import working_folder
from anna_tui.wire.request import Request, RequestReader


class Rewritten(Struct, frozen=True):
    """What is sent in place of the agent's request."""

    body: bytes
    """Uncompressed."""
    beta: str | None
    """To add to the `anthropic-beta` header."""
    additions: tuple[tuple[int, str], ...]
    rewrites: tuple[Rewrite, ...]


class Exchange(Struct):
    """Holds no headers, so that no credential can reach the store or a log through it."""

    endpoint: Endpoint
    caller: Caller
    at: float
    body: bytes
    encoding: str | None
    request: Request | None = None
    """Parsed at most once, by whichever of steering and recording needs it first."""
    known_purpose: Purpose | None = None
    is_shown: bool = False
    """Recording has taken it up without its answer."""
    rewritten: Rewritten | None = None
    course: SteeringState | None = None
    """By which it was first written, if there is one."""
    added: Sequence[Insertion] = ()
    """The insertions that it is the first to carry."""
    briefs: tuple[Brief, ...] = ()
    """To be added to it, unless its history has them already."""
    refusals: dict[int, Refusal] = {}
    """In their order, by the fingerprint of the body that was refused."""
    fallback: Fallback | None = None
    """What it was last sent with, if it has been refused."""
    session_id: str | None = None
    summary: int | None = None
    """The index of a part that is known to be a summary, although it is not worded like one."""
    folder: str | None = None
    """Where `anna run` started the agent, for one that does not say where it works."""

    def parsed(self, reader: RequestReader) -> Request:
        self.request = self.request or reader.read(self.endpoint.format, decompress(self.body, self.encoding))
        return self.request

    def agent_folder(self, request: Request) -> str | None:
        """None for a plain script, which has no tools and no use for a project's rules or memory."""
        has_tools = any(part.kind is Kind.TOOL_DEFINITION for part in request.parts)
        is_agent = self.caller.agent != UNKNOWN.name or has_tools
        agent = agent_of(request, self.caller)
        return working_folder(request.parts, agent, self.folder) if is_agent else None

    def purpose(self, reader: RequestReader) -> Purpose:
        if not self.known_purpose:
            self.known_purpose = purpose_of(self.parsed(reader), self.caller, self.endpoint.purpose)
        return self.known_purpose


class Answer(Struct, frozen=True):
    status: int
    body: bytes
    encoding: str | None = None
