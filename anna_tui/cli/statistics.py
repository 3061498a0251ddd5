"""`anna stats`: what was done, what it cost, and where a subscription's allowances went."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import typer

from anna_tui import display
from anna_tui.cli.history import open_history
from anna_tui.cli.options import AsJson, Commands, OneSession, Since, positive
from anna_tui.cli.terminal import print_json, print_prose, print_table
from anna_tui.model.allowances import Allowance
from anna_tui.model.statistics import Outlay, Statistics
from anna_tui.render.allowances import name_of, percent, share_rows, timing
from anna_tui.render.costs import outlay_dollars, outlay_notes, outlay_sections
from anna_tui.render.history import duration_cell, parse_time, share_cell
from anna_tui.service.history.statistics import statistics
from anna_tui.service.memory.queries import named_project
from anna_tui.service.workspace import Workspace

app = Commands()

_RESOURCE_ROWS = 12


@app.command()
async def stats(
    workspace: Workspace,
    session: OneSession = None,
    project: Annotated[str | None, typer.Option(metavar="DIR", help="Only this project's.")] = None,
    since: Since = None,
    top: Annotated[int, typer.Option(callback=positive, metavar="N", help="How many of each kind.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Show the commonest actions, cost by project, session, model and day, and your plan's allowances."""
    start = parse_time(since, workspace.clock()) if since else 0.0
    project_id = await named_project(workspace, project) if project else None
    found = await statistics(workspace, start, await open_history(workspace, session), project_id, top)
    if as_json:
        return print_json(_record(found))
    _print_activity(found)
    _print_costs(found, top)
    return _print_allowances(found.limits, found.at, top)


def _record(found: Statistics) -> dict[str, Any]:
    record: dict[str, Any] = msgspec.to_builtins(found)
    del record["at"]  # so that the same store gives the same answer
    for each, counted in zip(record["actions"], found.actions, strict=True):
        each["success_rate"] = counted.success_rate
    for kind in ("project", "session", "model", "day"):
        record[f"{kind}s"] = [{kind: each.pop("name", None)} | each for each in record[f"{kind}s"]]
    for each in record["sessions"]:
        each.setdefault("title")
    for each in record["limits"]:
        each |= {name: each[name] and display.timestamp(each[name]) for name in ("resets_at", "read_at")}
    for each in record["resources"]:
        each["at"] = display.timestamp(each["at"])
    return record


def _print_activity(found: Statistics) -> None:
    print_table(
        ("action", ">count", ">failed", ">success", ">mean"),
        [
            (a.name, a.count, a.failures, share_cell(a.success_rate), duration_cell(a.seconds))
            for a in found.actions
        ],
        empty="No actions yet.",
    )
    print()
    print_table(
        ("command", "from", ">uses", ">failed", ">led to action", ">helpful"),
        list(map(msgspec.structs.astuple, found.commands)),
        empty="No uses of anna's commands.",
    )
    print()
    print_table(
        ("from", ">memory", ">disk", ">load", ">samples", ">unhealthy"),
        [
            (display.moment(p.at), share_cell(p.memory), share_cell(p.disk), p.load, p.samples, p.unhealthy)
            for p in found.resources[-_RESOURCE_ROWS:]
        ],
        empty="No samples of the machine yet. They are taken while the interface or a proxy runs.",
    )


def _print_costs(found: Statistics, top: int) -> None:
    def cells(each: Outlay) -> tuple[object, ...]:
        counts = map(display.tokens, (each.prompt_tokens, each.output_tokens))
        return *counts, outlay_dollars(each, found.totals), each.unpriced_requests or None

    if not (total := found.totals).requests:
        return print_prose("\nNo requests with known usage.")
    for kind, rows in outlay_sections(found, top).items():
        print()
        headings = kind, ">prompt", ">output", ">cost", ">unpriced requests"
        print_table(headings, [(label, *cells(each)) for label, each in rows], empty="")
    prompt, output, dollars, _ = cells(total)
    counts = f"{display.plural(total.requests, 'request')}, {prompt} prompt and {output} output tokens"
    lines = f"\nTotal: {str(dollars).strip()} at list prices", counts, *outlay_notes(total)
    return print_prose("\n".join(lines))


def _print_allowances(found: Sequence[Allowance], now: float, top: int) -> None:
    for each in found:
        print_prose(f"\n{name_of(each, found)}: {percent(each.used)} used, {timing(each, now)}")
        rows = [(label, words) for label, words, _ in share_rows(each, top)]
        print_table(("used by", ">estimated share"), rows, empty="")
