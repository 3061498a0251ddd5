"""Tells an agent how to run a check that the user has had to report red."""

from collections.abc import AsyncIterator

from anna_tui.display import plural
from anna_tui.memory.decisions.instructions import check_reported_by
from anna_tui.memory.decisions.repeats import given_in, one_per_session
from anna_tui.memory.state.brief import where
from anna_tui.memory.state.checks import usual_check
from anna_tui.memory.text.phrases import quoted
from anna_tui.model.briefs import Item
from anna_tui.model.checks import CheckKind
from anna_tui.model.instructions import Instruction
from anna_tui.model.states import CheckFact
from anna_tui.regexes import Regex
from anna_tui.service.checks import checking_of
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import instructions

_REPORTS_LAST = 30 * 86_400
_LEAST_SESSIONS = 2
_DIAGNOSTIC = Regex(r"\w\.[a-z]{1,5}(?::\d{1,6}:|\(\d{1,6},\d{1,4}\):)")
_NAMES = {CheckKind.LINT: "The linter", CheckKind.TYPES: "The type checker", CheckKind.BUILD: "The build"}


async def checks_kept_red(workspace: Workspace, project: str) -> AsyncIterator[Item]:
    """The checks that the user has reported red in several sessions, and lately."""
    reports: dict[CheckKind, list[Instruction]] = {}
    for each in await instructions.of_project(workspace.database, project):
        if kind := check_reported_by(each.rule):
            reports.setdefault(kind, []).append(each)
    for kind, group in reports.items():
        sessions = one_per_session(group)
        is_current = len(sessions) >= _LEAST_SESSIONS and workspace.clock() - sessions[0].at < _REPORTS_LAST
        if is_current and (fact := await _how_to_run(workspace, project, kind)):
            yield _item(fact, f"was reported red by the user in {plural(len(sessions), 'session')}. It is")


async def checks_reported_in(workspace: Workspace, project: str, prompt: str) -> AsyncIterator[Item]:
    """The checks that a prompt reports red without saying how they are run or showing what they printed."""
    if _DIAGNOSTIC.search(prompt):
        return
    for kind in filter(None, (check_reported_by(each.rule) for each in given_in(prompt, "", 0, ""))):
        if (fact := await _how_to_run(workspace, project, kind)) and fact.command.text not in prompt:
            yield _item(fact, "is")


async def _how_to_run(workspace: Workspace, project: str, kind: CheckKind) -> CheckFact | None:
    return usual_check(await checking_of(workspace.database, project, [kind]))


def _item(fact: CheckFact, predicate: str) -> Item:
    command = fact.command
    text = f"{_NAMES[fact.kind]} {predicate} run here with {quoted(command.text, 200)}{where(command)}."
    return Item(f"check {command.text}", text, fact.latest.session_id)
