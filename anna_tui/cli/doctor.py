"""The command that checks an installation and says how to mend it."""

import asyncio
import sys
from typing import Annotated

import typer
from msgspec.structs import asdict

from anna_tui import display, paths
from anna_tui.cli.options import AsJson, in_workspace
from anna_tui.cli.terminal import confirm, print_json, print_prose, say
from anna_tui.display import plural
from anna_tui.errors import AnnaError
from anna_tui.model.doctor import Diagnosis, DiagnosisStatus
from anna_tui.model.findings import Tone
from anna_tui.service.data import forget, older_secrets
from anna_tui.service.data.secret_search import SecretFindings
from anna_tui.service.workspace import Workspace, open_workspace

app = typer.Typer()
_TONES = {DiagnosisStatus.WARNING: Tone.WARNING, DiagnosisStatus.PROBLEM: Tone.BAD}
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
        in_workspace(forget.compact)()
    checks, findings = examine()
    if as_json:
        print_json(list(map(asdict, checks)))
    else:
        _print(checks)
        if findings.count and _agrees(findings):
            _redact()
    if problems := [check.name for check in checks if check.status is DiagnosisStatus.PROBLEM]:
        raise AnnaError(f"Found {plural(len(problems), 'problem')}: {', '.join(problems)}.")


def examine() -> tuple[list[Diagnosis], SecretFindings]:
    """Every check, and the secrets in older records if the store can be read."""
    from anna_tui.cli import diagnostics

    checks = diagnostics.all_checks()
    is_broken = any(
        each.status is DiagnosisStatus.PROBLEM and each.name in _NEEDED_TO_READ for each in checks
    )
    if is_broken or not paths.store_file().exists():
        return checks, SecretFindings()
    try:
        findings = asyncio.run(_find())
    except AnnaError as error:
        skipped = Diagnosis("secrets", DiagnosisStatus.WARNING, f"Not looked for. {error}")
        return [*checks, skipped], SecretFindings()
    return [*checks, *filter(None, [older_secrets.check_of(findings)])], findings


def _print(checks: list[Diagnosis]) -> None:
    for check in checks:
        finding = f"{check.status:9}{check.name:13}{display.one_line(check.detail, 600)}"
        print_prose(finding, _TONES.get(check.status, ""), _MARGIN)
        for line in (check.remedy or "").splitlines():
            print_prose(" " * _MARGIN + line, margin=_MARGIN)


def _agrees(findings: SecretFindings) -> bool:
    question = f"Redact the secrets in {older_secrets.described(findings)} now? It cannot be undone."
    return sys.stderr.isatty() and confirm(question)  # nobody expects it, so it must not wait unseen


async def _find() -> SecretFindings:
    async with open_workspace() as workspace:
        return await older_secrets.find(workspace)


@in_workspace
async def _redact(workspace: Workspace) -> None:
    findings = await older_secrets.redact(workspace)
    say(f"Redacted {older_secrets.described(findings)}." if findings.count else "There is nothing to redact.")
