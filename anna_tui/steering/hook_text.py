"""How a note is worded when a hook delivers it, and how much one hook can carry."""

MAX_HOOK_BYTES = 9_500
"""From 10,000 on, agents give the model a preview of a hook's text and the name of a file."""


def framed_note(text: str) -> str:
    return f"<anna-note>\n{text}\n</anna-note>"


def fits_a_hook(text: str) -> bool:
    return len(text.encode()) <= MAX_HOOK_BYTES
