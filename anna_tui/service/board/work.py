"""What a session has changed and cost. Each is worked out once, until the session moves on."""

from collections.abc import Iterator, Sequence

from cachetools import LRUCache
from msgspec.structs import astuple

from anna_tui.display import one_line
from anna_tui.jsonio import object_in
from anna_tui.model.board import FileSize, SessionWork, WorkOutcome
from anna_tui.model.checks import RunStatus
from anna_tui.model.money import Spending
from anna_tui.model.parts import Role
from anna_tui.model.reviews import FindingKind, Review
from anna_tui.model.sessions import Session
from anna_tui.service.costs import charges, spending
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import configured
from anna_tui.service.workspace import Workspace
from anna_tui.store import sessions, states

_KEPT, _LONGEST_WORDS = 2_000, 600


class WorkReader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._spent = LRUCache[tuple[str, int], Spending](_KEPT)
        self._work = LRUCache[str, tuple[int, SessionWork]](_KEPT)

    def known(self, session: Session) -> SessionWork | None:
        """What was last read of the session, which may since have moved on."""
        return found[1] if (found := self._work.get(session.id)) else None

    def is_current(self, session: Session) -> bool:
        return bool((found := self._work.get(session.id)) and found[0] == session.revision)

    async def read(self, session: Session) -> SessionWork:
        """The work of a session and its sub-agents, as its review has it."""
        review = await review_of(self._workspace, session)
        replies = await states.latest_messages(self._workspace.database, session.id, Role.ASSISTANT, 1)
        work = SessionWork(
            tuple(FileSize(file.path, file.added, file.removed) for file in review.files),
            _outcome_of(review),
            tuple(review.findings),
            await self.spending_of(await self.family_of(session)),
            one_line(_in_words(replies[0].content.text), _LONGEST_WORDS) if replies else "",
        )
        self._work[session.id] = session.revision, work
        return work

    async def family_of(self, session: Session) -> list[Session]:
        """The session, and then its sub-agents."""
        found = await sessions.descendants(self._workspace.database, session.id, self._workspace.clock())
        return [session, *(configured(self._workspace, each) for each in found)]

    async def spending_of(self, family: Sequence[Session]) -> Spending:
        parts = []
        for session in family:
            if (key := (session.id, session.revision)) not in self._spent:
                self._spent[key] = spending(await charges(self._workspace, session_id=session.id))
            parts.append(self._spent[key])
        return Spending(*map(sum, zip(*map(astuple, parts), strict=True)))


def _in_words(reply: str) -> str:
    """A reply in JSON, as a review by Codex is, reads better as its strings alone."""
    return " · ".join(_strings_in(object_in(reply))) or reply


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


def _outcome_of(review: Review) -> WorkOutcome:
    kinds = {finding.kind for finding in review.findings}
    if FindingKind.RED in kinds:
        return WorkOutcome.RED
    if FindingKind.UNTESTED in kinds:
        return WorkOutcome.UNTESTED
    results = {run.report.status for run in review.checks} - {RunStatus.UNKNOWN}
    return WorkOutcome.GREEN if results == {RunStatus.PASSED} else WorkOutcome.NONE
