"""What the real agents' traffic, hooks and transcripts leave on disk."""

import pytest

from anna_tui import paths
from tests.e2e.agents.test_real_agents import Claude, Codex, configure, converse
from tests.support.answers import Say
from tests.support.commands import anna, anna_json
from tests.support.traces import MARKER, dump, files_with, indexes_with

pytestmark = [pytest.mark.agents, pytest.mark.usefixtures("real_agents")]


@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=["claude", "codex"])
@pytest.mark.parametrize("way", ["metadata", "excluded", "forgotten"])
def test_a_marker_is_left_nowhere(agent, way, home, project, provider):
    settings = {"metadata": 'privacy = "metadata"', "excluded": f'excluded_projects = ["{project}"]'}
    paths.config_file().parent.mkdir(parents=True)
    paths.config_file().write_text(settings.get(way, ""))
    configure(agent, home, provider)
    command = f"echo 'def test_{MARKER}(): assert 0' > test_{MARKER}.py; pytest -q -p no:cacheprovider"
    turns = converse(
        provider,
        ["anna", "run", *agent.start, f"Never touch {MARKER}."],
        Say(call=agent.shell(command)),
        Say(f"I decided on {MARKER}."),
    )
    assert turns[-1].count("1 failed")
    if way == "forgotten":
        assert files_with()
        anna("forget", "--project", project, "--yes")
    if way == "metadata":  # both were started without their interface, which the wire shows
        assert [row[6] for row in dump(paths.store_file())["session_metadata"]] == [0]
    anna("import")
    assert [session["turns"] for session in anna_json("sessions")] == [2] * (way == "metadata")
    assert not files_with() and not indexes_with() and not anna_json("notices")
