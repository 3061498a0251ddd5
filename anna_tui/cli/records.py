"""Prints any record by its id, as the command that lists its kind does."""

from anna_tui.cli.decisions import decisions
from anna_tui.cli.memory import broke
from anna_tui.cli.steps import steps
from anna_tui.cli.terminal import print_json, print_lines
from anna_tui.display import one_line
from anna_tui.errors import AnnaError
from anna_tui.render import memory, records
from anna_tui.render.pitfalls import pitfall_lines, pitfall_record
from anna_tui.service.decisions.queries import find_decision
from anna_tui.service.memory import queries
from anna_tui.service.memory.pitfalls import find_pitfall
from anna_tui.service.workspace import Workspace


async def print_record(workspace: Workspace, id: str, *, as_json: bool) -> None:
    match id[:2]:
        case "b-":
            await broke(workspace, id, as_json=as_json)
        case "d-":
            await decisions(workspace, [(await find_decision(workspace, id)).id], as_json=as_json)
        case "s-":
            await steps(workspace, show=id, as_json=as_json)
        case "p-":
            await _print_pitfall(workspace, id, as_json)
        case "e-":
            await _print_edit(workspace, id, as_json)
        case "r-":
            await _print_run(workspace, id, as_json)
        case "t-":
            await _print_task(workspace, id, as_json)
        case _:
            raise AnnaError(f"There is no block or record {one_line(id)}.")


async def _print_pitfall(workspace: Workspace, id: str, as_json: bool) -> None:
    project, _ = await queries.open_memory(workspace)
    found = await find_pitfall(workspace, project, id)
    return print_json(pitfall_record(found)) if as_json else print_lines(pitfall_lines(found))


async def _print_edit(workspace: Workspace, id: str, as_json: bool) -> None:
    await queries.open_memory(workspace)  # a later run may have changed its outcome
    [found] = await queries.outcomes_of(workspace, [await queries.find_edit(workspace, id)])
    if as_json:
        return print_json(records.edit_record(found))
    return print_lines(memory.edit_outcome(found, diff_lines=10**6))


async def _print_run(workspace: Workspace, id: str, as_json: bool) -> None:
    found = await queries.find_run(workspace, id)
    return print_json(records.run_record(found)) if as_json else print_lines(memory.run(found))


async def _print_task(workspace: Workspace, id: str, as_json: bool) -> None:
    found = await queries.find_task(workspace, id)
    return print_json(records.task_record(found)) if as_json else print_lines(memory.task_lines(found))
