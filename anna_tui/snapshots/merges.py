"""A three-way merge of one file's bytes."""

import secrets
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory

from anna_tui.model.snapshots import Merge
from anna_tui.snapshots.git import private_git

_COUNTS_OF_CONFLICTS = range(128)
_MARKER_SIZE = 61


def merge(base: bytes, ours: bytes, theirs: bytes) -> Merge:
    """Our bytes, with the change from `base` to `theirs` made in them."""
    if base == ours:
        return Merge(theirs)
    if theirs in (base, ours):
        return Merge(ours)
    sides = {"ours": ours, "base": base, "theirs": theirs}
    if any(b"\0" in side for side in sides.values()):
        return Merge(None)
    label = secrets.token_hex(16)  # so that no line of the file can pass for a marker
    with TemporaryDirectory(prefix="anna-merge-") as scratch:
        for name, content in sides.items():
            Path(scratch, name).write_bytes(content)
        merged = private_git(Path(scratch)).run(
            *("merge-file", "--stdout", f"--marker-size={_MARKER_SIZE}", *("-L", label) * 3),
            *(f"{scratch}/{name}" for name in sides),
            accepted=_COUNTS_OF_CONFLICTS,
        )
    if label.encode() not in merged:
        return Merge(merged)
    return Merge(None, _conflicts(merged, ours, label.encode()))


def _conflicts(merged: bytes, ours: bytes, label: bytes) -> tuple[tuple[int, int], ...]:
    kept: list[bytes] = []
    spans, start, is_theirs = [], None, False
    for line in merged.split(b"\n"):
        if label in line and start is None:
            start = len(kept)
        elif label in line and start is not None:
            spans.append((start, max(start, len(kept) - 1)))
            start, is_theirs = None, False
        elif start is not None and line.rstrip() == b"=" * _MARKER_SIZE:
            is_theirs = True
        elif not is_theirs:
            kept.append(line)
    # The changes that did merge have moved the lines.
    blocks = SequenceMatcher(None, kept, ours.split(b"\n")).get_opcodes()
    last = max(1, ours.removesuffix(b"\n").count(b"\n") + 1)

    def line_in_ours(index: int) -> int:
        found = (new + index - old + 1 for _, old, end, new, _ in blocks if old <= index < end)
        return min(next(found, last), last)

    return tuple((line_in_ours(first), line_in_ours(final)) for first, final in spans)
