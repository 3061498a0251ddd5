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

from anna_tui import paths
from anna_tui.errors import AnnaError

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


def counter(encoding_name: str) -> Callable[[str], int]:
    """The first call for an encoding holds the GIL for half a second."""
    with _loading:
        encode = _load(encoding_name).encode_ordinary
    return lambda text: sum(len(encode(text[at : at + _PIECE])) for at in range(0, len(text), _PIECE))


@cache
def _load(name: str) -> "tiktoken.Encoding":
    try:
        return _load_from(paths.cache_folder() / "tiktoken", name)
    except OSError:  # a read-only home costs a rebuild at each start, and nothing else
        with tempfile.TemporaryDirectory() as folder:
            return _load_from(Path(folder), name)


def _load_from(folder: Path, name: str) -> "tiktoken.Encoding":
    import tiktoken

    file = folder / hashlib.sha1(_ORIGIN.format(name).encode(), usedforsecurity=False).hexdigest()
    # Checked here first, because tiktoken answers a wrong hash by going to the network.
    if not file.exists() or not _is_genuine(name, file.read_bytes()):
        folder.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        try:
            draft.write_bytes(_rebuild(name))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)  # half of it would take the last room on a full disk
    before = os.environ.get(_CACHE_VARIABLE)
    os.environ[_CACHE_VARIABLE] = str(folder)
    try:
        encoding = tiktoken.get_encoding(name)
        encoding._mergeable_ranks.clear()  # 26 MB that only pickling reads: the encoder has its own copy
        return encoding
    finally:
        del os.environ[_CACHE_VARIABLE]
        if before is not None:
            os.environ[_CACHE_VARIABLE] = before


def _rebuild(name: str) -> bytes:
    import toktok

    decode = toktok._Tokenizer(name, "").decode_bytes  # not toktok._encoding, which would keep it in memory
    ranks = range(_VOCABULARIES[name][0])
    data = b"".join(b"%s %d\n" % (base64.b64encode(decode([rank])), rank) for rank in ranks)
    if not _is_genuine(name, data):
        raise AnnaError(f"The installed toktok-rs does not hold tiktoken's {name}. Reinstall anna.")
    return data


def _is_genuine(name: str, data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == _VOCABULARIES[name][1]
