"""`anna habits`, `anna advice` and `anna prefs`."""

from typing import Annotated, Any

import msgspec
import typer

from anna_tui import display
from anna_tui.cli.options import AsJson, Commands, in_workspace
from anna_tui.cli.terminal import print_json, print_prose, print_table, print_text
from anna_tui.errors import AnnaError
from anna_tui.model.habits import Habit, Setting
from anna_tui.render.habits import NO_ADVICE, habit_list, habit_sentence
from anna_tui.service import settings
from anna_tui.service.history import recommendations
from anna_tui.service.history.habits import known_habits, learn
from anna_tui.service.sessions import find_session
from anna_tui.service.workspace import Workspace
from anna_tui.settings import as_text

app, advice, prefs = Commands(), Commands(rich_markup_mode=None), Commands(rich_markup_mode=None)
app.add_typer(advice, name="advice")
app.add_typer(prefs, name="prefs")

HabitId = Annotated[str, typer.Argument(metavar="ID", help="A habit's id, or the start of it.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="As `anna prefs` lists it.")]
Applicable = Annotated[str | None, typer.Option(metavar="SESSION", help="Only what applies to it.")]


@app.command()
async def habits(
    workspace: Workspace,
    everything: Annotated[
        bool, typer.Option("--all", help="With the routine, the dismissed and the lapsed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List what anna has learned of how you and your agents work."""
    await learn(workspace)
    found = await known_habits(workspace, everything=everything)
    if as_json:
        return print_json([_habit_record(habit, habit_sentence(habit)) for habit in found])
    return print_prose("\n".join(line.text for line in habit_list(found, everything=everything)))


@advice.callback(invoke_without_command=True)
def advice_by_default(context: typer.Context, session: Applicable = None, as_json: AsJson = False) -> None:
    """List anna's recommendations, and accept, confirm or dismiss one."""
    if not context.invoked_subcommand:
        in_workspace(list_advice)(session, as_json)


@advice.command("list")
async def list_advice(workspace: Workspace, session: Applicable = None, as_json: AsJson = False) -> None:
    """List the recommendations that you have not answered."""
    await learn(workspace)
    if session:
        chosen = await find_session(workspace, session)
        found = await recommendations.advice_for_session(workspace, chosen.id)
    else:
        found = await recommendations.open_advice(workspace)
    if as_json:
        return print_json([_habit_record(each.habit, each.text) for each in found])
    lines = [f"{each.habit.id}  {each.text}" for each in found]
    if lines and workspace.config.experience != "expert":
        lines += ["", "Answer with `anna advice accept ID`, `confirm ID` or `dismiss ID`."]
    return print_prose("\n".join(lines) or NO_ADVICE)


@advice.command()
async def accept(workspace: Workspace, habit: HabitId) -> None:
    """Put a recommendation into effect."""
    print_text(f"Accepted. {settings.statement(await recommendations.accept(workspace, habit))}")


@advice.command()
async def confirm(workspace: Workspace, habit: HabitId) -> None:
    """Say that a habit is real, without changing a setting."""
    print_text(f"Confirmed: {habit_sentence(await recommendations.confirm(workspace, habit))}")


@advice.command()
async def dismiss(workspace: Workspace, habit: HabitId) -> None:
    """Stop a recommendation from being offered, and take back its effect if it was accepted."""
    print_text(f"Dismissed: {habit_sentence(await recommendations.dismiss(workspace, habit))}")


@advice.command()
async def helpful(
    workspace: Workspace,
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[COMMAND]", help="By default, the last one that you used.")
    ] = None,
    no: Annotated[bool, typer.Option("--no", help="Mark it as not helpful.")] = False,
) -> None:
    """Mark the latest use of one of anna's commands as helpful."""
    name = await recommendations.mark_helpful(workspace, " ".join(command or ()) or None, not no)
    print_text(f"Marked `{name}` as {'not helpful' if no else 'helpful'}.")


@prefs.callback(invoke_without_command=True)
def prefs_by_default(context: typer.Context, as_json: AsJson = False) -> None:
    """List, get, set or reset preferences, which override config.toml."""
    if not context.invoked_subcommand:
        in_workspace(list_prefs)(as_json)


@prefs.command("list")
async def list_prefs(workspace: Workspace, as_json: AsJson = False) -> None:
    """List the settings, with their values and where each comes from."""
    found = await settings.all_settings(workspace)
    if as_json:
        return print_json(list(map(_setting_record, found)))
    rows = [(s.name, display.one_line(as_text(s.value), 30), s.origin, s.description) for s in found]
    return print_table(("name", "value", "from", "meaning"), rows, empty="", wraps=True)


@prefs.command()
async def get(workspace: Workspace, name: Name, as_json: AsJson = False) -> None:
    """Print a setting's value."""
    setting = await settings.get_setting(workspace, name)
    return print_json(_setting_record(setting)) if as_json else print_text(as_text(setting.value))


@prefs.command("set", context_settings={"ignore_unknown_options": True})  # so that -1 is refused as a value
async def set_value(
    workspace: Workspace,
    name: Name,
    value: Annotated[str, typer.Argument(metavar="VALUE", help="For a list, its items with commas between.")],
) -> None:
    """Set a preference."""
    print_text(settings.statement(await settings.set_preference(workspace, name, value)))


@prefs.command()
async def reset(
    workspace: Workspace,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="As `anna prefs` lists it.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Reset every preference.")] = False,
) -> None:
    """Remove a preference, so that config.toml or the default holds again."""
    if bool(name) == everything:
        raise AnnaError("Name one setting to reset, or give --all.")
    removed = await settings.reset_preference(workspace, name and display.printable(name))
    now = [s for s in await settings.all_settings(workspace) if s.name in removed]
    otherwise = "Removed." if removed else "There was nothing to reset."
    print_text("\n".join(map(settings.statement, now)) or otherwise)


def _setting_record(setting: Setting) -> dict[str, Any]:
    return msgspec.structs.asdict(setting) | {"set_at": setting.set_at and display.timestamp(setting.set_at)}


def _habit_record(habit: Habit, text: str) -> dict[str, Any]:
    times = {name: display.timestamp(getattr(habit, name)) for name in ("first_seen", "last_confirmed")}
    return {**msgspec.to_builtins(habit), **times, "text": text, "routine": habit.is_routine}
