"""Counts tokens with tiktoken, offline."""

import base64
import threading
from collections.abc import Callable
from functools import cache
from pathlib import PurePosixPath

import msgspec

from anna_tui import paths
from anna_tui.errors import AnnaError
from anna_tui.machine import caches

_PIECE = 20_000  # characters; tiktoken panics on a very long run without a break
_LOOKAHEAD = r"|\s+(?!\S)"
_loading = threading.Lock()


def counter(encoding: str) -> Callable[[str], int]:
    """A function that counts a text's tokens. The first call for an encoding takes a fifth of a second."""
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
    """Each token's rank, in place of the file that tiktoken would download from that address."""
    encoding = PurePosixPath(address).stem
    file = paths.cache_folder() / f"{encoding}.ranks"
    if cached := caches.read(file, edition=expected_hash):
        return msgspec.msgpack.decode(cached, type=dict[bytes, int])
    ranks = _bundled_ranks(encoding, expected_hash)
    caches.write(file, expected_hash, msgspec.msgpack.encode(ranks))
    return ranks


def _bundled_ranks(encoding: str, expected_hash: str) -> dict[bytes, int]:
    """toktok's copy, once tiktoken has found it to be that very file."""
    from tiktoken.load import check_hash
    from toktok._toktok import Tokenizer

    ranks = {token: rank for rank, token in enumerate(Tokenizer(encoding, "").token_byte_values())}
    as_file = b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items())
    if not check_hash(as_file, expected_hash):
        raise AnnaError(f"tiktoken expects another {encoding} than toktok-rs has. Reinstall anna.")
    return ranks
