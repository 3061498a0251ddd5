"""Files as people save them, to text: with a byte-order mark, in UTF-16, gzipped, or with CRLF."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from anna_tui.errors import AnnaError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_UNPACKED_BYTES = 2**30
_GZIP = b"\x1f\x8b"
_CHUNK_BYTES = 2**16
_OTHER_PACKINGS = {b"PK\x03\x04": "zip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ": "xz", b"BZh91AY": "bzip2"}


class Undecodable(AnnaError):
    """The bytes are not text, or not all of them."""


def read_text(path: Path, limit: int = MAX_UNPACKED_BYTES) -> str:
    """The whole file, with `\\n` for every line end. `limit` is the most that gzip may unpack to."""
    try:
        return decode_text(path.read_bytes(), str(path), limit)
    except OSError as error:
        raise AnnaError(f"Cannot read {path}: {error.strerror}.") from None


def decode_text(data: bytes, name: str, limit: int = MAX_UNPACKED_BYTES) -> str:
    """`name` is what an error calls the bytes."""
    data = _as_utf8(io.BufferedReader(io.BytesIO(data)), name, limit, "strict").read()
    try:
        return data.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Undecodable(f"{name} is not UTF-8 text (line {line}). Save it as UTF-8.") from None


@contextmanager
def open_utf8(path: Path, limit: int = MAX_UNPACKED_BYTES) -> Iterator[io.BufferedReader]:
    """The file as a stream of UTF-8 without a byte-order mark. Line ends are left as they are.

    A file that is UTF-8 already is read directly, and only then can the stream seek. Damaged gzip
    raises `Undecodable` when the reading gets to the damage.
    """
    with path.open("rb") as file:
        yield _as_utf8(file, str(path), limit, "replace")


@contextmanager
def open_text(path: Path, limit: int = MAX_UNPACKED_BYTES) -> Iterator[io.TextIOWrapper]:
    """The file as a stream of text with `\\n` for every line end. Bytes that spell nothing become U+FFFD."""
    with open_utf8(path, limit) as stream, io.TextIOWrapper(stream, "utf-8", "replace") as text:
        yield text


def _as_utf8(stream: io.BufferedReader, name: str, limit: int, errors: str) -> io.BufferedReader:
    if stream.peek(2).startswith(_GZIP):
        stream = io.BufferedReader(_Chunks(_unpack(stream, name, limit)), _CHUNK_BYTES)
    head = stream.peek(8)[:8]
    if packing := next((kind for magic, kind in _OTHER_PACKINGS.items() if head.startswith(magic)), None):
        raise Undecodable(f"{name} is packed with {packing}. Unpack it first.")
    # Without a mark this goes by the zero bytes of a first character that is ASCII. Two zeros are a hole.
    encoding = "utf-8" if head.startswith(b"\0" * 4) else json.detect_encoding(head)
    if encoding == "utf-8-sig":
        stream.read(len(codecs.BOM_UTF8))
    elif encoding != "utf-8":
        stream = io.BufferedReader(_Chunks(_transcode(stream, name, encoding, errors)), _CHUNK_BYTES)
    return stream


def _unpack(stream: io.BufferedReader, name: str, limit: int) -> Iterator[bytes]:
    size = 0
    try:
        with gzip.GzipFile(fileobj=stream) as packed:
            while chunk := packed.read1(_CHUNK_BYTES):
                if (size := size + len(chunk)) > limit:
                    raise Undecodable(f"{name} unpacks to more than {limit / 2**20:,g} MB. Unpack it first.")
                yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise Undecodable(f"{name} is a gzip file that is damaged or cut short. Copy it again.") from None


def _transcode(stream: io.BufferedReader, name: str, encoding: str, errors: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(iter(lambda: stream.read1(_CHUNK_BYTES), b""), encoding, errors):
            yield text.encode()
    except UnicodeError:
        raise Undecodable(f"{name} is neither UTF-8 nor {encoding[:6].upper()}. Save it as UTF-8.") from None


class _Chunks(io.RawIOBase):
    """Lets a generator stand in for a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(target), len(rest))
        target[:size], self._rest = rest[:size], rest[size:]
        return size
