"""The user's own editor."""

import os
import shlex
import subprocess

from anna_tui.errors import AnnaError
from anna_tui.machine.scratch import scratch_folder
from anna_tui.text_files import read_text


def configured_editor() -> str | None:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or None


def edited(text: str, editor: str) -> str:
    """The text as the user leaves it in their editor. Its file is private, and gone afterwards."""
    with scratch_folder("anna-") as folder:
        file = folder / "block.txt"
        file.write_bytes(text.encode())
        try:
            subprocess.run([*shlex.split(editor), file], check=True)
        except subprocess.CalledProcessError as error:
            raise AnnaError(f"{editor} exited with {error.returncode}, so nothing was changed.") from None
        except (OSError, ValueError) as error:
            raise AnnaError(f"Cannot run the editor {editor!r} ({error}). Set $EDITOR.") from None
        return read_text(file, newline="")
