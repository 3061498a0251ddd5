"""What a brief says of each kind of record, and how much of it fits.

An agent takes a brief for system text, so these name tests and records and leave their output to be fetched.
"""

import math
import posixpath
from collections.abc import Container, Iterable, Sequence

from msgspec.structs import replace

from anna_tui.display import day, plural
from anna_tui.memory.briefs.frame import framed
from anna_tui.memory.text import phrases
from anna_tui.memory.text.diffs import is_test_file
from anna_tui.memory.text.explanations import why_in
from anna_tui.memory.text.intents import Intent, intent_of
from anna_tui.memory.text.words import looks_like_code
from anna_tui.model.breakages import Breakage, EditRef, EditRole, Ending, Verdict
from anna_tui.model.briefs import Brief, Item
from anna_tui.model.changes import ChangeKind
from anna_tui.model.checks import RunStatus
from anna_tui.model.findings import EditOutcome, Pattern
from anna_tui.model.memory import Origin
from anna_tui.regexes import Regex

MOST_TOKENS, MOST_TOKENS_AFTER_COMPACTION = 400, 1_500
# No tokenizer is loaded where an agent waits. Claude's needs the fewest bytes for a token: about this many.
_BYTES_PER_TOKEN = 2.5
_MOST_ITEMS = 3
_QUOTE, _REASON = 110, 170
_MOST_FILES = 3
_LONGEST_REQUEST = 400
_CHANGING = (Intent.FIX, Intent.FEATURE, Intent.REFACTOR, Intent.OPTIMISE)
_QUOTATION = Regex("“([^“”…]{8,}+)")
_MENTION = Regex(r"[\w.-]{3,120}+")
_FILE_NAME = Regex(r"\w\.[a-z]{1,5}$")


def tokens_in(text: str) -> int:
    return round(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def fitting(items: Iterable[Item], given: Container[str], *, after_compaction: bool) -> list[Item]:
    """The items that are new to the context and have room in the frame, in order."""
    tokens, most = (
        (MOST_TOKENS_AFTER_COMPACTION, math.inf) if after_compaction else (MOST_TOKENS, _MOST_ITEMS)
    )
    chosen: dict[str, Item] = {}
    for item in items:
        is_new = item.key not in given and item.key not in chosen
        has_place = item.is_pitfall or len([each for each in chosen.values() if not each.is_pitfall]) < most
        if is_new and has_place and tokens_in(text_of([*chosen.values(), item])) <= tokens:
            chosen[item.key] = item
    return list(chosen.values())


def text_of(items: Iterable[Item]) -> str:
    return framed(f"- {item.text}" for item in items)


def without(brief: Brief, keys: Container[str]) -> Brief | None:
    items = tuple(item for item in brief.items if item.key not in keys)
    return replace(brief, items=items, text=text_of(items)) if items else None


def quotable(text: str) -> str:
    """The whole text, spelled as a brief would quote it."""
    return phrases.quoted(text, len(text) + 1)


def quotes_from(item: Item, quotables: Sequence[str]) -> bool:
    return any(quote in source for quote in _QUOTATION.findall(item.text) for source in quotables)


def mentions_in(prompt: str) -> list[str]:
    """The file names and identifiers in a prompt. A pasted log names many files, and is about none."""
    words = dict.fromkeys(word.strip(".-") for word in _MENTION.findall(prompt[:4_000]))
    files = [word for word in words if _FILE_NAME.search(word)]
    names = [word for word in words if word not in files and looks_like_code(word)]
    return (names if len(files) > _MOST_FILES else files + names)[:20]


def is_request_for_work(prompt: str) -> bool:
    """Whether a prompt asks for a change. Mere talk about the work shares words with any earlier task."""
    return len(prompt) <= _LONGEST_REQUEST and intent_of(prompt) in _CHANGING


def has_news(breakage: Breakage, session_id: str) -> bool:
    """Whether it is news to the agent that the test had passed. It is not if it edited that test."""
    culprit = breakage.culprit
    is_own = culprit and culprit.origin.is_of_agent and culprit.origin.session_id == session_id
    is_own_test = culprit and is_own and is_test_file(culprit.file)
    return bool(culprit and (breakage.found.last_green or breakage.is_proved) and not is_own_test)


def is_mentioned(breakage: Breakage, mentions: Container[str]) -> bool:
    files = [each.file for each in breakage.suspects[:1]] + [each.file for each in breakage.span.failures]
    titles = [failure.title for failure in breakage.span.failures]
    return any(name in mentions for name in (*map(posixpath.basename, files), *titles))


def is_worth_a_brief(breakage: Breakage) -> bool:
    """Whether it is a failing test of the code. The next build shows a compiler's error anyway."""
    is_of_tests = bool(breakage.span.tests) and breakage.span.scope.status is RunStatus.FAILED
    return is_of_tests and breakage.verdict is not Verdict.ENVIRONMENT


def is_mistake(outcome: EditOutcome) -> bool:
    """Whether an edit broke a test, or was taken back for a stated fault, and not just set aside."""
    is_refuted = outcome.reverted and why_in(outcome.reverted.reason)
    return bool(_blamed(outcome) or (is_refuted and outcome.edit.change.way is ChangeKind.MODIFY))


def is_explained_mistake(outcome: EditOutcome) -> bool:
    """Whether it is a mistake in the code itself, with a reason that says what to avoid."""
    said = (outcome.edit.reason, outcome.reverted.reason if outcome.reverted else "")
    return is_mistake(outcome) and not is_test_file(outcome.edit.file) and any(map(why_in, said))


def still_failing(breakage: Breakage, disclaimer: str = "") -> Item:
    """`disclaimer` is how the agent explained the failure away. It counts only if no edit is accused."""
    latest, failed = breakage.span.latest, phrases.what_failed(breakage, 2)
    text = f"{_lead(breakage.id, latest.origin)} {failed} failed when last run ({_quoted(latest.command)})."
    if culprit := breakage.culprit:
        label = "Cause, proved by running it on snapshots:" if breakage.is_proved else "First suspect:"
        verb = label if breakage.verdict is Verdict.BROKE else "The test is new, from"
        text += f" {verb} {_edit(culprit)}."
    elif disclaimer:
        text += f" The agent said {phrases.quoted(disclaimer, _REASON)}."
    elif breakage.verdict is not Verdict.UNKNOWN:
        text += f" {phrases.reasoning(breakage)}"
    return _item(breakage, text + _attempts(breakage) + _own_lesson(breakage))


def turned_red(breakage: Breakage) -> Item:
    """The item for an agent that has the failure in front of it."""
    green, red = breakage.found.last_green, breakage.span.red.origin
    text = f"{_lead(breakage.id, red)} {phrases.what_failed(breakage, 2)}"
    if green:
        here = green.origin.session_id == red.session_id
        text += " passed earlier in this session." if here else f" passed on {day(green.origin.at)}."
    if breakage.is_proved and breakage.culprit:
        return _item(breakage, f"{text} Cause, proved by running it on snapshots: {_edit(breakage.culprit)}.")
    by_file = {each.file: each for each in reversed(breakage.suspects)}
    suspects = [each for each in breakage.suspects if by_file[each.file] is each]
    for label, suspect in zip(("First suspect", "Second"), suspects, strict=False):
        text += f" {label}: {_edit(suspect)}. {' '.join(suspect.evidence[:1])}"
    return _item(breakage, text)


def once_broken(breakage: Breakage) -> Item:
    culprit, red = breakage.culprit, breakage.span.red.origin
    text = f"{_lead(breakage.id, red)} {phrases.what_failed(breakage)}"
    if breakage.verdict is Verdict.FLAKY:
        return _item(breakage, f"{text} failed, and then passed with no edit in between.")
    text += f" was broken by {_edit(culprit)}." if culprit else " failed."
    if breakage.correction.lesson:
        return _item(breakage, text + _own_lesson(breakage))
    text += _attempts(breakage)
    if fixes := breakage.honest_fixes:
        how = "undoing it" if breakage.ending is Ending.REVERTED else _edit(fixes[-1])
        text += f" Fixed by {how}."
    elif breakage.ending:
        text += f" It was then {phrases.status(breakage)}."
    return _item(breakage, text)


def tried(outcome: EditOutcome) -> Item:
    edit = outcome.edit
    asked = f" for the request {_quoted(outcome.request)}" if is_request_for_work(outcome.request) else ""
    made = _edit(EditRef.of(edit), with_id=False)
    text = f"{_lead(edit.id, edit.origin)} {made}{asked}: {_what_followed(outcome)}"
    blamed = _blamed(outcome)
    return _item(blamed, text) if blamed else Item(edit.id, text, edit.id)


def repeated(outcome: EditOutcome) -> Item:
    edit, blamed = outcome.edit, _blamed(outcome)
    text = f"{_lead(edit.id, edit.origin)} the change just made to {edit.file} was made before."
    text += f" That time: {_what_followed(outcome)}"
    if blamed:
        text += f" The failure is recorded as [{blamed.id}].{_own_lesson(blamed)}"
    return Item(f"repeat {edit.id}", text, edit.id, edit.file, blamed.span.tests[0] if blamed else None)


def recurring(pattern: Pattern) -> Item:
    latest = pattern.tally.examples[0]
    text = f"{pattern.text}: {plural(pattern.tally.count, 'time')} so far, latest [{latest}]."
    return Item(pattern.text, text, latest, pattern.file, pattern.tests[0])


def _blamed(outcome: EditOutcome) -> Breakage | None:
    broken = (
        each for role, each in outcome.parts if role is EditRole.CULPRIT and each.verdict is Verdict.BROKE
    )
    return next(filter(is_worth_a_brief, broken), None)


def _what_followed(outcome: EditOutcome) -> str:
    why = why_in(outcome.reverted.reason) if outcome.reverted else ""
    return phrases.consequences(outcome) + (f" ({_quoted(why)})." if why else ".")


def _item(breakage: Breakage, text: str) -> Item:
    """An item keyed by test and cause, since a breakage that is not stored yet may get another id."""
    test, culprit = breakage.span.tests[0], breakage.culprit
    key = f"{min(breakage.span.tests)} {culprit.file if culprit else ''}"
    return Item(key, text, breakage.id, culprit.file if culprit else None, test)


def _lead(id: str, origin: Origin) -> str:
    return f"[{id}] {day(origin.at)}, {origin.agent}:"


def _edit(edit: EditRef, *, with_id: bool = True) -> str:
    reason = f", made for the reason {phrases.quoted(why, _REASON)}" if (why := why_in(edit.reason)) else ""
    edit_id = f" [{edit.edit_id}]" if with_id else ""
    who = "" if edit.origin.is_of_agent else f" made {phrases.by_whom(edit.origin)}"
    return f"an edit to {edit.file}{edit_id}{who}{reason}"


def _attempts(breakage: Breakage) -> str:
    if not (failed := breakage.repair.attempts):
        return ""
    return f" {plural(len(failed), 'attempt')} did not fix it, the last being {_edit(failed[-1].edits[-1])}."


def _own_lesson(breakage: Breakage) -> str:
    lesson = breakage.correction.lesson
    return f" The user's lesson: {phrases.quoted(lesson, 300)}" if lesson else ""


def _quoted(text: str) -> str:
    return phrases.quoted(text, _QUOTE)
