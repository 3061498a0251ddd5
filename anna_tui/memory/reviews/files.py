"""The net change to each file, pieced together from the steps' own diffs."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct

from anna_tui.memory.reviews.hunks import Excerpt, absorb, diff_of
from anna_tui.memory.text.diffs import is_within
from anna_tui.model.changes import Change, ChangeKind
from anna_tui.model.reviews import FileDiff, NetFile, ReviewStep

_PASSING = (ChangeKind.FORMAT, ChangeKind.STASH, ChangeKind.UNSTASH)


class _History(Struct):
    first: ChangeKind
    is_gone: bool = False
    is_cut: bool = False
    excerpts: list[Excerpt] = []
    commands: list[str] = []
    """What changed it in ways that are not known."""
    steps: list[int] = []

    @property
    def is_new(self) -> bool:
        return self.first is ChangeKind.CREATE

    def add(self, number: int, file: FileDiff) -> None:
        change = file.change
        self.steps.append(number)
        self.is_cut |= file.is_cut
        was_gone, self.is_gone = self.is_gone, change.way is ChangeKind.DELETE
        if change.diff.startswith("$"):
            self.commands.append(change.diff)
        elif change.way is ChangeKind.DEPENDENCY:
            self.excerpts.append(Excerpt("", change.removed, change.added))
        elif change.way in (ChangeKind.CREATE, ChangeKind.WRITE) and not change.removed:
            before = [line for each in self.excerpts for line in each.before]
            self.excerpts, self.commands = [Excerpt("", before if was_gone else [], change.added)], []
        else:
            absorb(self.excerpts, change.diff)

    def net(self, path: str) -> NetFile | None:
        diff = "\n".join(filter(None, [diff_of(self.excerpts), *dict.fromkeys(self.commands)]))
        is_as_it_was = self.excerpts and not (diff or self.is_cut or self.is_new or self.is_gone)
        is_scratch = self.is_gone and self.first in (ChangeKind.CREATE, ChangeKind.WRITE)
        if is_as_it_was or is_scratch:
            return None
        way = ChangeKind.CREATE if self.is_new else ChangeKind.DELETE if self.is_gone else ChangeKind.MODIFY
        return NetFile(Change(path, way, diff), self.is_cut, steps=tuple(dict.fromkeys(self.steps)))


def net_files(steps: Sequence[ReviewStep]) -> list[NetFile]:
    """What the agent's steps add up to, by path. What they did and took back is left out."""
    histories: dict[str, _History] = {}
    changes = list(own_files(steps))
    targets = _targets_of_moves(changes)
    for index, (step, file) in enumerate(changes):
        if (target := targets.get(index)) and _move_new_files(histories, file.path, target):
            continue
        if file.status == "deleted" and (inside := [p for p in histories if is_within(p, file.path)]):
            paths = inside
        else:
            paths = [file.path]
        for path in paths:
            histories.setdefault(path, _History(file.change.way)).add(step.number, file)
    return [net for path in sorted(histories) if (net := histories[path].net(path))]


def _targets_of_moves(changes: Sequence[tuple[ReviewStep, FileDiff]]) -> dict[int, str]:
    """Where each source of a move went, by its index. A call lists a source just before its target."""
    targets: dict[int, str] = {}
    for index, ((step, source), (next_step, target)) in enumerate(pairwise(changes)):
        is_pair = step is next_step and source.change.way is target.change.way is ChangeKind.MOVE
        if is_pair and index - 1 not in targets:
            targets[index] = target.path
    return targets


def _move_new_files(histories: dict[str, _History], source: str, target: str) -> bool:
    """Renames the files that the session made, and says whether the source was one and so left no trace."""
    made = [path for path, history in histories.items() if history.is_new and is_within(path, source)]
    for path in made:
        histories[target + path.removeprefix(source)] = histories.pop(path)
    return source in made


def own_files(steps: Sequence[ReviewStep]) -> Iterable[tuple[ReviewStep, FileDiff]]:
    """The agent's changes in order, without those that git is known to have thrown away."""
    discarded = {id for step in steps if not step.step for edit in step.edits for id in edit.undoes}
    for step in steps:
        if step.step:
            yield from ((step, file) for file in step.files if step.is_own and not file.is_from_git)
            continue
        for edit, file in zip(step.edits, step.files, strict=True):
            if not (edit.id in discarded or edit.undoes or edit.change.way in _PASSING):
                yield step, file


def shared_paths(steps: Sequence[ReviewStep]) -> set[str]:
    """The files that someone other than the agent changed."""
    return {file.path for step in steps for file in step.files if file.is_from_git or not step.is_own}
