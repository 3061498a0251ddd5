"""Commands that read sessions and their contexts."""

from os.path import commonprefix
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from anna_tui import display
from anna_tui.cli import json_output
from anna_tui.cli.options import AsJson, Commands, SessionName, finish_upgrade
from anna_tui.cli.terminal import print_json, print_table, print_text, terminal_width
from anna_tui.context.breakdown import breakdown_of
from anna_tui.context.explain import reasons, tag_of, title_of
from anna_tui.errors import AnnaError
from anna_tui.model.entries import BlockState, Entry
from anna_tui.model.limits import Limit
from anna_tui.model.sessions import Session
from anna_tui.render.budgets import budget_record, turns_left_phrase
from anna_tui.service.context.blocks import find_blocks, read_block, versions_of
from anna_tui.service.context.view import view_context
from anna_tui.service.notices import latest_notices
from anna_tui.service.sessions import (
    all_sessions,
    budget_of,
    find_session,
    tree_order,
    turns_left,
    turns_of,
    working_project,
)
from anna_tui.service.workspace import Workspace

app = Commands()
_SHORT_ID = 8
_MOST_FILES = 10
AtTurn = Annotated[int | None, typer.Option("--turn", metavar="N", help="As the model saw it at this turn.")]


@app.command()
async def sessions(workspace: Workspace, as_json: AsJson = False) -> None:
    """List the sessions of all projects."""
    found, now = await all_sessions(workspace), workspace.clock()
    left = await turns_left(workspace, found)
    if as_json:
        return print_json(
            [_session_record(each, budget_of(workspace, each), left[each.id]) for each in found]
        )
    short = _short_ids([each.id for each in found]) if terminal_width() else {}
    rows = [
        (
            "  " * depth + short.get(each.id, each.id),
            each.agent,
            "live" if each.live else display.age(now - each.last_active),
            each.waiting and f"for {each.waiting}",
            each.turns,
            display.tokens(each.context_tokens),
            left[each.id],
            Path(each.project_folder or "").name,
            each.title,
        )
        for each, depth in tree_order(found, await working_project(workspace))
    ]
    headings = ("id", "agent", "active", "waiting", ">turns", ">context", ">turns left", "project", "title")
    empty = "No sessions yet. Try `anna import` or `anna run claude`."
    return print_table(headings, rows, empty=empty, spare=(">turns left", ">turns", ">context", "agent"))


def _session_record(session: Session, budget: Limit, left: int | None) -> json_output.Record:
    return json_output.session_record(session, budget.tokens) | budget_record(
        budget, session.context_tokens, left
    )


def _short_ids(ids: list[str]) -> dict[str, str]:
    """The start of each id that no other has, which any command takes in its place."""
    ordered = ["", *sorted(ids), ""]
    return {
        id: id[: max(_SHORT_ID, *(1 + len(commonprefix([id, other])) for other in (before, after)))]  # noqa: RUF071
        for before, id, after in zip(ordered, ordered[1:], ordered[2:], strict=False)
    }


@app.command()
async def turns(workspace: Workspace, session: SessionName = None, as_json: AsJson = False) -> None:
    """List a session's turns, with the provider's usage and anna's forecast."""
    await finish_upgrade(workspace)
    found = await turns_of(workspace, await find_session(workspace, session))
    listed = list(map(json_output.turn_record, found))
    if as_json:
        return print_json(listed)
    counts = ("prompt", "predicted", "cache_read", "cache_write", "output")
    rows = [
        (
            *(turn.number, display.moment(turn.at)),
            *(record[f"{name}_tokens"] for name in counts),
            "compacted" if turn.compacted else "",
        )
        for turn, record in zip(found, listed, strict=True)
    ]
    headings = (">turn", "at", ">prompt", ">forecast", ">cache read", ">cache write", ">output", "")
    return print_table(headings, rows, empty="No turns yet.", spare=(">forecast",))


@app.command()
async def blocks(
    workspace: Workspace, session: SessionName = None, turn: AtTurn = None, as_json: AsJson = False
) -> None:
    """List the blocks of a session's context, in request order."""
    view = await view_context(workspace, (await find_session(workspace, session)).id, turn)
    if as_json:
        return print_json([json_output.block_record(entry, view) for entry in view.entries])
    rows = [
        (
            entry.block.id,
            entry.turn,
            view.zone_of[entry.block.id],
            tag_of(entry),
            display.size_of(entry.tokens, entry.estimated),
            ",".join([*_steering_of(entry), *sorted(view.flags_of(entry))]),
            title_of(entry),
        )
        for entry in view.entries
    ]
    headings = ("id", ">turn", "zone", "kind", ">tokens", "flags", "what")
    return print_table(headings, rows, empty="No blocks yet.", spare=(">turn",))


def _steering_of(entry: Entry) -> list[str]:
    pinned = ["pinned"] if entry.pin else []
    return pinned if entry.state is BlockState.KEPT else [*pinned, entry.state]


@app.command()
async def show(
    workspace: Workspace,
    id: Annotated[str, typer.Argument(metavar="ID", help="A block's, or any record's, such as e-… or d-….")],
    original: Annotated[bool, typer.Option("--original", help="Its first version.")] = False,
    version: Annotated[int | None, typer.Option(metavar="N", help="This version, counted from 1.")] = None,
    diff: Annotated[bool, typer.Option("--diff", help="How it differs from its first version.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Its JSON, as the agent sends it.")] = False,
    why: Annotated[bool, typer.Option("--why", help="Why it is in its zone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a block's text as the model has it, or any other record that has an id."""
    if id[1:2] == "-":
        from anna_tui.cli.records import print_record  # a block needs none of memory's modules

        if original or version is not None or diff or raw or why:
            raise AnnaError("--original, --version, --diff, --raw and --why are only for blocks.")
        return await print_record(workspace, id, as_json=as_json)
    [block] = await find_blocks(workspace, [id])
    view, body = await view_context(workspace, block.session_id), await read_block(workspace, block)
    entry = next((entry for entry in view.entries if entry.block.id == block.id), None)
    if why:
        lines = reasons(entry, view) if entry else ["It is no longer in the context."]
        return print_json(lines) if as_json else print_text("\n".join(lines))
    versions, wanted = await versions_of(workspace, block), 1 if original else version
    if wanted is not None and not 1 <= wanted <= len(versions):
        raise AnnaError(
            f"There is no version {wanted}: the block has {display.plural(len(versions), 'version')}."
        )
    text = versions[wanted - 1].text if wanted else (entry.treatment.text if entry else None) or body.text
    if diff:
        text = "\n".join(display.changed_lines(versions[0].text, text)) or "It is as the agent first sent it."
    if as_json or raw:
        return print_json(body.raw if raw else json_output.body_record(body, text, versions))
    return print_text(text or f"({block.features.label or 'empty'})")


@app.command()
async def breakdown(
    workspace: Workspace, session: SessionName = None, turn: AtTurn = None, as_json: AsJson = False
) -> None:
    """Show what fills a context: by kind of block, by tool and by file, and the reads that were repeated."""
    view = await view_context(workspace, (await find_session(workspace, session)).id, turn)
    found = breakdown_of(view.entries)
    if as_json:
        figures = {"used": view.used, "budget": view.budget, "turns_left": view.turns_left}
        return print_json(msgspec.to_builtins(found) | figures)
    outlook = "" if view.turns_left is None else f", {turns_left_phrase(view.turns_left)}"
    print_text(f"{display.size_of(view.used, view.estimated)} of {display.tokens(view.budget)}{outlook}")
    for name, shares in found.groups.items():
        rows = [
            (s.name, s.blocks, display.tokens(s.tokens), f"{s.tokens / max(view.used, 1):.0%}")
            for s in (shares[:_MOST_FILES] if shares is found.by_file else shares)
        ]
        if rows:
            print()
            print_table((name, ">blocks", ">tokens", ">share"), rows, empty="")
    return None


@app.command()
async def notices(workspace: Workspace, as_json: AsJson = False) -> None:
    """List what lately went wrong in the background, such as a request that could not be read."""
    found = await latest_notices(workspace)
    if as_json:
        return print_json(list(map(json_output.notice_record, found)))
    rows = [(display.moment(each.at), (each.session_id or "")[:8], each.text) for each in found]
    return print_table(("at", "session", "notice"), rows, empty="Nothing has gone wrong.", wraps=True)
