"""An image's size, from the first bytes of its base64 text."""

import base64
import struct

from anna_tui.model.parts import Image

_HEADER_CHARACTERS = 2**18  # a JPEG's size comes after its metadata and thumbnail
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def measure(data: str, low_detail: bool = False) -> Image:
    """The size of an image given as base64 or a URL. One that has none gets a typical cost."""
    start = data.find(",") + 1 if data.startswith("data:") else 0
    head = data[start : start + _HEADER_CHARACTERS]
    try:
        width, height = _size(base64.b64decode(head[: len(head) // 4 * 4]))
    except (ValueError, struct.error):
        width = height = 0
    return Image(width, height, low_detail)


def _size(head: bytes) -> tuple[int, ...]:
    if head.startswith(b"\x89PNG"):
        return struct.unpack_from(">II", head, 16)
    if head.startswith(b"GIF8"):
        return struct.unpack_from("<HH", head, 6)
    if head.startswith(b"\xff\xd8"):
        return _jpeg_size(head)
    if head[8:12] == b"WEBP":
        return _webp_size(head)
    return 0, 0


def _jpeg_size(head: bytes) -> tuple[int, int]:
    offset = 2
    while True:
        marker, length = struct.unpack_from(">xBH", head, offset)
        if marker in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", head, offset + 5)
            return width, height
        offset += 2 + length


def _webp_size(head: bytes) -> tuple[int, int]:
    if head[12:16] == b"VP8X":
        return int.from_bytes(head[24:27], "little") + 1, int.from_bytes(head[27:30], "little") + 1
    if head[12:16] == b"VP8L":
        bits = int.from_bytes(head[21:25], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", head, 26)
    return width & 0x3FFF, height & 0x3FFF
