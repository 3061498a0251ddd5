"""Counts tokens with tiktoken, offline."""

import base64
import binascii
import threading
from collections.abc import Callable
from functools import cache
from pathlib import PurePosixPath

from anna_tui import paths
from anna_tui.errors import AnnaError
from anna_tui.machine import caches

_PIECE = 20_000  # characters; tiktoken panics on a very long run without a break
_VOCABULARY_SIZES = {"o200k_base": 199_998, "cl100k_base": 100_256}  # without the special tokens
_LOOKAHEAD = r"|\s+(?!\S)"
_loading = threading.Lock()


def counter(encoding: str) -> Callable[[str], int]:
    """A function that counts a text's tokens. The first call for an encoding takes a third of a second."""
    with _loading:
        encode = _encoder(encoding)
    return lambda text: sum(len(encode(text[at : at + _PIECE])) for at in range(0, len(text), _PIECE))


@cache
def _encoder(encoding: str) -> Callable[[str], list[int]]:
    import tiktoken
    from tiktoken_ext import openai_public

    # tiktoken has no offline mode. TIKTOKEN_CACHE_DIR would reach the agents that anna starts,
    # and tiktoken would still download a file that is missing or damaged there.
    openai_public.load_tiktoken_bpe = _ranks
    definition = openai_public.ENCODING_CONSTRUCTORS[encoding]()
    # As one group, the alternatives before the lookahead are tried in a single pass, which saves a fifth.
    plain, lookahead, rest = definition["pat_str"].partition(_LOOKAHEAD)
    encoder = tiktoken.Encoding(**definition | {"pat_str": f"(?:{plain}){lookahead}{rest}"})
    definition["mergeable_ranks"].clear()  # it encodes with a copy of its own, and these take 20 MB
    vars(encoder)["itself"] = encoder  # in a cycle, `gc.freeze` spares an exit the time to take it apart
    return encoder.encode_ordinary


def _ranks(address: str, expected_hash: str) -> dict[bytes, int]:
    """Each token's rank. The file has a token and its rank on each line, in order."""
    tokens = _vocabulary(PurePosixPath(address), expected_hash).split()[::2]
    return dict(zip(map(binascii.a2b_base64, tokens), range(len(tokens)), strict=True))


def _vocabulary(address: PurePosixPath, sha256: str) -> bytes:
    """The file that tiktoken would download from that address, from anna's cache or else from toktok."""
    from tiktoken.load import check_hash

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
