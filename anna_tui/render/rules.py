"""Rules as lines, with the user's words that led to them."""

from collections.abc import Iterator, Sequence

from anna_tui.display import day, plural, printable
from anna_tui.memory.text.phrases import quoted
from anna_tui.model.decisions import Decision
from anna_tui.model.findings import Line, Tone
from anna_tui.model.instructions import Instruction


def quote_lines(quotes: Sequence[Instruction], most: int | None = None) -> Iterator[Line]:
    if quotes:
        yield Line(f"  From your words in {plural(len(quotes), 'session')}:")
    if most:  # a sample is of different wordings
        latest = {each.quote: each for each in reversed(quotes)}
        quotes = [each for each in quotes if latest[each.quote] is each][:most]
    for each in quotes:
        yield Line(f"    {day(each.at)}  {each.session_id[:8]}  {quoted(each.quote, 300)}", Tone.DIM)


def markdown_line(rule: Decision) -> str:
    """A rule as an item of a list in AGENTS.md or CLAUDE.md."""
    return f"- {printable(' '.join(rule.text.split()))}"
