"""Which files an export replaces."""

import gzip
import json

import pytest

from anna_tui import paths
from tests.support.commands import anna, complaint, terminal
from tests.support.work import Work

pytestmark = pytest.mark.slow

OTHERS = {
    "app.py": b"print('shop')\n",
    "README.md": b"# Shop\n\n- Session: a visit\n",
    "package.json": b'{"name": "shop", "anna_export": 1}',
    "logs.json.gz": gzip.compress(b'{"level": "info"}'),
    "cut.json.gz": gzip.compress(b'{"level": "info"}')[:14],
    "photos.zip": b"PK\x03\x04\xff\xfe",
}


@pytest.fixture(autouse=True)
def session(project):
    Work(project).break_total()
    anna("import", project)


@pytest.mark.parametrize("name", OTHERS)
def test_another_file_is_replaced_only_by_force(project, name):
    (file := project / name).write_bytes(OTHERS[name])
    session = ["--session", "monday"] if name.endswith(".md") else []
    assert "--force" in complaint("export", file, *session)
    assert file.read_bytes() == OTHERS[name]
    assert "Exported" in anna("export", file, *session, "--force")
    assert "Exported" in anna("export", file, *session)


def test_a_link_goes_by_the_file_behind_it(project):
    (file := project / "app.py").write_text("Precious.")
    (project / "all.json").symlink_to(file)
    assert "--force" in complaint("export", "all.json")
    assert file.read_text() == "Precious."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_that_was_saved_again_is_still_one(project, encoding):
    pretty = json.dumps(json.loads(anna("export", "-")), indent=2)
    (file := project / "all.json").write_text(pretty, encoding, newline="\r\n")
    anna("export", file)
    assert file.read_bytes().startswith(b'{"anna_export"')


def test_one_session_does_not_replace_a_backup_of_everything():
    anna("export", "backup")
    assert "export of everything" in complaint("export", "backup", "--session", "monday")


def test_an_empty_file_is_no_loss(project):
    (file := project / "made-by-mktemp").touch()
    assert "Exported" in anna("export", file)


def test_not_even_force_replaces_the_store():
    assert "the store itself" in complaint("export", paths.store_file(), "--force")


@pytest.mark.parametrize(("answer", "outcome"), [("", "Nothing was written"), ("y", "Exported")])
def test_a_terminal_is_asked(project, answer, outcome):
    (file := project / "app.py").write_text("Precious.")
    with terminal("anna", "export", file) as window:
        window.shows("app.py exists", "Replace it?")
        window.press(answer, "Enter")
        window.shows(outcome)
    assert (file.read_text() == "Precious.") == (not answer)
