"""The command that checks an installation and says how to mend it."""

import asyncio
import sys
from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui import display, paths
from anna_tui.cli.running import AsJson, in_workspace
from anna_tui.cli.terminal import print_json, print_prose, say
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.checks import Check, Status
from anna_tui.model.findings import Tone
from anna_tui.service.owning import forgetting, older_secrets
from anna_tui.service.owning.secret_search import Findings
from anna_tui.service.workspace import Workspace, open_workspace

app = typer.Typer()
_TONES = {Status.WARNING: Tone.WARNING, Status.PROBLEM: Tone.BAD}
_MARGIN = 22
_NEEDED_TO_READ = ("integrity", "permissions", "config")


@app.command()
def doctor(
    compact: Annotated[
        bool, typer.Option("--compact", help="First rid the store of its free pages.")
    ] = False,
    redact: Annotated[
        bool, typer.Option("--redact", help="First redact the secrets in older records, without asking.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the store, config, tokenizer, agents and terminal, and say how to mend them."""
    if redact:
        _redact()
    if compact:
        in_workspace(forgetting.compact)()
    checks, findings = examine()
    if as_json:
        print_json(list(map(asdict, checks)))
    else:
        _print(checks)
        if findings.count and _agrees(findings):
            _redact()
    if problems := [check.name for check in checks if check.status is Status.PROBLEM]:
        raise AnnaError(f"Found {plural(len(problems), 'problem')}: {', '.join(problems)}.")


def examine() -> tuple[list[Check], Findings]:
    """Every check, and the secrets in older records if the store can be read."""
    from anna_tui.cli import surroundings

    checks = surroundings.all_checks()
    is_broken = any(each.status is Status.PROBLEM and each.name in _NEEDED_TO_READ for each in checks)
    if is_broken or not paths.store_file().exists():
        return checks, Findings()
    try:
        findings = asyncio.run(_find())
    except AnnaError as error:
        return [*checks, Check("secrets", Status.WARNING, f"Not looked for. {error}")], Findings()
    return [*checks, *filter(None, [older_secrets.check_of(findings)])], findings


def _print(checks: list[Check]) -> None:
    for check in checks:
        finding = f"{check.status:9}{check.name:13}{display.one_line(check.detail, 600)}"
        print_prose(finding, _TONES.get(check.status, ""), _MARGIN)
        for line in (check.remedy or "").splitlines():
            print_prose(" " * _MARGIN + line, margin=_MARGIN)


def _agrees(findings: Findings) -> bool:
    question = f"Redact the secrets in {older_secrets.described(findings)} now? It cannot be undone."
    return sys.stdin.isatty() and sys.stderr.isatty() and typer.confirm(question, err=True)


async def _find() -> Findings:
    async with open_workspace() as workspace:
        return await older_secrets.find(workspace)


@in_workspace
async def _redact(workspace: Workspace) -> None:
    findings = await older_secrets.redact(workspace)
    say(f"Redacted {older_secrets.described(findings)}." if findings.count else "There is nothing to redact.")
