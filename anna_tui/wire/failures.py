"""What a provider says when it fails."""

from anna_tui.jsonio import as_text, object_in, value_at


def complaint_in(text: str) -> str:
    """The text, with a JSON error at its end reduced to that error's message."""
    before, brace, rest = text.partition("{")
    fields = object_in(brace + rest)
    places = (("error", "message"), ("error",), ("message",), ("detail",))
    message = next(filter(None, (as_text(value_at(fields, *place)) for place in places)), "")
    return before + message if message else text
