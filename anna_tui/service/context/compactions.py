"""What each compaction took from a session, and what anna put back."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from anna_tui import display
from anna_tui.agents.markers import typed_in
from anna_tui.context.forecast import is_prompt
from anna_tui.context.relations import calls_of
from anna_tui.memory.text.statements import prose_of
from anna_tui.model.blocks import Activity, Block
from anna_tui.model.directives import Verb
from anna_tui.model.parts import Kind, Role
from anna_tui.model.sessions import Session
from anna_tui.model.turns import Turn
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.service.workspace import Workspace
from anna_tui.steering import compaction_loss as loss
from anna_tui.store import blocks, directives, rewrites, turns

_NOUNS = {Kind.THINKING: "thinking block", Kind.SYSTEM: "system block", Kind.SUMMARY: "summary block"}


class Lost(Struct, frozen=True):
    block: Block
    what: str
    """The instruction or decision, or the file's path."""


class Restored(Struct, frozen=True):
    block: Block
    turn: int


class Audit(Struct, frozen=True):
    turn: int
    """The first turn after the compaction."""
    tokens_before: int | None
    tokens_after: int | None
    gone: list[Block]
    sealed: bool
    """The summary cannot be read, so it may mention any of what is listed as lost."""
    instructions: list[Lost]
    decisions: list[Lost]
    files: list[Lost]
    restored: list[Restored]


async def audits_of(workspace: Workspace, session: Session) -> list[Audit]:
    """What each of the session's compactions took and anna restored, oldest first."""
    database = workspace.database
    history = await turns.of_session(database, session.id)
    stored = await blocks.of_session(database, session.id)
    restored = await _restored(workspace, session, history, stored)
    compactions = [(before, turn) for before, turn in pairwise(history) if turn.compacted]
    ends = [turn.number for _, turn in compactions[1:]] + [len(history) + 1]
    root = checkout_of(session).root
    return [
        await _audit(
            workspace,
            root,
            before,
            turn,
            stored,
            [each for each in restored if turn.number <= each.turn < end],
        )
        for (before, turn), end in zip(compactions, ends, strict=False)
    ]


async def _audit(
    workspace: Workspace,
    root: str,
    before: Turn,
    turn: Turn,
    stored: dict[int, Block],
    restored: list[Restored],
) -> Audit:
    async def text_of(block: Block) -> str:
        return (await blocks.content(workspace.database, block)).text

    # What came after the last turn and was compacted before any request held it is numbered in between.
    newest = max(before.after, default=0)
    between = range(newest + 1, min((number for number in turn.context if number > newest), default=0))
    gone = [stored[number] for number in before.after.plus(between).without(turn.context)]
    gone = [block for block in gone if block.kind is not Kind.UNSEEN]
    remaining = [stored[number] for number in turn.context]
    summaries = [block for block in remaining if block.kind is Kind.SUMMARY]
    told = [
        block for block in remaining if block.kind in (Kind.SUMMARY, Kind.MESSAGE, Kind.NOTE, Kind.TOOL_CALL)
    ]
    remembered = "\n".join([await text_of(block) for block in told])
    stems = loss.stems_of(remembered)
    instructions: dict[str, Lost] = {}
    decisions: dict[str, Lost] = {}
    for block in gone:
        if is_prompt(block):
            said = prose_of(typed_in(await text_of(block)))
            instructions |= {each: Lost(block, each) for each in loss.forgotten_instructions(said, stems)}
        elif block.kind is Kind.MESSAGE and block.role is Role.ASSISTANT:
            said = prose_of(await text_of(block))
        else:
            continue
        decisions |= {each: Lost(block, each) for each in loss.forgotten_decisions(said, stems)}
    return Audit(
        turn.number,
        before.usage.prompt_tokens if before.usage else None,
        turn.usage.prompt_tokens if turn.usage else None,
        gone,
        any(block.features.opaque for block in summaries),
        [lost for text, lost in instructions.items() if text not in decisions],
        list(decisions.values()),
        [
            Lost(block, path)
            for path, block in _last_use_of_each_file(gone).items()
            if loss.is_projects_own(path, root) and not loss.mentions_file(remembered, path)
        ],
        _first_of_each(restored),
    )


def _last_use_of_each_file(gone: Sequence[Block]) -> dict[str, Block]:
    """For each file, the block that last held its text: a read's result, or an edit's call."""
    substance: dict[Activity | None, Kind] = {Activity.READ: Kind.TOOL_RESULT, Activity.EDIT: Kind.TOOL_CALL}
    return {
        call.features.path: block
        for block, call in zip(gone, calls_of(gone), strict=True)
        if call.features.path
        and block.kind is substance.get(call.features.activity)
        and not block.features.error
    }


def _first_of_each(restored: list[Restored]) -> list[Restored]:
    return list({each.block.id: each for each in reversed(restored)}.values())[::-1]


async def _restored(
    workspace: Workspace, session: Session, history: list[Turn], stored: dict[int, Block]
) -> list[Restored]:
    by_id = {block.id: block for block in stored.values()}
    log = await directives.of_session(workspace.database, session.id)
    pinned = {
        directive.id: by_id[directive.block_id or ""] for directive in log if directive.verb is Verb.PIN
    }
    found = []
    for insertion in await rewrites.insertions(workspace.database, session.id):
        if turn := next((turn for turn in history if turn.at >= insertion.at), None):
            found += [Restored(pinned[id], turn.number) for id in insertion.directive_ids if id in pinned]
    return found


def audit_lines(audit: Audit) -> list[tuple[str, Block | None]]:
    """An audit in words, each line with the block that it is about."""
    sizes = " to ".join(display.tokens(n) for n in (audit.tokens_before, audit.tokens_after) if n)
    heading = f"Compacted before turn {audit.turn}"
    kinds = Counter(
        _NOUNS.get(block.kind, block.kind.replace("_", " ")) for block in audit.gone
    ).most_common()
    lines: list[tuple[str, Block | None]] = [(f"{heading}: {sizes} tokens" if sizes else heading, None)]
    if audit.sealed:
        lines.append(("  The summary is sealed, so it may mention any of the following.", None))
    for noun, lost in (
        ("Instruction", audit.instructions),
        ("Decision", audit.decisions),
        ("File", audit.files),
    ):
        lines += [(f"{noun} not mentioned: {display.one_line(each.what, 200)}", each.block) for each in lost]
    lines += [
        (f"Pin restored at turn {each.turn}: {each.block.features.label}", each.block)
        for each in audit.restored
    ]
    gone = ", ".join(display.plural(count, kind) for kind, count in kinds)
    return [*lines, (f"  Gone: {gone or 'nothing'}", None)]
