"""How a tool call ended, told from what is already known of its result."""

import re

from msgspec import Struct

from anna_tui.display import one_line
from anna_tui.model.actions import ActionOutcome
from anna_tui.model.blocks import Activity, BlockFeatures

_CANCELLED = re.compile(
    r"The user doesn't want|\[Request interrupted|\[Operation Cancelled\]|Tool execution aborted"
    r"|(?:Wall time:? [\d.]+ seconds )?aborted\b|Script terminated|(?:exec command|patch) rejected by user"
    r"|(?:<tool_use_error>)?Cancelled: "
)
_FAILED = re.compile(r"Script failed|apply_patch verification failed|failed to parse function arg")
_EXIT_CODE = re.compile(r'(?:Exit code:?|exited with code|"exit_code":) ?-?[1-9]')
_WALL_TIME = re.compile(r"Wall time:? (\d{1,6}(?:\.\d+)?) seconds")
_COMPLAINT = re.compile(r"(?i)error|fail|fatal|panic|denied|not found|no such")
_WRAPPING = re.compile(
    r"^(?:Chunk ID:|Wall time|Original token count:|Output:|Script (?:failed|completed)).*"
    r"|</?tool_use_error>",
    re.MULTILINE,
)
_SHORT = 400


class ResultSummary(Struct, frozen=True, gc=False):
    at: float
    traits: BlockFeatures
    flagged: bool
    """The agent marked it as an error."""
    ending: str
    """The last of its text, if it shows a failure."""


def outcome_of(call: BlockFeatures, result: ResultSummary) -> ActionOutcome:
    opening = result.traits.label
    if _CANCELLED.match(opening):
        return ActionOutcome.CANCELLED
    # A file that was read may well hold a traceback, and that is no failure of the reading.
    shows_failure = result.traits.error and (
        call.activity is Activity.SHELL
        or result.flagged
        or bool(_EXIT_CODE.search(opening))
        or (len(result.ending) < _SHORT and not result.traits.numbered)
    )
    return ActionOutcome.FAILURE if shows_failure or _FAILED.match(opening) else ActionOutcome.SUCCESS


def error_of(result: ResultSummary) -> str | None:
    """Tools sum their failures up last."""
    lines = _WRAPPING.sub("", result.ending.replace("\\n", "\n")).strip().splitlines()
    line = next(filter(_COMPLAINT.search, reversed(lines)), lines[-1] if lines else result.traits.label)
    return one_line(line.strip("= ")) or None


def duration_of(called_at: float, result: ResultSummary) -> float | None:
    """Unless the source tells, the time between the requests that brought the call and its result."""
    if result.traits.seconds is not None:
        return result.traits.seconds
    if stated := _WALL_TIME.search(result.traits.label):
        return float(stated[1])
    return round(result.at - called_at, 3) if result.at > called_at else None
