"""Proposes as rules the instructions that the user has given in several sessions."""

from anna_tui.memory.decisions.instructions import check_reported_by, with_command
from anna_tui.memory.decisions.repeats import best_worded, is_covered, repeated
from anna_tui.model.decisions import DecisionScope, DecisionState, DecisionType, Draft
from anna_tui.model.instructions import Instruction
from anna_tui.service.checks import checking_of
from anna_tui.service.derive.drafts import save_drafts
from anna_tui.service.workspace import Workspace
from anna_tui.store.decisions import instructions, records

_SETTLED = set(DecisionState) - {DecisionState.ARCHIVED}


async def propose_repeated(workspace: Workspace, project: str | None) -> None:
    """Compares the instructions of a project, or of every project, if it has new ones."""
    database = workspace.database
    for each in await instructions.projects_with_new(database):
        if project in (None, each):
            async with database.transaction():
                await save_drafts(workspace, each, await _drafts(workspace, each))
                await instructions.mark_compared(database, each)


async def _drafts(workspace: Workspace, project: str) -> list[Draft]:
    """A draft for each repeated instruction that is not yet proposed, in force or turned down."""
    database = workspace.database
    rules = await records.matching(database, project, None, DecisionType.RULE, (), _SETTLED, -1)
    known = [rule.text for rule in rules if rule.scope is DecisionScope.PROJECT]
    drafts = []
    for group in repeated(await instructions.of_project(database, project)):
        if not any(is_covered(group, text) for text in known):
            best = best_worded(group)
            # It dates from today, or one found in an old history would expire unseen.
            subject, now = f"repeated {group[0].gist}", workspace.clock()
            text = await _with_named_command(workspace, project, best.rule, group)
            drafts.append(Draft(subject, DecisionType.RULE, best.session_id, now, best.block_id, text))
            known.append(text)
    return drafts


async def _with_named_command(workspace: Workspace, project: str, rule: str, group: list[Instruction]) -> str:
    """Adds to a red check's rule the command that the user named, if agents have run it as that check."""
    kind = check_reported_by(rule)
    for fact in await checking_of(workspace.database, project, [kind]) if kind else ():
        if not fact.command.folder and any(fact.command.text in each.quote for each in group):
            return with_command(rule, fact.command.text)
    return rule
