"""What memory has to say as a session starts, about a prompt, and after a compaction."""

from collections.abc import AsyncIterator
from itertools import islice

from msgspec import Struct

from anna_tui.memory import patterns
from anna_tui.memory.briefs import items, reasons
from anna_tui.memory.text.topics import topic_words
from anna_tui.memory.text.words import looks_like_code
from anna_tui.model.breakages import Breakage, EditRole
from anna_tui.model.briefs import Item
from anna_tui.model.decisions import Decider, Priority
from anna_tui.model.directives import Verb
from anna_tui.model.memory import Checkout, ClaimKind, Origin
from anna_tui.model.parts import Kind
from anna_tui.service.briefs.compaction import carried
from anna_tui.service.briefs.red_checks import checks_kept_red, checks_reported_in
from anna_tui.service.context.blocks import read_block
from anna_tui.service.directives import active_directives
from anna_tui.service.memory.queries import tried_before
from anna_tui.service.state.queries import start_items, state_items
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks
from anna_tui.store.decisions import records
from anna_tui.store.memory import breakages, checkouts, edits, tallies, tasks
from anna_tui.store.memory.reasons import breakages_near, with_words

_RECENT_SECONDS = 14 * 86_400
_MOST_OPEN = 20
_LEAST_WORDS, _LEAST_SCORE = 2, 0.7
_REASONS_SEARCHED, _EDITS_READ, _REASONS_TOLD = 300, 30, 2


class Context(Struct, frozen=True):
    """What an agent can still see for itself."""

    session_id: str
    since: float

    def holds(self, origin: Origin) -> bool:
        return origin.session_id == self.session_id and origin.at >= self.since


async def open_breakages(workspace: Workspace, checkout: Checkout, context: Context) -> list[Breakage]:
    """This working tree's failing tests that the agent cannot see for itself, newest first."""
    database, now = workspace.database, workspace.clock()
    checkout_id = await checkouts.checkout_id(database, checkout) or 0
    return [
        each
        for each in reversed(await breakages.open_at(database, checkout_id, now, _MOST_OPEN))
        if not each.ending and items.is_worth_a_brief(each) and not context.holds(each.span.latest.origin)
    ]


async def at_start(
    workspace: Workspace, checkout: Checkout, context: Context, agent: str
) -> AsyncIterator[Item]:
    failing = await _lately_failing(workspace, checkout, context)
    for item in failing:
        yield item
    async for item in checks_kept_red(workspace, checkout.project):
        yield item
    async for item in start_items(
        workspace, checkout, context.session_id, agent, beside_others=bool(failing)
    ):
        yield item


async def after_compaction(workspace: Workspace, checkout: Checkout, session_id: str) -> AsyncIterator[Item]:
    """The items after a compaction. Decisions come first, and cover the session's own breakages."""
    offered = (await carried(workspace, checkout.project, session_id)).items
    offered += [item async for item in state_items(workspace, session_id)]
    offered += await _lately_failing(workspace, checkout, Context(session_id, 0))
    removed = [items.quotable(text) for text in await messages_taken_out(workspace, session_id)]
    for item in offered:
        if not items.quotes_from(item, removed):
            yield item
        elif decision := (await records.by_ids(workspace.database, [item.key])).get(item.key):
            if decision.author is Decider.USER:
                yield item
            elif decision.priority is Priority.CRITICAL:
                yield Item(item.key, f"Critical decision {decision.id} is not repeated here.")


async def messages_taken_out(workspace: Workspace, session_id: str) -> list[str]:
    """The texts of the messages that the user dropped or edited, which no brief may bring back."""
    changes = (await active_directives(workspace, session_id)).changes
    ids = [id for id, change in changes.items() if change and change.verb is not Verb.COMPRESS]
    found = (await blocks.by_ids(workspace.database, ids)).values()
    return [(await read_block(workspace, block)).text for block in found if block.kind is Kind.MESSAGE]


async def _lately_failing(workspace: Workspace, checkout: Checkout, context: Context) -> list[Item]:
    return [
        await _still_failing(workspace, breakage)
        for breakage in await open_breakages(workspace, checkout, context)
        if workspace.clock() - breakage.span.latest.origin.at < _RECENT_SECONDS
    ]


async def _still_failing(workspace: Workspace, breakage: Breakage) -> Item:
    span = breakage.span
    claims = await tasks.claims_about(workspace.database, (span.red.run_id, span.latest.run_id))
    disclaimers = (each.text for each in reversed(claims) if each.kind is ClaimKind.DISCLAIMER)
    return items.still_failing(breakage, next(disclaimers, ""))


async def about(
    workspace: Workspace, checkout: Checkout, context: Context, prompt: str
) -> AsyncIterator[Item]:
    """What still fails, what broke, what was tried and why, where the prompt names it or is much like it."""
    async for item in checks_reported_in(workspace, checkout.project, prompt):
        yield item
    told = [item async for item in _mistakes(workspace, checkout, context, prompt)]
    reasoned = await _reasons(workspace, checkout.project, context, prompt)
    for item in told + [each for each in reasoned if not any(each.key in other.text for other in told)]:
        yield item


async def _mistakes(
    workspace: Workspace, checkout: Checkout, context: Context, prompt: str
) -> AsyncIterator[Item]:
    database, project, mentions = workspace.database, checkout.project, items.mentions_in(prompt)
    if mentions:
        names = [word for mention in mentions for word in mention.split(".") if looks_like_code(word)]
        for breakage in await open_breakages(workspace, checkout, context):
            if items.is_mentioned(breakage, mentions):
                yield await _still_failing(workspace, breakage)
        near = await breakages.by_ids(database, await breakages_near(database, project, names, 2))
        for breakage in (*near.values(), *await breakages.mentioning(database, project, mentions, 2)):
            is_news = items.is_worth_a_brief(breakage) and not context.holds(breakage.span.red.origin)
            if is_news and reasons.bears_on(breakage, prompt, names_its_code=breakage.id in near):
                yield items.once_broken(breakage)
        effects = await tallies.effects(
            database, project, None, EditRole.CULPRIT, patterns.LEAST_COUNT, mentions
        )
        for pattern in patterns.breaking(effects):
            yield items.recurring(pattern)
    if items.is_request_for_work(prompt) and len(topic_words(prompt)) >= _LEAST_WORDS:
        for match in await tried_before(workspace, project, prompt, 2):
            mistakes = list(filter(items.is_explained_mistake, match.outcomes))
            if match.score >= _LEAST_SCORE and mistakes and not context.holds(mistakes[0].edit.origin):
                yield items.tried(mistakes[0])


async def _reasons(workspace: Workspace, project: str, context: Context, prompt: str) -> list[Item]:
    """Why the code that a prompt names was changed. Diffs are read only for reasons that explain."""
    named = reasons.named_in(prompt, project)
    said: dict[int, str] = {}
    for searches in filter(None, (named.searches, named.searches_for_numbers)):
        said |= await with_words(workspace.database, project, searches, _REASONS_SEARCHED)
    serials = reasons.most_telling(named, said)[:_EDITS_READ]
    found = await edits.by_serials(workspace.database, serials)
    unseen = [found[serial] for serial in serials if not context.holds(found[serial].origin)]
    return list(islice(reasons.items_about(named, unseen), _REASONS_TOLD))
