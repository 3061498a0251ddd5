"""Which blocks a plan to get back under budget takes, in which order, and which it never may."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import islice, takewhile

from anna_tui.context.zones import NEAR_LIMIT
from anna_tui.errors import AnnaError
from anna_tui.model.blocks import Zone
from anna_tui.model.directives import Verb
from anna_tui.model.entries import BlockFlag, BlockState, Entry
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.model.views import ContextView
from anna_tui.steering.compress import is_source
from anna_tui.wire.request import Request

TARGET = 0.65
"""The share of the budget that a plan aims at. It is low, because each batch of changes breaks the cache."""
LEAST_BATCH = 0.05
"""The share of the budget that a plan must gain for autopilot to apply it, short of an emergency."""
_MOST_FOR_ONE_FILE = 0.25  # of the budget
_SMALLEST_WORTH_CHANGING = 200


class Level(StrEnum):
    COMPRESS = "compress"
    DROP = "drop"
    EMERGENCY = "emergency"


_MARKS = ((0.95, Level.EMERGENCY), (0.9, Level.DROP), (NEAR_LIMIT, Level.COMPRESS))


def level_of(used: int, budget: int) -> Level | None:
    return next((level for mark, level in _MARKS if used >= mark * budget), None)


def moves(view: ContextView, level: Level) -> Iterator[tuple[Verb, Entry]]:
    """The changes to consider, the least harmful first. A later one to a block replaces an earlier."""

    def stalest(zone: Zone) -> list[Entry]:
        worthwhile = (e for e in view.zones[zone] if e.tokens >= _SMALLEST_WORTH_CHANGING)
        return sorted(
            (e for e in worthwhile if not is_protected(e, view)), key=lambda entry: -entry.staleness
        )

    first = Verb.COMPRESS if level is Level.COMPRESS else Verb.DROP
    yield from ((first, entry) for entry in stalest(Zone.MIDDLE))
    if level is Level.EMERGENCY:
        yield from ((verb, entry) for verb in (Verb.COMPRESS, Verb.DROP) for entry in stalest(Zone.RECENCY))


def may_be_oversized(request: Request, tokens: int) -> bool:
    """Whether a result after the model's last reply could be that large, judged without a tokenizer."""
    return any(len(part.text) > 1.5 * tokens for part in _newest_results(request))


def calls_worth_shortening(request: Request) -> Iterator[Part]:
    """The calls whose results follow the model's last reply, and are long enough to gain from it."""
    ids = {
        part.call_id for part in _newest_results(request) if len(part.text) > 1.5 * _SMALLEST_WORTH_CHANGING
    }
    calls = (part for part in reversed(request.parts) if part.kind is Kind.TOOL_CALL and part.call_id in ids)
    return islice(calls, len(ids))


def _newest_results(request: Request) -> Iterator[Part]:
    newest = takewhile(lambda part: part.role is not Role.ASSISTANT, reversed(request.parts))
    return (part for part in newest if part.kind is Kind.TOOL_RESULT)


def new_results(view: ContextView) -> Iterator[Entry]:
    """The results that have yet to be sent, and may be changed."""
    for entry in view.entries:
        if entry.block.kind is Kind.TOOL_RESULT and entry.turn > view.now and not is_protected(entry, view):
            yield entry


def oversized(view: ContextView, tokens: int) -> Iterator[Entry]:
    """New results to compress before they are sent, leaving those that the agent would only ask for again."""
    shortened = {entry.subject.label for entry in view.entries if entry.state is BlockState.COMPRESSED}
    for entry in new_results(view):
        is_file = entry.block.features.numbered or is_source(entry.subject.path)
        is_read_again = entry.subject.path is not None and entry.subject.label in shortened
        limit = max(tokens, _MOST_FOR_ONE_FILE * view.budget) if is_file else tokens
        if entry.tokens > limit and not is_read_again:
            yield entry


def is_protected(entry: Entry, view: ContextView) -> bool:
    block = entry.block
    is_work = block.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT) or (
        block.kind is Kind.MESSAGE and block.role is Role.ASSISTANT
    )
    is_error = block.features.error or BlockFlag.ERROR in entry.flags
    is_recent_error = is_error and view.zone_of[block.id] is Zone.RECENCY
    return not is_work or is_recent_error or entry.pin is not None


def verify(block_ids: Iterable[str | None], view: ContextView) -> None:
    """Raises if a plan would change a block that is protected now, whatever it was when planned."""
    protected = {entry.block.id for entry in view.entries if is_protected(entry, view)}
    if touched := protected.intersection(block_ids):
        raise AnnaError(
            f"The plan would change block {min(touched)}, which is protected. Nothing was changed."
        )
