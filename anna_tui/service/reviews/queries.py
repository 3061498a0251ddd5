"""Gathers a session's record, and reviews it."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from anna_tui.memory.reviews.files import net_files, own_files, shared_paths
from anna_tui.memory.reviews.findings import Closing, findings_in, in_order
from anna_tui.memory.reviews.rules import broken_rules
from anna_tui.memory.reviews.steps import WorkRecord, latest_runs, path_in, review_steps
from anna_tui.memory.text.diffs import is_test_file
from anna_tui.model.memory import Origin
from anna_tui.model.parts import Kind, Role
from anna_tui.model.reviews import Finding, NetFile, Review, ReviewStep
from anna_tui.model.sessions import Session
from anna_tui.model.snapshots import SnapshotFailure, SnapshotGone
from anna_tui.service.derive.registry import derive
from anna_tui.service.projects.checkouts import checkout_of, memory_of
from anna_tui.service.reviews.net_diffs import exact_files
from anna_tui.service.reviews.rules import ForbiddenCalls, terms_of
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps.queries import gaps_of, steps_of
from anna_tui.service.workspace import Workspace
from anna_tui.store import reviews, states
from anna_tui.store.memory import breakages, edits, runs, tasks
from anna_tui.store.steps import spans

_ALL = -1


async def review_of(workspace: Workspace, session: Session) -> Review:
    """The work of a session and its sub-agents, with memory brought up to date."""
    await derive(workspace, project=memory_of(session), only="memory")
    return await Reviewer(workspace).review(session)


class Reviewer:
    """Reviews a session as memory has it, again and again. Only a record that has changed costs much."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._latest: tuple[object, Review] | None = None
        self._forbidden: ForbiddenCalls | None = None

    async def review(self, session: Session) -> Review:
        workspace = self._workspace
        record, closing = await _record_of(workspace, session), await _closing_of(workspace, session)
        basis = session.id, record, closing
        if not self._latest or self._latest[0] != basis:
            self._latest = basis, await _worked_out(workspace, session, record, closing)
        review = self._latest[1]
        findings = in_order([*review.findings, *await self._broken_rules(session, review)])
        return replace(review, session=session, findings=findings, gaps=await gaps_of(workspace, session.id))

    async def _broken_rules(self, session: Session, review: Review) -> list[Finding]:
        if not (terms := await terms_of(self._workspace, session)):
            return []
        if not self._forbidden or self._forbidden.basis != (session.id, terms):
            self._forbidden = ForbiddenCalls(self._workspace, session, terms)
        return list(broken_rules(terms, await self._forbidden.so_far(), review.steps, review.files))


async def _worked_out(
    workspace: Workspace, session: Session, record: WorkRecord, closing: Closing | None
) -> Review:
    steps = await asyncio.to_thread(review_steps, record)
    files = await asyncio.to_thread(_files_of, workspace, record.root, steps)
    has_tests = await _has_tests(workspace, session, record)
    findings = await asyncio.to_thread(findings_in, record, steps, files, closing, has_tests=has_tests)
    return Review(session, findings, files, steps, latest_runs(record.runs), [], record.breakages)


async def _record_of(workspace: Workspace, session: Session) -> WorkRecord:
    database, project = workspace.database, memory_of(session)
    family = await reviews.family_of(database, session.id)
    made = [e for id in family for e in (await edits.latest(database, project, _ALL, session_id=id))[::-1]]
    ran = [run for id in family for run in await runs.latest_of(database, id, _ALL, None) if not run.stashed]
    steps, root = await steps_of(workspace, session.id), checkout_of(session).root
    worktrees = [step.worktree for step in steps]
    seen = await breakages.by_ids(database, await reviews.breakages_during(database, project, session.id))
    return WorkRecord(
        session.agent,
        root if root in worktrees else next(iter(worktrees), root),  # the session may spell it with a link
        steps,
        [span for id in family for span in await spans.of_session(database, id)],
        sorted(made, key=lambda edit: edit.origin),
        await tasks.by_ids(database, {edit.task_id for edit in made}),
        sorted(ran, key=lambda run: run.origin),
        [
            each
            for each in sorted(seen.values(), key=lambda each: each.span.red.origin)
            if any(run.origin.session_id in family for run in (each.span.red, *each.span.still_red))
        ],
    )


def _files_of(workspace: Workspace, root: str, steps: list[ReviewStep]) -> list[NetFile]:
    """Exact diffs where snapshots cover all of a file's changes and are still kept. It blocks."""
    files: dict[str, NetFile | None] = {file.path: file for file in net_files(steps)}
    numbers: dict[str, list[int]] = {}
    for step, file in own_files(steps):
        numbers.setdefault(file.path, []).append(step.number)
    recorded = [(each.step, each.is_own) for each in steps if each.step]
    for project, worktree in {(step.project, step.worktree) for step, _ in recorded}:
        here = [(step, is_own) for step, is_own in recorded if step.worktree == worktree]
        with suppress(SnapshotGone, SnapshotFailure):
            for name, net in exact_files(object_store(workspace, project), here).items():
                own = tuple(numbers.get(path := path_in(worktree, name, root), ()))
                if own and all(steps[number - 1].step for number in own):
                    files[path] = net and replace(net, change=replace(net.change, file=path), steps=own)
    shared = shared_paths(steps)
    return [replace(net, is_shared=path in shared) for path in sorted(files) if (net := files[path])]


async def _closing_of(workspace: Workspace, session: Session) -> Closing | None:
    for last in await states.latest_blocks(workspace.database, session.id, 1):
        if last.kind is Kind.MESSAGE and last.role is Role.ASSISTANT:
            place = last.at, session.id, last.number, last.id, None, session.turns
            return Closing(Origin(*place, session.agent, session.model or ""), last.content.text)
    return None


async def _has_tests(workspace: Workspace, session: Session, record: WorkRecord) -> bool:
    end = max([session.last_active, *(run.origin.at for run in record.runs)])
    if await reviews.ran_tests_by(workspace.database, memory_of(session), end):
        return True
    paths = [edit.file for edit in record.edits]
    for step in record.steps[-1:]:
        with suppress(SnapshotGone, SnapshotFailure):
            paths += await asyncio.to_thread(object_store(workspace, step.project).entries, step.after.tree)
    return any(map(is_test_file, paths))
