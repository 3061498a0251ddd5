"""Shares out the files of a session's steps: among the calls that made them, and to whoever else did."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.memory.extract.call_changes import MOST_FILES, CallChanges, Observed, Places, change_of
from anna_tui.memory.extract.cursor import ExtractorState
from anna_tui.memory.extract.worktree import in_checkout
from anna_tui.memory.text.diffs import Diff, distinctive
from anna_tui.memory.text.ids import short_id
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.memory import Edit, NonAgent, Origin
from anna_tui.model.steps import Actor, Call, CallSpan, Step
from anna_tui.tools.call import ToolCall, read_call
from anna_tui.tools.edits.detect import intended_changes

_MOST_GROUPS = 20


class StepRecord(Struct, frozen=True):
    """What snapshots say of a stretch of one session. It is empty for an imported one."""

    session_id: str = ""
    steps: Sequence[Step] = ()
    spans: dict[tuple[str, str], CallSpan] = {}
    """Those of the stretch's calls and of all the calls in its steps, by session and call id."""
    until: float = 0
    """The time of the latest snapshot that it knows of."""

    def span_of(self, call: Call) -> CallSpan | None:
        return self.spans.get((call.session_id, call.id))


class StepReader:
    def __init__(self, state: ExtractorState, record: StepRecord, places: Places) -> None:
        self._state, self._record, self._places = state, record, places

    def edits_by_others(self) -> Iterator[Edit]:
        """Moves on to the record's end, and gives the new edits that no call is known to have made."""
        state = self._state
        for step in self._record.steps:
            if step.at > state.watched_until and step.session_id == self._record.session_id:
                if step.git_action and all(call.is_background for call in step.calls):
                    state.pulls.append(step.began)
                yield from islice(self._edits_by_others(step), MOST_FILES)
        state.watched_until = max(state.watched_until, self._record.until)

    def changes_of(self, call_id: str, at: float, call: ToolCall, inferred: list[Change]) -> list[Observed]:
        """What a call changed: as its steps show, or else as it was inferred."""
        as_inferred = [Observed(change, None, change) for change in inferred]
        if not (span := self._record.spans.get((self._record.session_id, call_id))):
            return as_inferred
        self._note_pulls_before(span)
        own = Call(span.call.session_id, span.call.id)
        steps = [step for step in self._record.steps if own in step.calls and step.at > span.began]
        if not (span.before and span.after) or any(step.is_uncertain for step in steps):
            return as_inferred
        if any(change.way in (ChangeKind.STASH, ChangeKind.UNSTASH) for change in inferred):
            return [replace(each, step_id=steps[0].id if steps else None) for each in as_inferred]
        changes = CallChanges(call, inferred, self._places)
        brought = (name for step in steps for name in self._places.files_of(step, from_git=True))
        if not all(map(changes.names, brought)):
            self._note_merge(at)
        found = [each for step in steps for each in self._in_step(step, span, changes)]
        return [*found, *changes.unseen(span, steps)]

    def _in_step(self, step: Step, span: CallSpan, changes: CallChanges) -> list[Observed]:
        taken, files = self._state.taken, self._places.files_of(step)
        own = {name for name, file in files.items() if _names(span, file.path)}
        if span.files is None:
            own = self._left_over(step, changes) - {*taken.get(step.id, ())}
        found = list(changes.in_step(step, own))
        if len(step.calls) > 1:
            taken[step.id] = [*taken.get(step.id, ()), *own, *(each.change.file for each in found)]
            if len(taken) > _MOST_GROUPS:
                del taken[next(iter(taken))]
        return found

    def _left_over(self, step: Step, changes: CallChanges) -> set[str]:
        """The files that no other call accounts for, if this is the likeliest to have made them."""
        spans = [
            span for call in step.calls if not call.is_background if (span := self._record.span_of(call))
        ]
        free = [span.call for span in spans if span.files is None]
        if free[0].session_id != self._record.session_id:
            return set()
        rivals = [rival for call in free if (rival := self._waiting(call))]
        if rivals and changes.is_explained:
            return set()
        return {
            name
            for name, file in self._places.files_of(step).items()
            if not any(_names(span, file.path) for span in spans)
            if not any(rival.names(name) for rival in rivals)
        }

    def _waiting(self, call: Call) -> CallChanges | None:
        """What a call of this session means to change, if its result is still to come."""
        if call.session_id != self._record.session_id or not (pending := self._state.waiting.get(call.id)):
            return None
        tool_call, places = read_call(pending.tool, pending.arguments, pending.folder), self._places
        intended = in_checkout(intended_changes(tool_call), places.root, places.others)
        return CallChanges(tool_call, intended, places)

    def _edits_by_others(self, step: Step) -> Iterator[Edit]:
        spans = [span for call in step.calls if (span := self._record.span_of(call))]
        if step.by is not Actor.AGENT:
            author = NonAgent(step.by)
        elif all(call.is_background for call in step.calls):
            if any(not span.after and (span.ended or step.at) > step.began for span in spans):
                return  # it holds what the call did before it returned, and that is inferred
            author, spans = NonAgent.UNATTRIBUTED, []
        elif spans and all(span.files is not None for span in spans):
            author = NonAgent.OUTSIDE  # of any file that changed while a tool was editing another
        else:
            return
        # It comes before the call whose snapshot noticed it, although that call's block is older.
        origin = Origin(step.began, step.session_id, -1, "", None, 0, author, "")
        for name, file in self._places.files_of(step).items():
            if not any(_names(span, file.path) for span in spans):
                id, change = short_id("e", step.id, file.path), change_of(name, file)
                yield Edit(id, origin, None, change, step.summary, step.reverts, step.id)

    def _note_pulls_before(self, span: CallSpan) -> None:
        pulls = self._state.pulls
        while pulls and pulls[0] < span.began:
            self._note_merge(pulls.pop(0))

    def _note_merge(self, at: float) -> None:
        backdrop = self._state.backdrop
        self._state.backdrop = replace(backdrop, merged_at=max(backdrop.merged_at, at))


def is_accounted_for(outside: Edit, inferred: Sequence[Edit]) -> bool:
    """Whether the edits that were inferred for a file can have written all that a step shows in it."""
    diffs = [Diff(edit.change) for edit in inferred]
    return not all(diff.added or diff.removed for diff in diffs) or all(
        any(diff.fit(line, set()) for diff in diffs) for line in distinctive(Diff(outside.change).added)
    )


def _names(span: CallSpan, path: str) -> bool:
    """Whether the call's tool was given this file. On some file systems, it may spell it in another case."""
    return path.casefold() in map(str.casefold, span.files or ())
