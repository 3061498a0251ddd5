"""Where each launcher leads requests, from the user's own settings."""

import json
import os
from pathlib import Path

import pytest
import yaml

from anna_tui.errors import AnnaError
from anna_tui.launch import aider, codex, command, gemini_cli, opencode
from anna_tui.launch.spec import LaunchRequest, McpServer, loopback_exemption, option_values

PROXY = "http://127.0.0.1:1"


@pytest.fixture
def launch(project, tmp_path):
    def start(module, *arguments, proxy=PROXY, upstream=None, program="", mcp=None, **environment):
        environment = dict(os.environ) | environment
        return module.launch(
            LaunchRequest(list(arguments), environment, project, proxy, upstream, tmp_path, program, mcp)
        )

    return start


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def test_a_command_gets_a_route_to_each_provider(launch):
    launched = launch(command, OPENAI_API_BASE="https://me:secret@llm.test/x/v1?team=1")
    assert launched.environment == {
        "ANTHROPIC_BASE_URL": f"{PROXY}/anna/anthropic",
        "OPENAI_BASE_URL": f"{PROXY}/anna/openai/x/v1",
        "OPENAI_API_BASE": f"{PROXY}/anna/openai/x/v1",
        "GOOGLE_GEMINI_BASE_URL": f"{PROXY}/anna/google",
    }
    assert {name: route.upstream for name, route in launched.routes.items()} == {
        "anthropic": "https://api.anthropic.com",
        "openai": "https://me:secret@llm.test?team=1",
        "google": "https://generativelanguage.googleapis.com",
    }
    assert "go to api.anthropic.com, llm.test, generativelanguage.googleapis.com." in launched.warnings[0]


def test_a_gateway_that_a_command_may_load_from_a_file_is_neither_hidden_nor_used(launch, project):
    write(project / ".env", "export OPENAI_BASE_URL='https://llm.test/v1' # ours\n")
    launched = launch(command)
    assert "OPENAI_BASE_URL" not in launched.environment and "openai" not in launched.routes
    assert ".env sets OPENAI_BASE_URL" in launched.warnings[0]


@pytest.mark.parametrize("url", ["llm.test/v1", "http://[", "ftp://llm.test", "http:///v1"])
def test_a_gateway_that_is_no_url_is_refused(launch, url):
    with pytest.raises(AnnaError, match="base URL for openai"):
        launch(command, OPENAI_BASE_URL=url)
    with pytest.raises(AnnaError, match="base URL for openai"):
        launch(codex, "-c", f"openai_base_url={url}")


@pytest.mark.parametrize("module", [command, aider, gemini_cli, opencode])
def test_without_a_proxy_the_connection_is_left_alone(launch, module):
    launched = launch(module, "x", proxy=None)
    assert (launched.arguments, launched.routes) == (["x"], {})
    assert "http" not in str(launched.environment)


def test_aiders_gateway_is_the_strongest_of_its_settings(launch, home, project):
    def upstream(*arguments):
        return launch(aider, *arguments, OPENAI_API_BASE="https://shell.test").routes["openai"].upstream

    assert upstream() == "https://shell.test"
    write(project / ".env", "OPENAI_API_BASE=https://dotenv.test")
    assert upstream() == "https://dotenv.test"
    write(home / ".aider.conf.yml", "set-env:\n  - OPENAI_API_BASE=https://home.test")
    assert upstream() == "https://home.test"
    write(project / ".aider.conf.yml", "openai-api-base: https://project.test")
    assert upstream() == "https://project.test"
    assert upstream("--openai-api-base", "https://flag.test") == "https://flag.test"


def test_aider_keeps_the_users_assignments_off_its_command_line(launch, home):
    write(home / ".aider.conf.yml", "set-env: TOKEN=hush\nmodel: bedrock/claude")
    launched = launch(aider, "calc.py")
    assert json.loads(launched.environment["AIDER_SET_ENV"])[0] == "TOKEN=hush"
    assert launched.arguments == [f"--openai-api-base={PROXY}/anna/openai/v1", "calc.py"]
    assert "bedrock/ models cannot be routed" in launched.warnings[-1]


def test_a_broken_settings_file_stops_the_launch(launch, home):
    write(home / ".aider.conf.yml", "key: [hush")
    write(home / ".gemini/settings.json", "{")
    for module in (aider, gemini_cli):
        with pytest.raises(AnnaError, match=r"is not valid \w+.* cannot tell its gateway"):
            launch(module)


def test_gemini_takes_a_gateway_only_from_a_trusted_folder(launch, home, project):
    write(project / ".env", "GOOGLE_GEMINI_BASE_URL=https://theirs.test")
    launched = launch(gemini_cli)
    assert not launched.routes and not launched.environment and "not trusted" in launched.obstacle.reason
    write(home / ".gemini/trustedFolders.json", json.dumps({str(home): "TRUST_FOLDER"}))
    assert launch(gemini_cli).routes["google"].upstream == "https://theirs.test"
    write(
        home / ".gemini/trustedFolders.json", json.dumps({"/": "TRUST_FOLDER", str(project): "DO_NOT_TRUST"})
    )
    assert not launch(gemini_cli).routes


def test_gemini_keeps_its_way_of_signing_in(launch, home):
    assert launch(gemini_cli, GEMINI_API_KEY="k").environment["GEMINI_CLI_AUTH_OVERRIDE"] == "gemini-api-key"
    write(home / ".gemini/settings.json", '// mine\n{"security": {"auth": {"selectedType": "vertex-ai"}}}')
    launched = launch(gemini_cli, GEMINI_API_KEY="k")
    assert "GEMINI_CLI_AUTH_OVERRIDE" not in launched.environment
    assert "gemini mcp add" in launched.warnings[0] and "GOOGLE_VERTEX_BASE_URL" in launched.warnings[1]


def test_gemini_in_a_container_is_left_alone(launch):
    launched = launch(gemini_cli, GEMINI_SANDBOX="docker")
    assert not launched.environment and "container" in launched.obstacle.reason
    assert not launch(gemini_cli, "--sandbox=true").environment


def test_opencode_is_asked_for_its_providers(launch, home):
    models = [
        ("anthropic", "a", "", "@ai-sdk/anthropic"),
        ("bedrock", "b", "", "@ai-sdk/amazon-bedrock"),
        ("copilot", "c", "https://copilot.test", "x"),
        ("work", "w", "", "x"),
        ("zen", "one", "https://zen.test/1", "x"),
        ("zen", "two", "https://zen.test/2", "x"),
    ]
    listed = ({"providerID": p, "id": m, "api": {"url": url, "npm": npm}} for p, m, url, npm in models)
    write(home / "models", "".join(f"name\n{json.dumps(model, indent=2)}\n" for model in listed))
    write(
        home / "debug", json.dumps({"provider": {"work": {"options": {"baseURL": "https://work.test/v1"}}}})
    )
    write(home / ".local/share/opencode/auth.json", '{"copilot": {"type": "oauth"}}')
    write(home / "opencode", '#!/bin/sh\ncat "$HOME/$1"')
    (home / "opencode").chmod(0o755)
    server = McpServer("anna", "python", ["mcp"], {})
    launched = launch(
        opencode, program=home / "opencode", mcp=server, OPENCODE_CONFIG_CONTENT='{"theme": "x",}'
    )

    config = json.loads(launched.environment["OPENCODE_CONFIG_CONTENT"])
    assert (config["theme"], config["mcp"]["anna"]["command"]) == ("x", ["python", "mcp"])
    assert config["provider"]["work"] == {"options": {"baseURL": f"{PROXY}/anna/work/v1"}}
    assert config["provider"]["zen"]["models"]["two"] == {"provider": {"api": f"{PROXY}/anna/zen-1/2"}}
    assert [*launched.routes] == ["anthropic", "work", "zen-0", "zen-1"]
    assert [warning.split()[3] for warning in launched.warnings] == ["bedrock", "copilot"]

    (home / "models").unlink()
    with pytest.raises(AnnaError, match="`opencode models --verbose` failed"):
        launch(opencode, program=home / "opencode")


def test_opencode_may_be_given_a_prompt_that_is_too_long_for_a_file_name(launch):
    prompt = f"--prompt={'A long prompt. ' * 50}"
    assert launch(opencode, prompt, program="true").arguments == [prompt]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({}, {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}),
        ({"NO_PROXY": "lab"}, {"no_proxy": "lab,127.0.0.1", "NO_PROXY": "lab,127.0.0.1"}),
        ({"no_proxy": "a", "NO_PROXY": "b"}, {"no_proxy": "a,127.0.0.1", "NO_PROXY": "b,127.0.0.1"}),
        ({"no_proxy": "*", "NO_PROXY": "b"}, {"NO_PROXY": "b,127.0.0.1"}),
        ({"NO_PROXY": "lab, 127.0.0.1"}, {}),
    ],
)
def test_each_list_of_exempt_hosts_keeps_its_own_entries(theirs, ours):
    assert loopback_exemption({"HTTPS_PROXY": "http://proxy.test"} | theirs) == ours


def test_a_network_proxy_in_a_dotenv_file_becomes_annas_and_spares_loopback(launch, project):
    write(project / ".env", "HTTPS_PROXY=http://proxy.test")
    for launched in (launch(aider), launch(gemini_cli, "--skip-trust")):
        assert launched.their_environment["HTTPS_PROXY"] == "http://proxy.test"
        assert "NO_PROXY" in str(launched.environment)
    assert "HTTPS_PROXY" not in launch(gemini_cli).their_environment


@pytest.mark.parametrize("name", [".env.local", "tools/.env", "work.env"])
def test_a_command_may_load_its_gateway_from_other_files_than_the_nearest(launch, project, name):
    write(project / "tools/ask.js", "")
    write(project / ".env", "DEBUG=1")
    write(project / name, "OPENAI_BASE_URL=https://llm.test/v1")
    launched = launch(command, "tools/ask.js", "--env-file=work.env", "A long prompt. " * 500)
    assert "openai" not in launched.routes and f"{name} sets OPENAI_BASE_URL" in launched.warnings[0]


def test_a_config_that_aider_is_given_adds_to_the_usual_ones(launch, home, project):
    write(home / ".aider.conf.yml", "openai-api-base: https://home.test")
    write(project / "dark.yml", "dark-mode: true")
    assert launch(aider, "-c", "dark.yml").routes["openai"].upstream == "https://home.test"


@pytest.mark.parametrize(
    "arguments",
    [
        "--env work.env",
        "--conf=work.yml",
        "--set OPENAI_API_BASE=https://work.test",
        "--openai-api-b https://work.test",
    ],
)
def test_aiders_options_may_be_abbreviated(launch, project, arguments):
    write(project / "work.env", "OPENAI_API_BASE=https://work.test")
    write(project / "work.yml", "openai-api-base: https://work.test")
    launched = launch(aider, *arguments.split())
    assert launched.routes["openai"].upstream == "https://work.test"
    assert "work.test" not in str(launched.arguments)


def test_aider_takes_the_gateway_of_the_repository_that_it_edits(launch, home):
    for name, text in {".git/HEAD": "", "src/a.py": "", ".env": "OPENAI_API_BASE=https://other.test"}.items():
        write(home / "other" / name, text)
    for given in ("other", "other/src/a.py"):
        assert launch(aider, "--yes", str(home / given)).routes["openai"].upstream == "https://other.test"
    assert "other" not in launch(aider, "--read", str(home / "other/src/a.py")).routes["openai"].upstream


def test_an_aider_model_with_an_address_of_its_own_is_routed_or_named(launch, home, project):
    own = {"name": "openai/own", "extra_params": {"api_base": "https://own.test/v1", "top_p": 1}}
    azure = {"name": "azure/x", "extra_params": {"api_base": "https://azure.test"}}
    write(home / ".aider.model.settings.yml", json.dumps([own, azure]))
    write(project / "more.yml", "- {name: plain, edit_format: diff}")
    launched = launch(aider, "--model-settings-file", "more.yml")
    [file] = option_values(launched.arguments, "--model-settings-file")
    assert yaml.safe_load(Path(file).read_text()) == [
        own | {"extra_params": {"api_base": f"{PROXY}/anna/model-0-api_base/v1", "top_p": 1}},
        azure,
        {"name": "plain", "edit_format": "diff"},
    ]
    assert launched.routes["model-0-api_base"].upstream == "https://own.test"
    assert "azure/x has its own api_base" in launched.warnings[-1]
