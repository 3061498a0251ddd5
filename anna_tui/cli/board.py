"""`anna board`."""

import sys
from typing import Annotated

import typer

from anna_tui.cli.options import AsJson, Commands
from anna_tui.cli.terminal import print_json, print_table, print_text
from anna_tui.errors import AnnaError
from anna_tui.machine.tmux import go_to_pane
from anna_tui.model.board import LiveRow
from anna_tui.render import board as words
from anna_tui.service.board.activity import import_running
from anna_tui.service.board.order import ranked_activities
from anna_tui.service.workspace import Workspace

app = Commands()
_HEADINGS = (
    "id",
    "status",
    ">for",
    "project",
    "branch",
    "agent",
    ">context",
    "checks",
    ">cost",
    "doing",
    "alerts",
)


@app.command()
async def board(
    workspace: Workspace,
    line: Annotated[bool, typer.Option("--line", help="Print one line, for a status bar.")] = False,
    go: Annotated[
        bool, typer.Option("--go", help="Go to the tmux pane of the session that has waited longest.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Open the board of all sessions, or into a pipe list the live ones. Those that need you come first."""
    if line + go + as_json > 1:
        raise AnnaError("Give only one of --line, --go and --json.")
    if go:
        return await _go_to_most_urgent(workspace)
    if line:
        await import_running(workspace)
        return print_text(words.status_line(await ranked_activities(workspace), workspace.clock()))
    if sys.stdout.isatty() and not as_json:
        from anna_tui.cli.interface import open_board

        return await open_board(workspace)
    from anna_tui.service.board.rows import live_rows  # slow to load, and a status bar asks often

    await import_running(workspace)
    rows, now = await live_rows(workspace), workspace.clock()
    if as_json:
        return print_json(list(map(words.row_record, rows)))
    return print_table(_HEADINGS, [_cells(row, now) for row in rows], empty="No session is live.")


async def _go_to_most_urgent(workspace: Workspace) -> None:
    await import_running(workspace)
    waiting = [activity for _, activity in await ranked_activities(workspace) if activity.status.needs_user]
    if not waiting:
        print_text("No session needs you.")
    elif remark := await go_to_pane(next((each.pane for each in waiting if each.pane), None)):
        print_text(remark)


def _cells(row: LiveRow, now: float) -> tuple[str, ...]:
    return (
        *(row.session.id, row.activity.status, words.since_of(row.activity, now)),
        *(words.project_name(row.session), words.branch_of(row), words.agent_name(row.session)),
        *(words.share_cell(row).text, row.checks, words.cost_cell(row).text, row.activity.doing),
        "  ".join(words.alert_line(alert).text for alert in row.alerts),
    )
