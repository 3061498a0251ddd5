"""A call's outcome, error and duration, from what is stored about its result."""

import re

from anna_tui.display import one_line
from anna_tui.model.actions import ActionOutcome, BlockHeader
from anna_tui.model.blocks import Activity, BlockFeatures
from anna_tui.model.tools import Stop
from anna_tui.tools.catalog import stop_in
from anna_tui.tools.edits.errors import PATCH_FAILURE
from anna_tui.tools.outcome import read_result

_EXIT_CODE = re.compile(r'(?:Exit code:?|exited with code|"exit_code":) ?-?[1-9]|^Script failed')
_WALL_TIME = re.compile(r"Wall time:? (\d{1,6}(?:\.\d+)?) seconds")
_COMPLAINT = re.compile(r"(?i)error|fail|fatal|panic|denied|not found|no such")
_ERROR_TAG = re.compile(r"</?tool_use_error>")
_SHORT = 400


def outcome_of(call: BlockFeatures, result: BlockHeader) -> ActionOutcome:
    features = result.traits
    # An earlier release stored no stop, but the label has the start of the result.
    if stop := features.stop or stop_in(features.label):
        return ActionOutcome.FAILURE if stop is Stop.REFUSED else ActionOutcome.CANCELLED
    # A file that was read may well hold a traceback, and that is no failure of the reading.
    shows_failure = (features.error or features.label.startswith("Script failed")) and (
        call.activity in (Activity.SHELL, Activity.EDIT)
        or result.flagged
        or bool(_EXIT_CODE.search(features.label))
        or (len(result.ending) < _SHORT and not features.numbered)
    )
    is_failure = shows_failure or _patch_failure(features.label)
    return ActionOutcome.FAILURE if is_failure else ActionOutcome.SUCCESS


def error_of(result: BlockHeader) -> str | None:
    """The line that says what went wrong. Tools sum their failures up last."""
    if failure := _patch_failure(result.traits.label):  # the lines that it could not find come after this
        return failure
    ending = read_result(result.ending, True)
    output = ending.output.strip() or (f"Exit code {ending.exit_code}" if ending.exit_code else "")
    lines = _ERROR_TAG.sub("", output.replace("\\n", "\n")).strip().splitlines()
    line = next(filter(_COMPLAINT.search, reversed(lines)), lines[-1] if lines else result.traits.label)
    return one_line(line.strip("= ")) or None


def _patch_failure(label: str) -> str | None:
    found = PATCH_FAILURE.match(label.rpartition("Script error: ")[2])
    return found[0] if found else None


def duration_of(call: BlockHeader, result: BlockHeader) -> float | None:
    """The seconds that the source tells, or else those between the call's request and the result's."""
    if result.traits.seconds is not None:
        return result.traits.seconds
    if stated := _WALL_TIME.search(result.traits.label):
        return float(stated[1])
    return round(result.at - call.at, 3) if result.at > call.at else None
