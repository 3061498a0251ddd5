"""Short ids that a rebuild gives out again, so that the user's notes and corrections stay valid."""

import base64

import xxhash

from anna_tui.model.copies import DISTINCTIVE_ID_LENGTH

_ID_BYTES = 6


def short_id(letter: str, *pieces: str) -> str:
    """An id that depends only on the pieces. The letter says what kind of record it is."""
    hashed = xxhash.xxh3_64_digest("\0".join(pieces).encode(errors="surrogatepass"))
    return f"{letter}-{base64.b32encode(hashed[:_ID_BYTES]).decode().lower()[:9]}"


def call_name(call_id: str | None, otherwise: str) -> str:
    """A name for a call that is the same in a fork, which repeats calls under their old ids."""
    return call_id if call_id and len(call_id) >= DISTINCTIVE_ID_LENGTH else otherwise
