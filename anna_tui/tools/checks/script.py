"""What a script's form, its `echo`s and its exit status tell of each of its commands."""

import re
from collections.abc import Mapping, Sequence

from anna_tui.regexes import Regex
from anna_tui.tools.checks.pipes import pipeline_of
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command

_QUIET = {"cd", "pushd", "popd", "echo", "printf", "set", "source", ".", "sleep", "true", "unset"}
_STATUS = Regex(r"\$\?|\$\{?(?i:pipestatus)\[")
_NUMBER = Regex(r"\d{1,3}")


class Script:
    """Commands are given by their index."""

    def __init__(
        self,
        commands: Sequence[Command],
        result: ToolResult,
        lines: Sequence[str],
        headers: Mapping[int, str],
    ) -> None:
        """`headers` has a pattern for the line with which a command is known to begin."""
        self.commands, self.result, self.lines = commands, result, lines
        self._marks: dict[int, int] = {}
        start = 0
        for at, command in enumerate(commands):
            if pattern := headers.get(at) or _echoed(command):
                line = next((n for n in range(start, len(lines)) if re.match(pattern, lines[n])), None)
                if line is not None:
                    self._marks[at], start = line, line + 1

    def span(self, at: int) -> range:
        """The lines among which the command's output is."""
        start = max((line for index, line in self._marks.items() if index <= at), default=0)
        end = min((line for index, line in self._marks.items() if index > at), default=len(self.lines))
        return range(start, end)

    def neighbours(self, at: int) -> list[Command]:
        """The other commands that may have printed some of those lines."""
        first = max((index for index in self._marks if index <= at), default=0)
        last = min((index for index in self._marks if index > at), default=len(self.commands))
        return [self.commands[index] for index in range(first, last) if index != at and self._prints(index)]

    def depends_on(self, later: int, at: int) -> bool:
        """Whether the later command runs only if this one succeeds."""
        between = self.commands[at + 1 : later]
        return at < later and self.commands[at].guards and all(each.guards or each.piped for each in between)

    def decides_exit(self, at: int) -> bool:
        """Whether the whole script fails if it does."""
        last = len(self.commands) - 1
        return at == last or self.depends_on(last, at)

    def may_be_skipped(self, at: int) -> bool:
        """Whether another command's status may have kept it from running."""
        if at in self._marks:
            return False
        if self._is_fallback(at):
            return True
        end = self._pipeline_end(at)
        chain_failed = (self.result.is_error and self.decides_exit(end)) or self._fell_back(end)
        return chain_failed and self._is_guarded(at)

    def is_only_suspect(self, at: int) -> bool:
        """Whether the script failed, and no other command can be why."""
        has_others = any(self._prints(index) for index in range(len(self.commands)) if index != at)
        return self.result.is_error and self.decides_exit(at) and not has_others

    def succeeded(self, at: int) -> bool | None:
        """Whether it exited with 0, if that is certain."""
        if (code := self._echoed_status(at)) is not None:
            return code == 0
        if any(self.depends_on(later, at) for later in self._marks):
            return True
        if self._fell_back(at) and not self._is_guarded(at):
            return False if self._is_last_to_print(at) else None
        gave_exit = self.decides_exit(at) and not self._is_fallback(at)
        return True if gave_exit and self.result.exit_code == 0 else None

    def _is_fallback(self, at: int) -> bool:
        return at > 0 and self.commands[at - 1].has_fallback

    def _pipeline_end(self, at: int) -> int:
        return at + len(pipeline_of(self.commands, at)) - 1

    def _is_guarded(self, at: int) -> bool:
        return any(self.depends_on(at, index) and self._prints(index) for index in range(at))

    def _is_last_to_print(self, at: int) -> bool:
        """Whether nothing that can fail follows it in its chain of `&&`."""
        later = range(at + 1, len(self.commands))
        return not any(self.depends_on(index, at) and self._prints(index) for index in later)

    def _fell_back(self, at: int) -> bool:
        """Whether the `|| echo` at the end of its chain of `&&` was printed."""
        ends = (mark - 1 for mark in self._marks if self._is_fallback(mark))
        return any(end == at or self.depends_on(end, at) for end in ends)

    def _echoed_status(self, at: int) -> int | None:
        echo = self._pipeline_end(at) + 1
        text = " ".join(self.commands[echo].words[1:]) if echo in self._marks else ""
        status = _STATUS.search(text)
        if not status or (status[0] == "$?" and echo > at + 1) or "$" in text[: status.start()]:
            return None
        number = _NUMBER.match(self.lines[self._marks[echo]], status.start())
        return int(number[0]) if number else None

    def _prints(self, at: int) -> bool:
        """Whether it starts a pipeline that does more than prepare."""
        return self.commands[at].program not in _QUIET and not (at and self.commands[at - 1].piped)


def _echoed(command: Command) -> str:
    """A pattern for the line that an `echo` prints."""
    if command.program != "echo" or command.piped or command.writes:
        return ""
    text = " ".join(word for word in command.words[1:] if word != "-e").replace("\\n", "").strip()
    fixed, variable, _ = text.partition("$")
    if text == "$?":
        return r"\d{1,3}$"
    return re.escape(fixed.rstrip()) + ("" if variable else "$") if fixed else ""
