"""A session's own row, brought up to date with the steps that were just recorded."""

from collections.abc import Sequence

from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.machine.repositories import branch_at
from anna_tui.model.ranges import BlockRanges
from anna_tui.model.sessions import Session, is_ahead
from anna_tui.model.turns import ContextDelta, Source
from anna_tui.redact import redact
from anna_tui.service.projects.identity import register
from anna_tui.service.recording.limits import with_limits
from anna_tui.service.recording.session_buffer import SessionBuffer
from anna_tui.service.recording.titles import title_of
from anna_tui.service.workspace import Workspace


async def updated_session(
    workspace: Workspace,
    session: Session | None,
    steps: Sequence[ContextDelta],
    buffer: SessionBuffer,
    head: BlockRanges | None,
    source: Source,
) -> Session:
    """The session after the steps. Its project is registered within the caller's transaction."""
    if session and is_ahead(session.last_active, workspace.clock()):
        session = replace(session, last_active=steps[-1].at)
    model_before = session.model if session else None
    session = _summed_up(session, steps, buffer, head)
    session = with_limits(session, steps, buffer, model_before, workspace.launched)
    if session.folder and not session.project:
        place = await register(workspace.database, session.folder, session.last_active)
        session = replace(session, project=place.project.id, root=place.root)
    return replace(session, branch=_branch(session, steps[-1].session.branch, source))


def _branch(session: Session, stated: str | None, source: Source) -> str | None:
    """A request names no branch. But it was made just now, so the disk shows it."""
    if source is Source.WIRE and session.root:
        return branch_at(session.root) or session.branch
    return one_line(stated) if stated else session.branch


def _summed_up(
    session: Session | None, steps: Sequence[ContextDelta], buffer: SessionBuffer, head: BlockRanges | None
) -> Session:
    facts, first_at, last_at = steps[-1].session, steps[0].at, steps[-1].at
    session = session or Session(facts.id, facts.agent, facts.provider, first_at, last_at)
    session = replace(
        session,
        started=min(session.started, first_at),
        last_active=max(session.last_active, last_at),
        parent_id=session.parent_id or facts.parent_id,
        model=buffer.last.model if buffer.last else facts.model or session.model,
        folder=session.folder or facts.folder,
        title=one_line(redact(facts.title)) if facts.title else session.title,
        turns=len(buffer.turns),
        head=session.head if head is None else head,
        revision=session.revision + 1,
    )
    if not facts.title:
        session = replace(session, title=title_of(session, buffer.blocks.values(), buffer.turns.values()))
    return _with_size(session, buffer)


def _with_size(session: Session, buffer: SessionBuffer) -> Session:
    last = buffer.last
    if not last or not last.usage:
        counted = sum(buffer.blocks[number].size.counted for number in session.head)
        return replace(session, context_tokens=(last.predicted_tokens if last else None) or counted)
    session = replace(session, context_tokens=last.usage.prompt_tokens)
    if last.source is Source.WIRE and (
        characters := sum(buffer.blocks[n].size.characters for n in last.context)
    ):
        return replace(session, tokens_per_character=last.usage.prompt_tokens / characters)
    return session
