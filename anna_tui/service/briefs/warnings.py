"""What memory has to say about a tool call that has just returned."""

import math
import sys
from collections.abc import AsyncIterator

from msgspec.structs import replace

from anna_tui.memory.blame.failures import MOST_OPEN
from anna_tui.memory.blame.timeline import CheckoutTimeline
from anna_tui.memory.blame.update import blame_since
from anna_tui.memory.briefs import items, reasons
from anna_tui.memory.extract.cursor import Extracted, ExtractorState, PendingToolCall
from anna_tui.memory.extract.preview import preview
from anna_tui.memory.extract.worktree import in_checkout
from anna_tui.memory.text.diffs import Diff
from anna_tui.model.breakages import Breakage, Verdict
from anna_tui.model.briefs import BriefTrigger, Item, ToolUse
from anna_tui.model.changes import Change
from anna_tui.model.findings import Outcome
from anna_tui.model.memory import Checkout, Edit, Origin
from anna_tui.redact import redact
from anna_tui.service.derive.blame import load_timeline
from anna_tui.service.derive.memory import extractor_state
from anna_tui.service.derive.registry import current_cursor
from anna_tui.service.derive.steps import roots_of, step_record
from anna_tui.service.memory.queries import outcomes_of
from anna_tui.service.workspace import Workspace
from anna_tui.store.memory import breakages, checkouts, edits, pitfalls
from anna_tui.tools.call import read_call
from anna_tui.tools.checks.report import runs_tests
from anna_tui.tools.classify import summarize
from anna_tui.tools.edits.detect import intended_changes
from anna_tui.wire.stored_json import redacted

_EARLIER_MISTAKES = 50
_LONGEST_OUTPUT = 200_000


async def look_ahead(
    workspace: Workspace, trigger: BriefTrigger, use: ToolUse, checkout: Checkout
) -> tuple[Extracted, Origin]:
    """What memory will find in a tool's result that is not stored yet, and the origin of its call."""
    cursor = await current_cursor(workspace, "memory", trigger.session_id)
    state = extractor_state(cursor) if cursor else ExtractorState(checkout, trigger.folder or "")
    origin = Origin(workspace.clock(), trigger.session_id, sys.maxsize, "", use.call_id, 0, trigger.agent, "")
    half = _LONGEST_OUTPUT // 2
    output = use.output if len(use.output) < _LONGEST_OUTPUT else f"{use.output[:half]}\n{use.output[-half:]}"
    exposure = summarize(use.tool, use.arguments).exposure
    arguments, output = redacted(use.arguments, exposure), redact(output, exposure)
    database, call_ids = workspace.database, [*state.waiting, use.call_id or ""]
    async with database.transaction(write=False):
        record = await step_record(database, trigger.session_id, state, call_ids)
        roots = await roots_of(database, state.checkout)
    return preview(
        state, ToolUse(use.tool, arguments, output, use.failed, use.call_id), origin, roots, record
    )


async def harmless_calls(workspace: Workspace, session_id: str) -> list[PendingToolCall]:
    """The calls that await their results, and that no result can make worth a brief."""
    if not (cursor := await current_cursor(workspace, "memory", session_id)):
        return []
    state = extractor_state(cursor)
    return [call for call in state.waiting.values() if await _is_harmless(workspace, state.checkout, call)]


async def _is_harmless(workspace: Workspace, checkout: Checkout, call: PendingToolCall) -> bool:
    tool_call = read_call(call.tool, call.arguments, call.folder)
    if tool_call.polls or runs_tests(tool_call.commands):
        return False
    if tool_call.commands and await pitfalls.has_remedies(workspace.database, checkout.project):
        return False
    changes = in_checkout(intended_changes(tool_call), checkout.root)
    return not any([await _mistakes_like(workspace, checkout.project, change) for change in changes])


async def repeats(workspace: Workspace, project: str, made: list[Edit]) -> AsyncIterator[Item]:
    """For each edit, the latest like it that broke a test or was taken back."""
    for edit in made:
        alike = [each for each in await _mistakes_like(workspace, project, edit.change) if each.id != edit.id]
        outcomes = filter(items.is_mistake, await outcomes_of(workspace, alike))
        for outcome in sorted(outcomes, key=lambda outcome: outcome.kind is not Outcome.BROKE)[:1]:
            yield items.repeated(outcome)


async def _mistakes_like(workspace: Workspace, project: str, change: Change) -> list[Edit]:
    if (diff := Diff(change)).is_cosmetic:
        return []
    mistakes = await edits.mistakes_in(workspace.database, project, change.file, _EARLIER_MISTAKES)
    return [each for each in mistakes if diff.repeats(Diff(each.change))]


async def suspects(
    workspace: Workspace, checkout: Checkout, ahead: Extracted, call: Origin
) -> AsyncIterator[Item]:
    """For each test that the call shows failing, what its output cannot tell the agent."""
    if not ahead.has_failing_tests:
        return
    for breakage in filter(items.is_worth_a_brief, await _failing(workspace, checkout, ahead, call)):
        red = breakage.span.red.origin
        if red.session_id != call.session_id:
            yield items.still_failing(breakage)
        elif red == call and breakage.verdict is Verdict.BROKE and items.has_news(breakage, call.session_id):
            yield items.turned_red(breakage)
        if breakage.verdict is not Verdict.NEW_TEST:
            earlier = await breakages.of_tests(workspace.database, checkout.project, breakage.span.tests, 1)
            for each in filter(reasons.is_lesson, earlier):
                if each.span.red.origin.session_id != call.session_id:
                    yield items.once_broken(each)


async def _failing(
    workspace: Workspace, checkout: Checkout, ahead: Extracted, call: Origin
) -> list[Breakage]:
    database, since = workspace.database, call.at
    checkout_id = await checkouts.checkout_id(database, checkout) or 0
    async with database.transaction(write=False):
        stored = await load_timeline(database, checkout_id, since, math.inf)
        open_breakages = await breakages.open_at(database, checkout_id, since, MOST_OPEN)
    timeline = CheckoutTimeline(
        {edit.id: edit for edit in (*ahead.edits, *stored.edits)}.values(),
        ({run.id: run for run in stored.runs} | ahead.runs).values(),
        stored.reverts,
    )
    known = {breakage.id: breakage for breakage in open_breakages}
    return [
        replace(known.get(each.id, each), span=each.span, found=each.found, repair=each.repair)
        for each in blame_since(timeline, open_breakages, since)[1]
        if each.span.latest.run_id in ahead.runs
    ]
