"""Writes files that only the user can read, and leaves no half of one behind."""

import gzip
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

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


@contextmanager
def private_file(path: Path) -> Iterator[TextIO]:
    """Opens a file that only its owner can read, and that appears whole or not at all. `.gz` is gzipped."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("w", encoding="utf-8") as direct:
                yield direct
        else:
            with draft_of(Path(os.path.realpath(path))) as file:
                packed = gzip.GzipFile("", "wb", 6, file) if path.suffix == ".gz" else file
                with io.TextIOWrapper(packed, "utf-8", newline="\n") as text:
                    yield text
    except OSError as error:
        raise AnnaError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def draft_of(path: Path) -> Iterator[io.BufferedWriter]:
    """A private file that takes the place of `path` once it is whole. Nothing is left of one that fails."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".anna-")
    try:
        with open(descriptor, "wb", closefd=False) as file:
            yield file
        os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        os.close(descriptor)
        Path(draft).unlink(missing_ok=True)
