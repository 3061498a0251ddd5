import json
import os
from pathlib import Path

import pytest

from anna_tui.agents import claude, codex
from anna_tui.agents.launch import Invocation
from anna_tui.errors import AnnaError

PROXY = "http://127.0.0.1:1"


@pytest.fixture
def launch(project, tmp_path):
    def launch(agent, *arguments, upstream=None):
        return agent.launch(Invocation(list(arguments), os.environ, project, PROXY, upstream, tmp_path))

    return launch


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def settings(url, **others):
    return json.dumps({"env": {"ANTHROPIC_BASE_URL": url}} | others)


def test_claudes_gateway_is_found_in_claudes_own_order(launch, home, project, monkeypatch):
    assert launch(claude).upstream == "https://api.anthropic.com"
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://environment")
    assert launch(claude).upstream == "http://environment"
    write(home / ".claude.json", settings("http://state"))
    assert launch(claude).upstream == "http://state"
    write(home / ".claude/settings.json", settings("http://user"))
    assert launch(claude).upstream == "http://user"
    (home / ".git").mkdir()
    write(home / ".claude/settings.local.json", settings("http://repository"))
    assert launch(claude).upstream == "http://repository"
    write(project / ".claude/settings.local.json", settings("http://local"))
    assert launch(claude).upstream == "http://local"
    assert launch(claude, "--setting-sources=user").upstream == "http://user"
    assert launch(claude, "--settings", settings("http://flag")).upstream == "http://flag"
    assert launch(claude, upstream="http://given").upstream == "http://given"


def test_the_users_settings_flag_is_merged_and_a_files_content_stays_off_the_command_line(launch, project):
    write(project / "mine.json", settings("http://gateway", model="opus"))
    flag, file, *rest = launch(claude, "-p", "--settings", "mine.json", "--", "--settings").arguments
    merged = json.loads(Path(file).read_text())
    assert (flag, rest) == ("--settings", ["-p", "--", "--settings"])
    assert (merged["model"], merged["env"]["ANTHROPIC_BASE_URL"]) == ("opus", PROXY)


def test_broken_settings_stop_the_launch_and_other_clouds_get_a_warning(launch, home, monkeypatch):
    assert launch(claude, "--bg", "Go.").arguments == ["--bg", "Go."]
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert "will not pass through anna" in launch(claude).warnings[0]
    write(home / ".claude/settings.json", "{")
    with pytest.raises(AnnaError, match="not valid JSON"):
        launch(claude)


def test_codex_keeps_its_built_in_provider(launch):
    launched = launch(codex, "exec", "Hello.")
    assert (launched.arguments, launched.upstream) == (
        ["-c", f'openai_base_url="{PROXY}/v1"', "exec", "Hello."],
        None,
    )


def test_codex_keeps_the_provider_of_its_profile_and_that_providers_path(launch, home):
    write(home / ".codex/config.toml", '[model_providers.work]\nbase_url = "https://gateway/openai/"\n')
    write(home / ".codex/office.config.toml", 'model_provider = "work"\n')
    launched = launch(codex, "-p", "office")
    assert launched.arguments[1] == f'model_providers.work.base_url="{PROXY}/openai"'
    assert launched.upstream == "https://gateway"


def test_codexs_own_override_becomes_the_upstream_and_is_overridden_in_turn(launch):
    launched = launch(codex, "exec", "-c", "openai_base_url=http://gateway/v1", "Hello.")
    assert launched.upstream == "http://gateway"
    assert launched.arguments[3:] == ["-c", f'openai_base_url="{PROXY}/v1"', "Hello."]
