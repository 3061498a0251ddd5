"""Memory as the interface shows it: lines, ready to draw."""

from collections.abc import Iterable, Sequence

from anna_tui.memory.briefs import items
from anna_tui.memory.text import phrases
from anna_tui.model.briefs import BriefTrigger, Occasion
from anna_tui.model.findings import EditOutcome, Line, Page, Tone
from anna_tui.model.reviews import Review
from anna_tui.model.sessions import Session
from anna_tui.render import memory
from anna_tui.service.briefs.select import brief_for
from anna_tui.service.memory import queries
from anna_tui.service.memory.why import edits_behind
from anna_tui.service.projects.checkouts import memory_of
from anna_tui.service.projects.identity import place_of
from anna_tui.service.reports import attention, decisions
from anna_tui.service.reports import project as reports
from anna_tui.service.sessions import project_folder
from anna_tui.service.state.queries import state_page
from anna_tui.service.workspace import Workspace
from anna_tui.store.memory import edits


async def pane_page(workspace: Workspace, review: Review, tab: str) -> Page:
    """One tab of the memory pane beside the context of the reviewed session."""
    session = review.session
    if tab == "State":
        return await state_page(workspace, session.id)
    if tab == "Decisions":
        return await decisions.listing(workspace, memory_of(session), session_id=session.id)
    return await attention.at_a_glance(workspace, review)


async def record_page(workspace: Workspace, record_id: str) -> Page:
    """A breakage's chain, an edit's outcome, a task's edits, or a decision with its lineage."""
    if record_id.startswith("d-"):
        return await decisions.details(workspace, record_id)
    if record_id.startswith("b-"):
        chain = await queries.chain_of(workspace, await queries.find_breakage(workspace, record_id))
        return Page(list(memory.chain(chain)))
    if record_id.startswith("t-"):
        found = await edits.of_task(workspace.database, record_id)
    else:
        found = [await queries.find_edit(workspace, record_id)]
    return _edits_page(await queries.outcomes_of(workspace, found), "It made no edit.", diff_lines=2_000)


async def tried(workspace: Workspace, project: str, text: str) -> Page:
    matches = await queries.tried_before(workspace, project, text, 20)
    lines = [line for each in matches for line in (*memory.match(each), Line())]
    return _page(lines, "Nothing like that is on record.")


async def why(workspace: Workspace, project: str, place: str) -> Page:
    found = await edits_behind(workspace, project, place, 50)
    return _edits_page(found, f"No edit on record wrote {place}.", diff_lines=12)


async def recent_edits(workspace: Workspace, project: str, agent: str | None) -> Page:
    found = await queries.latest_edits(workspace, project, 200, agent=agent)
    return _edits_page(found, "No edits are on record.", diff_lines=0)


async def test_runs(workspace: Workspace, session: Session) -> Page:
    found = await queries.runs_of(workspace, session)
    return _page((line for run in reversed(found) for line in memory.run(run)), "It ran no tests.")


async def check_runs(workspace: Workspace, session: Session) -> Page:
    found = await queries.checks_of(workspace, session)
    return _page((line for run in reversed(found) for line in memory.run(run)), "It ran no checks.")


async def brief_previews(workspace: Workspace, project: str, session: Session | None, prompt: str) -> Page:
    """The briefs for a new session's start and for the prompt, and after this session's next compaction."""
    folder = session.folder if session else None
    if not folder or (await place_of(workspace.database, folder)).project.id != project:  # it may have moved
        folder = await project_folder(workspace, project)
    triggers = {"At the start of a new session": BriefTrigger(Occasion.START, "", "", folder)}
    if prompt:
        triggers["On that prompt"] = BriefTrigger(Occasion.PROMPT, "", "", folder, prompt)
    if session:
        triggers["After a compaction of this one"] = BriefTrigger(
            Occasion.COMPACTION, session.id, session.agent, folder
        )
    lines = []
    for title, trigger in triggers.items():
        brief = await brief_for(workspace, trigger)
        size = f": about {items.tokens_in(brief.text)} tokens" if brief else ": nothing"
        texts = brief.text.split("\n") if brief else []
        lines += [Line(title + size, Tone.HEADING), *(Line(f"  {text}") for text in texts), Line()]
    return Page(lines)


async def remarks_on(workspace: Workspace, session: Session, block_ids: Sequence[str]) -> list[Line]:
    """What memory knows about some blocks: how good a prediction's maker is, and what came of an edit."""
    claims = [c for c in await reports.predictions_of(workspace, session) if c.origin.block_id in block_ids]
    lines = [memory.prediction(c, await reports.record_before(workspace, session, c)) for c in claims]
    made = await edits.of_blocks(workspace.database, session.id, block_ids)
    for each in await queries.outcomes_of(workspace, made):
        lines.append(Line(f"{each.edit.file}: {phrases.consequences(each)}.", memory.outcome_tone(each.kind)))
    return lines


def _edits_page(outcomes: Sequence[EditOutcome], nothing: str, diff_lines: int) -> Page:
    lines = (line for each in outcomes for line in (*memory.edit_outcome(each, diff_lines), Line()))
    return _page(lines, nothing)


def _page(lines: Iterable[Line], nothing: str, summary: str = "") -> Page:
    return Page(list(lines) or [Line(nothing, Tone.DIM)], summary)
