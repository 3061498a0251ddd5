"""How an agent's hooks differ from Claude Code's, whose names anna uses for all events and fields."""

from collections.abc import Mapping

from msgspec import Struct

from anna_tui.paths import UserFolder


class HookDialect(Struct, frozen=True, eq=False):
    """The defaults are Claude Code's. A path leads through a JSON object, by names with dots between them."""

    events: Mapping[str, str] = {}
    """Claude Code's name for each event that it calls otherwise."""
    fields: Mapping[str, str] = {}
    """Its path to each field that it keeps elsewhere, by Claude Code's name for that field."""
    transcript: tuple[UserFolder, str] | None = None
    """If its hooks do not name a transcript: a folder, and the path in it with `{}` for the session's id."""
    names_calls: bool = True
    """Its hooks give the id of their call. If not, a call is matched once the conversation is recorded."""

    context_path: str = "hookSpecificOutput.additionalContext"
    """Where an answer holds text for the model."""
    mute_events: tuple[str, ...] = ()
    """The events, by Claude Code's names, at which it is given no text. The next hook makes up for them."""
    denial: tuple[str, str] = (
        "hookSpecificOutput.permissionDecision",
        "hookSpecificOutput.permissionDecisionReason",
    )
    """Where an answer that refuses a call says `deny`, and why."""
    prints_progress: bool = False
    """It shows the user no `systemMessage`, but a line of progress that comes before the answer."""
    resubmits_reason: bool = False
    """The reason for which a stop was refused goes to the model, and to hooks, as a prompt."""
