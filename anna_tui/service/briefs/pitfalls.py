"""What agents are told of pitfalls: the list as a context begins, and a remedy when one recurs."""

from collections.abc import AsyncIterator

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.memory.extract.cursor import Extracted
from anna_tui.memory.pitfalls import concerns, is_notable, is_one_off, sentence
from anna_tui.model.briefs import BriefTrigger, Item
from anna_tui.model.pitfalls import Pitfall, Standing
from anna_tui.service.memory.pitfalls import pitfalls_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import states
from anna_tui.tools.mistakes.remedies import LEAVING_SANDBOX

_AHEAD_OF_OTHERS = 6  # so that neither kind of item crowds the other out


async def at_start(
    workspace: Workspace, project: str, trigger: BriefTrigger, others: AsyncIterator[Item]
) -> AsyncIterator[Item]:
    """Puts the costliest pitfalls after the first of the others, and the rest after them all."""
    offered = [item async for item in others]
    found = await _pitfalls_for(workspace, project, trigger)
    if not offered and all(map(is_one_off, found)):
        return
    pitfalls = list(map(_item, found))
    for item in (*offered[:1], *pitfalls[:_AHEAD_OF_OTHERS], *offered[1:], *pitfalls[_AHEAD_OF_OTHERS:]):
        yield item


async def after_compaction(
    workspace: Workspace, project: str, trigger: BriefTrigger, others: AsyncIterator[Item]
) -> AsyncIterator[Item]:
    """Adds the pitfalls after the others. A minor one counts only if this session met it last."""
    async for item in others:
        yield item
    for each in await _pitfalls_for(workspace, project, trigger):
        if is_notable(each) or each.latest.session_id == trigger.session_id:
            yield _item(each)


async def with_remedies(
    workspace: Workspace, project: str, trigger: BriefTrigger, others: AsyncIterator[Item], ahead: Extracted
) -> AsyncIterator[Item]:
    """Adds what worked before, for each mistake that a call has just made again."""
    async for item in others:
        yield item
    if made := {stumble.pitfall_id for stumble in ahead.commands.stumbles.values()}:
        known = await pitfalls_of(workspace, project, everything=True)
        for each in [await _within_reach(workspace, each, trigger) for each in known if each.id in made]:
            if each.instead and each.standing is not Standing.DISMISSED:
                yield Item(f"{each.id} again", f"This has failed here before. {sentence(each)}", each.id)


async def _pitfalls_for(workspace: Workspace, project: str, trigger: BriefTrigger) -> list[Pitfall]:
    found = (each for each in await pitfalls_of(workspace, project) if concerns(each, trigger.agent))
    return [await _within_reach(workspace, each, trigger) for each in found]


async def _within_reach(workspace: Workspace, pitfall: Pitfall, trigger: BriefTrigger) -> Pitfall:
    """Drops the remedy of leaving the sandbox, if the agent may not ask to.

    Until a session's own instructions are on record, those of the last to meet the pitfall stand in.
    """
    markers = profile_of(trigger.agent).markers
    if pitfall.instead == LEAVING_SANDBOX and markers.sandbox_rules:
        for session_id in (trigger.session_id, pitfall.latest.session_id):
            if rules := await states.latest_system_text(
                workspace.database, session_id, markers.sandbox_rules
            ):
                return replace(pitfall, instead=None) if markers.no_escalation in rules else pitfall
    return pitfall


def _item(pitfall: Pitfall) -> Item:
    return Item(pitfall.id, sentence(pitfall), pitfall.id, is_pitfall=True)
