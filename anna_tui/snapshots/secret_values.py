"""Finds the ordinary files that a secret has got into, as after `cp .env notes.txt`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from anna_tui.model.blocks import Exposure
from anna_tui.redact import secrets_in
from anna_tui.redact.exposure import exposure_of_file
from anna_tui.redact.tokens import tokens_in
from anna_tui.redact.values import is_stand_in, looks_made_up, looks_random
from anna_tui.regexes import Regex
from anna_tui.snapshots.checkouts import committed_among, is_checkout
from anna_tui.snapshots.fingerprints import Fingerprints
from anna_tui.snapshots.git import Deadline
from anna_tui.snapshots.omissions import is_secret_file
from anna_tui.snapshots.stamps import Stamp, stamp_of

_LARGEST_SECRET_FILE = 256 * 2**10
_MOST_SECRETS = 100  # of one file, since each is one more search of every other
_SHORTEST_VALUE, _LONGEST_VALUE = 8, 200
_BYTES = "latin-1"  # a character for each byte, whatever the file's encoding
_ENVIRONMENT_FILE = Regex(r"(?:\s*+(?:#|(?:export )?[A-Z][A-Z\d_]*+=).*+)++\s*+")


class SecretValues:
    """The secrets of one worktree and of the environment. Only their fingerprints reach the disk.

    What git's HEAD has in an ordinary file is no secret: it is a default, an example or a test's fixture.
    """

    def __init__(self, top: Path, fingerprints: Path) -> None:
        self._top, self._fingerprints = top, fingerprints
        self._stamps: dict[str, Stamp] = {}
        self._ordinary: set[str] = set()
        self._values: set[str] = set()
        self._texts: dict[str, set[str]] = {}
        """Each secret file's text, with its lines whose value is too common a word to look for alone."""
        self._passing: set[str] = set()
        """Those that only the environment has. They get no fingerprint, since each run may bring new ones."""
        self._head: str | None = None
        self._is_committed: dict[tuple[Path, str], bool] = {}
        self._learn(b"\n".join(map(b"=".join, os.environb.items())).decode(_BYTES), Exposure.CREDENTIALS)
        self._passing = self._known()

    def learn_from(self, paths: Iterable[str]) -> None:
        """Reads the secret files among these. What they held is remembered after they are moved."""
        for path in set(paths) - self._ordinary:
            if path not in self._stamps and (path.endswith("/") or not is_secret_file(path)):
                self._ordinary.add(path)
            elif (stamp := stamp_of(self._top / path)) != self._stamps.get(path):
                self._stamps[path] = stamp
                if (self._top / path).is_file():
                    text = self._read(path, _LARGEST_SECRET_FILE)
                    self._learn(text, exposure_of_file(path))

    def holders_among(self, files: Iterable[str], head: str | None, deadline: Deadline) -> set[str]:
        """Those of the regular files that hold a secret."""
        if head != self._head:
            self._head, self._is_committed = head, {}
        found: dict[Path, dict[str, set[str]]] = {}
        earlier = Fingerprints(self._fingerprints, self._known())
        for path in files:
            deadline.remaining()
            if held := set(self._held_in(self._read(path), earlier)):
                found.setdefault(self._checkout_of(path), {})[path] = held
                self._passing -= held
        earlier.keep(self._known() - self._passing)
        holders = set()
        for top, by_file in found.items():
            self._look_up(top, set().union(*by_file.values()), deadline)
            for path, held in by_file.items():
                if not all(self._is_committed[top, value] for value in held):
                    holders.add(path)
        return holders

    def _known(self) -> set[str]:
        return {*self._values, *self._texts}

    def _learn(self, text: str, exposure: Exposure | None) -> None:
        for secret in secrets_in(text, exposure)[:_MOST_SECRETS]:
            value = _telling_part(text[secret.start : secret.end])
            if _is_distinctive(value):
                self._values.add(value)
                self._passing.discard(value)
            else:
                line = text[text.rfind("\n", 0, secret.start) + 1 : secret.end]
                self._texts.setdefault(text.strip(), set()).add(_telling_part(line))

    def _held_in(self, text: str, earlier: Fingerprints) -> Iterator[str]:
        yield from (value for value in self._values if value in text)
        yield from (line for whole, lines in self._texts.items() if whole in text for line in lines)
        for secret in earlier.secrets_in(text):
            yield from filter(None, map(_telling_part, secret.split("\n")))
        if _ENVIRONMENT_FILE.fullmatch(text):  # it may have been renamed before any snapshot
            values = (_telling_part(text[each.start : each.end]) for each in secrets_in(text, None))
            yield from filter(_is_distinctive, values)
        if "\0" in text:  # compressed or compiled data, which is slow to search and has tokens only by chance
            return
        for token in tokens_in(text.encode("ascii", "replace").decode()):
            value = _telling_part(text[token.start : token.end])
            is_example = is_stand_in(value) or "EXAMPLE" in value or token.kind == "JWT"
            if token.kind == "private key" or (looks_random(value) and not is_example):
                yield value

    def _look_up(self, top: Path, values: set[str], deadline: Deadline) -> None:
        if new := {value for value in values if (top, value) not in self._is_committed}:
            places = committed_among(top, [value.encode(_BYTES) for value in new], deadline)
            public = {value.decode(_BYTES) for path, value in places if not is_secret_file(path)}
            self._is_committed |= {(top, value): any(value in each for each in public) for value in new}

    def _checkout_of(self, path: str) -> Path:
        return next((each for each in (self._top / path).parents if is_checkout(each)), self._top)

    def _read(self, path: str, most_bytes: int = -1) -> str:
        with suppress(OSError), open(f"{self._top}/{path}", "rb") as file:  # noqa: PTH123 - a Path is slower
            return file.read(most_bytes).decode(_BYTES)
        return ""


def _is_distinctive(value: str) -> bool:
    return len(value) >= _SHORTEST_VALUE and (looks_random(value) or looks_made_up(value))


def _telling_part(secret: str) -> str:
    """The start of its longest line, since git searches by lines."""
    return max(secret.replace("\0", "\n").split("\n"), key=len).strip()[:_LONGEST_VALUE]
