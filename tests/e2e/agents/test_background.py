"""Claude Code's background jobs, which go on after `anna run` has returned."""

import json
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from anna_tui import paths
from tests.e2e.agents.cast import Claude, set_stage
from tests.support.answers import Say
from tests.support.commands import anna_json, terminal, wait_until

pytestmark = pytest.mark.agents
CLAUDE = Claude()
START = ("anna", "run", *CLAUDE.start[:-1])


@pytest.fixture(autouse=True)
def steps(agents_folder, home, project, provider, monkeypatch):
    """What the model is to answer next."""
    set_stage(agents_folder, project, monkeypatch)
    monkeypatch.delenv("XDG_CACHE_HOME")
    CLAUDE.configure(home, provider.url)
    answered = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(answered))
    waiting = []
    provider.script = lambda received: (
        waiting.pop(0) if waiting and received.body.get("tools") else Say("Done.")
    )
    yield waiting
    claude("daemon", "stop", "--any")


def claude(*arguments):
    return subprocess.run(
        ["claude", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
    ).stdout


def has_server(home):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "anna_tui.cli.workers" in process.cmdline() and process.environ()["HOME"] == str(home):
                return True
    return False


def enter(window, line):
    window.press("-l", line)
    window.shows(line)
    time.sleep(1)  # or Enter is taken for part of a paste
    window.press("Enter")


def test_a_job_goes_on_through_anna_and_can_be_restarted_without_it(steps, home, project, provider):
    with terminal(*START) as window:
        window.shows("accept edits")
        enter(window, "Hello")
        window.shows("Done.")
        steps += [CLAUDE.shell("until [ -e ready ]; do sleep 0.2; done"), CLAUDE.shell("touch finished")]
        enter(window, "/background Do the long job")
        window.shows("exited with 0", "anna's server stays")
    (project / "ready").touch()
    wait_until((project / "finished").exists, seconds=90)
    [job] = json.loads(claude("agents", "--json"))
    wait_until(lambda: sum(turn["source"] == "wire" for turn in anna_json("turns", job["sessionId"])) >= 3)

    claude("stop", job["id"])
    wait_until(lambda: not has_server(home))
    [left] = (paths.cache_folder() / "runs").glob("*")
    assert left.read_text() == "{}"
    with terminal("claude", "attach", job["id"]) as window:
        window.shows("accept edits")
        steps.append(CLAUDE.shell("touch restarted"))
        enter(window, "One more thing")
        wait_until((project / "restarted").exists, window.screen, seconds=90)


def test_a_session_that_starts_in_the_background_is_recorded(steps, project):
    steps.append(CLAUDE.shell("touch finished"))
    done = subprocess.run(
        [*START, "--bg", "Do the job"], stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    wait_until((project / "finished").exists, seconds=90)
    wait_until(lambda: [session["turns"] for session in anna_json("sessions")] == [2])
