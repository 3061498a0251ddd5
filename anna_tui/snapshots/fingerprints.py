"""Hashes by which a later run finds a secret again, when no secret file has it any more."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from anna_tui.regexes import Regex
from anna_tui.snapshots.stamps import content_of

_OPENING_LENGTH = 8
_OPENING = Regex(rf"(?s)(?<![A-Za-z0-9])(?=(\S.{{{_OPENING_LENGTH - 1}}}))")
_PRINTABLE_RUN = Regex(rf"[\t-\r -~]{{{_OPENING_LENGTH},}}")
_MOST_KEPT = 2_000


class Fingerprint(Struct, frozen=True, array_like=True):
    opening: int
    """A hash of its first characters, too short to give them away. It tells a search where to look."""
    length: int
    digest: str


class Fingerprints:
    """Those of one worktree. The caller holds its lock."""

    def __init__(self, file: Path, known: Iterable[str]) -> None:
        """`known` are the secrets that the caller can search for by itself."""
        self._file = file
        try:
            self._kept = msgspec.json.decode(content_of(file), type=list[Fingerprint])
        except msgspec.DecodeError:
            self._kept = []
        self._sought: dict[int, list[Fingerprint]] = {}
        for each in set(self._kept).difference(map(_fingerprint_of, known)):
            self._sought.setdefault(each.opening, []).append(each)

    def keep(self, secrets: Iterable[str]) -> None:
        if new := {_fingerprint_of(each) for each in secrets if _OPENING.match(each)}.difference(self._kept):
            self._kept = [*self._kept, *new][-_MOST_KEPT:]
            self._file.parent.mkdir(exist_ok=True)
            draft = self._file.with_suffix(".new")
            draft.write_bytes(msgspec.json.encode(self._kept))
            draft.replace(self._file)

    def secrets_in(self, text: str) -> Iterator[str]:
        """The secrets of earlier runs that begin a word of the text."""
        if not self._sought:
            return
        if "\0" in text:  # or nearly every byte of an image would begin a word
            text = "\n".join(_PRINTABLE_RUN.findall(text))
        for word in _OPENING.finditer(text):
            for sought in self._sought.get(_short_hash(word[1]), ()):
                if _fingerprint_of(candidate := text[word.start() : word.start() + sought.length]) == sought:
                    yield candidate


def _fingerprint_of(secret: str) -> Fingerprint:
    digest = hashlib.blake2b(secret.encode(), digest_size=8).hexdigest()
    return Fingerprint(_short_hash(secret[:_OPENING_LENGTH]), len(secret), digest)


def _short_hash(opening: str) -> int:
    return zlib.crc32(opening.encode()) & 0xFFFF
