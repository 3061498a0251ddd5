"""What the commands have in common: their options, and a workspace to run in."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

import typer

from anna_tui.cli.terminal import progress_bar, say
from anna_tui.service.data.secret_notice import secret_notice
from anna_tui.service.imports.upgrade import has_outdated, reread_outdated
from anna_tui.service.workspace import Workspace, open_workspace, storage_statement

Parameters = ParamSpec("Parameters")
Function = TypeVar("Function", bound=Callable[..., Any])
_MOST = 10**9
_SCREENFUL = 20


def positive(count: int | None) -> int | None:
    """Checks a count. Typer's own bounds would be spelled out in each option's help."""
    if count is not None and not 1 <= count <= _MOST:
        raise typer.BadParameter(f"{count} is too {'small' if count < 1 else 'large'}. Give 1 to {_MOST:,}.")
    return count


SESSION_HELP = "A session's id or the start of it. By default, this project's live one, or else its latest."
SessionName = Annotated[
    str | None, typer.Argument(metavar="[SESSION]", help=SESSION_HELP, show_default=False)
]
SessionOption = Annotated[str | None, typer.Option(metavar="SESSION", help=SESSION_HELP)]
OneSession = Annotated[str | None, typer.Option(metavar="SESSION", help="Only this session's.")]
OneAgent = Annotated[str | None, typer.Option(metavar="AGENT", help="Only this agent's.")]
Project = Annotated[str | None, typer.Option(metavar="DIR", help="By default, the working folder's.")]
Last = Annotated[int | None, typer.Option(callback=positive, metavar="N", help="Only the latest N.")]
BlockId = Annotated[str, typer.Argument(metavar="BLOCK", help="As `anna blocks` lists it.")]
BlockIds = Annotated[list[str], typer.Argument(metavar="BLOCK...", help="As `anna blocks` lists them.")]
_TIME = "a date, a date and time, today, yesterday, or an age such as 7d"
Since = Annotated[str | None, typer.Option(metavar="TIME", help=f"From this time on: {_TIME}.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def limit_of(last: int | None, as_json: bool, screenful: int = _SCREENFUL) -> int:
    """How many to list. Without --last, a program gets everything, and a person a screenful."""
    return last or (_MOST if as_json else screenful)


def mention_more(count: int, last: int | None) -> None:
    if count == _SCREENFUL and not last:
        say(f"These are the latest {_SCREENFUL}. --last N shows more.")


def greet(workspace: Workspace) -> None:
    if workspace.is_new:
        say(f"This is the first run. {storage_statement(workspace)}")


async def mention_older_secrets(workspace: Workspace) -> None:
    if notice := await secret_notice(workspace):
        say(notice)


async def finish_upgrade(workspace: Workspace) -> None:
    """Reads again what an earlier release imported, so that the figures that follow are right."""
    if await has_outdated(workspace):
        say("Reading transcripts again after the upgrade. This happens once.")
        with progress_bar() as progress:
            notes = await reread_outdated(workspace, progress)
        say(*notes)


def in_workspace(
    command: Callable[Concatenate[Workspace, Parameters], Awaitable[None]],
) -> Callable[Parameters, None]:
    """Makes a command of a coroutine whose first parameter is the user's workspace."""

    async def run(*args: Any, **kwargs: Any) -> None:
        async with open_workspace() as workspace:
            greet(workspace)
            await command(workspace, *args, **kwargs)
            await mention_older_secrets(workspace)

    @functools.wraps(command)
    def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> None:
        asyncio.run(run(*args, **kwargs))

    signature = inspect.signature(command)
    wrapper.__signature__ = signature.replace(parameters=[*signature.parameters.values()][1:])  # type: ignore[attr-defined]
    return wrapper


class Commands(typer.Typer):
    """A module's commands. One that is a coroutine gets the user's workspace as its first argument."""

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Function], Function]:
        register = super().command(name, **settings)

        def add(function: Function) -> Function:
            register(in_workspace(function) if inspect.iscoroutinefunction(function) else function)
            return function

        return add
