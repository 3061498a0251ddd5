"""What a session's log of directives comes to, once undos, redos and suspensions are counted."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import plural
from anna_tui.model.directives import CHANGES, Author, Directive, Pin, Position, Verb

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
    # What anna tells the agent is a fact, which an undo neither takes back nor stops at.
    told = {d.id: d for d in log if d.verb is Verb.NOTE and d.author is Author.ANNA}
    done, undone, suspended = _replay_log([directive for directive in log if directive.id not in told])
    issued = [*(directive for batch in done for directive in batch), *told.values()]
    in_force = [directive for directive in issued if directive.id not in suspended]
    changes: dict[str, Directive | None] = {d.block_id: None for d in log if d.block_id and d.verb in CHANGES}
    for directive in in_force:
        if directive.block_id and directive.verb in (*CHANGES, Verb.KEEP):
            changes[directive.block_id] = None if directive.verb is Verb.KEEP else directive
    latest = {directive.block_id: directive.id for directive in issued}
    notes = [directive for directive in in_force if directive.verb is Verb.NOTE]
    return ActiveDirectives(
        in_force=in_force,
        pins=_pins_of(in_force),
        changes=changes,
        notes=notes,
        withdrawn_notes=frozenset(d.id for d in log if d.verb is Verb.NOTE) - {note.id for note in notes},
        suspended=frozenset(block_id for block_id, id in latest.items() if block_id and id in suspended),
        undoable=done[-1] if done else [],
        redoable=undone[-1] if undone else [],
    )


def _pins_of(directives: Iterable[Directive]) -> list[Pin]:
    """The pins in their order: by position, and within one as they were pinned or moved."""
    groups: dict[Position, list[Pin]] = {position: [] for position in Position}
    current: dict[str, Pin] = {}
    for directive in directives:
        if not directive.block_id or directive.verb not in (Verb.PIN, Verb.UNPIN, Verb.MOVE):
            continue
        if earlier := current.pop(directive.block_id, None):
            groups[earlier.position].remove(earlier)
        if not directive.position:
            continue
        pin = Pin(directive.block_id, directive.version or 1, directive.position, directive.id)
        if earlier and directive.verb is Verb.MOVE:  # a new order is no reason to send it again
            pin = replace(earlier, position=directive.position)
        group = groups[pin.position]
        group.insert(len(group) if directive.rank is None else directive.rank, pin)
        current[pin.block_id] = pin
    return [pin for group in groups.values() for pin in group]


def move(pins: Sequence[Pin], pin: Pin, step: int) -> Directive | None:
    """The directive that moves a pin one place later (1) or earlier (-1). None at the ends of its zone."""
    group = [other for other in pins if other.position is pin.position]
    rank = group.index(pin) + step
    if 0 <= rank < len(group):
        return Directive(Verb.MOVE, pin.block_id, pin.version, pin.position, rank)
    position = Position(f"{pin.position.zone}-{'bottom' if step > 0 else 'top'}")
    if position is pin.position:
        return None
    return Directive(Verb.MOVE, pin.block_id, pin.version, position, 0 if step > 0 else None)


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
