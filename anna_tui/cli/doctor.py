"""The command that checks an installation and says how to mend it."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui import display
from anna_tui.cli.running import AsJson, in_workspace
from anna_tui.cli.terminal import print_json, print_prose
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.checks import Status
from anna_tui.model.findings import Tone
from anna_tui.service.owning import forgetting

app = typer.Typer()
_TONES = {Status.WARNING: Tone.WARNING, Status.PROBLEM: Tone.BAD}
_MARGIN = 22


@app.command()
def doctor(
    compact: Annotated[
        bool, typer.Option("--compact", help="First rid the store of its free pages.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the store, config, tokenizer, agents and terminal, and say how to mend them."""
    from anna_tui.cli import surroundings

    if compact:
        in_workspace(forgetting.compact)()
    checks = surroundings.all_checks()
    if as_json:
        print_json(list(map(asdict, checks)))
    else:
        for check in checks:
            finding = f"{check.status:9}{check.name:13}{display.one_line(check.detail, 600)}"
            print_prose(finding, _TONES.get(check.status, ""), _MARGIN)
            for line in (check.remedy or "").splitlines():
                print_prose(" " * _MARGIN + line, margin=_MARGIN)
    if problems := [check.name for check in checks if check.status is Status.PROBLEM]:
        raise AnnaError(f"Found {plural(len(problems), 'problem')}: {', '.join(problems)}.")
