"""The end of `anna run`: tells the user what went wrong while the agent had the terminal, and cleans up."""

import asyncio
import signal
import sys
from contextlib import suppress
from pathlib import Path

from anna_tui.cli.run_spec import RunSpec
from anna_tui.cli.terminal import say
from anna_tui.cli.usage_log import log_use
from anna_tui.display import plural
from anna_tui.errors import StoreError, cause_of
from anna_tui.service.workspace import PROXY_LOCK_TIMEOUT, open_workspace

_NO_HOOK_CALLED = (
    "No hook reached anna, so it gave the agent nothing. Check that the agent's hooks are not turned off."
)
_SERVER_STAYS = "A background job still runs through anna, so anna's server stays until that job stops."


def end_run(spec: RunSpec, exit_code: int, deaths: int, server_stays: bool) -> None:
    """Standard input has the last lines that the server printed."""
    is_unheard = spec.expects_session and spec.hooks is not None and not spec.marker_file.exists()
    if not server_stays:  # or the files are the server's to remove
        spec.clean_up()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the rest may be cut short
    with suppress(OSError):  # the terminal has gone
        sys.stderr.write(sys.stdin.buffer.read().decode(errors="replace"))
        if deaths:
            say(_recover(deaths, spec.began))
        if server_stays:
            say(_SERVER_STAYS)
        elif is_unheard and spec.proxy is None:
            say(_NO_HOOK_CALLED)
        elif is_unheard:
            mention_unenforced("No hook reached anna")
    log_use(spec.use, exit_code)


def mention_unenforced(cause: str) -> None:
    from anna_tui.service.enforcement.queries import enforced_at

    async def count() -> int:
        async with open_workspace(lock_timeout=PROXY_LOCK_TIMEOUT) as workspace:
            return len(await enforced_at(workspace, str(Path.cwd())))

    with suppress(StoreError, OSError):  # the agent is still to run, or has ended
        if rules := asyncio.run(count()):
            say(
                f"{cause}, so anna cannot enforce {plural(rules, 'rule')}."
                " `anna review` shows what breaks one."
            )


def _recover(deaths: int, since: float) -> str:
    """Fills in the turns that the server lost, and returns what to tell the user."""
    died = f"anna's server died {plural(deaths, 'time')}."
    try:
        gained = asyncio.run(_recover_turns(since))
    except Exception as error:
        return f"{died} What it had yet to record may be missing: {cause_of(error)}"
    if gained:
        return f"{died} Filled in {plural(gained, 'turn')} from the agent's transcript."
    return f"{died} No transcript has a turn that it missed."


async def _recover_turns(since: float) -> int:
    from anna_tui.service.imports.recovery import recover_turns

    async with open_workspace() as workspace:
        return await recover_turns(workspace, str(Path.cwd()), since)
