"""A zone's entries as rows: folded, filtered, sorted and drawn."""

from bisect import bisect_right
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct
from rich.text import Text

from anna_tui import display
from anna_tui.context.explain import is_hidden_thinking, tag_of, title_of
from anna_tui.model.blocks import Activity
from anna_tui.model.entries import BlockFlag, BlockState, Entry
from anna_tui.model.parts import Kind
from anna_tui.model.views import ContextView
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets.pane import cut

_MARKS = {
    BlockFlag.SUSPENDED: ("S", "error", "its change, pin or note is suspended: it could not be sent"),
    BlockFlag.OMITTED: ("O", "accent", "left out of the project's new sessions"),
    BlockFlag.CORRECTED: ("!", "warning", "corrected later"),
    BlockFlag.ERROR: ("E", "error", "an error that is still unresolved"),
    BlockFlag.CROWDING: ("X", "warning", "among the stalest, with the budget nearly spent"),
    BlockFlag.SUPERSEDED: ("=", "dim", "the file was read again later"),
    BlockFlag.OUTDATED: ("<", "dim", "the file was edited later"),
}
_STATE_MARKS = {
    BlockState.DROPPED: ("D", "dropped"),
    BlockState.COMPRESSED: ("C", "compressed"),
    BlockState.EDITED: ("M", "modified by you"),
    BlockState.QUEUED: ("Q", "queued for a free moment, or a note that has yet to go"),
}
LEGEND = {
    "P": "pinned",
    "*": "selected",
    **dict(_STATE_MARKS.values()),
    **{mark: meaning for mark, _, meaning in _MARKS.values()},
    "# to ####": "the stalest half, quarter, tenth and 3% of rows, by turns x tokens / relevance",
    "~": "an estimate that the provider has yet to confirm",
    "kept": "pinned, and restated by anna in place of the block itself",
}
_DIMMING = {BlockFlag.SUPERSEDED, BlockFlag.OUTDATED}
# The tokens from which hidden thinking has its own row. A little comes before most calls.
_LEAST_THINKING, _LEAST_THINKING_BEFORE_CALL = 50, 200
_TAG_COLORS = {"user": "accent", "asst": "success", "edit": "warning", "anna": "pin", "summ": "pin"}


class Order(StrEnum):
    TURN = "turn"
    TOKENS = "tokens"
    STALENESS = "staleness"


class Row(Struct):
    """Blocks that read as one thing: a call and its result, or all the tool definitions."""

    lead: Entry
    """The entry that the row is named after."""
    members: list[Entry]

    @property
    def id(self) -> str:
        return self.lead.block.id

    @property
    def subject(self) -> Entry:
        """The entry that is pinned or copied. An edit's substance is in its call, not its result."""
        if self.lead.subject.activity is Activity.EDIT and not self.lead.block.features.error:
            return next((entry for entry in self.members if entry.block.kind is Kind.TOOL_CALL), self.lead)
        return self.lead

    @property
    def tokens(self) -> int:
        return sum(entry.tokens for entry in self.members)

    @property
    def staleness(self) -> float:
        return sum(entry.staleness for entry in self.members)

    @property
    def is_tool_list(self) -> bool:
        return self.lead.block.kind is Kind.TOOL_DEFINITION and len(self.members) > 1

    @property
    def title(self) -> str:
        if is_hidden_thinking(self.lead):
            return "Hidden thinking"
        return f"{len(self.members)} tool definitions" if self.is_tool_list else title_of(self.lead)


def fold(entries: Sequence[Entry]) -> list[Row]:
    """Groups entries into rows. A trace of hidden thinking joins what it led to, and a pin stands alone."""
    rows: list[Row] = []
    calls: dict[str | None, Row] = {}
    for entry in entries:
        block, last = entry.block, rows[-1] if rows and not rows[-1].lead.pin else None
        if entry.pin:
            rows.append(Row(entry, [entry]))
        elif block.kind is Kind.TOOL_RESULT and (row := calls.pop(block.call_id, None)):
            row.lead = entry
            row.members.append(entry)
        elif last and _is_plain_tool(entry) and _is_plain_tool(last.lead):
            last.members.append(entry)
        elif last and last.lead.turn == entry.turn and _is_trace_of_thinking(last, entry):
            last.lead = entry
            last.members.append(entry)
        else:
            rows.append(Row(entry, [entry]))
        if block.kind is Kind.TOOL_CALL and not entry.pin:
            calls[block.call_id] = rows[-1]
    return rows


def unfolded(entries: Sequence[Entry]) -> list[Row]:
    return [Row(entry, [entry]) for entry in entries]


def matching(rows: list[Row], query: str, containing: set[str], view: ContextView) -> list[Row]:
    """The rows that the filter lets through. `containing` has the ids of the blocks whose text matches."""

    def matches(entry: Entry) -> bool:
        steering = (*view.flags_of(entry), "pinned" if entry.pin else "")
        named = (tag_of(entry), entry.block.kind, entry.state, title_of(entry), *steering)
        return entry.block.id in containing or query.lower() in " ".join(named).lower()

    return [row for row in rows if any(map(matches, row.members))] if query else rows


def ordered(rows: list[Row], order: Order) -> list[Row]:
    if order is Order.TURN:
        return rows
    return sorted(rows, key=lambda row: row.tokens if order is Order.TOKENS else row.staleness, reverse=True)


def draw(row: Row, view: ContextView, scale: Sequence[float], palette: Palette, width: int) -> Text:
    """The row's line. `scale` is the `staleness_scale` of the context's rows."""
    lead, flags = row.lead, frozenset().union(*map(view.flags_of, row.members))
    state = next((entry.state for entry in (row.subject, lead) if entry.state is not BlockState.KEPT), None)
    mark, mark_color = _mark(lead, state, flags)
    steps = 0 if lead.pin or BlockFlag.INSTRUCTIONS in flags else bisect_right(scale, row.staleness)
    is_spent = steps > 1 or bool(flags & _DIMMING) or state is BlockState.DROPPED
    dimmed, tag = is_spent and not lead.pin, tag_of(lead)
    body = palette["dim" if dimmed else "foreground"]
    turn = "" if BlockFlag.INSTRUCTIONS in flags else str(lead.call_turn)
    size = display.size_of(row.tokens, any(entry.estimated for entry in row.members))
    turn_width = max(2, len(str(view.now + 1)))
    original = sum(entry.original_tokens for entry in row.members)
    was = "" if state in (None, BlockState.QUEUED) else f" (was {display.tokens(original)})"
    title = fitted_title(row, width - turn_width - 22 - len(was)).append(was)
    title.stylize(body)
    title.truncate(max(1, width - turn_width - 22), pad=True)
    return Text.assemble(
        (mark, palette[mark_color]),
        (f" {turn:>{turn_width}} ", palette["dim"]),
        (f"{tag:<6}", body if dimmed else palette[_TAG_COLORS.get(tag, view.zone_of[row.id])]),
        title,
        (f" {'kept' if BlockFlag.ABSENT in flags and lead.pin else size:>7} ", body),
        (f"{'#' * steps:<4}", palette["warning" if steps > 2 else "dim"]),
    )


def fitted_title(row: Row, width: int) -> Text:
    """The row's title, cut to the width. A path loses its folders before its name."""
    title, path = row.title, row.lead.subject.path
    if path and len(title) > width:
        title = title.replace(path, _shortened(path, len(path) - (len(title) - width)), 1)
    return cut(Text(display.printable(title)), max(1, width))


def _mark(lead: Entry, state: BlockState | None, flags: frozenset[BlockFlag]) -> tuple[str, str]:
    if lead.pin:
        return "P", "pin"
    if state:
        return _STATE_MARKS[state][0], "accent"
    return next(((mark, color) for flag, (mark, color, _) in _MARKS.items() if flag in flags), (" ", "dim"))


def _shortened(path: str, length: int) -> str:
    kept = max(length - 1, len(path.rpartition("/")[2]) + 1)
    return path if kept >= len(path) else "…" + path[-kept:]


def _is_plain_tool(entry: Entry) -> bool:
    return (
        entry.block.kind is Kind.TOOL_DEFINITION
        and entry.state is BlockState.KEPT
        and BlockFlag.OMITTED not in entry.flags
    )


def _is_trace_of_thinking(row: Row, following: Entry) -> bool:
    if not is_hidden_thinking(row.lead):
        return False
    is_call = following.block.kind is Kind.TOOL_CALL
    return row.tokens < (_LEAST_THINKING_BEFORE_CALL if is_call else _LEAST_THINKING)
