import gzip
import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from typer.testing import CliRunner

from anna_tui import paths
from anna_tui.cli.main import app
from anna_tui.errors import AnnaError
from anna_tui.machine.files import private_file
from tests.support.clients import ClaudeCode, noise
from tests.support.commands import anna, anna_json, complaint, run
from tests.support.proxy import proxy_for
from tests.support.work import ROOT, CodexWork, Work

pytestmark = pytest.mark.slow

OF_A_SESSION = "turns blocks breakdown pins receipt audit tests state task"
OF_A_PROJECT = "broke edits patterns rates decisions facts"
OF_EVERYTHING = "sessions notices history prefs"


def answers(session_id, block_id):
    queries = [
        *([name] for name in OF_EVERYTHING.split()),
        *([name, "--project", ROOT] for name in OF_A_PROJECT.split()),
        *([name, each] for name in OF_A_SESSION.split() for each in ("monday", session_id)),
        ["tried", "speed up the cart", "--project", ROOT],
        ["why", "cart.py", "--project", ROOT],
        ["search", "cart"],
        ["stats", "--since", "2000-01-01"],
        ["habits", "--all"],
        ["advice"],
        ["brief", "--project", ROOT],
        ["brief", "Speed up cart.py.", "--project", ROOT],
        *(["lineage", each["id"]] for each in anna_json("decisions", "--project", ROOT)),
        ["show", block_id],
    ]
    results = {" ".join(query): CliRunner().invoke(app, [*query, "--json"]) for query in queries}
    assert not {
        query: result.output or result.exception for query, result in results.items() if result.exit_code
    }
    return {query: json.loads(result.stdout) for query, result in results.items()}


@pytest.fixture
async def steered(workspace, provider):
    async with proxy_for(workspace, provider) as proxy:
        client = ClaudeCode(proxy)
        first, second = await client.work(noise("a"), noise("b"))
        await client.pin(first)
        await client.drop(second)
        await client.ask("Go on.")
        await client.compact()
        return client.id, (await client.pin_text("Mind the cart.")).id


def test_an_empty_store_gives_the_same_answers_once_restored(steered, project, home, monkeypatch):
    Work(project).break_total()
    (tuesday := CodexWork(project, "tuesday", hours=24)).mend_total()
    tuesday.break_total("Speed it up again.")
    for _ in range(4):
        tuesday.shell("make build", "Error: stale objects", failed=True)
        tuesday.shell("git clean -fdx")
    anna("import", project)
    anna("decide", "Never round a total.", "--project", ROOT)
    anna("correct", anna_json("broke", "--project", ROOT)[-1]["id"], "--lesson", "Totals multiply.")
    anna("advice", "confirm", anna_json("habits")[0]["id"])
    anna("budget", "90k", "--session", "monday")
    anna("prefs", "set", "recent_turns", "2")
    before = answers(*steered)
    assert "3 sessions" in anna("export", file := home / "all.json.gz")
    assert file.stat().st_mode & 0o777 == 0o600
    assert json.loads(gzip.decompress(file.read_bytes()))["anna_export"] == 1

    monkeypatch.setenv("ANNA_HOME", str(home / "new"))
    assert "Restored 3 sessions" in anna("restore", file)
    assert "already" in anna("restore", file)
    after = answers(*steered)
    for each in (before, after):  # the export and the restores are uses too
        stats = each["stats --since 2000-01-01"]
        stats["commands"] = [use for use in stats["commands"] if use["command"] in ("import", "prefs set")]
    assert len(stats["commands"]) == 2 and after["habits --all"]
    for query in before:
        assert after[query] == before[query], query


def test_an_export_can_be_piped_into_another_store(project, home, monkeypatch):
    Work(project).break_total()
    anna("import", project)
    exported = anna("export", "-")
    monkeypatch.setenv("ANNA_HOME", str(home / "new"))
    subprocess.run(["anna", "restore", "-"], input=exported, text=True, capture_output=True, check=True)
    assert [session["id"] for session in anna_json("sessions")] == ["monday"]


def test_a_restore_that_changes_what_is_stored_says_so(home, monkeypatch):
    anna("prefs", "set", "privacy", "full")
    anna("export", file := home / "all.json")
    monkeypatch.setenv("ANNA_HOME", str(home / "new"))
    paths.config_file().parent.mkdir()
    paths.config_file().write_text('privacy = "metadata"')
    assert "changed privacy from metadata to full" in run("restore", file).stderr


def test_a_session_as_markdown_keeps_outside_text_inside_its_fences(project, home):
    work = Work(project)
    work.ask("Show **it**.")
    work.shell("cat a.md", "```\n# Not a heading \x1b[2J")
    work.log.compact()
    anna("import", project)
    text = anna("export", "-", "--session", "mon")
    assert "\n\nShow **it**.\n\n## Tool call: Bash" in text
    assert "````\n```\n# Not a heading \\x1b[2J\n````" in text
    anna("export", home / "monday.md", "--session", "mon")
    assert (home / "monday.md").read_text() == text
    assert "Markdown" in complaint("export", "a.json", "--session", "mon")


def test_files_that_cannot_be_used_are_named(home):
    assert "Cannot write" in complaint("export", home / "missing" / "a.json")
    assert "Cannot write" in complaint("export", home)
    assert "the store itself" in complaint("export", paths.store_file())
    assert "Cannot read" in complaint("restore", home / "missing.json")
    assert "not an export" in complaint("restore", paths.store_file())


def test_an_export_that_fails_leaves_the_last_one(project):
    (file := project / "a.json").write_text("last")
    with pytest.raises(AnnaError, match="No space"), private_file(file) as draft:
        draft.write("half")
        raise OSError(28, "No space left on device")
    assert [each.read_text() for each in project.iterdir()] == ["last"]


def examined():
    done = run("doctor", "--json")
    checks = {check["name"]: check for check in json.loads(done.stdout)}
    assert all(bool(check["remedy"]) == (check["status"] != "ok") for check in checks.values())
    assert bool(done.returncode) == any(check["status"] == "problem" for check in checks.values())
    return checks


def problems():
    return {name: check["detail"] for name, check in examined().items() if check["status"] == "problem"}


def test_doctor_checks_everything_and_makes_no_store(monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    checks = examined()
    assert list(checks) == [
        *("integrity", "size", "permissions", "snapshots"),
        *("config", "tokenizer", "agents", "terminal"),
    ]
    assert checks["terminal"]["status"] == "warning" and not paths.store_file().exists()


@pytest.mark.parametrize("config", ["theme = [", 'theme = "plaid"', "[keys]\nfly = 'x'", "privacy = 1"])
def test_doctor_works_with_a_broken_store_and_config(config):
    for file, text in ((paths.store_file(), "not a database" * 99), (paths.config_file(), config)):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    paths.store_file().chmod(0o644)
    assert list(problems()) == ["integrity", "permissions", "config"]
    assert "chmod 600" in run("doctor").stdout


def test_doctor_finds_damage_within_a_store(project):
    Work(project).break_total()
    anna("import", project)
    assert not problems() and "sound" in anna("doctor", "--compact")
    with closing(sqlite3.connect(paths.store_file(), isolation_level=None)) as store:
        [(page,)] = store.execute("SELECT rootpage FROM sqlite_master WHERE name = 'turns'")
        store.execute("PRAGMA user_version = 99")
        assert "format 99" in problems()["integrity"]
        store.execute("DELETE FROM contents")
        assert "missing contents" in problems()["integrity"]
    with paths.store_file().open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "missing" not in problems()["integrity"]


def test_the_system_store_is_used_by_option(project, home, monkeypatch):
    own = paths.store_file()
    monkeypatch.setenv("ANNA_HOME", "")  # so that it is put back
    monkeypatch.setattr(paths, "SYSTEM_HOME", system := home / "var" / "anna")
    assert "sudo install -d" in str(CliRunner().invoke(app, ["--system", "sessions"]).exception)
    system.parent.mkdir()
    Work(project).break_total()
    assert CliRunner().invoke(app, ["--system", "import", str(project)]).exit_code == 0
    assert [each.stat().st_mode & 0o777 for each in (system, system / "context.db")] == [0o700, 0o600]
    assert os.environ["ANNA_HOME"] == str(system) and len(anna_json("sessions")) == 1  # children inherit it
    assert not own.exists()


def test_a_loop_of_links_is_no_crash(project):
    (project / "loop").symlink_to("loop")
    for command in ("import", "restore"):
        assert "symbolic links" in complaint(command, "loop")
    assert "symbolic links" in complaint("export", "loop/all.json")
