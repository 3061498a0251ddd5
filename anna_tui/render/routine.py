"""The line with which a list says how much it leaves out."""

from anna_tui.display import plural
from anna_tui.model.findings import Line, Tone


def left_out(count: int, noun: str, how: str = "--all", *, adjective: str = "routine") -> list[Line]:
    """Counts the routine records that a list leaves out, and names the flag or key that shows them."""
    text = f"{plural(count, f'{adjective} {noun}')} not shown: {how} lists all."
    return [Line(text, Tone.DIM)] if count else []
