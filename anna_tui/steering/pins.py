"""The pins that a session's directives add up to."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from anna_tui.model.directives import Directive, Pin, Position, Verb


def pins_of(directives: Iterable[Directive]) -> list[Pin]:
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
