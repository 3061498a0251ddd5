"""A SQLite that cannot hold the store is refused before anything is done."""

import json
import os

import pytest

from anna_tui import paths
from anna_tui.store import requirements
from tests.support.commands import complaint, run


@pytest.fixture
def old_sqlite(home, monkeypatch):
    """Every Python that a test starts reports the version of Ubuntu 20.04."""
    guard = os.environ["PYTHONPATH"]
    (home / "sitecustomize.py").write_text(
        f"import runpy, sqlite3\nrunpy.run_path({f'{guard}/sitecustomize.py'!r})\n"
        "sqlite3.sqlite_version, sqlite3.sqlite_version_info = '3.31.1', (3, 31, 1)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(home))


@pytest.mark.parametrize("command", ["import", "sessions", "mcp", "serve --port 0", "run touch started"])
@pytest.mark.slow
def test_an_old_sqlite_is_named_at_once(old_sqlite, project, command):
    assert "SQLite 3.31.1, and anna needs 3.35" in complaint(*command.split())
    assert not paths.store_file().exists() and not (project / "started").exists()


def test_doctor_does_not_pass_an_old_sqlite(old_sqlite):
    done = run("doctor", "--json")
    [problem] = [check for check in json.loads(done.stdout) if check["status"] == "problem"]
    assert done.returncode == 1 and "3.31.1" in problem["detail"] and problem["remedy"]


def test_an_extension_that_was_left_out_is_named(monkeypatch):
    monkeypatch.setitem(
        requirements.EXTENSION_PROBES, "FTS5", "CREATE VIRTUAL TABLE probe USING absent (text)"
    )
    assert "built without FTS5" in requirements.sqlite_shortfall()
