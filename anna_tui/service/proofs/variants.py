"""States that never were: the red one without a step, and one state's code with another's tests."""

from collections.abc import Iterable

from anna_tui.model.checks import Failure
from anna_tui.model.snapshots import LINK_MODE, TreeEntry
from anna_tui.snapshots.merges import merge
from anna_tui.snapshots.store import ObjectStore


def without_step(store: ObjectStore, tree: str, before: str, after: str) -> str | None:
    """A tree without the changes between two earlier ones. None if later work overlaps them."""
    now = store.entries(tree)
    entries: dict[str, TreeEntry | None] = {}
    for change in store.compare(before, after):
        ours = now.get(change.path)
        if ours in (change.after, change.before):
            entries[change.path] = change.before
        elif ours and change.before and change.after and ours.mode != LINK_MODE:
            content = merge(*(store.read(each.blob) for each in (change.after, ours, change.before))).content
            if content is None:
                return None
            entries[change.path] = TreeEntry(ours.mode, store.write(content))
        else:
            return None
    return store.with_entries(tree, entries)


def with_files_of(store: ObjectStore, tree: str, other: str, paths: Iterable[str]) -> str:
    entries = store.entries(other)
    return store.with_entries(tree, {path: entries.get(path) for path in paths})


def has_test(store: ObjectStore, tree: str, failure: Failure) -> bool:
    """Whether the failure's file spells the test's name."""
    if not (failure.title and failure.file and store.has(tree)):
        return False
    source = (store.read_file(tree, failure.file) or b"").decode(errors="replace")
    return any(not (rest[:1].isalnum() or rest[:1] == "_") for rest in source.split(failure.title)[1:])
