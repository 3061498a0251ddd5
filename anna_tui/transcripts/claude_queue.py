"""The messages that a user typed while Claude Code was at work, in versions that log them only as a queue."""

from functools import lru_cache

from anna_tui.jsonio import Json, as_text
from anna_tui.model.parts import Kind, Part, Role
from anna_tui.wire.parts import text_element, text_part

_FIRST_WITH_ATTACHMENTS = (2, 1, 98)


class MessageQueue:
    """Follows the `queue-operation` records.

    `dequeue` starts a turn, whose prompt is logged as usual. `remove` hands a message to the turn in
    progress, and `popAll` gives all of them back to the user to edit.
    """

    def __init__(self) -> None:
        self._waiting: list[Part] = []
        self._handed_over: list[Part] = []
        self._is_only_record = False
        self._starts_turn = False

    def follow(self, record: Json) -> None:
        if record.get("type") == "queue-operation":
            self._apply(as_text(record.get("operation")), as_text(record.get("content")))
        elif version := as_text(record.get("version")):
            self._is_only_record = _lacks_attachments(version)

    def note_prompt(self) -> None:
        """A prompt that was not queued found the queue empty. What is left was lost when the agent quit."""
        if not self._starts_turn:
            self._waiting.clear()
        self._starts_turn = False

    def take(self) -> list[Part]:
        """The messages that the next request carries, and that no other record shows."""
        taken, self._handed_over = self._handed_over, []
        return [part for part in taken if part.text] if self._is_only_record else []

    def _apply(self, operation: str, text: str) -> None:
        if operation == "enqueue":
            self._waiting.append(text_part(Role.USER, text, text_element(Role.USER, text)))
        elif operation == "popAll":
            self._waiting = [part for part in self._waiting if part.kind is not Kind.MESSAGE]
        elif operation == "dequeue":
            self._starts_turn = True
            self._pop(self._waiting)
        elif operation == "remove":  # a slash command waits for the turn's end
            self._handed_over += self._pop([part for part in self._waiting if not part.text.startswith("/")])

    def _pop(self, candidates: list[Part]) -> list[Part]:
        """The next to go, if any. The user's messages go ahead of notices from tasks."""
        first = sorted(candidates, key=lambda part: part.kind is not Kind.MESSAGE)[:1]
        for part in first:
            self._waiting.remove(part)
        return first


@lru_cache
def _lacks_attachments(version: str) -> bool:
    numbers = tuple(int(each) for each in version.split(".")[:3] if each.isdecimal() and len(each) < 9)
    return numbers < _FIRST_WITH_ATTACHMENTS
