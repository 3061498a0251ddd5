"""What takes the place of a dropped or compressed block."""

import json
from typing import Any

from anna_tui import display
from anna_tui.jsonio import as_object, object_in
from anna_tui.model.blocks import Block
from anna_tui.model.entries import BlockFlag, BlockState, Entry
from anna_tui.model.parts import Kind
from anna_tui.model.privacy import WITHHELD, is_withheld
from anna_tui.steering.compress import compress, compress_arguments
from anna_tui.steering.placeholders import before_placeholder, numbered
from anna_tui.wire.rewrite import arguments_field, takes_free_text

_LEAST_GAIN = 0.1


def stub(entry: Entry, raw: Any) -> str:
    """The text for a dropped block. It names a call or a result by its subject, and quotes nothing."""
    block = entry.block
    label = entry.subject.label if entry.tool else ""
    subject = entry.subject.path if block.kind is Kind.TOOL_CALL else label
    shown = "" if subject == WITHHELD else display.one_line(before_placeholder(subject or ""), 60)
    named = " ".join(filter(None, (entry.tool, shown)))
    what = f"{block.role} message" if block.kind is Kind.MESSAGE else block.kind.replace("_", " ")
    what += f" of {named}" if named else ""
    size = display.tokens(entry.original_tokens)
    return _in_form(f"[anna dropped block {block.id}: {what}, {size} tokens{_way_back(block)}]", entry, raw)


def lesson_stub(entry: Entry, raw: Any, lesson: str | None) -> str:
    """The text for a block of a dead end. One holds the lesson, and the others are as small as can be."""
    words = (
        f"[anna dropped a dead end, block {entry.block.id}{_way_back(entry.block)}. Lesson: {lesson}]"
        if lesson
        else f"[dropped {entry.block.id}]"
    )
    return _in_form(words, entry, raw)


def compressed(entry: Entry, text: str, raw: Any) -> str | None:
    """A block's shorter text, or None if there is too little to gain. An edit is compressed as edited."""
    block, edit = entry.block, entry.treatment.text if entry.state is BlockState.EDITED else None
    length = len(edit or numbered(text))
    text = edit or numbered(editable_text(block.kind, raw, text))
    if entry.state in (BlockState.DROPPED, BlockState.COMPRESSED):
        return None
    if has_json_arguments(block.kind, raw):
        shorter = compress_arguments(object_in(text))
    elif block.kind is Kind.TOOL_RESULT and BlockFlag.SUPERSEDED in entry.flags and not edit:
        file = before_placeholder(entry.subject.path or "")
        shorter = f"[anna omitted block {block.id}: see the later read of {file}{_way_back(block)}]"
    else:
        path = entry.subject.path if block.kind is Kind.TOOL_RESULT else None
        images = ", and left out its images" if block.size.fixed else ""
        kept = compress(text, path, numbered=block.features.numbered)
        shorter = f"[anna compressed block {block.id}{images}{_way_back(block)}]\n{kept}"
    return shorter if len(shorter) <= length * (1 - _LEAST_GAIN) else None


def editable_text(kind: Kind, raw: Any, text: str) -> str:
    """The form in which a part is edited and replaced: a call's arguments as JSON, or else its text."""
    if has_json_arguments(kind, raw):
        return json.dumps(arguments_of(raw), indent=2, ensure_ascii=False)
    return text


def has_json_arguments(kind: Kind, raw: Any) -> bool:
    return kind is Kind.TOOL_CALL and not takes_free_text(raw)


def arguments_of(call: Any) -> Any:
    holder, field = arguments_field(as_object(call))
    return object_in(holder.get(field)) or as_object(holder.get(field))


def _way_back(block: Block) -> str:
    """Names anna's MCP tool, unless that has nothing to return."""
    return "" if is_withheld(block) else "; fetch_original has it"


def _in_form(words: str, entry: Entry, raw: Any) -> str:
    is_json = has_json_arguments(entry.block.kind, raw)
    return json.dumps({"omitted": words}, ensure_ascii=False) if is_json else words
