"""tiktoken, without its download: the vocabularies are rebuilt once from the copies inside toktok."""

import base64
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, msgpack

from anna_tui import paths
from anna_tui.errors import AnnaError
from anna_tui.machine import caches

if TYPE_CHECKING:
    import tiktoken

# The number of ordinary tokens in each vocabulary, and the SHA-256 that tiktoken expects of its file.
_VOCABULARIES = {
    "o200k_base": (199_998, "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"),
    "cl100k_base": (100_256, "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"),
}
_ORIGIN = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"  # only names the cached file
_CACHE_VARIABLE = "TIKTOKEN_CACHE_DIR"
_PIECE = 20_000  # characters; tiktoken panics on very long runs of one character
_loading = threading.Lock()


class _Recipe(Struct):
    """What tiktoken makes an encoding from. It is read several times faster than tiktoken's own file."""

    pattern: str
    tokens: list[bytes]
    """In the order of their ranks."""
    special_tokens: dict[str, int]


def counter(encoding_name: str) -> Callable[[str], int]:
    """The first call for an encoding holds the GIL for a third of a second."""
    with _loading:
        encode = _load(encoding_name).encode_ordinary
    return lambda text: sum(len(encode(text[at : at + _PIECE])) for at in range(0, len(text), _PIECE))


@cache
def _load(name: str) -> "tiktoken.Encoding":
    return _load_from(paths.cache_folder() / "tiktoken", name)


def _load_from(folder: Path, name: str) -> "tiktoken.Encoding":
    import tiktoken

    if not (packed := caches.read(folder / name, tiktoken.__version__)):
        caches.write(folder / name, tiktoken.__version__, packed := msgpack.encode(_recipe_for(name)))
    recipe = msgpack.decode(packed, type=_Recipe)
    ranks = dict(zip(recipe.tokens, range(len(recipe.tokens)), strict=True))
    encoding = tiktoken.Encoding(
        name, pat_str=recipe.pattern, mergeable_ranks=ranks, special_tokens=recipe.special_tokens
    )
    ranks.clear()  # 26 MB that only pickling reads: the encoder has its own copy
    return encoding


def _recipe_for(name: str) -> _Recipe:
    """Asks tiktoken, with the file that it would download put where it looks first."""
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    before = os.environ.get(_CACHE_VARIABLE)
    with tempfile.TemporaryDirectory() as folder:
        file_name = hashlib.sha1(_ORIGIN.format(name).encode(), usedforsecurity=False).hexdigest()
        Path(folder, file_name).write_bytes(_rebuild(name))
        os.environ[_CACHE_VARIABLE] = folder
        try:
            made = ENCODING_CONSTRUCTORS[name]()
        finally:
            del os.environ[_CACHE_VARIABLE]
            if before is not None:
                os.environ[_CACHE_VARIABLE] = before
    return _Recipe(made["pat_str"], list(made["mergeable_ranks"]), made["special_tokens"])


def _rebuild(name: str) -> bytes:
    import toktok

    decode = toktok._Tokenizer(name, "").decode_bytes  # not toktok._encoding, which would keep it in memory
    ranks = range(_VOCABULARIES[name][0])
    data = b"".join(b"%s %d\n" % (base64.b64encode(decode([rank])), rank) for rank in ranks)
    # Checked here first, because tiktoken answers a wrong hash by going to the network.
    if hashlib.sha256(data).hexdigest() != _VOCABULARIES[name][1]:
        raise AnnaError(f"The installed toktok-rs does not hold tiktoken's {name}. Reinstall anna.")
    return data
