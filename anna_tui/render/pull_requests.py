"""A review as Markdown, for the description of a pull request."""

from collections.abc import Iterable, Iterator

from anna_tui.display import one_line, plural
from anna_tui.model.memory import SuiteRun
from anna_tui.model.reviews import Finding, FindingKind, NetFile, Review
from anna_tui.model.steps import Actor
from anna_tui.regexes import Regex
from anna_tui.render.reviews import caveats_of, remarks_on, size_of

_MARKUP = Regex(r"[\\`*\[\]<>|~&]|(?<!\w)_|_(?!\w)|^[#+-]")
_NOTIFIES = Regex(r"(?<!\w)@[\w/-]{1,100}")
_BACKTICKS = Regex(r"`+")


def markdown_of(review: Review) -> str:
    requests = dict.fromkeys(step.request for step in review.steps if step.request)
    table = ["| File | Lines | Why |", "|---|---|---|", *(_row(file, review) for file in review.files)]
    sections = {
        "Asked for": [f"- {_prose(request, 300)}" for request in requests],
        "Changes": [f"{plural(len(review.files), 'file')}, {size_of(review)}.", "", *table],
        "Checks": [_check(run, review) for run in review.checks] or ["None is on record."],
        "To look at": [line for finding in review.findings for line in _finding(finding)],
    }
    if not review.files:
        sections["Changes"] = ["None is on record."]
    parts = ["\n".join([f"## {title}", "", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*parts, *caveats_of(review)])


def _row(file: NetFile, review: Review) -> str:
    steps = (review.steps[number - 1] for number in file.steps)
    # A revert's reason cites the numbers of steps, which a pull request does not show.
    reason = next((step.reason for step in steps if step.reason and step.by is not Actor.ANNA), "")
    size = ", ".join(filter(None, [size_of(file), remarks_on(file)]))
    path = _code(file.path).replace("|", r"\|")
    return f"| {path} | {size} | {_prose(reason, 200)} |"


def _check(run: SuiteRun, review: Review) -> str:
    report = run.report
    name = " ".join(filter(None, [report.task or report.runner, *report.targets[:3], *report.filters[:3]]))
    is_stale = any(step.is_own and not step.precedes(run.origin) for step in review.steps)
    when = ", before the last change" if is_stale else ""
    return f"- {report.kind}{f' ({_code(name)})' if name else ''}: {report.status}{when}"


def _finding(finding: Finding) -> Iterator[str]:
    yield f"- **{finding.kind.label.capitalize()}:** {_prose(finding.text, 400)}"
    if finding.lines and finding.kind is not FindingKind.TEST_REMOVED:
        fence = "``" + _fence(finding.lines)
        yield from (f"  {line}" for line in (f"{fence}diff", *finding.lines, fence))


def _prose(text: str, limit: int) -> str:
    """Text from the record, which must not format the page or notify anyone."""
    return _NOTIFIES.sub(r"`\g<0>`", _MARKUP.sub(r"\\\g<0>", one_line(text, limit)))


def _code(text: str) -> str:
    text, fence = one_line(text, 300), _fence([text])
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _fence(lines: Iterable[str]) -> str:
    return "`" + max((run for line in lines for run in _BACKTICKS.findall(line)), default="")
