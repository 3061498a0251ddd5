"""OpenCode puts its summary in the model's mouth, as the answer to a question that nobody asked."""

from msgspec.structs import replace

from anna_tui.model.parts import Kind, Part, Role

_QUESTION = "What did we do so far?"


def mark_summary(parts: list[Part], start: int) -> None:
    """`start` is the index of the history's first part."""
    said = (index for index in range(start, len(parts)) if parts[index].kind is Kind.MESSAGE)
    question, answer = next(said, None), next(said, None)
    if question is None or answer is None or parts[question].text != _QUESTION:
        return
    if parts[answer].role is Role.ASSISTANT:
        parts[question] = replace(parts[question], kind=Kind.REMINDER)
        parts[answer] = replace(parts[answer], kind=Kind.SUMMARY)
