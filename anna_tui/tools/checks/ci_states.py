"""The states of CI's runs and jobs, in each form that `gh` prints them."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.model.checks import RunStatus
from anna_tui.regexes import Regex

_RED = "fail failure error timed_out startup_failure"
_GREEN = "pass success"
_UNDECIDED = "pending queued in_progress waiting requested expected action_required cancel cancelled stale"
_STATUSES = {
    **dict.fromkeys(_RED.split(), RunStatus.FAILED),
    **dict.fromkeys(_GREEN.split(), RunStatus.PASSED),
    **dict.fromkeys(_UNDECIDED.split(), RunStatus.UNKNOWN),
}
_MARKS = {"✓": RunStatus.PASSED, "X": RunStatus.FAILED, "*": RunStatus.UNKNOWN}
_CHECK_ROW = Regex(r"([^\t]++)\t(pass|fail|pending)\t\w++(?:\t[^\t]*+(?:\t(.*))?)?$")
_DRAWN_CHECK = Regex(r"([✓X*]) ++(\S++(?: \S++)*+)  .*https?://")
_RUN_ROW = Regex(r"([a-z_]++)\t([a-z_]*+)\t[^\t]*+\t([^\t]++)\t([^\t]++)\t\w++\t\d")
_RUN = Regex(r"([✓X*]) \S++ (.+?)(?: \S*#\d++)? · \d++$")
_ENDED = Regex(r"(?:[✓X] )?Run (.+) \(\d++\) (?:has already )?completed with '(\w++)'")
_JOB = Regex(r"([✓X*]) (.+?)(?: in \w++)? \(ID \d++\)$")
_FAILED_STEP = Regex(r"  X (.+)")
_CANCELLED = Regex(
    r"X (?:Canceling since a higher priority|The run was canceled)|(?:X )?Run .+ completed with 'cancelled'"
    r"|[^\t]++\tfail\t0\t\S*/actions/runs/"  # a job that "failed" before it began
)
_RUN_ID = Regex(r"/actions/runs/(\d{1,20})")
_JSON_TOKEN = Regex(r'"(\w{1,40})": ?(?:"((?:[^"\\\n]++|\\.)*+)"|(\[))|[{}]')
_STATE_WORD = Regex(rf"(?i)(?<![\w/.-])(?:{'|'.join(_STATUSES)})(?![\w/.-])")
_NAME_END = Regex(r"(?i)\t|[:=|]|\s(?:completed|status|conclusion)\b")
STEP_FAILED = "Failed step: "
"""How a job's `detail` begins if it names the step."""


class JobState(Struct, frozen=True):
    name: str
    status: RunStatus
    detail: str = ""
    branch: str = ""
    is_run: bool = False
    """It is a workflow's whole run, and not one of its jobs."""
    workflow: str = ""
    run_id: int = 0


def listed_states(lines: Sequence[str]) -> list[JobState]:
    """The states in gh's own tables and views. There, a cancelled run's jobs look failed."""
    states: list[JobState] = []
    for line in lines:
        if found := _CHECK_ROW.match(line):
            states.append(JobState(found[1], _STATUSES[found[2]], found[3] or ""))
        elif found := _RUN_ROW.match(line):
            if status := _STATUSES.get(found[2] or found[1]):
                states.append(JobState(found[3], status, branch=found[4], is_run=True))
        elif found := _ENDED.match(line):
            states.append(JobState(found[1], _STATUSES.get(found[2], RunStatus.UNKNOWN), is_run=True))
        elif found := _JOB.match(line) or _RUN.match(line) or _DRAWN_CHECK.match(line):
            states.append(JobState(found[2], _MARKS[found[1]], is_run=found.re is _RUN.compiled))
        elif (found := _FAILED_STEP.match(line)) and states and not states[-1].detail:
            states[-1] = JobState(states[-1].name, states[-1].status, _step_failed(found[1]))
    if any(map(_CANCELLED.match, lines)):
        return [replace(s, status=RunStatus.UNKNOWN) if s.status is RunStatus.FAILED else s for s in states]
    return states


def json_states(text: str) -> list[JobState]:
    """The states in JSON, without those of a job that a later run of its workflow has run again."""
    states = list(_scanned(text))
    latest = {(each.workflow, each.name): each.run_id for each in sorted(states, key=lambda s: s.run_id)}
    return [each for each in states if not each.workflow or each.run_id == latest[each.workflow, each.name]]


def _scanned(text: str) -> Iterator[JobState]:
    """The states in JSON of any shape. It is scanned and not parsed, since agents cut long output."""
    stack: list[dict[str, str]] = [{}]
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "{":
            stack.append({})
        elif token[1]:
            stack[-1][token[1]] = token[2] or ""
            stack[-1]["["] = token[1] if token[3] else ""  # the list that is open
        else:
            fields = stack.pop()
            stack = stack or [{}]
            state = _state_of(fields)
            if state and stack[-1].get("[") != "steps":
                yield state
            elif state and state.status is RunStatus.FAILED:
                stack[-1].setdefault("description", _step_failed(state.name))
    yield from filter(None, map(_state_of, stack))


def formatted_states(lines: Sequence[str]) -> list[JobState]:
    """The states in lines that a jq filter or a template has made: a name, perhaps, and then a state."""
    states = []
    for line in lines:
        if words := list(_STATE_WORD.finditer(line)):
            name = _NAME_END.split(line[: words[0].start()])[0].strip(' "')
            states.append(JobState("" if name == "completed" else name, _STATUSES[words[-1][0].lower()]))
    return states


def _state_of(fields: dict[str, str]) -> JobState | None:
    name = fields.get("name") or fields.get("context") or fields.get("workflowName", "")
    is_run = "jobs" in fields or "headBranch" in fields or "displayTitle" in fields
    word = fields.get("conclusion") or fields.get("bucket") or fields.get("status")
    word = word or (fields.get("state") if name else "")  # a review has a state too, but no name
    if not word and "conclusion" in fields:
        word = "pending"
    if not (status := _STATUSES.get((word or "").lower())):
        return None
    detail, branch = fields.get("description", ""), fields.get("headBranch", "")
    run = _RUN_ID.search(fields.get("detailsUrl", ""))
    return JobState(
        name, status, detail, branch, is_run, fields.get("workflowName", ""), int(run[1]) if run else 0
    )


def _step_failed(name: str) -> str:
    return STEP_FAILED + name
