"""The token that guards the routes which read memory."""

import os
import secrets
import tempfile
from collections.abc import Mapping
from pathlib import Path

from anna_tui import paths
from anna_tui.errors import AnnaError

_PREFIX = "anna_"  # so that a provider's key is told apart without reading the file


def token(*, renew: bool = False) -> str:
    """The token, made when it is first asked for. Until then, nobody gets in."""
    path = _token_file()
    try:
        if renew or not _stored().startswith(_PREFIX.encode()):
            _write(path, _PREFIX + secrets.token_urlsafe(32), replace=renew or path.exists())
        path.chmod(0o600)
        return _stored().decode(errors="replace")
    except OSError as error:
        raise AnnaError(
            f"Cannot use {path}: {error.strerror}. Set ANNA_HOME to use another folder."
        ) from None


def is_authorised(headers: Mapping[str, str]) -> bool:
    """Whether the headers hold the token. It is read each time, so a renewal reaches running proxies."""
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not offered.lstrip().startswith(_PREFIX):
        return False
    try:
        stored = _stored()
    except OSError as error:
        raise AnnaError(f"Cannot read {_token_file()}: {error.strerror}.") from None
    return secrets.compare_digest(offered.strip().encode(errors="replace"), stored)


def _token_file() -> Path:
    return paths.store_file().with_name("token")


def _stored() -> bytes:
    try:
        return _token_file().read_bytes().strip()
    except FileNotFoundError:
        return b""


def _write(path: Path, text: str, *, replace: bool) -> None:
    """Writes the token atomically. Two processes that make the first at once both print the same."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".token-")
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(f"{text}\n")
        (os.replace if replace else os.link)(draft, path)
    except FileExistsError:
        pass  # the other process was quicker
    finally:
        Path(draft).unlink(missing_ok=True)
