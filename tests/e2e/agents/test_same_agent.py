"""Each real agent, plain and under `anna run`: the same hosts, credentials, policies and environment."""

import json
import os
import sys
from dataclasses import dataclass, field

import pytest

from tests.e2e.agents.cast import Agent, Aider, Claude, Codex, Copilot, Gemini, OpenCode, Pi, set_stage
from tests.e2e.agents.logins import CLAUDE_TOKEN, WORKSPACE, chatgpt_login, chatgpt_token, claude_login
from tests.support.commands import anna, anna_json
from tests.support.internet import Internet

pytestmark = pytest.mark.agents
GATEWAY = "https://gateway.example"
UNDER_ANNA = ("anna", "run")
KEYS = {
    "ANTHROPIC_API_KEY": "key-of-anthropic",
    "CODEX_API_KEY": "key-of-codex",
    "GEMINI_API_KEY": "key-of-google",
    "OPENAI_API_KEY": "key-of-openai",
}
CREDENTIAL_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "x-openai-account-routing-override")
POLICY = {"uuid": "1", "checksum": "sha256:1", "settings": {"permissions": {"deny": ["Bash(touch:*)"]}}}
QUIET_CODEX = (
    "analytics.enabled = false\nfeatures = { plugins = false, apps = false, daemon_auto_start = false }\n"
)


@pytest.fixture(autouse=True)
def internet(agents_folder, home, project, monkeypatch, tmp_path):
    set_stage(agents_folder, project, monkeypatch)
    with Internet(tmp_path) as running:
        for name, value in (running.variables | KEYS | {"SHELL": "/bin/bash"}).items():
            monkeypatch.setenv(name, value)
        yield running


@dataclass
class User:
    """One way to have an agent set up. `source` is how anna is to learn of its turns."""

    name: str
    agent: Agent
    host: str
    files: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    pages: dict = field(default_factory=dict)
    source: str = "wire"

    def move_in(self, home, internet, monkeypatch):
        for name, text in self.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name)
        internet.pages |= self.pages


def claude(name, host, plan=None, **others):
    user = User(f"claude-{name}", Claude(), host, **others)
    if plan:
        user.files |= claude_login(plan)
        user.variables |= {"ANTHROPIC_API_KEY": None}
    return user


def codex(name, host, plan=None, config="", backend="https://chatgpt.com", region="NO_CONSTRAINT", **others):
    user = User(f"codex-{name}", Codex(), host, **others)
    user.files |= {".codex/config.toml": QUIET_CODEX + config}
    user.variables |= {"OPENAI_BASE_URL": "https://another-tool.example/v1"}
    if plan:
        account = {"id": WORKSPACE, "workspace_backend_origin": backend, "account_routing_override": region}
        user.files |= chatgpt_login(plan)
        user.variables |= {"CODEX_API_KEY": None}
        user.pages = {"accounts/check": {"accounts": [account]}, "config/bundle": {}, "requirements": {}}
    return user


def opencode(name, host, model, **others):
    config = json.dumps({"$schema": "https://opencode.ai/config.json", "model": model})
    return User(f"opencode-{name}", OpenCode(), host, {".config/opencode/opencode.json": config}, **others)


def gemini(name, host, sign_in, **variables):
    settings = {"privacy": {"usageStatisticsEnabled": False}, "security": {"auth": {"selectedType": sign_in}}}
    return User(f"gemini-{name}", Gemini(), host, {".gemini/settings.json": json.dumps(settings)}, variables)


def pi(name, host, model, providers=None, token=None, **others):
    provider, _, model = model.partition("/")
    login = {"type": "oauth", "access": token, "refresh": token, "expires": 4_000_000_000_000}
    files = {
        "settings": {"defaultProvider": provider, "defaultModel": model},
        "models": {"providers": providers or {}},
        "auth": {provider: login} if token else {},
    }
    texts = {f".pi/agent/{file}.json": json.dumps(content) for file, content in files.items()}
    return User(f"pi-{name}", Pi(), host, texts, **others)


def copilot(api, base_url):
    agent = Copilot(api)
    return User(f"copilot-{api}", agent, base_url.split("/")[2], variables=agent.provider_at(base_url))


def copilot_subscription():
    host = "api.individual.githubcopilot.com"
    capabilities = {"type": "chat", "supports": {"tool_calls": True, "streaming": True}, "limits": {}}
    pages = {
        "/copilot_internal/user": {
            "login": "dev",
            "chat_enabled": True,
            "endpoints": {"api": f"https://{host}"},
        },
        "/models": {"data": [{"id": "gpt-5-mini", "name": "Mini", "capabilities": capabilities}]},
    }
    variables = {"COPILOT_OFFLINE": None, "COPILOT_GITHUB_TOKEN": "gho_dummy", "COPILOT_MODEL": "gpt-5-mini"}
    return User("copilot-subscription", Copilot(), host, {}, variables, pages, source="transcript")


def aider(name, host, model, **variables):
    agent = Aider()
    agent.model = model
    files = agent.files(GATEWAY)
    options = json.loads(files[".aider.conf.yml"])
    del options["openai-api-base"], options["set-env"]
    return User(f"aider-{name}", agent, host, files | {".aider.conf.yml": json.dumps(options)}, variables)


ANTHROPIC, OPENAI, GOOGLE = "api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com"
OWN_PROVIDER = f"""model_provider = "work"
model_providers.work = {{ name = "work", base_url = "{GATEWAY}/v1", env_key = "OPENAI_API_KEY" }}"""
FOUNDRY = {
    "CLAUDE_CODE_USE_FOUNDRY": "1",
    "ANTHROPIC_FOUNDRY_RESOURCE": "shop",
    "ANTHROPIC_FOUNDRY_API_KEY": "k",
}
CLAUDE_BY_KEY, CLAUDE_IN_A_TEAM = (
    claude("key", ANTHROPIC),
    claude("team", ANTHROPIC, "team", source="transcript"),
)
OPENCODE_BY_KEY = opencode("key", ANTHROPIC, "anthropic/claude-opus-5-5")
GEMINI_BY_KEY = gemini("key", GOOGLE, "gemini-api-key")
PI_BY_KEY = pi("key", OPENAI, "openai/gpt-5.5")
ELSEWHERE = {"id": "coder", "api": "openai-completions", "baseUrl": "https://models.example/v1"}
COPILOT_BY_KEY = copilot("anthropic", f"https://{ANTHROPIC}")
USERS = [
    CLAUDE_BY_KEY,
    CLAUDE_IN_A_TEAM,
    claude("subscription", ANTHROPIC, "max"),
    claude("gateway", "gateway.example", "team", variables={"ANTHROPIC_BASE_URL": f"{GATEWAY}/team"}),
    claude("foundry", "shop.services.ai.azure.com", variables=FOUNDRY, source="transcript"),
    codex("key", OPENAI),
    codex("subscription", "chatgpt.com", "plus"),
    codex("workspace", "us.chatgpt.com", "business", "", "https://us.chatgpt.com", "us", source="transcript"),
    codex("base-url", "gateway.example", "plus", f'openai_base_url = "{GATEWAY}/v1"'),
    codex("own-provider", "gateway.example", "business", OWN_PROVIDER),
    OPENCODE_BY_KEY,
    opencode(
        "gateway", "gateway.example", "anthropic/claude-opus-5-5", variables={"ANTHROPIC_BASE_URL": GATEWAY}
    ),
    GEMINI_BY_KEY,
    gemini(
        "login",
        "cloudcode-pa.googleapis.com",
        "oauth-personal",
        GOOGLE_GENAI_USE_GCA="true",
        GOOGLE_CLOUD_ACCESS_TOKEN="t",
    ),
    gemini("gateway", "gateway.example", "gemini-api-key", GOOGLE_GEMINI_BASE_URL=GATEWAY),
    PI_BY_KEY,
    pi("claude", ANTHROPIC, "anthropic/claude-opus-5-5"),
    pi("google", GOOGLE, "google/gemini-3.5-flash"),
    pi("gemini-2", GOOGLE, "google/gemini-2.5-flash", source="transcript"),
    pi("gateway", "gateway.example", "anthropic/claude-opus-5-5", {"anthropic": {"baseUrl": GATEWAY}}),
    pi(
        "model-url",
        "models.example",
        "work/coder",
        {"work": {"baseUrl": GATEWAY, "apiKey": "k", "models": [ELSEWHERE]}},
    ),
    pi("claude-login", ANTHROPIC, "anthropic/claude-opus-5-5", token=CLAUDE_TOKEN),
    pi("chatgpt-login", "chatgpt.com", "openai-codex/gpt-6-sol", token=chatgpt_token("plus")),
    pi(
        "copilot-login",
        "api.shop.example",
        "github-copilot/gpt-6-sol",
        token="tid=1;proxy-ep=proxy.shop.example",
    ),
    COPILOT_BY_KEY,
    copilot("azure", "https://shop.services.ai.azure.com/api/projects/shop"),
    copilot_subscription(),
    aider("key", OPENAI, "openai/gpt-4o"),
    aider("gateway", "gateway.example", "openai/gpt-4o", OPENAI_BASE_URL=f"{GATEWAY}/v1"),
    aider("claude", ANTHROPIC, "anthropic/claude-sonnet-4-5"),
]


def named(user):
    return user.name


def addresses(requests):
    return {each.headers["host"] + each.path for each in requests}


def credentials_sent(requests):
    return {
        (each.headers["host"], name, each.headers[name].replace("bearer ", "Bearer "))
        for each in requests
        for name in CREDENTIAL_HEADERS
        if name in each.headers
    }


@pytest.mark.parametrize("user", USERS, ids=named)
def test_the_same_hosts_get_the_same_credentials(user, home, internet, monkeypatch):
    user.move_in(home, internet, monkeypatch)
    # anna goes first, so that it cannot profit from what a plain run caches.
    turns = user.agent.converse(internet, "Hello.")
    assert ("runs without a proxy" in user.agent.said) == (user.source == "transcript")
    assert {turn["source"] for turn in anna_json("turns")} == {user.source}
    everything = credentials_sent(internet.received)
    internet.received.clear()

    plain = user.agent.converse(internet, "Hello.", launcher=())
    assert addresses(turns) == addresses(plain) and {turn.headers["host"] for turn in plain} == {user.host}
    assert credentials_sent(turns) == credentials_sent(plain)
    assert everything <= credentials_sent(internet.received)


def test_an_organisations_policy_holds_unless_the_user_insists_on_the_proxy(
    home, project, internet, monkeypatch
):
    CLAUDE_IN_A_TEAM.move_in(home, internet, monkeypatch)
    internet.pages["claude_code/settings"], agent = POLICY, Claude()
    agent.converse(internet, "Go.", agent.shell("touch denied"), agent.shell("mkdir allowed"))
    assert (project / "allowed").exists() and not (project / "denied").exists()
    assert "--proxy" in agent.said
    agent.converse(internet, "Go.", launcher=(*UNDER_ANNA, "--proxy"))
    assert "server-managed settings of your organisation. anna uses one" in agent.said
    assert {turn["source"] for turn in anna_json("turns")} == {"wire"}


def test_an_agent_starts_under_a_policy_that_forbids_annas_hooks_and_tools(home, internet, monkeypatch):
    CLAUDE_IN_A_TEAM.move_in(home, internet, monkeypatch)
    strict = {"disableSideloadFlags": True, "allowManagedHooksOnly": True}
    internet.pages["claude_code/settings"], agent = POLICY | {"settings": strict}, Claude()
    for _ in ("before it is cached", "after"):
        agent.converse(internet, "Hello.")
    assert "add its MCP server" in agent.said and "cannot give claude briefs" in agent.said


@pytest.mark.parametrize(
    ("variable", "value"),
    [("CLAUDE_CODE_OAUTH_TOKEN", CLAUDE_TOKEN), ("ANTHROPIC_API_KEY", "sk-ant-api03-dummy")],
)
def test_an_unknown_plan_gets_the_proxy_once_it_is_known_to_have_no_policy(
    variable, value, internet, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv(variable, value)
    for source in ("transcript", "wire"):
        Claude().converse(internet, "Hello.")
        assert {turn["source"] for turn in anna_json("turns")} == {source}


@pytest.mark.parametrize("user", [CLAUDE_BY_KEY, OPENCODE_BY_KEY, GEMINI_BY_KEY, PI_BY_KEY], ids=named)
def test_a_command_sees_the_environment_that_it_would_have_had(user, home, project, internet, monkeypatch):
    user.move_in(home, internet, monkeypatch)
    (home / "own.sh").write_text("export FROM_OWN_FILE=1\n")
    for name in ("CLAUDE_ENV_FILE", "BASH_ENV"):
        monkeypatch.setenv(name, str(home / "own.sh"))
    seen = []
    for launcher in ((), UNDER_ANNA):
        user.agent.converse(internet, "Go.", user.agent.shell("env -0 > seen"), launcher=launcher)
        seen.append(dict(each.split("=", 1) for each in (project / "seen").read_text().split("\0")[:-1]))
    plain, ours = seen
    assert plain.keys() & os.environ.keys() <= ours.keys() <= plain.keys() and "FROM_OWN_FILE" in ours
    assert not [
        name for name in ours if ours[name] != plain[name] and ("anna" in ours[name] or ":/" in ours[name])
    ]


def test_copilots_commands_and_hooks_see_the_same_environment(home, project, provider, monkeypatch):
    monkeypatch.delenv("HTTPS_PROXY")
    (agent := Copilot()).configure(home, provider.url)
    (home / ".copilot").mkdir()
    hook = {"type": "command", "command": f"env -0 > {project}/seen-by-hook"}
    (home / ".copilot/settings.json").write_text(json.dumps({"hooks": {"sessionStart": [hook]}}))
    seen = []
    for launcher in ((), UNDER_ANNA):
        agent.converse(provider, "Go.", agent.shell("env -0 > seen"), launcher=launcher)
        texts = ((project / name).read_text() for name in ("seen", "seen-by-hook"))
        seen.append([{each for each in text.split("\0") if "SESSION_ID=" not in each} for text in texts])
    assert seen[0] == seen[1] and {turn["source"] for turn in anna_json("turns")} == {"wire"}


def test_the_network_proxy_in_copilots_settings_is_taken_by_anna_instead(home, internet, monkeypatch):
    COPILOT_BY_KEY.move_in(home, internet, monkeypatch)
    monkeypatch.delenv("HTTPS_PROXY")
    (home / ".copilot").mkdir()
    (home / ".copilot/settings.json").write_text(json.dumps({"proxyUrl": internet.url}))
    [turn] = COPILOT_BY_KEY.agent.converse(internet, "Hello.")
    assert turn.headers["host"] == ANTHROPIC and anna_json("turns")[0]["source"] == "wire"


APP = """
import json, os, sys, urllib.error, urllib.request

variable, default, path = sys.argv[1:]
tools = [{"name": "sum", "input_schema": {}}]
body = {"model": "m", "tools": tools, "messages": [{"role": "user", "content": "The app's own question."}]}
url = os.environ.get(variable, default) + path
try:
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), {"x-api-key": "apps-key"}))
except urllib.error.HTTPError as error:
    open("refusal", "wb").write(error.read())
"""
RULE = "Never touch vendor/."


def run_app_from_a_hook(home, internet):
    """Claude Code's hooks inherit anna's address, whatever anna does."""
    (home / "app.py").write_text(APP)
    command = f"{sys.executable} {home}/app.py ANTHROPIC_BASE_URL https://apps-own.example /v1/messages"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(hooks))
    anna("decide", RULE)
    Claude().converse(internet, "Hello.")
    assert [session["title"] for session in anna_json("sessions")] == ["Hello."]


def test_a_program_that_would_have_used_the_users_gateway_is_relayed_and_no_more(home, internet, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", GATEWAY)
    run_app_from_a_hook(home, internet)
    [apps] = (each for each in internet.received if each.count("The app's own question."))
    assert apps.headers["host"] == "gateway.example" and not apps.count(RULE)


def test_a_program_whose_host_is_unknown_is_refused_with_the_remedy(home, project, internet):
    run_app_from_a_hook(home, internet)
    assert not internet.hosts_given("apps-key")
    assert "Set ANTHROPIC_BASE_URL" in (project / "refusal").read_text()
    assert "Set ANTHROPIC_BASE_URL" in anna("notices")


def test_aiders_programs_keep_the_official_variables_and_stay_out_of_its_session(
    home, project, internet, monkeypatch
):
    user = aider("key", OPENAI, "openai/gpt-4o")
    user.move_in(home, internet, monkeypatch)
    (home / "app.py").write_text(APP)
    app = f"{sys.executable} {home}/app.py %s https://apps-own.example /v1/messages"
    monkeypatch.setenv("AIDER_TEST_CMD", f"{app % 'ANTHROPIC_BASE_URL'}; {app % 'ANTHROPIC_API_BASE'}")
    turns = user.agent.converse(internet, "Change the sum.", user.agent.breaking(project)[0])
    assert internet.hosts_given("apps-key") == {"apps-own.example"}
    assert "Set ANTHROPIC_API_BASE" in (project / "refusal").read_text()
    assert [session["turns"] for session in anna_json("sessions")] == [len(turns)]
