"""The `anna` command."""

import gc
import os
import sys
from typing import Annotated

import typer

from anna_tui import paths
from anna_tui.cli.crashes import report_without_values
from anna_tui.cli.locales import as_typed, tolerate_any_text, use_utf8_file_names
from anna_tui.cli.registry import LazyCommands
from anna_tui.cli.terminal import say
from anna_tui.cli.usage_log import logging_use
from anna_tui.errors import AnnaError, cause_of, full_report, is_about_a_file
from anna_tui.version import VERSION

app = typer.Typer(
    cls=LazyCommands,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so perhaps a credential
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


@app.callback(invoke_without_command=True)
def anna(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print anna's version.")] = False,
    system: Annotated[
        bool, typer.Option("--system", help="Use the system-wide store, in /var/lib/anna.")
    ] = False,
) -> None:
    """See and steer your coding agents' context, and take back the step that broke a test.

    Without a command, opens the interface and follows your agents' transcripts. New here? Try `anna demo`,
    then `anna run claude`. `anna help COMMAND` gives a command's options.
    """
    if version:
        print(f"anna {VERSION}")
        raise typer.Exit
    if system:
        paths.use_system_store()
    if not context.invoked_subcommand:
        from anna_tui.cli.interface import open_latest

        open_latest()


def main() -> None:
    gc.set_threshold(10_000)  # or a tenth of a command's start would go to searching its imports for garbage
    use_utf8_file_names()
    report_without_values()
    tolerate_any_text()
    with logging_use(sys.argv[1:]):
        _run()


def _run() -> None:
    try:
        try:
            app(as_typed(sys.argv[1:]), prog_name="anna")
        finally:
            sys.stdout.flush()
    except AnnaError as error:
        say(str(error))
        sys.exit(1)
    except BrokenPipeError:  # as in `anna blocks | head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:  # here, since typer puts its own hook in the place of anna's
        if is_about_a_file(error):
            say(f"{cause_of(error)}.")
        else:
            print(full_report(error), file=sys.stderr)
        sys.exit(1)
