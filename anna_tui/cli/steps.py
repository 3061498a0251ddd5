"""The command that lists a session's steps."""

from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands, Project, SessionName
from anna_tui.cli.terminal import print_json, print_table, print_text, say
from anna_tui.display import moment, plural
from anna_tui.errors import AnnaError
from anna_tui.model.steps import Gap, Step
from anna_tui.render.steps import author_of, changes_of, gap_record, gap_text, step_record, step_text
from anna_tui.service.reports.lookup import find_project
from anna_tui.service.sessions import find_session
from anna_tui.service.steps.queries import find_step, gaps_of, steps_of
from anna_tui.service.workspace import Workspace

app = Commands()
_NONE = "This session has no steps. They are recorded under `anna run` in a git repository, as files change."


@app.command()
async def steps(
    workspace: Workspace,
    session: SessionName = None,
    project: Project = None,
    show: Annotated[
        str | None, typer.Option(metavar="STEP", help="Print one step's diff, and what was left out.")
    ] = None,
    gaps: Annotated[bool, typer.Option("--gaps", help="List the snapshots that were missed.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what changed in the working tree during a session, and who changed it."""
    if show is not None:
        if session or gaps:
            raise AnnaError("--show names one step. Give it without a session or --gaps.")
        step = await find_step(workspace, show)
        return print_json(step_record(step)) if as_json else print_text(step_text(step))
    found = await find_session(workspace, session, project and await find_project(workspace, project))
    missed = await gaps_of(workspace, found.id)
    listed = [] if gaps else await steps_of(workspace, found.id)
    if not as_json:
        events: list[Step | Gap] = [*listed, *missed]
        rows = map(_row, sorted(events, key=lambda each: each.at))
        headings, empty = ("step", ">turn", "at", "by", "files"), "No snapshot was missed." if gaps else _NONE
        return print_table(headings, list(rows), empty=empty, spare=("at",), wraps=True)
    if missed and not gaps:
        say(f"The record has {plural(len(missed), 'gap')}. --gaps lists them.")
    return print_json(list(map(gap_record, missed) if gaps else map(step_record, listed)))


def _row(each: Step | Gap) -> tuple[object, ...]:
    if isinstance(each, Gap):
        return "gap", "", moment(each.at), "", gap_text(each)
    return each.id, each.turn or "", moment(each.at), author_of(each), changes_of(each)
