"""`anna doctor`'s checks, with those of what lies around the store: settings, agents and terminal."""

import locale
import os
import shutil
import sys

from anna_tui import paths
from anna_tui.agents.registry import AGENTS, find_agent
from anna_tui.config import load_config
from anna_tui.errors import AnnaError
from anna_tui.model.checks import Check, Status
from anna_tui.service.owning.examining import check_store, check_tokenizer
from anna_tui.transcripts.discovery import agent_folders
from anna_tui.ui.actions import Keymap
from anna_tui.ui.themes import load_palette

_SMALLEST = (80, 24)


def all_checks() -> list[Check]:
    return [
        *check_store(paths.store_file()),
        _check_config(),
        check_tokenizer(),
        _check_agents(),
        _check_terminal(),
    ]


def _check_config() -> Check:
    file = paths.config_file()
    try:
        config = load_config(file)
        Keymap(config.keys)
        load_palette(config.theme)
    except (AnnaError, OSError) as error:
        return Check("config", Status.PROBLEM, str(error), f"Edit {file}. Without it, the defaults apply.")
    if not file.exists():
        return Check("config", Status.OK, f"There is no {file}, so the defaults apply.")
    return Check("config", Status.OK, f"{file} is valid.")


def _check_agents() -> Check:
    """They are looked for, and not started."""
    found, missing = [], []
    for name in AGENTS:
        try:
            found.append(find_agent(name)[0])
        except AnnaError as error:
            missing.append(str(error))
    folders = [folder for folder in agent_folders() if os.path.lexists(folder)]
    if closed := [str(folder) for folder in folders if not os.access(folder, os.R_OK | os.X_OK)]:
        detail = f"The transcripts in {', '.join(closed)} cannot be read."
        return Check("agents", Status.WARNING, detail, "Run anna as the account that runs the agents.")
    if not found:
        return Check("agents", Status.WARNING, "No agent is installed for `anna run`.", "\n".join(missing))
    return Check("agents", Status.OK, f"Found {', '.join(found)}.")


def _check_terminal() -> Check:
    term, size = os.environ.get("TERM", ""), shutil.get_terminal_size()
    if term in ("", "dumb"):
        detail, remedy = f"TERM is {term or 'not set'}.", "For the interface, set TERM=xterm-256color."
    elif (encoding := locale.getencoding()).lower().replace("-", "") != "utf8":
        detail, remedy = f"The locale's encoding is {encoding}.", "Set LANG=C.UTF-8, and unset LC_ALL."
    elif not sys.stdout.isatty():
        return Check("terminal", Status.OK, f"{term}, UTF-8. This output is not going to it.")
    elif size.columns < _SMALLEST[0] or size.lines < _SMALLEST[1]:
        detail, remedy = f"It is {size.columns}x{size.lines}.", "Make it {}x{} or larger.".format(*_SMALLEST)
    else:
        return Check("terminal", Status.OK, f"{term}, UTF-8, {size.columns}x{size.lines}.")
    return Check("terminal", Status.WARNING, detail, remedy)
