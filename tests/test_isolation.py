import os
import socket
import sys
from pathlib import Path

import pytest

from anna_tui import paths
from anna_tui.agents import claude_code, codex


def test_nothing_is_inherited(home):
    assert Path.home() == home
    assert not [
        name for name in os.environ if name.startswith(("ANTHROPIC", "OPENAI", "CLAUDE", "CODEX", "ANNA"))
    ]
    assert all(
        home in path.parents for path in (paths.store_file(), claude_code.HOME.path(), codex.HOME.path())
    )


def test_the_guard_refuses_what_is_not_loopback():
    # Raising the event by hand tries the guard without sending anything.
    with socket.socket() as probe, pytest.raises(OSError, match="stay on loopback"):
        sys.audit("socket.connect", probe, ("provider.invalid", 443))
