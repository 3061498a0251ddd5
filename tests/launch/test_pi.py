import json
import os

import pytest

from anna_tui.launch import pi
from anna_tui.launch.spec import LaunchRequest
from anna_tui.model.limits import CompactionSettings


@pytest.fixture
def launch(home, project, tmp_path):
    def start(*arguments, settings=None, **environment):
        (folder := home / ".pi/agent").mkdir(parents=True, exist_ok=True)
        (folder / "settings.json").write_text(json.dumps(settings or {}))
        request = LaunchRequest(
            list(arguments),
            dict(os.environ) | environment,
            project,
            "http://127.0.0.1:1",
            None,
            tmp_path,
            hook_socket="hooks",
        )
        return pi.launch(request)

    return start


@pytest.mark.parametrize(
    ("arguments", "default", "is_routed"),
    [
        ((), "anthropic", True),
        ((), "amazon-bedrock", False),
        (("--model", "radius/auto"), "anthropic", False),
        (("--provider", "google-ai-ultra", "--model", "gemini"), None, False),
        (("--model", "gemini-2.5-pro"), "anthropic", False),
        (("--provider", "openrouter", "--model", "google/gemini-2.5-pro"), None, True),
        (("--model", "openai/gpt-5.5"), "amazon-bedrock", True),
    ],
)
def test_a_provider_whose_format_is_not_read_gets_hooks_and_no_proxy(launch, arguments, default, is_routed):
    launched = launch(*arguments, settings={"defaultProvider": default})
    assert (bool(launched.route), not launched.obstacle) == (is_routed, is_routed)
    assert launched.has_hooks and not launched.environment


def test_the_proxy_takes_the_way_to_the_network_that_pi_would(launch):
    assert launch(http_proxy="http://a", ALL_PROXY="http://b").their_environment == {
        "HTTP_PROXY": "http://a",
        "HTTPS_PROXY": "http://a",
        "ALL_PROXY": "",
    }
    chosen = launch(settings={"httpProxy": "http://c"}, HTTPS_PROXY="http://d").their_environment
    assert chosen == {"HTTP_PROXY": "http://c", "HTTPS_PROXY": "http://d"}


def test_the_room_that_it_keeps_is_read_for_each_model(launch):
    compaction = {"reserveTokens": 30_000, "modelOverrides": {"work/coder": {"reserveTokens": 400_000}}}
    assert launch(settings={"compaction": compaction}).compaction == {
        "": CompactionSettings(reserve=30_000),
        "coder": CompactionSettings(reserve=400_000),
    }
