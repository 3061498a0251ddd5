"""A project's memory as a whole: its patterns and rates, and what bears on the task at hand."""

from anna_tui.errors import AnnaError
from anna_tui.memory import patterns
from anna_tui.memory.briefs.first_step import first_steps
from anna_tui.model.breakages import EditRole
from anna_tui.model.findings import Accuracy, Pattern, Rate, Tally, TaskAdvice
from anna_tui.model.memory import Claim, ClaimKind
from anna_tui.model.sessions import Session
from anna_tui.service.decisions.queries import routing_patterns
from anna_tui.service.memory.queries import tried_before, what_broke
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace
from anna_tui.store.memory import tallies, tasks

_RELATED_TASKS = 3


async def patterns_of(workspace: Workspace, project: str, agent: str | None = None) -> list[Pattern]:
    scope, least = (workspace.database, project, agent), patterns.LEAST_COUNT
    night, day = await tallies.reverts_by_hour(*scope, patterns.NIGHT_HOURS)
    breaks = await tallies.effects(*scope, EditRole.CULPRIT, least)
    # That a file which keeps breaking a test is also where it gets fixed is no news.
    known = {(file, test) for file, test, _ in breaks}
    fixes = [each for each in await tallies.effects(*scope, EditRole.FIX, least) if each[:2] not in known]
    tries = (await tallies.cases(*scope))["first_try"]
    return [
        *patterns.breaking(breaks),
        *patterns.successes(await tallies.habits(*scope), Tally(tries.count("1"), len(tries)), fixes),
        *await routing_patterns(workspace, project, agent),
        *patterns.cautions(night, day, await tallies.churn(*scope, least)),
    ]


async def rates_of(workspace: Workspace, project: str, agent: str | None = None) -> list[Rate]:
    cases = await tallies.cases(workspace.database, project, agent)
    return [patterns.rate(name, outcomes) for name, outcomes in cases.items()]


async def accuracies_of(workspace: Workspace, project: str, agent: str | None = None) -> list[Accuracy]:
    return await tallies.accuracies(workspace.database, project, agent)


async def agents_of(workspace: Workspace, project: str) -> list[str]:
    return await tallies.agents(workspace.database, project)


async def find_agent(workspace: Workspace, project: str, name: str | None) -> str | None:
    """Finds one of the project's agents by its name or the start of it, such as `claude`."""
    if not name:
        return None
    known = await agents_of(workspace, project)
    if not (found := next((agent for agent in known if agent.startswith(name.lower())), None)):
        folder = await project_folder(workspace, project)
        others = f" These have: {', '.join(known)}." if known else ""
        raise AnnaError(f"No agent named {name} has worked on {folder}.{others}")
    return found


async def predictions_of(workspace: Workspace, session: Session) -> list[Claim]:
    claims = await tasks.claims_of(workspace.database, session.id)
    return [claim for claim in claims if claim.kind is ClaimKind.PREDICTION]


async def record_before(workspace: Workspace, session: Session, claim: Claim) -> Accuracy:
    """How the earlier predictions of a claim's agent and model turned out in the project."""
    return await tallies.accuracy_before(workspace.database, memory_of(session), claim.origin)


async def untested_prediction(workspace: Workspace, session: Session) -> tuple[Claim, Accuracy] | None:
    """The latest prediction, if it was made for the current task and no run has tested it."""
    task = await tasks.latest_of(workspace.database, session.id)
    claims = await predictions_of(workspace, session)
    if not claims or claims[-1].held is not None or (task and claims[-1].origin < task.origin):
        return None
    return claims[-1], await record_before(workspace, session, claims[-1])


async def task_advice(workspace: Workspace, session: Session, known: list[Pattern]) -> TaskAdvice:
    project, task = memory_of(session), await tasks.latest_of(workspace.database, session.id)
    related = (
        await tried_before(workspace, project, task.request, _RELATED_TASKS, besides=task.id) if task else []
    )
    open_breakages = await what_broke(workspace, project, 5, session_id=session.id, only_open=True)
    notable = [each for each in known if not each.is_routine]
    step = next(first_steps(task, open_breakages, related, notable), None)
    return TaskAdvice(task, related, step, await untested_prediction(workspace, session))
