"""Counts tokens with tiktoken, offline."""

import base64
import threading
from collections.abc import Callable
from functools import cache
from pathlib import PurePosixPath

from anna_tui import paths
from anna_tui.errors import AnnaError
from anna_tui.machine import caches

_PIECE = 20_000  # characters; tiktoken panics on a very long run without a break
_VOCABULARY_SIZES = {"o200k_base": 199_998, "cl100k_base": 100_256}  # without the special tokens
_loading = threading.Lock()


def counter(encoding: str) -> Callable[[str], int]:
    """A function that counts a text's tokens. The first call for an encoding takes half a second."""
    with _loading:
        encode = _encoder(encoding)
    return lambda text: sum(len(encode(text[at : at + _PIECE])) for at in range(0, len(text), _PIECE))


@cache
def _encoder(encoding: str) -> Callable[[str], list[int]]:
    import tiktoken.load
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    # tiktoken has no offline mode. TIKTOKEN_CACHE_DIR would reach the agents that anna starts,
    # and tiktoken would still download a file that is missing or damaged there.
    tiktoken.load.read_file_cached = _read_vocabulary
    definition = ENCODING_CONSTRUCTORS[encoding]()
    encoder = tiktoken.Encoding(**definition)
    definition["mergeable_ranks"].clear()  # it encodes with a copy of its own, and these take 20 MB
    return encoder.encode_ordinary


def _read_vocabulary(blobpath: str, expected_hash: str | None = None) -> bytes:
    """The file that tiktoken would download from that address, from anna's cache or else from toktok."""
    from tiktoken.load import check_hash

    address, sha256 = PurePosixPath(blobpath), expected_hash or ""
    file = paths.cache_folder() / address.name
    vocabulary = caches.read(file, edition=sha256) or b""
    if not check_hash(vocabulary, sha256):
        vocabulary = _bundled_vocabulary(address.stem)
        if not check_hash(vocabulary, sha256):
            raise AnnaError(f"tiktoken expects another {address.stem} than toktok-rs has. Reinstall anna.")
        caches.write(file, sha256, vocabulary)
    return vocabulary


def _bundled_vocabulary(encoding: str) -> bytes:
    from toktok._toktok import Tokenizer

    decode = Tokenizer(encoding, "").decode_bytes
    ranks = range(_VOCABULARY_SIZES[encoding])
    return b"".join(b"%s %d\n" % (base64.b64encode(decode([rank])), rank) for rank in ranks)
