"""Follows a session's commands: which were mistakes, what worked instead, and what is seen to work."""

from collections.abc import Container

from msgspec import Struct, field
from msgspec.structs import replace

from anna_tui.memory.text.ids import short_id
from anna_tui.model.memory import Origin
from anna_tui.model.pitfalls import Cause, Mistake, Stumble
from anna_tui.tools.call import ToolCall
from anna_tui.tools.mistakes.detect import mistakes_in
from anna_tui.tools.mistakes.remedies import LEAVING_SANDBOX, remedy
from anna_tui.tools.mistakes.signatures import signatures_of, succeeded
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command

_REMEDY_WITHIN = 10  # commands; a later one is about something else
_MOST_UNSOLVED, _MOST_JOBS = 6, 6


class Unsolved(Struct):
    stumble: Stumble
    command: Command
    calls_left: int = _REMEDY_WITHIN


class CommandFindings(Struct):
    stumbles: dict[tuple[int, str], Stumble] = field(default_factory=dict)
    """By their block's number and their pitfall."""
    successes: dict[int, Origin] = field(default_factory=dict)
    """The latest call with each signature."""

    def add(self, stumble: Stumble) -> None:
        self.stumbles[stumble.origin.number, stumble.pitfall_id] = stumble

    def without(self, numbers: Container[int]) -> "CommandFindings":
        return CommandFindings(
            {key: each for key, each in self.stumbles.items() if each.origin.number not in numbers},
            {key: origin for key, origin in self.successes.items() if origin.number not in numbers},
        )


class CommandState(Struct):
    unsolved: list[Unsolved] = field(default_factory=list)
    jobs: dict[str, tuple[Origin, ToolCall]] = field(default_factory=dict)
    """The calls that are still running, by the name under which they are polled."""

    def read(self, origin: Origin, call: ToolCall, result: ToolResult, findings: CommandFindings) -> None:
        polled = [self.jobs.pop(name) for name in call.polls if name in self.jobs]
        if polled and not call.commands:
            origin, call = polled[0]
        if not call.commands:
            return
        mistakes = mistakes_in(call, result, origin.agent)
        for mistake, command in mistakes.items():
            findings.add(stumble := Stumble(origin, pitfall_id(mistake), mistake))
            self.unsolved = [*self.unsolved, Unsolved(stumble, command)][-_MOST_UNSOLVED:]
        if polled and (mistakes or result.is_error):
            for stumble in self._rerun_by(call):
                findings.add(stumble)  # leaving the sandbox did not help after all
        if mistakes:
            return
        if result.jobs:
            # An agent need not poll a job to its end, and a sandbox would have stopped this one by now.
            for stumble in self._rerun_by(call):
                findings.add(replace(stumble, instead=LEAVING_SANDBOX))
            self.jobs |= dict.fromkeys(result.jobs, (origin, call))
            self.jobs = dict(list(self.jobs.items())[-_MOST_JOBS:])
            return
        worked = succeeded(call, result)
        findings.successes |= dict.fromkeys(signatures_of(call, worked, origin.agent), origin)
        for each in self.unsolved:
            _look_for_remedy(each, origin, call, worked, findings)
        self.unsolved = [each for each in self.unsolved if each.calls_left > 0]

    def _rerun_by(self, call: ToolCall) -> list[Stumble]:
        """The unsolved mistakes whose commands the call runs again, outside the sandbox."""
        return [
            each.stumble
            for each in self.unsolved
            for command in call.commands
            if remedy(each.stumble.mistake, each.command, call, command) == LEAVING_SANDBOX
        ]


def pitfall_id(mistake: Mistake) -> str:
    """The same for all mistakes of one pitfall, in any store, so that a dismissal lasts."""
    cause = mistake.cause
    if cause is Cause.CACHE_WRITE:  # each program has a cache of its own, and its own way to move it
        return short_id("p", cause, mistake.command.partition(" ")[0], mistake.word)
    command = "" if cause.is_of_shell or cause.is_of_sandbox else mistake.command
    return short_id("p", cause, command, mistake.word)


def _look_for_remedy(
    unsolved: Unsolved, origin: Origin, call: ToolCall, worked: list[Command], findings: CommandFindings
) -> None:
    stumble = unsolved.stumble
    if (origin.at, origin.turn) == (stumble.origin.at, stumble.origin.turn):
        return  # made in the same reply, before the failure was seen
    unsolved.calls_left -= 1
    for command in worked:
        if instead := remedy(stumble.mistake, unsolved.command, call, command):
            findings.add(replace(stumble, instead=instead))
            unsolved.calls_left = 0
            return
