"""Whether a required command has passed since a turn's last edit."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.memory.rules.breaches import ProjectFiles
from anna_tui.memory.rules.commands import is_named_by
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.checks import RunStatus
from anna_tui.tools.call import ToolCall
from anna_tui.tools.checks.readers import reports_of
from anna_tui.tools.checks.script import Script
from anna_tui.tools.edits.commands import changes_by_command
from anna_tui.tools.edits.detect import changes_of
from anna_tui.tools.edits.files import is_disposable
from anna_tui.tools.outcome import ToolResult
from anna_tui.tools.shell import Command, started_by

_BY_HAND = (ChangeKind.MODIFY, ChangeKind.WRITE, ChangeKind.CREATE, ChangeKind.DELETE, ChangeKind.MOVE)

_Moment = tuple[float, int]
"""When a call ended, and the place of a command in its script."""


class _Run(Struct, frozen=True):
    moment: _Moment
    call: ToolCall
    result: ToolResult
    call_id: str | None


class TurnLedger:
    """The edits and the runs of required commands in one turn of a session."""

    def __init__(self, began: float) -> None:
        self.began = began
        self._edited: _Moment | None = None
        self._runs: dict[str, _Run] = {}
        """The latest run of each required command."""

    @property
    def has_edits(self) -> bool:
        return self._edited is not None

    def note_edit(self, at: float) -> None:
        """Notes an edit that a snapshot shows. A call that also runs a command is taken to edit first."""
        self._note_edit((at, -1))

    def note_call(
        self,
        call: ToolCall,
        result: ToolResult,
        at: float,
        required: Sequence[str],
        files: ProjectFiles,
        call_id: str | None = None,
    ) -> None:
        if result.never_ran:
            return
        if edited := {each.file for each in changes_of(call, result) if _is_edit(each, files)}:
            steps = enumerate(changes_by_command(call.commands))
            places = (index for index, step in steps if any(each.file in edited for each in step.changes))
            self._note_edit((at, max(places, default=-1)))
        for pattern in required:
            if runs := [index for index, each in enumerate(call.commands) if _runs(each, pattern)]:
                self._runs[pattern] = _Run((at, runs[-1]), call, result, call_id)

    def note_exit_codes(self, codes: Mapping[str, int]) -> None:
        """Adds to the results that came without one, by their calls' ids."""
        for pattern, run in self._runs.items():
            if (code := codes.get(run.call_id or "")) is not None:
                self._runs[pattern] = replace(run, result=replace(run.result, exit_code=code))

    def shortfall(self, pattern: str) -> str | None:
        """Why the turn may not end as it is, if the command is required."""
        if not self._edited:
            return None
        if not (run := self._runs.get(pattern)) or run.moment < self._edited:
            return "has not run since the last edit"
        return "failed when it last ran" if _has_failed(run.call, run.moment[1], run.result) else None

    def _note_edit(self, moment: _Moment) -> None:
        self._edited = max(self._edited or moment, moment)


def _is_edit(change: Change, files: ProjectFiles) -> bool:
    """Whether it is sure to change the project. A formatter or git may leave every file as it was."""
    places = files.places_of(change.file) if change.way in _BY_HAND else []
    return any(not place.startswith("/") and not is_disposable(place) for place in places)


def _runs(command: Command, pattern: str) -> bool:
    spellings = (command.words, *started_by(" ".join(command.typed)))
    return any(is_named_by(pattern, words) for words in spellings)


def _has_failed(call: ToolCall, index: int, result: ToolResult) -> bool:
    """Whether a command is known to have failed, or not to have finished. A pipe can hide that."""
    commands = call.commands
    script = Script(commands, result, result.output.splitlines(), {})
    if (succeeded := script.succeeded(index)) is not None:
        return not succeeded
    # The other checks of the script are left out, since their failures are not this one's.
    end = next(at for at in range(index, len(commands)) if not commands[at].piped or at == len(commands) - 1)
    alone = [
        each if index <= at <= end else Command(each.folder, ["true"]) for at, each in enumerate(commands)
    ]
    statuses = {report.status for report in reports_of(alone, result, call.folder)} - {RunStatus.UNKNOWN}
    if statuses:
        return statuses != {RunStatus.PASSED}
    return bool(result.stop) or (result.is_error and script.decides_exit(index))
