"""The user's own editor."""

import os
import shlex
import subprocess
from pathlib import Path

from anna_tui.errors import AnnaError
from anna_tui.machine.scratch import scratch_folder


def configured_editor() -> str | None:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or None


def edited(text: str, editor: str) -> str:
    """It has the terminal until it exits. The file is private, and gone afterwards."""
    with scratch_folder("anna-") as folder:
        file = folder / "block.txt"
        file.write_bytes(text.encode())
        try:
            subprocess.run([*shlex.split(editor), file], check=True)
        except subprocess.CalledProcessError as error:
            raise AnnaError(f"{editor} exited with {error.returncode}, so nothing was changed.") from None
        except (OSError, ValueError) as error:
            raise AnnaError(f"Cannot run the editor {editor!r} ({error}). Set $EDITOR.") from None
        return read_text(file)


def read_text(file: Path) -> str:
    try:
        data = file.read_bytes()
        return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except OSError as error:
        raise AnnaError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise AnnaError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
