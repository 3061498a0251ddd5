"""What each tab of the detail pane says about a row."""

import json
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from rich.text import Text

from anna_tui import display
from anna_tui.context.explain import is_hidden_thinking, kind_name, reasons
from anna_tui.model.blocks import Activity
from anna_tui.model.entries import BlockFlag
from anna_tui.model.findings import Line
from anna_tui.model.parts import Kind
from anna_tui.model.views import ContextView
from anna_tui.ui.context.rows import Row, fitted_title
from anna_tui.ui.themes import Palette
from anna_tui.ui.widgets import highlight

if TYPE_CHECKING:
    from anna_tui.service.context.blocks import BlockBody

_HIDDEN = "The provider hides this thinking. Its size is the output that the reply's text does not explain."
_PARTLY_HIDDEN = "The size includes thinking that the provider hides. This is the part that it shows:"


class Tab(StrEnum):
    CONTENT = "Content"
    DIFF = "Diff"
    WHY = "Why"
    RAW = "Raw"


class Detail(Struct, frozen=True):
    row: Row
    view: ContextView
    bodies: list["BlockBody"]
    """One for each member of the row."""
    original: str
    """The first text of the row's subject."""
    remarks: list[Line]
    """What memory has to say of the row."""


def lines_of(detail: Detail, tab: Tab, palette: Palette, width: int) -> Iterator[Text]:
    row, lead = detail.row, detail.row.lead
    size = "" if BlockFlag.ABSENT in lead.flags else f"{display.size_of(row.tokens, lead.estimated)} tokens, "
    facts = f"  turn {lead.call_turn}, {size}{row.subject.block.id}"
    is_prose = not lead.tool and lead.block.size.characters  # its title would repeat its first line
    title = Text(kind_name(lead)) if is_prose else fitted_title(row, width - len(facts))
    title.stylize("bold")
    yield Text.assemble(title, (facts, palette["dim"]))
    yield from {Tab.CONTENT: _content, Tab.DIFF: _diff, Tab.WHY: _why, Tab.RAW: _raw}[tab](detail, palette)


def _content(detail: Detail, palette: Palette) -> Iterator[Text]:
    lead = detail.row.lead
    yield from highlight.plain(reasons(lead, detail.view)[0], palette, "dim")
    if hidden := sum(e.tokens for e in detail.row.members if e is not lead and is_hidden_thinking(e)):
        yield from highlight.plain(f"{hidden} of its tokens are hidden thinking.", palette, "dim")
    for remark in detail.remarks:
        yield from highlight.plain(remark.text, palette, remark.tone)
    if detail.row.is_tool_list:
        for entry in sorted(detail.row.members, key=lambda entry: -entry.tokens):
            yield from highlight.plain(f"{display.tokens(entry.tokens):>6}  {entry.tool}", palette)
        return
    for body in detail.bodies:
        block = body.block
        is_evident = block.kind is Kind.TOOL_CALL and block.features.activity is Activity.READ
        if replacement := next(entry for entry in detail.row.members if entry.block is block).treatment.text:
            yield from highlight.log(replacement, palette)
        elif block is lead.block or (body.text and not is_evident):
            yield from _text(body, lead.subject.activity, lead.subject.path, palette)


def _text(body: "BlockBody", activity: Activity | None, path: str | None, palette: Palette) -> Iterator[Text]:
    block, text = body.block, body.text
    if block.kind is Kind.THINKING and (block.size.fixed or not text):
        hidden = highlight.plain(_PARTLY_HIDDEN if text else _HIDDEN, palette, "dim")
        return chain(hidden, highlight.plain(text, palette) if text else ())
    if not text:
        return highlight.plain(f"({block.features.label or 'empty'})", palette, "dim")
    if block.kind is Kind.TOOL_DEFINITION:
        return _json(body.raw, palette)
    if block.kind is Kind.TOOL_CALL:
        change = [] if block.features.command_name else _change_made_by(body)  # a command is shown as typed
        return highlight.diff(change, palette) if change else highlight.plain(text, palette, "accent")
    if block.kind is not Kind.TOOL_RESULT:
        return highlight.code(text, "markdown", palette) if "```" in text else highlight.plain(text, palette)
    if activity is Activity.READ and not block.features.error:
        return highlight.code(text, highlight.language_of(path), palette, numbered=block.features.numbered)
    return highlight.diff(text.split("\n"), palette) if "\n@@ " in text else highlight.log(text, palette)


def _diff(detail: Detail, palette: Palette) -> Iterator[Text]:
    lines = [line for body in detail.bodies for line in _change_made_by(body)]
    subject = detail.row.subject
    current = subject.treatment.text or next(
        each.text for each in detail.bodies if each.block is subject.block
    )
    if current != detail.original:
        lines += [
            "*** As first sent, against what the model has now",
            *display.changed_lines(detail.original, current),
        ]
    if not lines:
        return highlight.plain("It changes no file, and has only one version.", palette, "dim")
    return highlight.diff(lines, palette)


def _why(detail: Detail, palette: Palette) -> Iterator[Text]:
    row, view = detail.row, detail.view
    for entry in [row.lead] if row.is_tool_list else reversed(row.members):
        yield Text()
        name = f"{kind_name(entry)} {entry.block.id}, in {view.zone_of[entry.block.id]}"
        yield Text(name, palette[view.zone_of[entry.block.id]])
        for reason in reasons(entry, view):
            yield from highlight.plain(reason, palette)


def _raw(detail: Detail, palette: Palette) -> Iterator[Text]:
    for body in detail.bodies:
        yield from _json(body.raw, palette)


def _json(value: Any, palette: Palette) -> Iterator[Text]:
    return highlight.code(json.dumps(value, indent=2, ensure_ascii=False), "json", palette)


def _change_made_by(body: "BlockBody") -> list[str]:
    """The lines of a diff, if the block is a call that edits files."""
    if body.block.features.activity is not Activity.EDIT:
        return []
    # These are slow to import, and the first frame can do without them.
    from anna_tui.tools.call import read_call
    from anna_tui.tools.edits.detect import intended_changes
    from anna_tui.wire.stored_json import arguments_in

    changes = intended_changes(read_call(body.block.tool, arguments_in(body.raw), ""))
    if len(changes) == 1:
        return changes[0].diff.splitlines()
    return [line for change in changes for line in (f"*** {change.file}", *change.diff.splitlines())]
