"""`anna run`, with a small Python program in the agent's place."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.commands import anna, anna_json, complaint, run, terminal

pytestmark = pytest.mark.slow

PRELUDE = """
import json, os, signal, subprocess, sys, time, urllib.request

def ask(text):
    url = json.load(open(sys.argv[2]))["env"]["ANTHROPIC_BASE_URL"] + "/v1/messages"
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    urllib.request.urlopen(url, json.dumps(body).encode()).read()

def hook(event, **fields):
    command = json.load(open(sys.argv[2]))["hooks"][event][0]["hooks"][0]["command"]
    payload = {"hook_event_name": event, "session_id": "today", "cwd": os.getcwd()} | fields
    return subprocess.check_output(command, shell=True, input=json.dumps(payload), text=True)
"""


@pytest.fixture
def agent(home):
    def install(program):
        path = home / "claude"
        path.write_text(f"#!{sys.executable}\n{PRELUDE}\n{textwrap.dedent(program)}")
        path.chmod(0o755)
        return path

    return install


def test_arguments_output_and_exit_code_pass_through_and_the_turn_is_stored(agent, provider, project):
    (project / "json.py").write_text("raise SystemExit('the project shadowed a module')")
    path = agent("ask('Hello.'); print(sys.argv[4:]); sys.exit(7)")
    done = run("run", "--upstream", provider.url, path, "--help", "--upstream", "x")
    assert (done.returncode, done.stdout) == (7, "['--help', '--upstream', 'x']\n")
    assert [(session["turns"], session["live"]) for session in anna_json("sessions")] == [(1, False)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_reach_the_agent(agent, provider, number):
    path = agent(f"signal.signal({number:d}, signal.SIG_DFL); print('ready', flush=True); time.sleep(60)")
    with subprocess.Popen(["anna", "run", "--upstream", provider.url, path], stdout=subprocess.PIPE) as anna:
        anna.stdout.readline()
        anna.send_signal(number)
    assert anna.returncode == 128 + number


def test_the_agent_has_the_terminal_gets_ctrl_c_once_and_keeps_its_proxy(agent, provider):
    path = agent("""
        interrupts = []
        signal.signal(signal.SIGINT, lambda *_: interrupts.append(print("interrupted")))
        ask(input("a terminal? " if sys.stdin.isatty() else ""))
        print("interrupts:", len(interrupts))
    """)
    with terminal("anna", "run", "--upstream", provider.url, path) as window:
        window.shows("a terminal?")
        window.press("C-c")
        window.shows("interrupted")
        window.press("Yes.", "Enter")
        window.shows("interrupts: 1", "exited with 0")


@pytest.mark.skipif(sys.platform != "linux", reason="finds the proxy through /proc")
def test_a_killed_proxy_comes_back_on_the_same_port(agent, provider):
    path = agent("ask('One.'); print(os.getpid(), flush=True); input(); ask('Two.')")
    assert (survive_a_kill("--upstream", provider.url, path), len(provider.received)) == (0, 2)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the child through /proc")
def test_hooks_are_answered_again_after_the_child_is_killed(agent):
    anna("decide", "Never touch vendor/.")
    path = agent("""
        print(os.getpid(), flush=True); input()
        deadline = time.monotonic() + 60
        while "Never touch vendor/." not in hook("SessionStart"):
            assert time.monotonic() < deadline
    """)
    assert survive_a_kill("--no-proxy", path) == 0


def test_without_a_proxy_it_says_what_cannot_reach_the_agent(agent):
    path = agent("sys.exit('ANTHROPIC_BASE_URL' in open(sys.argv[2]).read() + str(os.environ))")
    unheard, hookless = run("run", "--no-proxy", path), run("run", "--no-proxy", "--no-hooks", path)
    assert (unheard.returncode, hookless.returncode) == (0, 0) and "No hook reached anna" in unheard.stderr
    assert "cannot give claude briefs, pins or changes" in hookless.stderr


@pytest.mark.parametrize(
    ("ours", "theirs", "is_quiet"),
    [("--no-mcp", "--version", True), ("--no-hooks", "mcp -h", True), ("--no-mcp", "-- --help", False)],
)
def test_it_adds_nothing_to_the_agents_help_or_version(ours, theirs, is_quiet, agent):
    anna("decide", "Nothing is deleted here.", "--forbid", "rm")
    done = run("run", "--no-proxy", ours, agent("print('1.0')"), *theirs.split())
    assert (done.stdout, not done.stderr) == ("1.0\n", is_quiet)


def survive_a_kill(*arguments):
    """The agent prints its process id, and waits for a line."""
    command = ["anna", "run", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as anna:
        agent_pid = anna.stdout.readline().strip()
        [proxy_pid] = set(Path(f"/proc/{anna.pid}/task/{anna.pid}/children").read_text().split()) - {
            agent_pid
        }
        os.kill(int(proxy_pid), signal.SIGKILL)
        anna.communicate("\n")
    return anna.returncode


def test_a_missing_agent_gets_one_clear_line(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    assert "codex is not on your PATH" in complaint("run", "codex")
    assert "not both" in complaint("run", "--no-proxy", "--upstream", "http://gateway", "codex")
