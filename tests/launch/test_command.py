"""`anna run -- COMMAND`, with scripts on the official SDKs."""

import sys
from pathlib import Path

import pytest

from tests.support.answers import Say
from tests.support.commands import anna, anna_json, complaint, run

pytestmark = pytest.mark.slow

SCRIPT = (sys.executable, Path(__file__).with_name("sdk_script.py"))
SDKS = {
    "anthropic_messages": ("claude-sonnet-4-5", "anthropic", "/a/v1/messages"),
    "openai_chat": ("gpt-4o", "openai", "/o/v1/chat/completions"),
    "openai_responses": ("gpt-5", "openai", "/o/v1/responses"),
    "google_chat": ("gemini-2.5-flash", "google", "/g/v1"),
}


@pytest.fixture(autouse=True)
def keys(monkeypatch, provider):
    provider.script = lambda received: Say("Blue.")
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "dummy")


@pytest.mark.parametrize("mode", ["whole", "streamed"])
@pytest.mark.parametrize("sdk", SDKS)
def test_a_script_reaches_its_own_gateway_and_is_one_session(sdk, mode, provider, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{provider.url}/a")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/o/v1")
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"{provider.url}/g/")
    model, company, path = SDKS[sdk]
    assert anna("run", "--", *SCRIPT, sdk, mode, model) == "Blue.\nBlue.\n"

    assert [received.path[: len(path)] for received in provider.received] == [path] * 2
    assert not any(name.startswith("x-anna") for name in provider.received[0].headers)
    [session] = anna_json("sessions")
    facts = [session[name] for name in ("provider", "model", "turns", "title", "project")]
    assert facts == [company, model, 2, "Name a colour.", str(project)]
    assert session["context_tokens"] == provider.received[-1].tokens
    assert not anna_json("notices")


def test_an_upstream_that_is_given_replaces_the_gateway(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/old/v1")
    anna("run", "--upstream", f"{provider.url}/new/v1", "--", *SCRIPT, "openai_chat", "whole", "local")
    assert {received.path for received in provider.received} == {"/new/v1/chat/completions"}


def test_a_command_keeps_its_arguments_and_its_exit_code():
    done = run("run", "--", "sh", "-c", 'echo "$1"; exit 7', "sh", "--upstream")
    assert (done.returncode, done.stdout) == (7, "--upstream\n")


def test_a_missing_command_is_named():
    assert "no-such-thing is not on your PATH" in complaint("run", "--", "no-such-thing")
