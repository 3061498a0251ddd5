"""Reads trees and blobs from git's output."""

import io
import re
from collections.abc import Collection, Sequence

from anna_tui.model.snapshots import FILE_MODE, TreeChange, TreeEntry
from anna_tui.regexes import Regex
from anna_tui.snapshots.git import Git

_FILE_HEADER = Regex(rb"^diff --git a/(\d++) b/\d++\n", re.MULTILINE)


def entries(git: Git, tree: str) -> dict[str, TreeEntry]:
    found = {}
    for line in git.fields("ls-tree", "-r", "-z", tree):
        details, _, path = line.partition("\t")
        mode, _, blob = details.split()
        found[path] = TreeEntry(mode, blob)
    return found


def compare(git: Git, before: str, after: str) -> list[TreeChange]:
    fields, changes = git.fields("diff-tree", "-r", "-z", "--no-renames", before, after), []
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, status = details.removeprefix(":").split()
        old = None if status == "A" else TreeEntry(old_mode, old_blob)
        new = None if status == "D" else TreeEntry(new_mode, new_blob)
        changes.append(TreeChange(path, old, new))
    return changes


def renames(git: Git, before: str, after: str) -> dict[str, str]:
    options = ("-r", "-z", "--name-status", "--find-renames", "--no-rename-empty", "--diff-filter=R")
    fields = git.fields("diff-tree", *options, before, after)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def blobs(git: Git, ids: Collection[str]) -> dict[str, bytes]:
    output = io.BytesIO(git.run("cat-file", "--batch", given="".join(f"{each}\n" for each in ids).encode()))
    found = {}
    for each in ids:
        match output.readline().split():
            case [_, b"blob", size]:
                found[each] = output.read(int(size))
                output.readline()
            case _:  # a batch does not say whether it is missing or damaged, and this does
                found[each] = git.run("cat-file", "blob", each)
    return found


def hunks(git: Git, changes: Sequence[TreeChange]) -> list[bytes]:
    """Each change's hunks. The files are compared under numbers, so that no name has to be unquoted."""
    sides = [each.before for each in changes], [each.after for each in changes]
    listings = (
        "".join(f"{FILE_MODE} blob {entry.blob}\t{number}\n" for number, entry in enumerate(side) if entry)
        for side in sides
    )
    before, after = (git.text("mktree", given=listing.encode()) for listing in listings)
    _, *parts = _FILE_HEADER.split(git.run("diff-tree", "-p", "--no-renames", before, after))
    patches = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    return [_without_header(patches.get(number, b"")) for number in range(len(changes))]


def _without_header(patch: bytes) -> bytes:
    start = patch.find(b"\n@@ ")
    return patch[start + 1 :] if start >= 0 else b""
