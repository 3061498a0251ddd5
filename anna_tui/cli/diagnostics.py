"""`anna doctor`'s checks, with those of what lies around the store: settings, agents and terminal."""

import locale
import os
import shutil
import sys

from anna_tui import paths
from anna_tui.agents.registry import PROFILES
from anna_tui.config import load_config
from anna_tui.errors import AnnaError
from anna_tui.launch.registry import find_agent
from anna_tui.model.doctor import Diagnosis, DiagnosisStatus
from anna_tui.service.data.doctor import check_snapshots, check_store, check_tokenizer
from anna_tui.transcripts.discovery import agent_folders, retentions
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.themes import load_palette

_SMALLEST = (80, 24)


def all_checks() -> list[Diagnosis]:
    return [
        *check_store(paths.store_file()),
        check_snapshots(paths.store_file()),
        _check_config(),
        check_tokenizer(),
        _check_agents(),
        *(Diagnosis("transcripts", DiagnosisStatus.OK, each.note) for each in retentions()),
        _check_terminal(),
    ]


def _check_config() -> Diagnosis:
    file = paths.config_file()
    try:
        config = load_config(file)
        Keymap(config.keys)
        load_palette(config.theme)
    except (AnnaError, OSError) as error:
        remedy = f"Edit {file}. Without it, the defaults apply."
        return Diagnosis("config", DiagnosisStatus.PROBLEM, str(error), remedy)
    detail = f"{file} is valid." if file.exists() else f"There is no {file}, so the defaults apply."
    return Diagnosis("config", DiagnosisStatus.OK, detail)


def _check_agents() -> Diagnosis:
    """Looks for the agents, without starting any, and checks that their transcripts can be read."""
    found, missing = [], []
    for profile in PROFILES:
        try:
            found.append(find_agent(profile.command)[0])
        except AnnaError as error:
            missing.append(str(error))
    folders = [folder for folder in agent_folders() if os.path.lexists(folder)]
    if closed := [str(folder) for folder in folders if not os.access(folder, os.R_OK | os.X_OK)]:
        detail = f"The transcripts in {', '.join(closed)} cannot be read."
        remedy = "Run anna as the account that runs the agents."
    elif not found:
        detail, remedy = "No agent is installed for `anna run`.", "\n".join(missing)
    else:
        return Diagnosis("agents", DiagnosisStatus.OK, f"Found {', '.join(found)}.")
    return Diagnosis("agents", DiagnosisStatus.WARNING, detail, remedy)


def _check_terminal() -> Diagnosis:
    term, size = os.environ.get("TERM", ""), shutil.get_terminal_size()
    if term in ("", "dumb"):
        detail, remedy = f"TERM is {term or 'not set'}.", "For the interface, set TERM=xterm-256color."
    elif (encoding := locale.getencoding()).lower().replace("-", "") != "utf8":
        detail, remedy = f"The locale's encoding is {encoding}.", "Set LANG=C.UTF-8, and unset LC_ALL."
    elif not sys.stdout.isatty():
        return Diagnosis("terminal", DiagnosisStatus.OK, f"{term}, UTF-8. This output is not going to it.")
    elif size.columns < _SMALLEST[0] or size.lines < _SMALLEST[1]:
        detail, remedy = f"It is {size.columns}x{size.lines}.", "Make it {}x{} or larger.".format(*_SMALLEST)
    else:
        return Diagnosis("terminal", DiagnosisStatus.OK, f"{term}, UTF-8, {size.columns}x{size.lines}.")
    return Diagnosis("terminal", DiagnosisStatus.WARNING, detail, remedy)
