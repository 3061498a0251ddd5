"""The options with which a rule is enforced, and the preview that comes before."""

import sys
from typing import Annotated

import typer

from anna_tui.cli.terminal import confirm, print_json, print_lines, say
from anna_tui.errors import AnnaError
from anna_tui.model.decisions import Enforcement
from anna_tui.render.enforcement import preview_lines, preview_record
from anna_tui.service.enforcement import history, terms
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace

Protect = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Refuse changes to these files.")]
Forbid = Annotated[list[str] | None, typer.Option(metavar="COMMAND", help="Refuse this command.")]
Require = Annotated[
    list[str] | None,
    typer.Option(metavar="COMMAND", help="Send the agent back if this has not passed after its edits."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list all that it would have refused.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask, whatever it would have refused.")]
_MOST_LISTED = 8


def enforcement_of(*clauses: list[str] | None) -> Enforcement | None:
    return Enforcement(*(tuple(each or ()) for each in clauses)) or None


async def is_agreed(
    workspace: Workspace,
    project: str,
    enforcement: Enforcement | None,
    *,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> bool:
    """Shows what an enforcement would have refused. If there is any, a user at a terminal is asked."""
    if not enforcement:
        if dry_run:
            raise AnnaError("--dry-run previews an enforcement. Give --protect, --forbid or --require.")
        return True
    checked = terms.checked(enforcement, await project_folder(workspace, project))
    found = await history.preview(workspace, project, checked)
    if not as_json:
        print_lines(preview_lines(found, None if dry_run else _MOST_LISTED))
    elif dry_run:
        print_json(preview_record(found))
    else:
        say(*(line.text for line in preview_lines(found, _MOST_LISTED)))
    if dry_run:
        return False
    if yes or not (found.breaches and sys.stdin and sys.stdin.isatty()) or confirm("Enforce it?"):
        return True
    raise AnnaError("Nothing was recorded.")
