"""Writes a file that only its owner can read, and that appears whole or not at all."""

import gzip
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from anna_tui.errors import AnnaError


@contextmanager
def private_file(path: Path) -> Iterator[TextIO]:
    """Opens the file for text, which is gzipped if its name ends in `.gz`."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("w", encoding="utf-8") as direct:
                yield direct
        else:
            with _draft_of(Path(os.path.realpath(path))) as file:
                packed = gzip.GzipFile("", "wb", 6, file) if path.suffix == ".gz" else file
                with io.TextIOWrapper(packed, "utf-8", newline="\n") as text:
                    yield text
    except OSError as error:
        raise AnnaError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _draft_of(path: Path) -> Iterator[io.BufferedWriter]:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".anna-export-")
    try:
        with open(descriptor, "wb", closefd=False) as file:
            yield file
        os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        os.close(descriptor)
        Path(draft).unlink(missing_ok=True)
