"""The marks on a row, and what each means."""

from anna_tui import display
from anna_tui.model.entries import BlockFlag, BlockState

MARKS = {
    BlockFlag.SUSPENDED: ("S", "error", "its change, pin or note is suspended: it could not be sent"),
    BlockFlag.OMITTED: ("O", "accent", "left out of the project's new sessions"),
    BlockFlag.CORRECTED: ("!", "warning", "corrected later"),
    BlockFlag.ERROR: ("E", "error", "an error that is still unresolved"),
    BlockFlag.CROWDING: ("X", "warning", "among the stalest, with the budget nearly spent"),
    BlockFlag.SUPERSEDED: ("=", "dim", "the file was read again later"),
    BlockFlag.OUTDATED: ("<", "dim", "the file was edited later"),
}
STATE_MARKS = {
    BlockState.DROPPED: ("D", "dropped"),
    BlockState.COMPRESSED: ("C", "compressed"),
    BlockState.EDITED: ("M", "modified by you"),
    BlockState.QUEUED: ("Q", "queued for a free moment, or a note that has yet to go"),
}
LEGEND = {
    "P": "pinned",
    "*": "selected",
    **dict(STATE_MARKS.values()),
    **{mark: meaning for mark, _, meaning in MARKS.values()},
    "# to ####": "staleness: turns x tokens / relevance",
    "~": "an estimate that the provider has yet to confirm",
    "kept": "pinned, and restated by anna in place of the block itself",
}


def size_of(tokens: int, is_estimate: bool) -> str:
    return f"~{display.tokens(tokens)}" if is_estimate else display.tokens(tokens)
