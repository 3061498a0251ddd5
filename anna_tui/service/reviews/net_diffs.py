"""The exact net change to each file, from the snapshots around the agent's steps."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.memory.reviews.steps import WAYS
from anna_tui.model.changes import Change
from anna_tui.model.reviews import NetFile
from anna_tui.model.snapshots import TreeChange, TreeEntry
from anna_tui.model.steps import Step
from anna_tui.redact import encodable, redact
from anna_tui.redact.exposure import exposure_of_file
from anna_tui.snapshots.merges import merge
from anna_tui.snapshots.store import ObjectStore

_FILE_CHARACTERS, _ALL_CHARACTERS = 200_000, 2_000_000


class _Stretch(Struct):
    """Steps that follow each other without a break, so that one comparison covers them."""

    first: Step
    last: Step
    is_own: bool


def exact_files(store: ObjectStore, steps: Sequence[tuple[Step, bool]]) -> dict[str, NetFile | None]:
    """The net change of one worktree's steps, each of which is the agent's own or not. It blocks.

    A file that is as it was has None. One whose changes cannot be parted from those of others is missing.
    """
    nets = _net_changes(store, steps)
    changes = [change for change in nets if change.before != change.after]
    files: dict[str, NetFile | None] = {encodable(change.path): None for change in nets}
    diffs, room = store.diffs(changes, _FILE_CHARACTERS * 8), _ALL_CHARACTERS
    for change in sorted(changes, key=lambda change: len(diffs[change.path])):
        path, diff = encodable(change.path), diffs[change.path]
        is_cut = len(diff) > min(room, _FILE_CHARACTERS)
        diff = "" if is_cut else redact(diff, exposure_of_file(path))
        files[path] = NetFile(Change(path, WAYS[change.status], diff), is_cut, is_exact=True)
        room -= len(diff)
    return files


def _net_changes(store: ObjectStore, steps: Sequence[tuple[Step, bool]]) -> list[TreeChange]:
    nets: dict[str, TreeChange | None] = {}
    moved: set[str] = set()  # by git since the agent changed them: its work may be on another branch now
    for stretch in _stretches(steps):
        from_git = {file.path for file in stretch.first.files if file.is_from_git}
        for change in store.changes(stretch.first.before, stretch.last.after):
            path, net = change.path, nets.get(change.path)
            if encodable(path) in from_git:
                moved |= {path} & nets.keys()
            elif not stretch.is_own:
                if net and path not in moved:
                    nets[path] = _rebased(store, net, change.after)
            elif path not in nets:
                nets[path] = change
            elif net and path not in moved and (net := _rebased(store, net, change.before)):
                nets[path] = replace(net, after=change.after)
            else:
                nets[path] = None
    return list(filter(None, nets.values()))


def _stretches(steps: Sequence[tuple[Step, bool]]) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    for step, is_own in steps:
        last = stretches[-1] if stretches else None
        is_plain = last and last.is_own == is_own and not (step.git_action or last.first.git_action)
        if last and is_plain and last.last.after.tree == step.before.tree:
            last.last = step
        else:
            stretches.append(_Stretch(step, step, is_own))
    return stretches


def _rebased(store: ObjectStore, net: TreeChange, now: TreeEntry | None) -> TreeChange | None:
    """The net change once someone else has made the file `now`: both sides get what they did."""
    if now == net.after:
        return net
    if net.before in (now, net.after):
        return replace(net, before=now, after=now)
    if not (net.before and net.after and now):
        return None
    blobs = store.read_many({net.before.blob, net.after.blob, now.blob})
    content = merge(blobs[net.after.blob], blobs[net.before.blob], blobs[now.blob]).content
    if content is None:
        return None
    return replace(net, before=replace(net.before, blob=store.write(content)), after=now)
