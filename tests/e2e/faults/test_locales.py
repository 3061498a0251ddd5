"""Under a locale that is not UTF-8, everything works and no text is lost."""

import json
import subprocess
import sys

import pytest

from tests.e2e.agents.cast import Claude, set_stage
from tests.e2e.faults.processes import query
from tests.support.commands import terminal, wait_until
from tests.support.work import Work

pytestmark = pytest.mark.slow

TITLE = "Fix the café → 日本 now"
LISTINGS = "sessions turns blocks broke edits state history decisions stats keys doctor --help"


@pytest.fixture(scope="session")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    command = ["localedef", "-i", "en_US", "-f", "ISO-8859-1", folder / "en_US.ISO-8859-1"]
    try:
        subprocess.run(command, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("localedef cannot make a Latin-1 locale here")
    return folder


@pytest.fixture
def latin1(locales, monkeypatch):
    monkeypatch.setenv("LOCPATH", str(locales))
    monkeypatch.setenv("LANG", "en_US.ISO-8859-1")


@pytest.fixture
def ascii_only(monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def work(home, monkeypatch):
    (folder := home / "café→").mkdir()
    monkeypatch.chdir(folder)
    (work := Work(home, root=folder)).break_total(TITLE)
    return work


def printed(*arguments, typed=b""):
    done = subprocess.run(["anna", *arguments], input=typed, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("locale", ["latin1", "ascii_only"])
def test_commands_find_their_project_and_lose_no_text(work, locale, request):
    request.getfixturevalue(locale)
    printed("import", work.log.path)
    printed("import")
    assert all(printed(command) for command in LISTINGS.split())
    assert rb"\u2192 \u65e5\u672c now" in printed("sessions")
    assert b"test_total" in printed("broke")
    [session] = json.loads(printed("sessions", "--json"))
    assert (session["title"], session["project"]) == (TITLE, work.root)
    assert TITLE in printed("export", "-", "--session", "monday").decode()
    export = printed("export", "-")
    assert TITLE in export.decode()
    printed("restore", "-", typed=export)


def test_words_are_read_and_printed_in_the_locale_s_encoding(latin1):
    printed("decide", rule := "Never close the café.".encode("latin-1"))
    assert "Never close the café." in printed("decisions", "--json").decode("unicode-escape")
    assert rule in printed("decisions")


def test_an_agent_gets_its_arguments_and_environment_as_they_were(latin1):
    script = "import os, sys; print(ascii([os.fsencode(sys.argv[1]), sys.flags.utf8_mode]))"
    assert printed("run", "--", sys.executable, "-c", script, b"caf\xe9") == b"[b'caf\\xe9', 0]\n"


def test_the_mcp_server_speaks_utf8(work, latin1):
    printed("import", work.log.path)
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "é→", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "search", "arguments": {"text": "café"}}},
    ]
    with subprocess.Popen(["anna", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message, ensure_ascii=False).encode() + b"\n")
            server.stdin.flush()
            answer = json.loads(server.stdout.readline()) if "id" in message else None
    assert TITLE in answer["result"]["content"][0]["text"]


def test_the_interface_keeps_its_layout_and_takes_an_accent(work, latin1):
    """tmux is a UTF-8 terminal, so only what is ASCII can be read off its screen."""
    with terminal("anna", "open", work.log.path) as window:
        window.shows("> ???? now")
        assert "\\u" not in window.screen()
        window.press("r")
        window.shows("rule")
        window.press("-H", *"caf\xe9".encode("latin-1").hex(" ").split())
        window.press("Enter")
        wait_until(lambda: query("SELECT 1 FROM contents WHERE text = 'café'"), window.screen)


@pytest.mark.agents
@pytest.mark.parametrize("means", [[], ["--no-proxy"]])
def test_a_real_agent_is_given_its_rule_and_recorded(
    agents_folder, home, provider, monkeypatch, latin1, means
):
    (folder := home / "café→").mkdir()
    monkeypatch.chdir(folder)
    set_stage(agents_folder, folder, monkeypatch)
    (agent := Claude()).configure(home, provider.url)
    printed("decide", rule := "Never touch 日本/.")
    [turn] = agent.converse(provider, TITLE, launcher=("anna", "run", *means))
    assert rule in json.dumps(turn.body, ensure_ascii=False)
    [session] = json.loads(printed("sessions", "--json"))
    assert (session["title"], session["project"], session["turns"]) == (TITLE, str(folder), 1)
    assert not json.loads(printed("notices", "--json"))
