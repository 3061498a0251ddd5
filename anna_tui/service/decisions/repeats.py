"""The user's own words behind a rule."""

from collections.abc import Sequence

from anna_tui.memory.decisions.repeats import is_covered, one_per_session, repeated
from anna_tui.model.decisions import Decision, DecisionType
from anna_tui.model.instructions import Instruction
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import instructions


async def quotes_of(workspace: Workspace, decisions: Sequence[Decision]) -> dict[str, list[Instruction]]:
    """By each decision's id, a quote from every session in which the user repeated it, newest first."""
    quotes: dict[str, list[Instruction]] = {each.id: [] for each in decisions}
    rules = [each for each in decisions if each.type is DecisionType.RULE]
    for project in {rule.project for rule in rules}:
        groups = repeated(await instructions.of_project(workspace.database, project))
        for rule in (each for each in rules if each.project == project):
            said = (each for group in groups if is_covered(group, rule.text) for each in group)
            quotes[rule.id] = one_per_session(said)
    return quotes
