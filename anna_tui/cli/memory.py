"""Commands that ask a project's memory, and correct it."""

from typing import Annotated

import typer

from anna_tui import display
from anna_tui.cli.options import (
    AsJson,
    Commands,
    Last,
    OneAgent,
    OneSession,
    Project,
    SessionName,
    Since,
    limit_of,
    mention_more,
)
from anna_tui.cli.terminal import print_json, print_lines, print_table, print_text, say
from anna_tui.errors import AnnaError
from anna_tui.memory.text import phrases
from anna_tui.model.breakages import Verdict
from anna_tui.model.checks import CheckKind
from anna_tui.model.findings import Line
from anna_tui.model.memory import SuiteRun
from anna_tui.model.sessions import Session
from anna_tui.render import memory, records
from anna_tui.render.history import parse_time
from anna_tui.render.routine import left_out
from anna_tui.service.briefs.select import brief_counts
from anna_tui.service.derive import registry
from anna_tui.service.history.habits import habit_lines
from anna_tui.service.memory import corrections, queries
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.memory.why import edits_behind, locate
from anna_tui.service.recording.privacy import keeps_text
from anna_tui.service.reports.project import accuracies_of, find_agent, patterns_of, rates_of, task_advice
from anna_tui.service.sessions import find_session, has_sessions, project_folder
from anna_tui.service.workspace import Workspace

app = Commands()
Kind = Annotated[CheckKind | None, typer.Option(help="Only this kind of check.")]
Everything = Annotated[bool, typer.Option("--all", help="With the routine ones.")]
_HABITS_SHOWN = 5
_NOTHING_YET = "Memory comes from `anna run` and `anna import`."


@app.command()
async def broke(
    workspace: Workspace,
    breakage_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Show this one's whole chain.")
    ] = None,
    session: OneSession = None,
    project: Project = None,
    agent: OneAgent = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only what still fails.")] = False,
    kind: Kind = None,
    since: Since = None,
    everything: Everything = False,
    last: Last = None,
    as_json: AsJson = False,
) -> None:
    """List what is red, recurs or passes by a changed test, with its cause and its fix."""
    name, chosen = await _open(workspace, project, session)
    if breakage_id:
        chain = await queries.chain_of(workspace, await queries.find_breakage(workspace, breakage_id))
        return print_json(records.chain_record(chain)) if as_json else print_lines(memory.chain(chain))
    agent, limit = await find_agent(workspace, name, agent), limit_of(last, as_json)
    session_id, start = chosen.id if chosen else None, parse_time(since, workspace.clock()) if since else 0
    with_routine = bool(everything or as_json or only_open or kind)
    if not (with_routine or chosen):
        found, others = await queries.to_act_on(workspace, name, limit, agent=agent, since=start)
        nothing = "Nothing calls for action" if others else "Nothing has turned red"
        print_lines(*map(memory.summary, reversed(found)), empty=await _or_unknown(workspace, name, nothing))
        print_lines(left_out(others, "breakage", adjective="past or routine"))
        return mention_more(len(found), last)
    found = await queries.what_broke(
        workspace,
        name,
        limit,
        session_id=session_id,
        agent=agent,
        only_open=only_open,
        kind=kind,
        since=start,
        with_routine=with_routine,
    )
    if as_json:
        return print_json(list(map(records.breakage_record, reversed(found))))
    hidden = 0
    if not with_routine:
        hidden = await queries.count_routine(workspace, name, session_id=session_id, agent=agent, since=start)
    nothing = (
        "Nothing of note has turned red" if hidden else f"Nothing {'is' if only_open else 'has turned'} red"
    )
    print_lines(*map(memory.summary, reversed(found)), empty=await _or_unknown(workspace, name, nothing))
    print_lines(left_out(hidden, "breakage"))
    return mention_more(len(found), last)


@app.command()
async def edits(
    workspace: Workspace,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="Only this file's or folder's.")
    ] = None,
    session: OneSession = None,
    project: Project = None,
    agent: OneAgent = None,
    last: Last = None,
    diff: Annotated[bool, typer.Option("--diff", help="With each one's request, reason and diff.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the agents' edits, and what came of each."""
    name, chosen = await _open(workspace, project, session)
    folder = await project_folder(workspace, name)
    found = await queries.latest_edits(
        workspace,
        name,
        limit_of(last, as_json),
        file=locate(file, folder)[0] if file else None,
        agent=await find_agent(workspace, name, agent),
        session_id=chosen.id if chosen else None,
    )
    found.reverse()
    if as_json:
        return print_json(list(map(records.edit_record, found)))
    nothing = f"No edits to {file or folder} are on record. {_NOTHING_YET}"
    if diff:
        print_lines(*(memory.edit_outcome(each, diff_lines=10**6) for each in found), empty=nothing)
    else:
        rows = [
            (
                s.edit.id,
                display.moment(s.edit.origin.at),
                s.edit.origin.agent,
                s.edit.file,
                phrases.consequences(s),
            )
            for s in found
        ]
        print_table(("id", "at", "agent", "file", "outcome"), rows, empty=nothing, spare=("agent", "at"))
    return mention_more(len(found), last)


@app.command()
async def tests(
    workspace: Workspace, session: SessionName = None, project: Project = None, as_json: AsJson = False
) -> None:
    """List a session's test runs, as their output reads."""
    found = await _runs(workspace, session, project, CheckKind.TEST)
    if as_json:
        return print_json(list(map(records.run_record, found)))
    rows = [
        (
            *(run.origin.turn, display.moment(run.origin.at), run.report.runner, run.report.status),
            *(display.one_line(run.command, 50), phrases.listed(map(phrases.short_name, run.report.failed))),
        )
        for run in found
    ]
    headings = (">turn", "at", "runner", "status", "command", "failed")
    return print_table(headings, rows, empty="It ran no tests.", spare=("runner", "at"))


@app.command()
async def checks(
    workspace: Workspace,
    session: SessionName = None,
    project: Project = None,
    kind: Kind = None,
    as_json: AsJson = False,
) -> None:
    """List a session's tests, builds, type checks, linters, git hooks and CI results."""
    found = await _runs(workspace, session, project, kind)
    if as_json:
        return print_json(list(map(records.run_record, found)))
    rows = [
        (
            *(run.origin.turn, display.moment(run.origin.at), run.report.kind, run.report.runner),
            *(run.report.status, display.one_line(run.command, 50)),
            phrases.listed(map(phrases.short_name, run.report.failed)),
        )
        for run in found
    ]
    headings = (">turn", "at", "kind", "tool", "status", "command", "failed")
    nothing = f"It ran no {kind} check." if kind else "It ran no checks."
    return print_table(headings, rows, empty=nothing, spare=("tool", "at"))


@app.command()
async def tried(
    workspace: Workspace,
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="A task or a change, in any words.")],
    project: Project = None,
    limit: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="How many to show.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Find similar tasks and edits from before, with their outcomes."""
    name, _ = await _open(workspace, project)
    found = await queries.tried_before(workspace, name, " ".join(text), limit)
    if as_json:
        return print_json(list(map(records.match_record, found)))
    nothing = await _or_unknown(workspace, name, "Nothing like that is on record")
    return print_lines(*map(memory.match, found), empty=nothing)


@app.command()
async def why(
    workspace: Workspace,
    place: Annotated[str, typer.Argument(metavar="FILE[:LINE]", help="Such as src/cart.py:41.")],
    project: Project = None,
    last: Last = None,
    as_json: AsJson = False,
) -> None:
    """Show the edits behind a file or a line: who asked for what, and the agent's reason."""
    name, _ = await _open(workspace, project)
    found = await edits_behind(workspace, name, place, last or 5)
    if as_json:
        return print_json(list(map(records.edit_record, found)))
    return print_lines(*map(memory.edit_outcome, found), empty=f"No edit on record wrote {place}.")


@app.command()
async def patterns(
    workspace: Workspace,
    project: Project = None,
    agent: OneAgent = None,
    everything: Everything = False,
    as_json: AsJson = False,
) -> None:
    """List what keeps breaking, what keeps working, and what to be wary of."""
    name, _ = await _open(workspace, project)
    found = await patterns_of(workspace, name, await find_agent(workspace, name, agent))
    if as_json:
        return print_json(list(map(records.pattern_record, found)))
    shown = [each for each in found if everything or not each.is_routine]
    paragraphs = (
        [*memory.pattern(each), Line(f"  Examples: {', '.join(each.tally.examples)}")] for each in shown
    )
    print_lines(*paragraphs, empty=phrases.NO_PATTERNS)
    print_lines(left_out(len(found) - len(shown), "pattern"))
    habits = await habit_lines(workspace)
    heading = Line("\nHabits, in all projects. `anna habits --all` lists them all.")
    return print_lines([heading, *habits[:_HABITS_SHOWN]]) if habits else None


@app.command()
async def rates(
    workspace: Workspace, project: Project = None, agent: OneAgent = None, as_json: AsJson = False
) -> None:
    """Show how often agents fix or repeat their mistakes, and how often their predictions hold."""
    name, _ = await _open(workspace, project)
    scope = workspace, name, await find_agent(workspace, name, agent)
    measures = await rates_of(*scope), await accuracies_of(*scope), await brief_counts(*scope)
    if as_json:
        return print_json(records.measures_record(*measures))
    return print_lines(memory.measures(*measures))


@app.command()
async def task(workspace: Workspace, session: SessionName = None, as_json: AsJson = False) -> None:
    """Show a session's current task, the past edits that bear on it, and a first step."""
    chosen = await find_session(workspace, session)
    name, _ = await _open(workspace, None, chosen.id)
    advice = await task_advice(workspace, chosen, await patterns_of(workspace, name))
    return print_json(records.advice_record(advice)) if as_json else print_lines(memory.task_advice(advice))


@app.command()
async def correct(
    workspace: Workspace,
    breakage_id: Annotated[str, typer.Argument(metavar="ID", help="As `anna broke` lists it.")],
    verdict: Annotated[Verdict | None, typer.Option(help="What it really was.")] = None,
    suspect: Annotated[str | None, typer.Option(metavar="EDIT", help="The edit that caused it.")] = None,
    lesson: Annotated[str | None, typer.Option(metavar="TEXT", help="In place of anna's.")] = None,
    closed: Annotated[bool | None, typer.Option("--close/--reopen", help="Whether it is dealt with.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Withdraw your earlier corrections.")] = False,
    as_json: AsJson = False,
) -> None:
    """Correct a breakage's verdict, suspect or lesson."""
    if not reset and (verdict, suspect, lesson, closed) == (None,) * 4:
        raise AnnaError("Say what to correct: --verdict, --suspect, --lesson, --close or --reset.")
    corrected = await corrections.correct(
        workspace,
        breakage_id,
        verdict=verdict,
        suspect_id=suspect,
        lesson=lesson,
        closed=closed,
        afresh=reset,
    )
    if as_json:
        return print_json(records.breakage_record(corrected))
    return print_lines([*memory.summary(corrected), Line(f"  Lesson: {phrases.lesson(corrected)}")])


@app.command()
async def rebuild(workspace: Workspace, project: Project = None) -> None:
    """Work a project's memory out again from its sessions. Your corrections stay."""
    name, _ = await _open(workspace, project)
    await registry.rebuild(workspace, name)
    print_text(f"Rebuilt the memory of {await project_folder(workspace, name)}.")


async def _runs(
    workspace: Workspace, session: str | None, folder: str | None, kind: CheckKind | None
) -> list[SuiteRun]:
    project = (await _open(workspace, folder))[0] if folder and not session else None
    chosen = await find_session(workspace, session, project)
    await registry.derive(workspace, session=chosen.id, only="memory")
    return await queries.checks_of(workspace, chosen, kind)


async def _open(
    workspace: Workspace, folder: str | None, session: str | None = None
) -> tuple[str, Session | None]:
    if not keeps_text(workspace):
        say('With privacy = "metadata", memory learns nothing from new sessions.')
    return await open_memory(workspace, folder, session)


async def _or_unknown(workspace: Workspace, project: str, nothing: str) -> str:
    """Adds where anna looked, and whether it has any session there: it may be the wrong folder."""
    nothing = f"{nothing} in {await project_folder(workspace, project)}."
    if await has_sessions(workspace, project):
        return nothing
    return f"{nothing} No session is on record there: `anna sessions` lists the projects that have one."
