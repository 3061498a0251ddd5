"""A bug is planted in each of anna's processes. Its message and its variables hold a secret."""

import json
import os
import subprocess
import sys

import pytest

from anna_tui import paths
from anna_tui.errors import cause_of, full_report
from anna_tui.launch.integration import hook_definition
from tests.e2e.faults.processes import Conversation
from tests.support.commands import anna, run, terminal, wait_until
from tests.support.hooks import hooks_for, private_hook_socket
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow

SECRET = "swordfish-of-no-known-shape"
SITE = """
import importlib, os, runpy, sys
runpy.run_path({guard!r})

def bug(*arguments, **options):
    local = {secret!r}
    try:
        {{}}[local]
    except KeyError as error:
        raise RuntimeError(local, arguments) from error

if {process!r} in " ".join(sys.orig_argv):
    owner = importlib.import_module({module!r})
    *path, name = {name!r}.split(".")
    for step in path:
        owner = getattr(owner, step)
    setattr(owner, name, bug)
"""


@pytest.fixture
def plant(home, monkeypatch):
    def plant(process, target):
        module, name = f"anna_tui.{target}".split(":")
        guard = f"{os.environ['PYTHONPATH']}/sitecustomize.py"
        (site := home / "site").mkdir()
        (site / "sitecustomize.py").write_text(
            SITE.format(guard=guard, process=process, module=module, name=name, secret=SECRET)
        )
        monkeypatch.setenv("PYTHONPATH", str(site))

    return plant


def assert_reported_without_values(text):
    assert "RuntimeError" in text and "sitecustomize.py" in text and SECRET not in text, text
    assert not any(SECRET.encode() in file.read_bytes() for file in paths.store_file().parent.glob("*"))


def test_a_command(plant):
    plant("sessions", "service.workspace:Settings.reload")
    done = run("sessions")
    assert done.returncode == 1 and "KeyError" in done.stderr
    assert_reported_without_values(done.stdout + done.stderr)


@pytest.mark.parametrize("target", ["ui.poller:Poller.poll", "ui.shared_actions.base:ScreenActions.perform"])
def test_the_interface(plant, project, target):
    ClaudeLog(project / "a.jsonl").chat(1)
    plant("a.jsonl", target)
    with terminal("anna", "open", "a.jsonl", size=(200, 200)) as window:
        wait_until(lambda: window.press("j") or "exited with 1" in window.screen(), window.screen, seconds=90)
        assert_reported_without_values(window.screen("-J", "-S", "-"))


@pytest.mark.parametrize(
    "target", ["service.live.capture:Capture.record", "service.live.pipeline:start_session"]
)
def test_the_proxy_of_anna_run(plant, children, provider, home, target):
    plant("workers", target)
    Conversation(proxy := children.proxy("run", provider, home)).ask("Hello.")
    assert_reported_without_values(proxy.stop() + anna("notices"))


def test_a_proxy_that_cannot_start_recording_still_relays(plant, children, provider, home):
    plant("workers serve", "service.workspace:Settings.reload")
    Conversation(proxy := children.proxy("run", provider, home)).ask("Hello.")
    assert_reported_without_values(proxy.stop())


def test_the_mcp_server(plant, children):
    plant("mcp", "mcp.calls:derive")
    server = children.start("anna", "mcp")

    def ask(id, method, **params):
        message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
        print(json.dumps(message), file=server.stdin, flush=True)
        return server.stdout.readline()

    ask(
        1,
        "initialize",
        protocolVersion="2025-06-18",
        capabilities={},
        clientInfo={"name": "a", "version": "1"},
    )
    print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
    print(f'{{"torn": "{SECRET}', file=server.stdin)
    print(
        json.dumps({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"a": SECRET}}),
        file=server.stdin,
    )
    tools = json.loads(ask(2, "tools/list"))["result"]["tools"]
    answer = ask(3, "tools/call", name=next(t["name"] for t in tools if not t["inputSchema"]["required"]))
    assert_reported_without_values(answer + "".join(server.communicate(timeout=60)))


async def test_the_answer_to_a_hook(workspace, project, monkeypatch, capfd):
    async def bug(event, hand_over):
        raise RuntimeError(event)

    async with hooks_for(workspace, project) as socket:
        monkeypatch.setattr(socket.hooks, "answer", bug)
        assert await socket.call("UserPromptSubmit", prompt=SECRET) == ""
    assert "RuntimeError" in (said := capfd.readouterr().err) and SECRET not in said


def test_a_hook_whose_anna_has_gone():
    with private_hook_socket() as listener:
        command = hook_definition(listener.getsockname(), "claude-code")["command"]
    done = subprocess.run(command, shell=True, input=SECRET, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_threads_tasks_and_finalisers():
    program = """if True:
        import asyncio, sys, threading
        from anna_tui.cli.crashes import report_without_values
        report_without_values()
        def bug(*_): raise RuntimeError(sys.argv[1])
        async def main():
            asyncio.get_running_loop().call_soon(bug, sys.argv[1])
            await asyncio.sleep(0)
        threading.Thread(target=bug).start()
        type("Leaky", (), {"__del__": bug})()
        asyncio.run(main())
    """
    said = subprocess.run([sys.executable, "-c", program, SECRET], capture_output=True, text=True).stderr
    assert said.count("RuntimeError from") == 3 and SECRET not in said


def test_groups_and_circles_of_errors():
    inner = ValueError(SECRET)
    inner.__cause__ = group = ExceptionGroup(SECRET, [inner])
    assert "ValueError" in full_report(group) and SECRET not in full_report(group) + cause_of(group)
