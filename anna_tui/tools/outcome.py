"""How a tool call ended: its output without the agent's framing, its exit code, and what stopped it."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.jsonio import Json, as_object, as_objects, as_text
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.tools import Stop
from anna_tui.regexes import Regex
from anna_tui.tools.catalog import FOOTERS, HOOK_NOTE, stop_in
from anna_tui.tools.javascript import json_value

_APPLIED = "applied_changes"
_REFUSAL_WORDS = Regex(
    r"(?i)(?:rejected|denied|declined|cancell?ed) by (?:the )?user|requires? approval|haven't granted"
    r"|hook (?:error|blocked)|blocked by hook"
)
# These two are for text in lower case.
_CUT_OFF = Regex(
    r"command timed out|aborted by user|interrupted by user|<persisted-output>|output too large to read"
)
_TRUNCATED = Regex(
    r"(?:characters|chars|tokens|lines|bytes|output) truncated"
    r"|\[\.\.\. omitted \d|\[showing l(?:ines|ast) \d"
)

_HEADER = Regex(
    r"(?:Command: [^\n]*+\n(?=Chunk ID:))?"
    r"(?:(?:Chunk ID:|Wall time|Original token count:|Total output lines:|Process (?:exited|running) with"
    r"|Script (?:completed|failed|running|terminated)|Exit code)[^\n]{0,60}(?:\n|\Z))++(?:Output:\n?)?"
)
_EXIT_CODE = Regex(r"(?:Exit code:?|exited with code) (-?\d{1,4})")
_POLLED_EXIT_CODE = Regex(r"<exit_code>(-?\d{1,4})<")
_JOB = Regex(r"running with (?:session|cell) ID (\S+)|in background with ID: ([\w-]+)")
_PRINTED_JOB = Regex(r"(?im)^session(?:[_ ]?id)?[=:] ?(\d{1,12})\s*+\Z")  # as a script words it
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_RESULT_FIELD = Regex(rf'"(output|stdout|stderr|exit_code|session_id)": ?({_STRING}|-?\d{{1,12}})')
_UNTRUSTED = Regex(r"\s*<untrusted_context[^>\n]*>\n?(.*)</untrusted_context>", re.DOTALL)
_GEMINI_HEADER = Regex(r"(?:Command: .*?\nDirectory: [^\n]*\n)?Output: (?:\(empty\))?", re.DOTALL)
_GEMINI_FOOTER = Regex(r"(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")


class ToolResult(Struct, frozen=True):
    output: str = ""
    """Without the lines that the agent puts around it."""
    exit_code: int | None = None
    failed: bool = False
    """The agent marked the call as an error."""
    jobs: tuple[str, ...] = ()
    """What later calls will ask for, while it is still running."""
    terminated: bool = False
    """The agent says that it ended the command early."""
    applied: tuple[Change, ...] = ()
    """What the agent logged as changed, beyond what the call spells."""

    @property
    def is_error(self) -> bool:
        return self.failed or bool(self.exit_code)

    @property
    def stop(self) -> Stop | None:
        if self.terminated:
            return Stop.INTERRUPTED
        if self.exit_code == 0:
            return None  # it ran, whatever it printed
        # Words that any output could hold count only in an error that no program exited with.
        is_refused = self.failed and self.exit_code is None and _REFUSAL_WORDS.search(self.output, 0, 300)
        return stop_in(self.output) or (Stop.REFUSED if is_refused else None)

    @property
    def never_ran(self) -> bool:
        return self.stop not in (None, Stop.INTERRUPTED)

    @property
    def lacks_end(self) -> bool:
        """The command may have gone on after the last line of the output."""
        return bool(self.jobs or _CUT_OFF.search((self.output[:200] + self.output[-200:]).lower()))

    @property
    def lacks_middle(self) -> bool:
        return bool(_TRUNCATED.search(self.output.lower()))


def read_stored_result(text: str, raw: Any) -> ToolResult:
    """Read a result from its block's text and JSON, which may say more than the text."""
    fields = as_object(raw)
    response = as_object(as_object(fields.get("functionResponse")).get("response"))
    result = read_result(text, bool(fields.get("is_error") or response.get("error")))
    if applied := applied_in(raw):
        result = replace(result, applied=applied)
    return replace(result, exit_code=code) if isinstance(code := fields.get("exit_code"), int) else result


def with_applied(raw: Json, changes: Iterable[Change]) -> Json:
    """A result's JSON, with changes noted in it. As keys, paths are safe from a secret file's redaction."""
    return raw | {_APPLIED: [{each.file: {"type": each.way.value, "diff": each.diff}} for each in changes]}


def applied_in(raw: Any) -> tuple[Change, ...]:
    return tuple(
        Change(file, ChangeKind(change["type"]), as_text(change.get("diff")))
        for noted in as_objects(as_object(raw).get(_APPLIED))
        for file, change in noted.items()
        if as_object(change).get("type") in list(ChangeKind)
    )


def read_result(text: str, failed: bool) -> ToolResult:
    """Read a result from its text. `failed` is whether the agent marked it as an error."""
    if note := HOOK_NOTE.search(text):  # a brief can quote a failure, which is not the command's
        text = text[: note.start()]
    if result := _with_footer(text, failed):
        return result
    if wrapped := _UNTRUSTED.match(text):
        text = wrapped[1]
    if (opening := _GEMINI_HEADER.match(text)) and (result := _from_gemini(text[opening.end() :], failed)):
        return result
    header = found[0] if (found := _HEADER.match(text)) else ""
    output, code = text[len(header) :], _EXIT_CODE.search(header) or _POLLED_EXIT_CODE.search(text, 0, 400)
    exit_code = int(code[1]) if code else None
    jobs = [session or task for session, task in _JOB.findall(header or text[:200])]
    if jobs and not header:  # only a notice, which the job's first line does not continue
        output += "\n"
    if header.startswith("Script") and '"output":' in output:  # a script printed a command's whole result
        values = [(name, json_value(literal)) for name, literal in _RESULT_FIELD.findall(output)]
        output = "\n".join(value for _, value in values if isinstance(value, str))
        exit_code = max((value for name, value in values if name == "exit_code"), key=bool, default=None)
        jobs += [str(value) for name, value in values if name == "session_id"]
    elif header.startswith("Script"):
        jobs += _PRINTED_JOB.findall(output[-100:])
    if "<status>running</status>" in text[:200]:
        jobs.append("")  # whichever was asked for
    failed = failed or header.startswith("Script failed")
    return ToolResult(output, exit_code, failed, tuple(jobs), header.startswith("Script terminated"))


def _with_footer(text: str, failed: bool) -> ToolResult | None:
    """Read a result whose last line says how the command ended, or names the job that it goes on as."""
    last = text.rfind("\n") + 1
    starts = (last, last - 2) if text.endswith("\n\n", 0, last) else (last,)
    found = (each.fullmatch(text, start) for each in FOOTERS for start in starts)
    if not (footer := next(filter(None, found), None)):
        return None
    code, job, failure = map(footer.groupdict().get, ("code", "job", "failure"))
    return ToolResult(
        text[: footer.start()],
        int(code) if code else None,
        failed or bool(failure),  # not every format can mark an error
        (job,) if job else (),
        terminated=bool(failure and not code),
    )


def _from_gemini(text: str, failed: bool) -> ToolResult | None:
    """Read a result of Gemini CLI's shell, which ends in what it knows. It may omit an exit code of 0."""
    lines, facts = text.rstrip().split("\n"), {}
    while len(lines) > 1 and (fact := _GEMINI_FOOTER.fullmatch(lines[-1])):
        name = fact[0].partition(":")[0]
        if name in facts or (name == "Error" and fact[1] != "(none)"):  # the command's own words
            break
        facts[name] = fact[1]
        lines.pop()
    if not facts:
        return None
    code = facts.get("Exit Code", "" if "Signal" in facts else "0")
    exit_code = int(code) if code.isdecimal() and len(code) < 12 else None
    return ToolResult("\n".join(lines) + "\n", exit_code, failed)
