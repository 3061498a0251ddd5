"""Reads files as people save them: compressed, with a byte-order mark, in UTF-16, or with CRLF."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import webencodings

from anna_tui.errors import AnnaError

MAX_UNPACKED_BYTES = 2**30
_CHUNK_BYTES = 2**10  # small, since the one in which a compressed file is cut short is lost


class Undecodable(AnnaError):
    """The bytes are not text, or not all of them."""


def read_text(path: Path, *, newline: str | None = None) -> str:
    """The whole of a file that a person wrote. Line ends become `\\n`, unless `newline` is ""."""
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", "strict")
    except OSError as error:
        raise AnnaError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding)
        raise _not_utf8(path, line=before.count("\n") + 1) from None
    if "\0" in text:
        raise _not_utf8(path, line=text.count("\n", 0, text.index("\0")) + 1)
    return io.StringIO(text, newline).read()


@contextmanager
def open_utf8(path: Path, limit: int = MAX_UNPACKED_BYTES) -> Iterator[io.BufferedReader]:
    """The file as a stream of UTF-8 without a byte-order mark. Line ends are left as they are.

    Only a file that is plain UTF-8 already gives a stream that can seek. A compressed one raises
    `Undecodable` when the reading gets to damage, or past `limit` bytes.
    """
    from xopen import xopen

    # xopen is not told the name, so that it goes by the content: browsers unpack a `.gz` and keep its name.
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
        stream = file
        if (unpacked := xopen(file, "rb", threads=0)) is not file:
            stream = io.BufferedReader(_ChunkReader(_unpacked_chunks(unpacked, path, limit)))
        if webencodings.decode(stream.peek(2)[:2], "utf-8")[1] is not webencodings.UTF8:
            text, _ = webencodings.iter_decode(iter(partial(stream.read1, _CHUNK_BYTES), b""), "utf-8")
            stream = io.BufferedReader(_ChunkReader(map(str.encode, text)))
        head = stream.peek(4)[:4]
        if head == b"PK\x03\x04":
            raise Undecodable(f"{path} is packed with zip. Unpack it first.")
        if 0 in head and any(head):  # nothing but zeros is a hole that a crash left
            raise _not_utf8(path, line=1)
        if head.startswith(codecs.BOM_UTF8):
            stream.read(len(codecs.BOM_UTF8))
        yield stream


@contextmanager
def open_text(path: Path, limit: int = MAX_UNPACKED_BYTES) -> Iterator[io.TextIOWrapper]:
    """The file as a stream of text with `\\n` for every line end. Bytes that spell nothing become U+FFFD."""
    with open_utf8(path, limit) as stream, io.TextIOWrapper(stream, "utf-8", "replace") as text:
        yield text


def _not_utf8(path: Path, line: int) -> Undecodable:
    return Undecodable(
        f"{path} is not UTF-8 text (line {line}), nor UTF-16 with a byte-order mark. Save it as UTF-8."
    )


def _unpacked_chunks(unpacked: Any, path: Path, limit: int) -> Iterator[bytes]:
    size = 0
    try:
        while (chunk := unpacked.read1(_CHUNK_BYTES)) and (size := size + len(chunk)) <= limit:
            yield chunk
    except Exception:  # each of xopen's formats has errors of its own
        raise Undecodable(f"{path} is compressed, and is damaged or cut short. Copy it again.") from None
    if size > limit:
        raise Undecodable(f"{path} unpacks to more than {limit / 2**20:,g} MB. Unpack it first.")


class _ChunkReader(io.RawIOBase):
    """Lets an iterator of bytes stand in for a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
