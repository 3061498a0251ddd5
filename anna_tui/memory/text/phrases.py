"""Memory's findings in a sentence or two. Whatever stands in quotation marks is from the record."""

from collections.abc import Iterable, Sequence

from anna_tui.display import duration, one_line, plural
from anna_tui.model.breakages import Breakage, EditRef, EditRole, Ending, Verdict
from anna_tui.model.checks import CheckKind, Failure, RunStatus
from anna_tui.model.findings import Accuracy, EditOutcome, Outcome, Pattern, Rate
from anna_tui.model.memory import NonAgent, Origin
from anna_tui.regexes import Regex

VERDICTS = {
    Verdict.BROKE: "Broke",
    Verdict.NEW_TEST: "New test",
    Verdict.ALREADY_FAILING: "Already failing",
    Verdict.FLAKY: "Flaky",
    Verdict.ENVIRONMENT: "Environment",
    Verdict.ON_PURPOSE: "On purpose",
    Verdict.UNKNOWN: "Unknown cause",
}
CHECKS = {
    CheckKind.TEST: "the tests",
    CheckKind.BUILD: "the build",
    CheckKind.TYPES: "the type check",
    CheckKind.LINT: "the lint check",
    CheckKind.HOOK: "the git hook",
    CheckKind.CI: "CI",
}
NO_PATTERNS = "No pattern yet: it takes three cases to make one."
_ENDINGS = {
    Ending.FIXED: "fixed",
    Ending.REVERTED: "fixed by a revert",
    Ending.TEST_REWRITTEN: "green by rewriting the test",
    Ending.TEST_SKIPPED: "green only because the test was skipped",
    Ending.TEST_DELETED: "green only because the test was deleted",
    Ending.UNCHANGED: "green with no edit on record",
    Ending.LAPSED: "not run again",
    Ending.CLOSED: "closed by you",
}
_TEST_CHANGES: dict[Ending | None, str] = {
    Ending.TEST_REWRITTEN: "rewrote the failing",
    Ending.TEST_SKIPPED: "skipped the failing",
    Ending.TEST_DELETED: "deleted the failing",
}
_NEXT_RUNS = {
    Outcome.PASSED: "the next test run passed",
    Outcome.RED: "the next test run was red",
    Outcome.UNTESTED: "not tested",
}
_NON_AGENTS: dict[str, str] = {
    NonAgent.OUTSIDE: "outside the agent",
    NonAgent.UNATTRIBUTED: "by a background job or outside the agent",
}
_STRAIGHT_QUOTES = str.maketrans("“”", '""')
_NAME_PARTS = Regex(r"::| > ")
_UNITTEST_NAME = Regex(r"(\w++) \(\w++(?:\.\w++)++\)")
_LEGEND = Regex(r"\+ (?:actual - expected|expected - actual)$")
_LOCATION_ONLY = Regex(r"#|[\w./-]+:\d+:?$")


def short_name(test: str) -> str:
    """A test's name without its file and its class."""
    unittest = _UNITTEST_NAME.fullmatch(test)
    return one_line(unittest[1] if unittest else _NAME_PARTS.split(test)[-1], 70)


def listed(names: Iterable[str], most: int = 1) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more


def what_failed(breakage: Breakage, most: int = 1) -> str:
    span = breakage.span
    if breakage.kind is not CheckKind.TEST:
        return _failed_check(breakage, most)
    if span.tests:
        parents = [name for name in span.tests if name.rpartition("/")[0] not in span.tests]
        return listed(map(short_name, parents), most)
    if span.scope.status is RunStatus.FAILED:
        return "a test whose name is not in the output"
    places = [place for failure in span.failures if (place := failure.file or failure.group)]
    return f"the build of {listed(places)}" if places else f"the start of {span.scope.runner}"


def _failed_check(breakage: Breakage, most: int) -> str:
    """Such as "the lint check (ruff) of cart.py", or "CI (build, docs)"."""
    scope, failures = breakage.span.scope, breakage.span.failures
    has_steps = breakage.kind in (CheckKind.HOOK, CheckKind.CI)
    steps = listed((one_line(each.name, 50) for each in failures if each.name and has_steps), most)
    which, files = (
        steps or scope.runner or scope.task,
        listed((each.file for each in failures if each.file), most),
    )
    return CHECKS[breakage.kind] + (f" ({which})" if which else "") + (f" of {files}" if files else "")


def failure_of(breakage: Breakage, limit: int = 160) -> str:
    """What failed and with which words, as the start of a sentence."""
    subject, said = what_failed(breakage), symptom(breakage, limit)
    if not breakage.span.tests:
        subject = subject[0].upper() + subject[1:]
    return f"{subject} failed with {quoted(said)}" if said else f"{subject} failed"


def symptom(breakage: Breakage, limit: int = 160) -> str:
    said = [symptom_of(failure, limit) for failure in breakage.span.failures]
    said += [
        one_line(breakage.found.error, limit),
        symptom_of(Failure(text=breakage.span.scope.complaint), limit),
    ]
    return next(filter(None, said), "")


def symptom_of(failure: Failure, limit: int = 160) -> str:
    """A failure's first line that says something, and the next ones if it only leads up to them."""
    lines = (line.removeprefix("E ").strip() for line in failure.text.split("\n"))
    said = [line for line in lines if line and not _LOCATION_ONLY.match(line) and not _LEGEND.match(line)]
    return one_line(" ".join(said[: 3 if said and said[0].endswith(":") else 1]), limit)


def status(breakage: Breakage) -> str:
    failed = len(breakage.repair.attempts)
    attempts = f", {plural(failed, 'failed attempt')}" if failed else ""
    if not breakage.ending:
        return f"open{attempts}"
    seconds = breakage.seconds_to_repair
    return _ENDINGS[breakage.ending] + ("" if seconds is None else f" after {duration(seconds)}") + attempts


def quoted(text: str, limit: int = 160) -> str:
    """The text in curly quotation marks. Its own become straight, so that it cannot end the quotation."""
    return f"“{one_line(text, limit).translate(_STRAIGHT_QUOTES)}”"


def lesson(breakage: Breakage) -> str:
    """What failed, why, and what worked."""
    if breakage.correction.lesson:
        return breakage.correction.lesson
    culprit, sentences = breakage.culprit, [f"{failure_of(breakage)}."]
    if culprit and breakage.verdict is Verdict.BROKE:
        sentences.append(f"The {'proved ' if breakage.is_proved else ''}cause was {_edits([culprit])}.")
    else:
        sentences.append(reasoning(breakage))
    sentences += [f"What did not work: {_edits(each.edits)}." for each in breakage.repair.attempts[-2:]]
    if breakage.ending and breakage.ending.changed_the_test:
        sentences.append(f"It went {_ENDINGS[breakage.ending]}.")
    elif breakage.honest_fixes:
        how = "a revert, " if breakage.ending is Ending.REVERTED else ""
        sentences.append(f"What worked: {how}{_edits(breakage.honest_fixes)}.")
    return " ".join(sentences)


def reasoning(breakage: Breakage) -> str:
    if breakage.verdict is breakage.blame.verdict:
        return breakage.blame.because
    return f"You corrected the verdict from {breakage.blame.verdict} to {breakage.verdict}."


def _edits(edits: Sequence[EditRef]) -> str:
    reason = next((f" ({quoted(each.reason)})" for each in edits if each.reason), "")
    what = "an edit" if len(edits) == 1 else "edits"
    who = "" if any(each.origin.is_of_agent for each in edits) else f" made {by_whom(edits[0].origin)}"
    return f"{what} to {listed((each.file for each in edits), 2)}{who}{reason}"


def by_whom(origin: Origin) -> str:
    return _NON_AGENTS.get(origin.agent, f"by {origin.agent}")


def turn_or_author(origin: Origin) -> str:
    """Such as "at turn 8". A change that no agent made has no turn, and is told by who made it."""
    return f"at turn {origin.turn}" if origin.is_of_agent else f"made {by_whom(origin)}"


def consequences(outcome: EditOutcome) -> str:
    """What came of an edit, such as "broke test_add; reverted after 2m"."""
    parts = []
    for role, breakage in outcome.parts:
        if role is EditRole.CULPRIT and breakage.verdict is Verdict.NEW_TEST and not breakage.span.tests:
            parts.append("added failing tests")  # the output names none, as when they do not compile
            continue
        verb = {
            EditRole.CULPRIT: "broke" if breakage.verdict is Verdict.BROKE else "added the failing",
            EditRole.FIX: "fixed" if breakage.honest_fixes else "partly fixed",
            EditRole.TEST_CHANGE: _TEST_CHANGES.get(breakage.ending, "changed"),
            EditRole.ATTEMPT: "did not fix",
            EditRole.SUSPECT: "a lesser suspect for",
        }[role]
        proved = " (proved)" if role is EditRole.CULPRIT and breakage.is_proved else ""
        parts.append(f"{verb} {what_failed(breakage)}{proved}")
    if outcome.reverted:
        parts.append(f"reverted after {duration(outcome.reverted.delay)}")
    if outcome.undid:
        parts.append(f"undid {listed(outcome.undid)}")
    return "; ".join(parts) or _NEXT_RUNS[outcome.kind]


def figures(pattern: Pattern) -> str:
    tally = pattern.tally
    seconds = tally.seconds_to_revert
    reverted = "" if seconds is None else f", mean {duration(seconds)} to revert"
    return f"{tally.count} times in {tally.chances}, confidence {pattern.confidence:.0%}{reverted}"


def share(rate: Rate) -> str:
    if not rate.cases:
        return "no cases yet"
    text = f"{rate.count / rate.cases:.0%} ({rate.count} of {rate.cases})"
    if rate.earlier is None or rate.lately is None:
        return text
    trend = "steady at" if rate.lately == rate.earlier else f"{rate.earlier:.0%} →"
    return f"{text}, {trend} {rate.lately:.0%} lately"


def track_record(accuracy: Accuracy) -> str:
    return f"{accuracy.held} of {accuracy.tested} held" if accuracy.tested else "none tested"
