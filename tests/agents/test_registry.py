"""An agent is a profile, a launcher and a transcript reader, and no other code knows it by name."""

import ast
import re
from pathlib import Path

import pytest

import anna_tui
from anna_tui.agents.registry import PROFILES, UNKNOWN, profile_of
from anna_tui.launch.registry import LAUNCHERS
from anna_tui.transcripts.registry import FORMATS
from anna_tui.wire.callers import caller_of

SOURCE = Path(anna_tui.__file__).parent
REGISTRIES = {"agents/registry.py", "launch/registry.py", "transcripts/registry.py"}
DEMO_CAST = "demo/playback.py"
# "claude", "codex" and "gemini" are also the names of models, and the last two are in the names of APIs.
MODEL_NAMES = {
    "context/calibration.py": {"codex"},
    "context/models.py": {"gemini"},
    "launch/aider.py": {"gemini"},
    "transcripts/format.py": {"claude", "gemini"},
    "wire/allowances.py": {"codex"},
    "wire/prompt_cache.py": {"claude"},
    "wire/providers/openai_chat.py": {"gemini"},
}
each_profile = pytest.mark.parametrize("profile", PROFILES, ids=lambda profile: profile.name)


def module_of(profile):
    return profile.name.replace("-", "_")


def names_in(source, profile):
    """The strings that are an agent's name, title or command, and imports of its profile."""
    names = {profile.name, profile.title, profile.command, f"anna_tui.agents.{module_of(profile)}"}
    found = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(value=str(text)):
                found |= {text, *re.findall(r"'([\w -]+)'", text)}  # also as a literal in SQL
            case ast.ImportFrom(module=module, names=aliases):
                found |= {module, *(f"{module}.{alias.name}" for alias in aliases)}
            case ast.Import(names=aliases):
                found |= {alias.name for alias in aliases}
    return found & names


def test_every_profile_has_a_launcher_and_a_transcript_reader_and_none_is_left_over():
    assert len({profile.name for profile in PROFILES}) == len(PROFILES)
    assert list(LAUNCHERS) == [profile.command for profile in PROFILES]
    assert {format.agent.name for format in FORMATS} == {profile.name for profile in (*PROFILES, UNKNOWN)}


@each_profile
def test_each_registry_line_leads_to_that_agents_own_module(profile):
    readers = {format.reader.__module__ for format in FORMATS if format.agent is profile}
    assert LAUNCHERS[profile.command].__module__ == f"anna_tui.launch.{module_of(profile)}"
    assert readers == {f"anna_tui.transcripts.{module_of(profile)}"}
    assert profile_of(profile.name) is profile and profile.install_command


def test_the_names_that_sessions_are_stored_under_never_change():
    stored = {"claude-code", "codex", "opencode", "gemini-cli", "pi", "copilot", "aider"}
    assert stored <= {profile.name for profile in PROFILES} and UNKNOWN.name == "unknown"


@each_profile
def test_no_other_profile_claims_an_agents_requests(profile):
    assert profile.names_its_session == bool(profile.headers.session or profile.session_line)
    for header in profile.headers.session:
        caller = caller_of({"session_id": "generic"} | {header: "own"})
        assert (caller.profile, caller.session_id) == (profile, "own")
    for text in profile.headers.user_agents:
        assert caller_of({"user-agent": f"{text}/1.0"}).profile is profile


@each_profile
def test_only_an_agents_own_modules_name_it(profile):
    strays = {}
    for file in SOURCE.rglob("*.py"):
        path = file.relative_to(SOURCE).as_posix()
        if path in (*REGISTRIES, DEMO_CAST) or file.stem.partition("_")[0] == profile.command:
            continue
        if found := names_in(file.read_text(), profile) - MODEL_NAMES.get(path, set()):
            strays[path] = found
    assert not strays, "Add a field to the profile, and ask for that."


@pytest.mark.parametrize(
    "source",
    [
        'agent == "gemini-cli"',
        """run("SELECT id FROM sessions WHERE agent = 'gemini-cli'")""",
        "from anna_tui.agents import gemini_cli",
        "from anna_tui.agents.gemini_cli import PROFILE",
    ],
)
def test_the_ways_of_naming_an_agent_are_found(source):
    assert names_in(source, profile_of("gemini-cli"))
