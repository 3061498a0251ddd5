import json
import os
import tomllib
from pathlib import Path

import pytest

from anna_tui.agents import claude, codex
from anna_tui.agents.launch import Invocation
from anna_tui.agents.wiring import mcp_server
from anna_tui.errors import AnnaError

PROXY = "http://127.0.0.1:1"


@pytest.fixture
def launch(project, tmp_path):
    def launch(agent, *arguments, upstream=None, proxy=PROXY, **extras):
        return agent.launch(
            Invocation(list(arguments), os.environ, project, proxy, upstream, tmp_path, **extras)
        )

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
    write(home / ".git/HEAD", "")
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


def test_claude_behind_a_company_proxy_still_reaches_anna(launch, home):
    write(
        home / ".claude/settings.json", json.dumps({"env": {"HTTPS_PROXY": "http://corp", "NO_PROXY": "lab"}})
    )
    launched = launch(claude)
    assert json.loads(launched.arguments[1])["env"]["NO_PROXY"] == "lab,127.0.0.1"
    assert launched.their_environment["HTTPS_PROXY"] == "http://corp"


def test_claude_gets_hooks_and_tools_after_the_users_own_and_keeps_its_connection(launch, monkeypatch):
    monkeypatch.setenv("ANNA_HOME", "store")
    mine = {"hooks": {"SessionStart": [{"hooks": []}]}, "permissions": {"allow": ["Bash"], "deny": ["Edit"]}}
    extras = {"proxy": None, "hook_socket": "/a b/hooks", "mcp": mcp_server(os.environ)}
    launched = launch(claude, "--settings", json.dumps(mine), "Hello.", **extras)
    _, merged, config, prompt = launched.arguments
    merged = json.loads(merged)
    assert (launched.has_hooks, launched.upstream, prompt, "env" in merged) == (True, None, "Hello.", False)
    assert merged["permissions"] == {"allow": ["Bash", "mcp__anna"], "deny": ["Edit"]}
    theirs, ours = merged["hooks"]["SessionStart"]
    assert theirs == {"hooks": []} and "'/a b/hooks' claude-code" in ours["hooks"][0]["command"]
    server = json.loads(Path(config.removeprefix("--mcp-config=")).read_text())["mcpServers"]["anna"]
    assert server["env"]["ANNA_HOME"] == str(Path.cwd() / "store")


def test_codex_is_told_to_trust_annas_hooks_alone(launch):
    mine = 'hooks.PostToolUse=[{hooks=[{type="command",command="mine"}]}]'
    launched = launch(codex, "-c", mine, proxy=None, hook_socket='/é "x"/hooks')
    hooks = tomllib.loads("\n".join(launched.arguments[3::2]))["hooks"]
    assert [group["hooks"][0]["command"] == "mine" for group in hooks["PostToolUse"]] == [True, False]
    assert [key.partition(":")[2] for key in hooks["state"] if "post_tool_use" in key] == [
        "post_tool_use:1:0"
    ]
    assert not any("bypass" in word or "base_url" in word for word in launched.arguments)


@pytest.mark.parametrize(
    ("agent", "arguments"),
    [(claude, ["--bare"]), (codex, ["--disable", "hooks"]), (codex, ["-c", "features.hooks=false"])],
)
def test_an_agent_whose_hooks_are_off_is_given_none(launch, agent, arguments):
    launched = launch(agent, *arguments, hook_socket="/hooks")
    assert not launched.has_hooks and "hook.py" not in " ".join(launched.arguments)
