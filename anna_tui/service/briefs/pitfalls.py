"""What agents are told of pitfalls: all of them as a context begins, and a remedy when one recurs."""

from collections.abc import AsyncIterator

from anna_tui.memory.extract.cursor import Extracted
from anna_tui.memory.pitfalls import concerns, is_one_off, sentence
from anna_tui.model.briefs import Item
from anna_tui.model.pitfalls import Standing
from anna_tui.service.memory.pitfalls import pitfalls_of
from anna_tui.service.workspace import Workspace

_AHEAD_OF_OTHERS = 6  # so that neither kind of item crowds the other out


async def with_pitfalls(
    workspace: Workspace, project: str, agent: str, others: AsyncIterator[Item], leading: int | None
) -> AsyncIterator[Item]:
    """Puts the costliest pitfalls after the leading others, or after all of them if that is None."""
    offered = [item async for item in others]
    first = offered[:leading]
    later = offered[len(first) :]
    found = [each for each in await pitfalls_of(workspace, project) if concerns(each, agent)]
    if not offered and all(map(is_one_off, found)):
        return
    pitfalls = [Item(each.id, sentence(each), each.id, is_pitfall=True) for each in found]
    for item in (*first, *pitfalls[:_AHEAD_OF_OTHERS], *later, *pitfalls[_AHEAD_OF_OTHERS:]):
        yield item


async def with_remedies(
    workspace: Workspace, project: str, others: AsyncIterator[Item], ahead: Extracted
) -> AsyncIterator[Item]:
    """Adds what worked before, for each mistake that a call has just made again."""
    async for item in others:
        yield item
    if made := {stumble.pitfall_id for stumble in ahead.commands.stumbles.values()}:
        for each in await pitfalls_of(workspace, project, everything=True):
            if each.id in made and each.instead and each.standing is not Standing.DISMISSED:
                yield Item(f"{each.id} again", f"This has failed here before. {sentence(each)}", each.id)
