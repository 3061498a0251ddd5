"""Holds a project's recorded calls against an enforcement."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence

from anna_tui.memory.rules.breaches import breach_by, is_protected
from anna_tui.memory.rules.globs import fixed_start
from anna_tui.memory.rules.turns import TurnLedger
from anna_tui.model.blocks import Activity, StoredBlock
from anna_tui.model.decisions import Enforcement
from anna_tui.model.enforcement import Breach, Clause, PastBreach, RulePreview
from anna_tui.model.parts import Kind, Role
from anna_tui.model.sessions import Session
from anna_tui.service.enforcement.files import DiskFiles
from anna_tui.service.projects.checkouts import checkout_of, memory_of
from anna_tui.service.sessions import project_folder
from anna_tui.service.workspace import Workspace
from anna_tui.store import blocks, projects, sessions
from anna_tui.tools.call import ToolCall, read_call
from anna_tui.tools.outcome import ToolResult, read_stored_result
from anna_tui.tools.paths import absolute, without_tilde
from anna_tui.wire.stored_json import arguments_in, raw_json

_ALL = -1

_SessionBlock = tuple[Session, StoredBlock]


async def preview(workspace: Workspace, project: str, enforcement: Enforcement) -> RulePreview:
    """What it would have refused. Folders and patterns stand for the files that are in them now."""
    database, folder = workspace.database, await project_folder(workspace, project)
    everyone = await sessions.newest_first(database, workspace.clock())
    own = {each.id: each for each in reversed(everyone) if memory_of(each) == project}
    roots = (checkout_of(each).root for each in own.values())
    files = _PastFiles([folder, *roots, *await projects.worktrees(database, project)], folder)
    families: dict[str, list[Session]] = {}
    for session in own.values():
        families.setdefault(session.parent_id if session.parent_id in own else session.id, []).append(session)
    replay = _Replay(enforcement, files)
    kinds = (Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.MESSAGE) if enforcement.require else (Kind.TOOL_CALL,)
    for main_id, family in families.items():
        found = [(s, b) for s in family for b in await blocks.texts_from(database, s.id, 0, kinds, _ALL)]
        await asyncio.to_thread(replay.play, main_id, sorted(found, key=lambda each: each[1].at))
    unmatched = await asyncio.to_thread(list, _unmatched(enforcement.protect, folder, files))
    breaches = sorted(replay.breaches, key=lambda each: each.at, reverse=True)
    return RulePreview(enforcement, len(families), replay.calls, replay.turns_with_edits, breaches, unmatched)


def stored_call(block: StoredBlock, session: Session) -> ToolCall:
    folder = absolute(block.features.shell_folder or session.folder or "", checkout_of(session).root)
    return read_call(block.tool, arguments_in(raw_json(block.content)), folder)


def stored_result(block: StoredBlock) -> ToolResult:
    return read_stored_result(block.content.text, raw_json(block.content))


class _PastFiles(DiskFiles):
    """The history may be from another machine, with another home."""

    def __init__(self, tops: Iterable[str], folder: str) -> None:
        super().__init__(tops)
        self._folder = folder

    def places_of(self, path: str) -> list[str]:
        return super().places_of(without_tilde(path, self._folder))


class _Replay:
    def __init__(self, enforcement: Enforcement, files: DiskFiles) -> None:
        self.breaches: list[PastBreach] = []
        self.calls = self.turns_with_edits = 0
        self._enforcement, self._files = enforcement, files
        self._seen: set[tuple[str | None, int]] = set()

    def play(self, main_id: str, found: Sequence[_SessionBlock]) -> None:
        """Plays a session with its sub-agents. A turn ends at the last reply before a prompt."""
        turn, reply = TurnLedger(0), None
        waiting: dict[str | None, ToolCall] = {}
        for number, (session, block) in enumerate(found):
            is_main = session.id == main_id
            if block.kind is Kind.TOOL_CALL:
                reply = None if is_main else reply
                if call := self._check(session, block):
                    waiting[block.call_id] = call
            elif block.kind is Kind.TOOL_RESULT:
                if call := waiting.pop(block.call_id, None):
                    turn.note_call(call, stored_result(block), number, self._enforcement.require, self._files)
            elif is_main and block.role is Role.ASSISTANT:
                reply = block
            elif is_main and block.role is Role.USER:
                self._end(turn, main_id, reply)
                turn, reply = TurnLedger(number), None
        self._end(turn, main_id, reply)

    def _check(self, session: Session, block: StoredBlock) -> ToolCall | None:
        """Counts a call, and returns it if it can matter. A resumed session repeats its forerunner's."""
        if (key := (block.call_id, hash(block.content.text))) in self._seen:
            return None
        self._seen.add(key)
        self.calls += 1
        if block.features.activity is Activity.READ and not block.features.command_name:
            return None
        call = stored_call(block, session)
        if breach := breach_by(call, self._enforcement, self._files):
            self.breaches.append(PastBreach(breach, session.id, block.id, block.call_id, block.at))
        return call

    def _end(self, turn: TurnLedger, session_id: str, reply: StoredBlock | None) -> None:
        if not (reply and turn.has_edits):
            return
        self.turns_with_edits += 1
        for pattern in self._enforcement.require:
            if shortfall := turn.shortfall(pattern):
                breach = Breach(Clause.REQUIRE, pattern, shortfall)
                self.breaches.append(PastBreach(breach, session_id, reply.id, None, reply.at))
                return


def _unmatched(globs: Iterable[str], folder: str, files: DiskFiles) -> Iterator[str]:
    for glob in globs:
        start = fixed_start(glob)
        folders = [f"{folder}/{start}".rstrip("/"), *([f"/{start}"] if start and glob[0] == "/" else [])]
        named = files.matches_of(f"{folder}/{glob}")  # such as `dist`, which a search leaves out
        places = (
            place for each in folders for file in files.files_in(each) for place in files.places_of(file)
        )
        if not (any(named) or any(is_protected(place, glob) for place in places)):
            yield glob
