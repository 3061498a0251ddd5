"""Undoes a `Content-Encoding`, for reading only: what is relayed stays as it came."""

import sys
import zlib
from collections.abc import Callable

import brotli

from anna_tui.jsonio import Unreadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_BODY_BYTES = 128 * 2**20
_ONE_TOO_MANY = MAX_BODY_BYTES + 1


def _inflate(body: bytes) -> bytes:
    return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, _ONE_TOO_MANY)


def _unzstd(body: bytes) -> bytes:
    plain = bytearray()
    while body and len(plain) <= MAX_BODY_BYTES:  # a stream may be a frame per event
        frame = zstd.ZstdDecompressor()
        plain += frame.decompress(body, _ONE_TOO_MANY - len(plain))
        body = frame.unused_data
    return bytes(plain)


def _unbrotli(body: bytes) -> bytes:
    return bytes(brotli.Decompressor().process(body, output_buffer_limit=_ONE_TOO_MANY))


_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": _inflate,
    "deflate": _inflate,
    "zstd": _unzstd,
    "br": _unbrotli,
}


def decompress(body: bytes, encoding: str | None) -> bytes:
    name = (encoding or "identity").strip().lower()
    if name == "identity":
        return body
    if name not in _DECODERS:
        raise Unreadable(f"unknown content encoding {name!r}")
    try:
        plain = _DECODERS[name](body)
    except (zlib.error, zstd.ZstdError, brotli.error) as error:
        raise Unreadable(f"damaged {name} body ({error})") from None
    if len(plain) > MAX_BODY_BYTES:
        raise Unreadable(f"more than {MAX_BODY_BYTES >> 20} MB once decompressed")
    return plain
