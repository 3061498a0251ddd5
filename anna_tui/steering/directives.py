"""What a session's log of directives comes to, once undos, redos and suspensions are counted."""

from collections.abc import Sequence

from msgspec import Struct

from anna_tui.display import plural
from anna_tui.model.directives import CHANGES, Author, Directive, Pin, Verb
from anna_tui.steering.pins import pins_of

Batch = list[Directive]


class ActiveDirectives(Struct, frozen=True):
    in_force: list[Directive]
    pins: list[Pin]
    changes: dict[str, Directive | None]
    """For each block that was ever changed, the drop, compression or edit in force."""
    notes: list[Directive]
    withdrawn_notes: frozenset[int]
    suspended: frozenset[str]
    """The blocks whose last change the provider would not take."""
    undoable: list[Directive]
    redoable: list[Directive]


def active_in(log: Sequence[Directive]) -> ActiveDirectives:
    done, undone, suspended = _replay_log(log)
    issued = [directive for batch in done for directive in batch]
    in_force = [directive for directive in issued if directive.id not in suspended]
    changes: dict[str, Directive | None] = {d.block_id: None for d in log if d.block_id and d.verb in CHANGES}
    for directive in in_force:
        if directive.block_id and directive.verb in (*CHANGES, Verb.KEEP):
            changes[directive.block_id] = None if directive.verb is Verb.KEEP else directive
    latest = {directive.block_id: directive.id for directive in issued}
    notes = [directive for directive in in_force if directive.verb is Verb.NOTE]
    return ActiveDirectives(
        in_force=in_force,
        pins=pins_of(in_force),
        changes=changes,
        notes=notes,
        withdrawn_notes=frozenset(d.id for d in log if d.verb is Verb.NOTE) - {note.id for note in notes},
        suspended=frozenset(block_id for block_id, id in latest.items() if block_id and id in suspended),
        undoable=done[-1] if done else [],
        redoable=undone[-1] if undone else [],
    )


def describe(batch: Sequence[Directive]) -> str:
    verbs = " and ".join(dict.fromkeys(directive.verb for directive in batch))
    by = ", by autopilot" if batch[0].author is Author.ANNA else ""
    return verbs if batch[0].verb is Verb.NOTE else f"{verbs} {plural(len(batch), 'block')}{by}"


def _replay_log(log: Sequence[Directive]) -> tuple[list[Batch], list[Batch], set[int | None]]:
    """The batches that are done and undone, and the ids of suspended directives. A redo tries those again."""
    done: list[Batch] = []
    undone: list[Batch] = []
    suspended: set[int | None] = set()
    for directive in log:
        if directive.verb is Verb.UNDO:
            undone.append(done.pop())
        elif directive.verb is Verb.REDO:
            done.append(undone.pop())
            suspended -= {each.id for each in done[-1]}
        elif directive.verb is Verb.SUSPEND:
            suspended.add(directive.target)
        elif done and done[-1][0].batch == directive.batch:
            done[-1].append(directive)
        else:
            done.append([directive])
            undone.clear()
    return done, undone, suspended
