"""A request on its way through the proxy, and the answer that it got."""

from msgspec import Struct

from anna_tui.steering.restating import Addition
from anna_tui.wire.callers import Caller
from anna_tui.wire.compression import decompress
from anna_tui.wire.endpoints import Endpoint
from anna_tui.wire.request import Request, RequestReader


class Exchange(Struct):
    """Holds no headers, so that no credential can reach the store or a log through it."""

    endpoint: Endpoint
    caller: Caller
    at: float
    body: bytes
    encoding: str | None
    request: Request | None = None
    """Parsed at most once, by whichever of steering and recording needs it first."""
    additions: tuple[Addition, ...] = ()
    rewritten: bytes | None = None
    """What is sent in place of `body`, uncompressed."""
    session_id: str | None = None
    summary: int | None = None
    """The index of a part that is known to be a summary, although it is not worded like one."""

    def parsed(self, reader: RequestReader) -> Request:
        self.request = self.request or reader.read(self.endpoint.format, decompress(self.body, self.encoding))
        return self.request


class Answer(Struct, frozen=True):
    status: int
    body: bytes
    encoding: str | None = None
