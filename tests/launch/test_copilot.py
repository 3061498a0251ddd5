import pytest

from anna_tui.launch import copilot
from anna_tui.launch.spec import LaunchRequest

PROXY, BASE_URL = "http://127.0.0.1:1", "COPILOT_PROVIDER_BASE_URL"


@pytest.fixture
def launch(project, tmp_path):
    def start(upstream=None, **environment):
        given = {"hook_socket": "hooks", "insists_on_proxy": True}
        return copilot.launch(LaunchRequest([], environment, project, PROXY, upstream, tmp_path, **given))

    return start


@pytest.mark.parametrize(
    "environment",
    [{}, {BASE_URL: ""}, {BASE_URL: "https://a/v1", "COPILOT_PROVIDER_TRANSPORT": "websockets"}],
)
def test_insisting_on_the_proxy_replaces_neither_a_subscription_nor_a_transport(launch, environment):
    launched = launch(**environment)
    assert launched.obstacle and launched.has_hooks and not (launched.route or launched.environment)


@pytest.mark.parametrize(
    ("upstream", "environment", "host", "path"),
    [
        (None, {BASE_URL: "https://own.example/team/v1/"}, "https://own.example", "/team/v1"),
        ("https://given.example/v1", {BASE_URL: "https://own.example"}, "https://given.example", "/v1"),
        ("https://given.example", {"COPILOT_PROVIDER_TYPE": "anthropic"}, "https://given.example", ""),
    ],
)
def test_the_proxy_leads_to_the_users_provider(launch, upstream, environment, host, path):
    launched = launch(upstream, **environment)
    assert (launched.route.upstream, launched.environment) == (host, {BASE_URL: PROXY + path})


@pytest.mark.parametrize(
    ("theirs", "ours", "is_hidden"),
    [
        ({}, "127.0.0.1:1", True),
        ({"NO_PROXY": "lab"}, "lab,127.0.0.1:1", True),
        ({"NO_PROXY": "lab", "no_proxy": "shop"}, "shop,127.0.0.1:1", False),
        ({"NO_PROXY": "*"}, None, False),
    ],
)
def test_only_annas_port_passes_a_network_proxy_by_and_no_list_is_lost(launch, theirs, ours, is_hidden):
    launched = launch("https://given.example", HTTPS_PROXY="http://proxy.example", **theirs)
    assert launched.environment.get("no_proxy") == ours and "NO_PROXY" not in launched.environment
    assert ("--secret-env-vars=no_proxy" in launched.arguments) == is_hidden
