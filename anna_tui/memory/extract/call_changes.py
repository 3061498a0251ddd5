"""Edits as steps show them. A call's text only says what kind each is, and what snapshots cannot see."""

from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.display import one_line
from anna_tui.memory.extract.worktree import in_checkout
from anna_tui.memory.text.diffs import is_within
from anna_tui.memory.text.hunks import narrowed
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.steps import CallSpan, Step, StepFile
from anna_tui.tools.call import ToolCall
from anna_tui.tools.checks.readers import runs_checks
from anna_tui.tools.edits.commands import changes_by_command
from anna_tui.tools.writes import is_reader

MOST_FILES = 50
"""The edits made of one step, besides those that its call names. More would crowd the rest out of blame."""
_WAYS = {"added": ChangeKind.CREATE, "deleted": ChangeKind.DELETE, "modified": ChangeKind.MODIFY}


class Observed(Struct, frozen=True):
    """A change, with the step that shows it and what the call's text had said of it."""

    change: Change
    step_id: str | None = None
    inferred: Change | None = None


class Places(Struct, frozen=True):
    """Where a checkout is, and all the folders that it has been in."""

    root: str
    others: Collection[str]

    def name_of(self, worktree: str, path: str) -> str | None:
        """What an edit calls a path of a worktree. None for a scratch file."""
        spelled = Change(f"{worktree}/{path}", ChangeKind.MODIFY, "")
        return next((each.file for each in in_checkout([spelled], self.root, self.others)), None)

    def files_of(self, step: Step, *, from_git: bool = False) -> dict[str, StepFile]:
        """A step's files by their names in edits: either those that git brought, or the others."""
        chosen = (file for file in step.files if file.is_from_git == from_git)
        return {name: file for file in chosen if (name := self.name_of(step.worktree, file.path))}

    def is_in_view(self, span: CallSpan, name: str) -> bool:
        """Whether a call's snapshots would have shown a change to this file or folder."""
        if not (sample := self.name_of(span.worktree, "_")):
            return False
        top = sample.removesuffix("_")
        if not name.startswith(top) or (path := name.removeprefix(top)).startswith(("/", "~", ".git/")):
            return False
        snapshots = filter(None, (span.before, span.after))
        return not any(each.omits(path) or each.omits(f"{path}/_") for each in snapshots)


class CallChanges:
    """Sets what a call's text says that it changed against its steps."""

    def __init__(self, call: ToolCall, inferred: Sequence[Change], places: Places) -> None:
        self._call, self._inferred, self._places = call, inferred, places
        self._by_command = changes_by_command(call.commands)

    @property
    def is_explained(self) -> bool:
        """Whether it runs nothing but commands whose effects are known, and so no script or generator."""
        return bool(self._by_command) and all(
            each.changes
            or each.command.program == "git"
            or is_reader(each.command)
            or runs_checks([each.command])
            for each in self._by_command
        )

    def names(self, file: str) -> bool:
        return self._inferred_for(file) is not None

    def in_step(self, step: Step, own: Collection[str]) -> Iterator[Observed]:
        """Its changes to those files of a step that it names, or that are its `own`."""
        is_shared = sum(not call.is_background for call in step.calls) > 1
        is_explained, room = self.is_explained, MOST_FILES
        install = next((each for each in self._inferred if each.way is ChangeKind.DEPENDENCY), None)
        for name, file in self._places.files_of(step).items():
            inferred = self._inferred_for(name) or (install if is_explained and name in own else None)
            is_by_product = is_explained and not (file.diff or file.is_cut)  # such as a test run's cache
            if not inferred and (name not in own or is_by_product):
                continue
            is_named = inferred is not None and inferred.file == name
            if not is_named and (room := room - 1) < 0:
                continue
            inferred = inferred and replace(inferred, file=name)
            # Of two calls that changed one file, only their texts tell which lines were whose.
            has_own_lines = is_shared and is_named and inferred and not inferred.diff.startswith("$")
            if inferred and (has_own_lines or inferred.way in (ChangeKind.MOVE, ChangeKind.DEPENDENCY)):
                yield Observed(inferred, step.id, inferred)
            else:
                yield Observed(self._change(name, file, inferred, is_explained), step.id, inferred)

    def unseen(self, span: CallSpan, steps: Sequence[Step]) -> Iterator[Observed]:
        """The inferred changes that stand although no step shows them."""
        edited = [name for step in steps for name in self._places.files_of(step)]
        brought = {name: step.id for step in steps for name in self._places.files_of(step, from_git=True)}
        for change in self._inferred:
            # Such as `git revert`, which moves HEAD as a pull does.
            step_id = next((id for name, id in brought.items() if _covers(change, name)), None)
            if not any(_covers(change, name) for name in edited) and (
                step_id
                or change.way is ChangeKind.DEPENDENCY
                or not self._places.is_in_view(span, change.file)
                or self._is_put_back(change)
            ):
                yield Observed(change, step_id, change)

    def _change(self, name: str, file: StepFile, inferred: Change | None, is_explained: bool) -> Change:
        change = change_of(name, file)
        if inferred and (
            inferred.way is ChangeKind.RESTORE or (inferred.way is ChangeKind.FORMAT and is_explained)
        ):
            change = replace(change, way=inferred.way)
        typed = inferred.diff if inferred else f"$ {one_line(self._call.script or self._call.tool, 300)}"
        return change if change.diff else replace(change, diff=typed)

    def _inferred_for(self, file: str) -> Change | None:
        covering = [change for change in self._inferred if _covers(change, file)]
        return max(covering, key=lambda change: change.file == file, default=None)

    def _is_put_back(self, change: Change) -> bool:
        """Whether a check ran on the change, and a later command of the call took it out again."""
        places = self._places
        writers = [
            place
            for place, each in enumerate(self._by_command)
            if any(_covers(c, change.file) for c in in_checkout(each.changes, places.root, places.others))
        ]
        return len(writers) > 1 and runs_checks(self._call.commands[writers[0] : writers[-1]])


def change_of(name: str, file: StepFile) -> Change:
    return Change(name, _WAYS[file.status], narrowed(file.diff))


def _covers(change: Change, file: str) -> bool:
    """Whether a change is to the file, or to a folder or a pattern that holds it."""
    return is_within(file, change.file) or ("*" in change.file and fnmatchcase(file, change.file))
