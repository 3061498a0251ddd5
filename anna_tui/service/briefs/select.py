"""Chooses what an agent is told at one moment: little, only if it is relevant, and never twice.

It reads memory as it stands, so callers derive the project's before the agent starts.
"""

from collections.abc import AsyncIterator

from anna_tui.memory.briefs.items import fitting, text_of
from anna_tui.model.briefs import Brief, BriefCounts, BriefTrigger, Channel, Handoff, Item, Occasion, Topic
from anna_tui.model.memory import Checkout
from anna_tui.service.briefs import collisions, pitfalls, recall, warnings
from anna_tui.service.briefs.compaction import note_carried
from anna_tui.service.briefs.recall import Context
from anna_tui.service.derive.actions import record_briefs
from anna_tui.service.projects.checkouts import checkout_of
from anna_tui.service.projects.identity import place_of
from anna_tui.service.recording.privacy import is_withheld
from anna_tui.service.workspace import Workspace
from anna_tui.store import sessions
from anna_tui.store.memory import briefs


async def brief_for(workspace: Workspace, trigger: BriefTrigger) -> Brief | None:
    """The brief for one moment, if there is anything to say. It stores nothing."""
    database = workspace.database
    if await is_withheld(workspace, trigger.folder) or not (checkout := await _checkout(workspace, trigger)):
        return None
    is_fresh = trigger.occasion is Occasion.COMPACTION
    since = workspace.clock() if is_fresh else await briefs.context_start(database, trigger.session_id)
    offers = await _offers(workspace, trigger, checkout, Context(trigger.session_id, since))
    found = {
        topic: [item async for item in items]
        for topic, items in offers.items()
        if getattr(workspace.config.briefs, topic)
    }
    items = [item for each in found.values() for item in each]
    given = await briefs.keys_given(database, trigger.session_id, since) if items else set()
    if handoff := await _handoff_due(workspace, trigger):
        others = (item for item in items if item.about != handoff.session_id)
        given |= {item.key for item in handoff.items}
        topic, chosen = Topic.START, [*handoff.items, *fitting(others, given, after_compaction=False)]
    elif chosen := fitting(items, given, after_compaction=is_fresh):
        topic = next(topic for topic, each in found.items() if chosen[0] in each)
    else:
        return None
    return Brief(checkout.project, trigger.session_id, trigger.agent, topic, tuple(chosen), text_of(chosen))


async def note_given(workspace: Workspace, brief: Brief, channel: Channel) -> None:
    async with workspace.database.transaction():
        await briefs.add(workspace.database, brief, channel, workspace.clock())
        await record_briefs(workspace, brief.session_id)
    if brief.topic is Topic.COMPACTION:
        await note_carried(workspace, brief)


async def brief_counts(workspace: Workspace, project: str, agent: str | None = None) -> BriefCounts:
    return await briefs.counts(workspace.database, project, agent)


async def _handoff_due(workspace: Workspace, trigger: BriefTrigger) -> Handoff | None:
    """This run's hand-over, if a session is starting and none has had it."""
    if not (handoff := workspace.handoff) or trigger.occasion is not Occasion.START:
        return None
    return None if await briefs.was_given(workspace.database, handoff.items[0].key, handoff.at) else handoff


async def _checkout(workspace: Workspace, trigger: BriefTrigger) -> Checkout | None:
    """The checkout to brief about. A session stays in its first project, wherever its shell goes."""
    session = await sessions.get(workspace.database, trigger.session_id, workspace.clock())
    if session and session.project:
        return checkout_of(session)
    place = await place_of(workspace.database, trigger.folder) if trigger.folder else None
    return Checkout(place.project.id, place.root) if place else None


async def _offers(
    workspace: Workspace, trigger: BriefTrigger, checkout: Checkout, context: Context
) -> dict[Topic, AsyncIterator[Item]]:
    """The candidate items by topic. Each topic is only worked out if it is read."""
    if trigger.use:
        ahead, call = await warnings.look_ahead(workspace, trigger, trigger.use, checkout)
        made = [edit for edit in ahead.edits if edit.origin == call]
        return {
            Topic.COLLISION: collisions.news(workspace, trigger, made),
            Topic.RED: warnings.suspects(workspace, checkout, ahead, call),
            Topic.REPEAT: pitfalls.with_remedies(
                workspace,
                checkout.project,
                trigger,
                warnings.repeats(workspace, checkout.project, made),
                ahead,
            ),
        }
    if trigger.occasion is Occasion.TOOL:
        return {Topic.COLLISION: collisions.news(workspace, trigger)}
    if trigger.occasion is Occasion.PROMPT:
        return {
            Topic.COLLISION: collisions.news(workspace, trigger),
            Topic.PROMPT: recall.about(workspace, checkout, context, trigger.prompt),
        }
    if trigger.occasion is Occasion.COMPACTION:
        carried = recall.after_compaction(workspace, checkout, trigger.session_id)
        return {Topic.COMPACTION: pitfalls.after_compaction(workspace, checkout.project, trigger, carried)}
    others = recall.at_start(workspace, checkout, context, trigger.agent)
    return {Topic.START: pitfalls.at_start(workspace, checkout.project, trigger, others)}
