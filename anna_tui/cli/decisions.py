"""Commands that record decisions, and ask about them."""

from typing import Annotated

import typer

from anna_tui import display
from anna_tui.cli.authorship import author, require_user
from anna_tui.cli.enforcement import DryRun, Forbid, Protect, Require, Yes, enforcement_of, is_agreed
from anna_tui.cli.options import AsJson, Commands, Last, OneSession, Project, limit_of, mention_more
from anna_tui.cli.terminal import print_json, print_lines, print_table, print_text, say
from anna_tui.errors import AnnaError
from anna_tui.memory.rules.offers import offer_for
from anna_tui.model.decisions import (
    CURRENT,
    Decider,
    Decision,
    DecisionScope,
    DecisionState,
    DecisionType,
    Enforcement,
    Priority,
    Relation,
)
from anna_tui.render.decisions import confirmation, details, lineage_lines
from anna_tui.render.records import branch_record, full_record
from anna_tui.render.routine import left_out
from anna_tui.service.context.blocks import find_blocks
from anna_tui.service.decisions import manual, queries
from anna_tui.service.derive.registry import derive
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.sessions import find_session, project_folder
from anna_tui.service.workspace import Workspace

app = Commands()
Id = Annotated[str, typer.Argument(metavar="ID", help="As `anna decisions` lists it.")]


@app.command()
async def decide(
    workspace: Workspace,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="In quotes.")],
    type: Annotated[
        DecisionType | None, typer.Option(help="By default a rule, or a note if it has a lower priority.")
    ] = None,
    priority: Annotated[Priority | None, typer.Option(help="By default, its type's.")] = None,
    scope: Annotated[
        DecisionScope | None,
        typer.Option(help="By default the session, if one is named, or else the project."),
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="SESSION", help="The session that it is made in.")
    ] = None,
    block: Annotated[str | None, typer.Option(metavar="BLOCK", help="The block that it is about.")] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, metavar="N", help="How long it is kept.")
    ] = None,
    supersedes: Annotated[
        str | None, typer.Option(metavar="ID", help="The decision that it replaces.")
    ] = None,
    link: Annotated[
        list[str] | None, typer.Option(metavar="[RELATION:]ID", help="A decision that it stems from.")
    ] = None,
    protect: Protect = None,
    forbid: Forbid = None,
    require: Require = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Record a decision. A project's rule is pinned in each of its new sessions, and can be enforced."""
    enforcement = enforcement_of(protect, forbid, require)
    if enforcement and type not in (None, DecisionType.RULE):
        raise AnnaError("Only a rule can be enforced. Leave out --type.")
    if enforcement and not dry_run:
        require_user("have a rule enforced")
    shown = (await find_blocks(workspace, [block]))[0] if block else None
    name, chosen = await open_memory(workspace, project, shown.session_id if shown else session)
    old = await queries.find_decision(workspace, supersedes) if supersedes else None
    if old and not (chosen or project):
        name = old.project
    if scope is DecisionScope.SESSION and not (chosen or (old and old.session_id)):
        chosen = await find_session(workspace, None, name)
    name = memory_of(chosen) if chosen else name
    if not await is_agreed(workspace, name, enforcement, dry_run=dry_run, yes=yes, as_json=as_json):
        return
    recorded = await manual.record(
        workspace,
        name,
        text,
        author=author(),
        type=DecisionType.RULE if enforcement else type,
        session_id=chosen.id if chosen else None,
        priority=priority,
        scope=scope,
        days=days,
        supersedes=supersedes,
        links=[_link(each) for each in link or []],
        block=shown,
        enforcement=enforcement,
    )
    if recorded.decision.author is Decider.AGENT:
        say("This is an agent's shell, so it is on record as the agent's. Only the user makes a rule.")
    await _report(workspace, recorded, as_json)


@app.command()
async def decisions(
    workspace: Workspace,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID | WORD...]", help="One in full, or those with these words."),
    ] = None,
    session: OneSession = None,
    type: Annotated[DecisionType | None, typer.Option(help="Only this type.")] = None,
    state: Annotated[list[DecisionState] | None, typer.Option(help="Only those in this state.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="With the routine, the superseded and the withdrawn.")
    ] = False,
    last: Last = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """List a project's decisions, or show one with its links and its audit trail."""
    text = " ".join(words or [])
    if queries.looks_like_id(text):
        record = await queries.get_record(workspace, (await _up_to_date(workspace, text)).id)
        return print_json(full_record(record)) if as_json else print_lines(details(record))
    name, chosen = await open_memory(workspace, project, session)
    await derive(workspace, project=name)
    session_id = chosen.id if chosen else None
    with_routine = bool(everything or as_json or text or type or state)
    found = await queries.query(
        workspace,
        name,
        session_id=session_id,
        with_routine=with_routine,
        type=type,
        text=text,
        states=state or (DecisionState if everything else CURRENT),
        limit=limit_of(last, as_json),
    )
    found.reverse()
    if as_json:
        return print_json(list(map(full_record, await queries.records_of(workspace, found))))
    proposed = [d for d in found if d.state is DecisionState.PROPOSED]
    rows = [
        (d.id, display.moment(d.at), d.type, d.priority, d.state, display.one_line(d.text, 240))
        for d in found
        if with_routine or d not in proposed
    ]
    hidden = 0 if with_routine else await queries.count_routine(workspace, name, session_id)
    such = "such " if text or type or state or session else ""
    folder = await project_folder(workspace, name)
    nothing = f"No {such}decisions are {'in force' if hidden or proposed else 'on record'} for {folder}."
    nothing += " `anna decide` records one."
    headings = ("id", "at", "type", "priority", "state", "decision")
    print_table(headings, rows, empty=nothing, spare=("priority", "at"))
    print_lines(left_out(hidden, "decision"))
    mention_more(len(found), last)
    if proposed:
        say(f"`anna rules` shows {display.plural(len(proposed), 'proposed rule')} to confirm or turn down.")
    return None


@app.command()
async def lineage(workspace: Workspace, id: Id, as_json: AsJson = False) -> None:
    """Trace a decision to its root, and on to what came of it."""
    decision = await _up_to_date(workspace, id)
    branches = await queries.lineage(workspace, decision)
    if as_json:
        return print_json(list(map(branch_record, branches)))
    return print_lines(lineage_lines(branches, decision.id))


@app.command()
async def confirm(
    workspace: Workspace,
    id: Id,
    scope: Annotated[DecisionScope | None, typer.Option(help="By default, as it was proposed.")] = None,
    text: Annotated[str | None, typer.Option(help="Other words for it.")] = None,
    protect: Protect = None,
    forbid: Forbid = None,
    require: Require = None,
    enforce: Annotated[
        bool | None,
        typer.Option(
            "--enforce/--no-enforce", help="Enforce it as `anna rules` offers, or no longer at all."
        ),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make a proposed rule your own, or change how one of yours is enforced."""
    if not dry_run:
        require_user("confirm a rule")
    enforcement = enforcement_of(protect, forbid, require)
    rule = await manual.confirmable(
        workspace, id, changes_enforcement=bool(enforcement) or enforce is not None
    )
    if enforce is False:
        if enforcement:
            raise AnnaError("--no-enforce cannot go with --protect, --forbid or --require.")
        enforcement = Enforcement()
    elif enforce and not (enforcement := enforcement or offer_for(text or rule.text)):
        raise AnnaError(f"{rule.id} does not plainly say how. Give --protect, --forbid or --require.")
    if await is_agreed(workspace, rule.project, enforcement, dry_run=dry_run, yes=yes, as_json=as_json):
        await _report(workspace, await manual.confirm(workspace, id, scope, text, enforcement), as_json)


@app.command()
async def withdraw(
    workspace: Workspace, id: Id, reason: Annotated[str, typer.Option(help="For its audit trail.")] = ""
) -> None:
    """Withdraw a decision, or turn down a proposed rule. It stays on record."""
    require_user("withdraw a decision")
    decision = await manual.withdraw(workspace, id, reason)
    print_text(f"Withdrew {decision.type} {decision.id}.")


async def _up_to_date(workspace: Workspace, id: str) -> Decision:
    decision = await queries.find_decision(workspace, id)
    await derive(workspace, project=decision.project)
    return decision


def _link(spelled: str) -> tuple[Relation, str]:
    relation, _, id = spelled.rpartition(":")
    try:
        return Relation(relation or Relation.RELATES_TO), id
    except ValueError:
        known = ", ".join(each for each in Relation if each is not Relation.SUPERSEDES)
        raise AnnaError(f"{relation!r} is not a relation. Use one of: {known}.") from None


async def _report(workspace: Workspace, recorded: manual.Recorded, as_json: bool) -> None:
    say(*recorded.warnings)
    if as_json:
        return print_json(full_record(await queries.get_record(workspace, recorded.decision.id)))
    return print_text(confirmation(recorded.decision))
