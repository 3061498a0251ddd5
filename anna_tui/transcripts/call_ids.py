"""Tells a transcript's calls apart where their ids do not, since some gateways give every reply the same."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.copies import DISTINCTIVE_ID_LENGTH
from anna_tui.model.parts import KeyedPart, Kind, Part, Role
from anna_tui.model.turns import ModelCall
from anna_tui.wire.format import Reply


def continues(call: ModelCall, piece: Reply, request_ids: tuple[str, str], between: Sequence[Part]) -> bool:
    """Whether a record holds more of the open call's reply. Tools' results can come between two such."""
    if not piece.message_id or piece.message_id != call.message_id:
        return False
    if min(map(len, request_ids)) >= DISTINCTIVE_ID_LENGTH:
        return request_ids[0] == request_ids[1]
    if any(part.role is Role.USER and part.kind is Kind.MESSAGE for part in between):
        return False
    if call.usage and piece.usage:
        return not between or call.usage.prompt_tokens == piece.usage.prompt_tokens
    return not between or len(piece.message_id) >= DISTINCTIVE_ID_LENGTH


class _Use(Struct, frozen=True):
    number: int
    parts_sent: int
    prompt_tokens: int | None
    opening: list[str]


class CallIds:
    """The ids that one session's calls have had."""

    def __init__(self) -> None:
        self._first: dict[str, _Use] = {}
        self._ids: list[str | None] = []
        self._parts_sent = 0

    def begin(self, parts_sent: int) -> None:
        """Notes a new call, and how many parts other than replies the session has had by then."""
        self._ids.append(None)
        self._parts_sent = parts_sent

    def told_apart(self, call: ModelCall, reply: Sequence[KeyedPart]) -> ModelCall:
        """The latest call, without its id if a different call had that first."""
        id = self._ids[-1] = call.message_id
        if not id:
            return call
        tokens, opening = (
            call.usage.prompt_tokens if call.usage else None,
            [e.part.identity for e in reply[:1]],
        )
        use = _Use(len(self._ids), self._parts_sent, tokens, opening)
        if (first := self._first.setdefault(id, use)).number == use.number:
            return call
        is_same_size = tokens is not None and tokens == first.prompt_tokens
        is_interleaved = self._ids[-2] != id and (is_same_size or use.parts_sent == first.parts_sent)
        is_logged_again = is_same_size and opening == first.opening and len(id) >= DISTINCTIVE_ID_LENGTH
        return call if is_interleaved or is_logged_again else replace(call, message_id=None)
