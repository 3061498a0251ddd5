"""What came of a request, once its work has ended."""

import re
from collections.abc import Sequence

from msgspec import Struct

from anna_tui.display import one_line
from anna_tui.memory.decisions.brief import OUTCOMES
from anna_tui.memory.decisions.routes import delegation_key
from anna_tui.memory.text.diffs import is_test_file
from anna_tui.memory.text.ids import call_name
from anna_tui.memory.text.phrases import listed, quoted
from anna_tui.memory.text.statements import sentences_of
from anna_tui.model.checks import RunStatus
from anna_tui.model.decisions import DecisionType, Draft, PendingLink, Relation, TaskDetails, TaskOutcome
from anna_tui.model.memory import Task
from anna_tui.regexes import Regex

_LONGEST_APPROACH, _LEAST_WORDS, _MOST_TESTS = 300, 4, 20
_TEST = Regex(
    r"^([+-])[ \t]*+(?:(?:async )?(?:def|fn) (test_\w+)|func (Test\w+)"
    r"|(?:it|test)[( ][\"'`]([^\"'`\n]{1,100}))",
    re.MULTILINE,
)


class LastWord(Struct, frozen=True):
    """The last message, call or result of a request's work."""

    at: float
    block_id: str
    reply: str | None
    """Its text, if the agent had the last word."""
    first_call_id: str | None
    """The first call of the request's work."""

    @property
    def closes(self) -> bool:
        """Whether it ends the work. A transcript can show the words that announce a call before the call."""
        return self.reply is not None and not self.reply.rstrip().endswith(":")


class Touch(Struct, frozen=True):
    """An edit, with its diff only if it may be to a test."""

    file: str
    reason: str
    diff: str


def draft_of(task: Task, last: LastWord, edits: Sequence[Touch], parent_id: str | None) -> Draft:
    outcome = _outcome(task, last)
    approach = _opening_of(last.reply or "") or next((each.reason for each in edits if each.reason), "")
    changed = f"changed {listed(task.files, 2)}; " if task.files else ""
    links = [PendingLink(task.id, Relation.IMPLEMENTS, True), PendingLink(task.id, Relation.FIXES, True)]
    links += [PendingLink(task.id, Relation.CAUSED_BY, False), PendingLink(task.id, Relation.AROSE_IN, False)]
    if parent_id:
        links.append(PendingLink(delegation_key(parent_id, task.request), Relation.DELEGATED_BY, True))
    return Draft(
        task.id if parent_id else call_name(last.first_call_id, task.id),  # a sub-agent may make no call
        DecisionType.TASK,
        task.origin.session_id,
        last.at,
        last.block_id,
        f"{quoted(task.request, 100)}: {changed}{OUTCOMES[outcome]}",
        TaskDetails(task.request, approach, task.files, _tests_written(edits), outcome),
        tuple(links),
    )


def _outcome(task: Task, last: LastWord) -> TaskOutcome:
    if task.status and not task.untested:
        return TaskOutcome.PASSED if task.status is RunStatus.PASSED else TaskOutcome.FAILED
    if last.reply is None:
        return TaskOutcome.INTERRUPTED
    return TaskOutcome.UNTESTED if task.edits else TaskOutcome.ANSWERED


def _opening_of(reply: str) -> str:
    """The start of a closing reply, where an agent says what it did, after any "Done!" or heading."""
    opening = ""
    for sentence in sentences_of(reply[:2_000]):
        if opening and len(opening) + len(sentence) > _LONGEST_APPROACH:
            break
        if len(sentence.split()) >= _LEAST_WORDS and sentence[0] != "|" and sentence[-1] != ":":
            opening += f" {sentence}" if sentence[-1] in ".!?)" else f" {sentence}."
    return one_line(opening, _LONGEST_APPROACH)


def _tests_written(edits: Sequence[Touch]) -> tuple[str, ...]:
    """The names of the tests that the edits added, and did not merely move or alter."""
    written: dict[str, None] = {}
    for edit in edits:
        if is_test_file(edit.file):
            found = [(sign, "".join(names)) for sign, *names in _TEST.findall(edit.diff)]
            written |= {name: None for sign, name in found if sign == "+" and ("-", name) not in found}
    return tuple(written)[:_MOST_TESTS]
