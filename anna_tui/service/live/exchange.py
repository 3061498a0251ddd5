"""A call to a model at each stage of its way through the proxy: incoming, outgoing and captured."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import Struct

from anna_tui.agents.registry import UNKNOWN
from anna_tui.model.allowances import Reading
from anna_tui.model.briefs import Brief
from anna_tui.model.parts import Kind
from anna_tui.model.rewrites import Insertion, Rewrite
from anna_tui.model.turns import Purpose
from anna_tui.steering.fallbacks import Fallback, Refusal
from anna_tui.steering.insertions import summary_index
from anna_tui.steering.plan import SteeringState
from anna_tui.wire.callers import Caller, agent_of, purpose_of
from anna_tui.wire.compression import decompress
from anna_tui.wire.endpoints import Endpoint, endpoint_of
from anna_tui.wire.environment import working_folder
from anna_tui.wire.keys import prefix_hashes
from anna_tui.wire.request import Request, RequestReader


@dataclass(frozen=True, eq=False, repr=False)
class Incoming:
    """The agent's own request. It is parsed at most once, and only when something asks what is in it.

    It holds no headers, so that no credential can reach the store or a log through it.
    """

    path: str
    """One that `endpoint_of` knows."""
    caller: Caller
    at: float
    body: bytes
    encoding: str | None
    reader: RequestReader
    started_in: str | None = None
    """Where `anna run` started the agent, for one that does not say where it works."""
    new_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    """The id of its session if it begins one, however often it is recorded."""

    def __getstate__(self) -> dict[str, Any]:
        """What goes to the recorder, which has a reader of its own. Bytes travel faster than their parts."""
        return {name: getattr(self, name) for name in self.__match_args__} | {"reader": None}

    @cached_property
    def endpoint(self) -> Endpoint:
        endpoint = endpoint_of(self.path)
        assert endpoint
        return endpoint

    @cached_property
    def request(self) -> Request:
        return self.reader.read(self.endpoint.format, decompress(self.body, self.encoding))

    @cached_property
    def purpose(self) -> Purpose:
        return purpose_of(self.request, self.caller, self.endpoint.purpose)

    @cached_property
    def prefix_hashes(self) -> dict[str, int]:
        return prefix_hashes(self.request.parts)

    @cached_property
    def summary(self) -> int | None:
        """The index of the newest part that is worded like a summary, or that the agent says is one."""
        return summary_index(self.request.parts, self.caller.compacted)

    @cached_property
    def agent_folder(self) -> str | None:
        """Where the agent works. A plain script has no tools, and no use for a project's rules or memory."""
        parts = self.request.parts
        if self.caller.agent == UNKNOWN.name and all(part.kind is not Kind.TOOL_DEFINITION for part in parts):
            return None
        return working_folder(parts, agent_of(self.request, self.caller), self.started_in)


class Identity(Struct, frozen=True):
    """The session that a request belongs to."""

    session_id: str
    summary: int | None = None
    """The index of the summary by which it was recognised, however that is worded."""
    is_new: bool = False
    """The request named no session and continued none, so the id was made for it."""


class Rewritten(Struct, frozen=True):
    """What is sent in place of the agent's request."""

    body: bytes
    """Uncompressed."""
    beta: str | None
    """A feature to add to the `anthropic-beta` header."""
    additions: tuple[tuple[int, str], ...]
    rewrites: tuple[Rewrite, ...]


class Answer(Struct, frozen=True):
    status: int
    body: bytes
    encoding: str | None = None
    reading: Reading | None = None
    """What its headers say of a subscription's allowances."""
    failure: str = ""
    """What went wrong with the connection to the provider."""
    is_abandoned: bool = False
    """The agent hung up before its end."""


class _Sent(Struct, frozen=True):
    incoming: Incoming
    identity: Identity | None
    """None if nothing can apply to the request, so that finding its session is left to recording."""
    at: float
    """When it was first sent, which a hold makes later than its arrival."""

    @property
    def session_id(self) -> str | None:
        return self.identity.session_id if self.identity else None


class Captured(_Sent, frozen=True):
    """What recording is given: a request, what anna did to it, and its answer if that has come."""

    answer: Answer | None = None
    additions: tuple[tuple[int, str], ...] = ()
    rewrites: tuple[Rewrite, ...] = ()


class Pending(Struct, frozen=True):
    """What a request's first try was written from, which the provider has yet to accept."""

    state: SteeringState
    new_insertions: Sequence[Insertion] = ()


class Outgoing(_Sent, frozen=True):
    """One try at sending a request. It is in one of three states.

    | State     | `pending` | `fallback` | If refused               | If accepted                     |
    |-----------|-----------|------------|--------------------------|---------------------------------|
    | unsteered | None      | None       | The refusal is relayed   | There is nothing to store       |
    | first try | set       | None       | A retry, if any is left  | Its new rewrites are accepted   |
    | retry     | set       | set        | The next, if any is left | Its fallback is stored for good |

    Each retry gives up more, down to the agent's own bytes, and no body is sent twice. If all are refused,
    the fault was not anna's: the last refusal is relayed, and nothing is given up.
    """

    briefs: tuple[Brief, ...] = ()
    """Those that are added to it, unless its history has them already."""
    rewritten: Rewritten | None = None
    """None sends the agent's own bytes."""
    pending: Pending | None = None
    fallback: Fallback | None = None
    refusals: Mapping[int, Refusal] = {}
    """Those of the earlier tries, in order, by the fingerprint of the body that was refused."""

    def captured(self, answer: Answer | None = None) -> Captured:
        changes = (self.rewritten.additions, self.rewritten.rewrites) if self.rewritten else ((), ())
        return Captured(self.incoming, self.identity, self.at, answer, *changes)
