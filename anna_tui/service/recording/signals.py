"""Stores what befalls a running session and leaves no block, as far as the user wants text stored."""

from typing import Any

from msgspec import Struct

from anna_tui.display import one_line
from anna_tui.memory.state.status import call_line
from anna_tui.model.briefs import BriefTrigger
from anna_tui.model.signals import Cue, LaunchFacts, Signal
from anna_tui.redact import redact
from anna_tui.service.recording.privacy import keeps_text
from anna_tui.service.workspace import Workspace
from anna_tui.store import signals
from anna_tui.tools.classify import summarize

_LONGEST_READ, _LONGEST_SHOWN = 20_000, 200


class HookStatus(Struct, frozen=True):
    """What a session is doing, from an agent whose hooks tell of each change."""

    cue: Cue | None
    """None if its blocks show it."""
    text: str = ""


def line_of(workspace: Workspace, text: str) -> str:
    """A text from outside as one redacted line, or nothing in metadata mode."""
    return one_line(redact(text[:_LONGEST_READ]), _LONGEST_SHOWN) if text and keeps_text(workspace) else ""


def subject_of(tool: str | None, arguments: Any, folder: str | None) -> str:
    """A call in a few words. It is redacted here, where it is known what kind of file a command writes."""
    call = summarize(tool, arguments, folder)
    return redact(call_line(tool, call)[:_LONGEST_READ], call.exposure if call.command_name else None)


async def note_cue(
    workspace: Workspace, session_id: str, main_id: str, cue: Cue, text: str = "", *, by_hook: bool
) -> None:
    signal = Signal(session_id, main_id, cue, workspace.clock(), line_of(workspace, text))
    await signals.save(workspace.database, signal, by_hook=by_hook)


async def note_status(workspace: Workspace, trigger: BriefTrigger, main_id: str, status: HookStatus) -> None:
    """Replaces what the session's hooks last told. The trigger has the call that it is about, if any."""
    if not status.cue:
        await signals.remove_from_hooks(workspace.database, trigger.session_id)
        return
    use = trigger.use
    text = subject_of(use.tool, use.arguments, trigger.folder) if use else status.text
    await note_cue(workspace, trigger.session_id, main_id, status.cue, text, by_hook=True)


async def note_hooks(workspace: Workspace, session_id: str) -> None:
    """Says of a live session that hooks would tell of a permission prompt, so an open call is at work."""
    await signals.save_launch(workspace.database, [session_id], LaunchFacts(None, {}, has_hooks=True))
