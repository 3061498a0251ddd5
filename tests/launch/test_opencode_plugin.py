"""When OpenCode is given anna's plugin, and what else that changes."""

import json

import pytest

from anna_tui.launch import opencode
from anna_tui.launch.spec import LaunchRequest


@pytest.fixture
def launch(project, tmp_path):
    def start(*arguments, socket="hooks", **environment):
        request = LaunchRequest(
            list(arguments), environment, project, None, None, tmp_path, hook_socket=socket
        )
        return opencode.launch(request)

    return start


def plugins_of(launched):
    return json.loads(launched.environment["OPENCODE_CONFIG_CONTENT"]).get("plugin")


def test_it_comes_after_the_users_own(launch, tmp_path):
    launched = launch(OPENCODE_CONFIG_CONTENT='{"plugin": ["mine"]}')
    assert launched.has_hooks and plugins_of(launched) == ["mine", (tmp_path / "anna.mjs").as_uri()]


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ((), {"socket": None}),
        (("--pure",), {}),
        ((), {"OPENCODE_PURE": "1"}),
        (("attach", "http://127.0.0.1:1"), {}),
        (("run", "--attach=http://127.0.0.1:1", "Hello."), {}),
    ],
)
def test_it_is_left_out_where_it_is_unwanted_or_would_not_load(launch, arguments, options):
    launched = launch(*arguments, **options)
    assert not launched.has_hooks and launched.environment == {"OPENCODE_CONFIG_CONTENT": "{}"}


def test_npm_is_told_not_to_retry_unless_the_user_has_said_how_often(launch):
    assert launch().environment["npm_config_fetch_retries"] == "0"
    assert "npm_config_fetch_retries" not in launch(NPM_CONFIG_FETCH_RETRIES="5").environment
