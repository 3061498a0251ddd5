import json
import os
import tempfile
import tomllib
from pathlib import Path

import pytest

from anna_tui.errors import AnnaError
from anna_tui.launch import claude_code, claude_settings, codex, codex_settings
from anna_tui.launch.integration import mcp_server
from anna_tui.launch.spec import LaunchRequest
from anna_tui.model.routes import Route
from tests.e2e.agents.logins import chatgpt_login, claude_login

PROXY = "http://127.0.0.1:1"


@pytest.fixture
def launch(project, tmp_path):
    def launch(agent, *arguments, upstream=None, proxy=PROXY, **extras):
        scratch = Path(tempfile.mkdtemp(dir=tmp_path))
        return agent.launch(
            LaunchRequest(list(arguments), os.environ, project, proxy, upstream, scratch, **extras)
        )

    return launch


@pytest.fixture(autouse=True)
def managed(home, monkeypatch):
    """The folder of an administrator's settings."""
    monkeypatch.setattr(claude_settings, "MANAGED_FOLDER", home / "etc")
    monkeypatch.setattr(codex_settings, "SYSTEM_FOLDER", home / "etc")
    return home / "etc"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def given_settings(launched):
    return json.loads(Path(launched.arguments[1]).read_text())


def settings(url, **others):
    return json.dumps({"env": {"ANTHROPIC_BASE_URL": url}} | others)


def test_claudes_gateway_is_found_in_claudes_own_order(launch, home, project, monkeypatch):
    assert launch(claude_code).route.upstream == "https://api.anthropic.com"
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://environment")
    assert launch(claude_code).route.upstream == "http://environment"
    write(home / ".claude.json", settings("http://state"))
    assert launch(claude_code).route.upstream == "http://state"
    write(home / ".claude/settings.json", settings("http://user"))
    assert launch(claude_code).route.upstream == "http://user"
    write(home / ".git/HEAD", "")
    write(home / ".claude/settings.local.json", settings("http://repository"))
    assert launch(claude_code).route.upstream == "http://repository"
    write(project / ".claude/settings.local.json", settings("http://local"))
    assert launch(claude_code).route.upstream == "http://local"
    assert launch(claude_code, "--setting-sources=user").route.upstream == "http://user"
    assert launch(claude_code, "--settings", settings("http://flag")).route.upstream == "http://flag"
    assert launch(claude_code, upstream="http://given").route.upstream == "http://given"


def test_the_users_settings_flag_is_merged_and_a_files_content_stays_off_the_command_line(launch, project):
    write(project / "mine.json", settings("http://gateway", model="opus"))
    flag, file, *rest = launch(claude_code, "-p", "--settings", "mine.json", "--", "--settings").arguments
    merged = json.loads(Path(file).read_text())
    assert (flag, rest) == ("--settings", ["-p", "--", "--settings"])
    assert (merged["model"], merged["env"]["ANTHROPIC_BASE_URL"]) == ("opus", PROXY)


def test_broken_settings_stop_the_launch(launch, home):
    write(home / ".claude/settings.json", "{")
    with pytest.raises(AnnaError, match="not valid JSON"):
        launch(claude_code)


def test_codex_keeps_its_built_in_provider_and_ignores_the_variable_that_codex_ignores(launch, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://other-tool.test/v1")
    launched = launch(codex, "exec", "Hello.")
    assert launched.arguments == ["-c", f'openai_base_url="{PROXY}/v1"', "exec", "Hello."]
    assert launched.route == Route("https://api.openai.com", follows_chatgpt_login=True)


def test_codexs_gateway_is_found_in_codexs_own_order(launch, home, managed):
    write(managed / "config.toml", 'openai_base_url = "https://system/v1"')
    assert launch(codex).route.upstream == "https://system"
    write(home / ".codex/config.toml", 'openai_base_url = "https://user/v1"')
    assert launch(codex).route.upstream == "https://user"
    assert launch(codex, "exec", "--ignore-user-config").route.upstream == "https://system"


def test_codex_keeps_the_provider_of_its_profile_and_that_providers_path(launch, home):
    write(home / ".codex/config.toml", '[model_providers.work]\nbase_url = "https://gateway/openai/"\n')
    write(home / ".codex/office.config.toml", 'model_provider = "work"\n')
    launched = launch(codex, "-p", "office")
    assert launched.arguments[1] == f'model_providers.work.base_url="{PROXY}/openai"'
    assert launched.route.upstream == "https://gateway"


def test_codexs_own_override_becomes_the_upstream_and_is_overridden_in_turn(launch):
    launched = launch(codex, "exec", "-c", "openai_base_url=http://gateway/v1", "Hello.")
    assert launched.route.upstream == "http://gateway"
    assert launched.arguments[3:] == ["-c", f'openai_base_url="{PROXY}/v1"', "Hello."]


def test_claude_behind_a_company_proxy_still_reaches_anna(launch, home):
    write(
        home / ".claude/settings.json", json.dumps({"env": {"HTTPS_PROXY": "http://corp", "NO_PROXY": "lab"}})
    )
    launched = launch(claude_code)
    assert given_settings(launched)["env"]["NO_PROXY"] == "lab,127.0.0.1"
    assert launched.their_environment["HTTPS_PROXY"] == "http://corp"


def test_claude_gets_hooks_and_tools_after_the_users_own_and_keeps_its_connection(launch, monkeypatch):
    monkeypatch.setenv("ANNA_HOME", "store")
    mine = {"hooks": {"SessionStart": [{"hooks": []}]}, "permissions": {"allow": ["Bash"], "deny": ["Edit"]}}
    extras = {"proxy": None, "hook_socket": "/a b/hooks", "mcp": mcp_server("/a b/mcp", os.environ)}
    launched = launch(claude_code, "--settings", json.dumps(mine), "Hello.", **extras)
    _, _, config, prompt = launched.arguments
    merged = given_settings(launched)
    assert (launched.has_hooks, launched.route, prompt, "env" in merged) == (True, None, "Hello.", False)
    assert merged["permissions"] == {"allow": ["Bash", "mcp__anna"], "deny": ["Edit"]}
    theirs, ours = merged["hooks"]["SessionStart"]
    assert theirs == {"hooks": []} and "'/a b/hooks' claude-code" in ours["hooks"][0]["command"]
    server = json.loads(config.removeprefix("--mcp-config="))["mcpServers"]["anna"]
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
    [(claude_code, ["--bare"]), (codex, ["--disable", "hooks"]), (codex, ["-c", "features.hooks=false"])],
)
def test_an_agent_whose_hooks_are_off_is_given_none(launch, agent, arguments):
    launched = launch(agent, *arguments, hook_socket="/hooks")
    assert not launched.has_hooks and "client.py" not in " ".join(launched.arguments)


@pytest.mark.parametrize(
    ("agent", "files", "arguments", "reason"),
    [
        (claude_code, claude_login("team"), [], "server-managed"),
        (claude_code, claude_login("enterprise"), [], "server-managed"),
        (claude_code, claude_login(None), [], "server-managed"),
        (
            claude_code,
            {".claude.json": '{"oauthAccount": {"organizationType": "claude_team"}}'},
            [],
            "server-managed",
        ),
        (claude_code, {".claude/remote-settings.json": '{"model": "opus"}'}, [], "server-managed"),
        (claude_code, {}, ["--remote-control"], "Remote Control"),
        (claude_code, {".claude.json": '{"remoteControlAtStartup": true}'}, [], "Remote Control"),
        (codex, chatgpt_login("business"), [], "regional backend"),
        (codex, chatgpt_login("a plan of next year"), [], "regional backend"),
        (codex, {}, ["-c", "cli_auth_credentials_store=keyring"], "regional backend"),
    ],
)
def test_a_proxy_that_would_change_the_agent_is_used_only_on_request(
    launch, home, agent, files, arguments, reason
):
    for name, text in files.items():
        write(home / name, text)
    launched = launch(agent, *arguments, hook_socket="/hooks")
    assert not launched.all_routes and launched.has_hooks and reason in launched.obstacle.reason
    assert PROXY not in str(given_settings(launched) if agent is claude_code else launched.arguments)
    forced = launch(agent, *arguments, insists_on_proxy=True)
    assert forced.route and forced.obstacle == launched.obstacle


@pytest.mark.parametrize(
    ("agent", "files"),
    [
        (claude_code, claude_login("max") | {".claude/remote-settings.json": "{}"}),
        (claude_code, claude_login("team") | {".claude/settings.json": settings("https://gateway")}),
        (codex, chatgpt_login("plus")),
        (codex, chatgpt_login("business") | {".codex/config.toml": 'openai_base_url = "https://gateway/v1"'}),
    ],
)
def test_a_proxy_that_changes_nothing_is_used(launch, home, agent, files):
    for name, text in files.items():
        write(home / name, text)
    launched = launch(agent)
    assert launched.route and not launched.obstacle


@pytest.mark.parametrize(
    ("agent", "files", "arguments", "reason"),
    [
        (claude_code, {}, ["--settings", '{"env": {"CLAUDE_CODE_USE_MANTLE": "1"}}'], "Mantle"),
        (claude_code, {}, ["--settings", '{"env": {"CLAUDE_CODE_USE_ANTHROPIC_AWS": "yes"}}'], "AWS"),
        (
            claude_code,
            {},
            ["--settings", '{"env": {"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": true}}'],
            "Google",
        ),
        (
            claude_code,
            {"etc/managed-settings.d/a.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'},
            [],
            "Bedrock",
        ),
        (claude_code, {"etc/managed-settings.json": settings("https://company")}, [], "Managed settings"),
        (codex, {}, ["--oss"], "built-in"),
        (codex, {"etc/managed_config.toml": 'openai_base_url = "https://company/v1"'}, [], "managed"),
    ],
)
def test_what_cannot_be_routed_is_named(launch, home, agent, files, arguments, reason):
    for name, text in files.items():
        write(home / name, text)
    launched = launch(agent, *arguments, insists_on_proxy=True)
    assert not launched.all_routes and reason in launched.obstacle.reason


def test_codexs_options_may_have_their_values_attached(launch, home):
    write(home / ".codex/work.config.toml", 'openai_base_url = "https://work/v1"')
    assert launch(codex, "exec", "-pwork").route.upstream == "https://work"
    launched = launch(codex, "-copenai_base_url=https://flag/v1", "--", "-cat")
    assert launched.route.upstream == "https://flag"
    assert launched.arguments[2:] == ["-c", f'openai_base_url="{PROXY}/v1"', "--", "-cat"]


def test_a_key_takes_the_place_of_codexs_login_in_exec(launch, home, monkeypatch):
    for name, text in chatgpt_login("business").items():
        write(home / name, text)
    monkeypatch.setenv("CODEX_API_KEY", "dummy")
    assert launch(codex, "exec").route and not launch(codex).route
