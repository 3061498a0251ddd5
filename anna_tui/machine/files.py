"""Files that the user names for anna to write."""

import os
from pathlib import Path

from anna_tui.errors import AnnaError


def typed_path(name: str) -> Path:
    """A path as it is typed into a prompt, where no shell expands it."""
    if not name.strip():
        raise AnnaError("No file was named.")
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 - it does not raise for an unknown user


def write_new_file(path: Path, text: str) -> None:
    """Writes a file that only the user can read. It never replaces another."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise AnnaError(f"Cannot write {path}: {error.strerror}. Choose another name.") from None
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        path.unlink()
        raise AnnaError(f"Cannot write {path}: {error.strerror}.") from None
