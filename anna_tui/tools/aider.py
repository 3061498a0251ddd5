"""What Aider tells the model, or notes in its history, about edits and commands. It has no tool results."""

import re

from msgspec import Struct

from anna_tui.model.changes import Change
from anna_tui.regexes import Regex
from anna_tui.tools.edits.aider import TextEdit, squeezed
from anna_tui.tools.edits.merge import merged
from anna_tui.tools.paths import absolute

_APPLIED = Regex(r"^Applied edit to (.+)", re.MULTILINE)
_SOME_FAILED = Regex(r"^(?:# \d+ SEARCH/REPLACE blocks? failed|UnifiedDiff\w+: hunk failed)", re.MULTILINE)
_MALFORMED = Regex(r"^\^\^\^ (?:Expected|Bad/missing filename)|\ANo filename provided", re.MULTILINE)
_COMMITTED = Regex(r"\AI committed the changes with|^Commit [0-9a-f]{7} ", re.MULTILINE)
_UNDONE = Regex(r"\AI did `git reset --hard HEAD~1`|^Removed: [0-9a-f]{7} ", re.MULTILINE)
_RAN = Regex(r"I ran this command:\s++(.{1,5000}?)\n{1,4}And got this output:\n*", re.DOTALL)
_SUGGESTED = Regex(r"^Output from (.+)\n", re.MULTILINE)
_SCRIPTED = Regex(r"^Test Script: (.+)\n", re.MULTILINE)  # as Aider's benchmark harness runs tests
_RETURN_CODE = Regex(r"\] Return Code: (\d{1,3})")
_OWN_WORDS = (
    "I ran this command:",
    "Output from ",
    "I committed the changes with",
    "I updated the files.",
    "I edited the files myself.",
    "I added these files to the chat",
    "I didn't see any properly formatted edits",
    "I did `git reset --hard",
    "# Fix any errors below",
    "## Running: ",
)


class CommandRun(Struct, frozen=True):
    command: str
    output: str
    exit_code: int | None = None


def is_report(text: str) -> bool:
    """Whether a user's message is Aider's, and so no request."""
    return text.lstrip().startswith(_OWN_WORDS) or is_rejection(text)


def is_rejection(text: str) -> bool:
    """Whether Aider says that it could not apply some or all of a reply."""
    return bool(_SOME_FAILED.search(text) or _MALFORMED.search(text))


def reports_commit(text: str) -> bool:
    return bool(_COMMITTED.search(text))


def reports_undo(text: str) -> bool:
    return bool(_UNDONE.search(text))


def applied(edits: list[TextEdit], report: str) -> list[TextEdit]:
    """The edits that Aider's report shows to have been applied.

    Aider applies the blocks that match and quotes the others. A malformed reply is not applied at all.
    """
    if _MALFORMED.search(report):
        return []
    if _SOME_FAILED.search(report):
        quoted = squeezed(report)
        rest = [edit for edit in edits if edit.quotation not in quoted]
        is_miscounted = len(rest) == len(edits) or ("SEARCH" in report and "# The other " not in report)
        return [] if is_miscounted else rest
    files = {absolute(name.strip(), "") for name in _APPLIED.findall(report)}
    # The model may leave out a file's folder, which Aider then finds.
    return [
        TextEdit(file, edit.way, edit.diff)
        for edit in edits
        if (file := _among(absolute(edit.file, ""), files))
    ]


def changes_by(edits: list[TextEdit], folder: str) -> list[Change]:
    return merged([Change(absolute(edit.file, folder), edit.way, edit.diff) for edit in edits])


def commands_in_report(text: str) -> list[CommandRun]:
    if ran := _RAN.match(text):
        return [CommandRun(ran[1].strip(), text[ran.end() :])]
    pieces = (_SUGGESTED if text.startswith("Output from ") else _SCRIPTED).split(text)
    return [
        CommandRun(command.strip(), output, int(code[1]) if (code := _RETURN_CODE.search(output)) else None)
        for command, output in zip(pieces[1::2], pieces[2::2], strict=True)
    ]


def _among(file: str, files: set[str]) -> str | None:
    return file if file in files else min((each for each in files if each.endswith(f"/{file}")), default=None)
