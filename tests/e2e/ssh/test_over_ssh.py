"""The installed interface at the far end of an SSH link, directly and inside a tmux there."""

import re
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from rich.cells import cell_len

from tests.e2e.faults.processes import AGENT, Conversation, wait_for_turns
from tests.support.commands import TMUX, Terminal, anna_json, wait_until
from tests.support.transcripts import ClaudeLog

pytestmark = pytest.mark.slow

WIDE = "购物车 🚀 합계 café"


@pytest.fixture
def far_tmux():
    """The user's own, on the server."""
    far = Terminal()
    yield far
    subprocess.run([TMUX, "-L", far.name, "kill-server"], capture_output=True)


@pytest.fixture(params=["direct", "in tmux"])
def open_anna(request, server, far_tmux, home):
    (settings := home / "tmux.conf").write_text("set -g set-clipboard on\nset -g status off\n")
    tmux = (TMUX, "-u", "-L", far_tmux.name, "-f", settings, "new-session") * (request.param == "in tmux")
    return lambda *command, **options: server.login(*tmux, *command, **options)


@pytest.fixture
def log(project):
    (log := ClaudeLog(project / "a.jsonl")).chat(9)
    log.user(f"Never rename {WIDE}.")
    return log


def test_pinning_resizing_copying_and_editing(open_anna, log, project, home):
    (editor := home / "editor").write_text(
        '#!/bin/sh\nprintf "new text? "\nread -r text\necho "$text" >"$1"\n'
    )
    editor.chmod(0o755)
    window = open_anna("env", f"EDITOR={editor}", "anna", "open", log.path)
    window.tmux("set", "-g", "set-clipboard", "on")
    window.shows("Primacy", "Middle", "Recency", WIDE)

    window.press("y")
    wait_until(lambda: window.tmux("list-buffers"), window.screen)
    assert window.tmux("show-buffer") == f"Never rename {WIDE}."
    window.press("Y")
    window.shows("Save to a new file")
    window.press("saved.txt", "Enter")
    saved = project / "saved.txt"
    wait_until(lambda: saved.exists() and saved.read_text().strip() == f"Never rename {WIDE}.", window.screen)

    window.press("2", "j", "p", "r", f"Keep {WIDE}.", "Enter")
    wait_until(
        lambda: [pin["preview"] for pin in anna_json("pins", "5e55")] == ["Answer 1.", f"Keep {WIDE}."],
        window.screen,
    )

    for width, height in ((80, 24), (150, 45)):
        window.tmux("resize-window", "-x", width, "-y", height)
        wait_until(lambda size=(width, height): fills(window.screen(), *size), window.screen)
        window.shows("Primacy", "Recency")

    window.shows(f"Keep {WIDE}.")
    window.press("3", "G", "e")
    window.shows("new text?")
    window.press("Always rename it.", "Enter")
    window.shows("Always rename it.", "Recency")


def fills(screen, width, height):
    lines = screen.splitlines()
    is_drawn_anew = "q quit" in lines[-1] and max(map(cell_len, lines)) >= width - 2
    return len(lines) == height and is_drawn_anew


def test_sixteen_colours_and_wide_characters_in_their_columns(server, log):
    log.user("Narrow text.")
    window = server.login("anna", "open", log.path, term="xterm-16color", size=(80, 24))
    window.shows("Primacy", WIDE, "Narrow text.")
    coloured = window.screen("-e")
    assert re.search(r"\x1b\[(?:\d+;)*[39][1-6]m", coloured) and not re.search(r"[34]8[;:][25][;:]", coloured)

    def are_in_their_columns():
        rows = [line for line in window.screen().splitlines() if re.match(r"┃.* (user|asst)  ", line)]
        return any(WIDE in row for row in rows) and {cell_len(row) for row in rows} == {80}

    wait_until(are_in_their_columns, window.screen)
    window.press("q")
    window.shows("exited with 0")


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def drop_link(window):
    """The client dies without a goodbye, as when a laptop's lid is closed for good."""
    shell = psutil.Process(int(window.tmux("display", "-p", "#{pane_pid}")))
    [client] = shell.children()
    client.kill()


@pytest.mark.parametrize("prefix", [(), ("sh", "-c", 'trap "" HUP; "$@"', "sh")], ids=["plain", "nohup"])
def test_a_dropped_link_leaves_nothing_of_the_interface(server, log, prefix):
    window = server.login(*prefix, "anna", "open", log.path)
    window.shows("Primacy")
    wait_until(lambda: any("follow" in each.cmdline() for each in server.remote_processes()))
    started = server.remote_processes()
    drop_link(window)
    try:
        wait_until(
            lambda: all(map(is_gone, started)), lambda: [e.cmdline() for e in started if not is_gone(e)]
        )
    finally:
        for each in started:
            if not is_gone(each):
                each.kill()


@pytest.mark.parametrize("prefix", [(), ("sh", "-c", 'trap "" HUP; "$@"', "sh")], ids=["plain", "nohup"])
def test_a_dropped_link_leaves_no_temporary_file(server, home, prefix):
    (folder := home / "temporary").mkdir()
    editor = "EDITOR=sh -c 'echo editing; read -r line' sh"
    window = server.login(*prefix, "env", f"TMPDIR={folder}", editor, "anna", "demo")
    window.shows("Primacy")
    window.press("1", "G", "e")
    window.shows("editing")
    assert {"block.txt", "context.db"} <= {each.name for each in folder.rglob("*")}
    drop_link(window)
    wait_until(lambda: not list(folder.iterdir()), lambda: list(folder.rglob("*")))


def test_a_dropped_link_leaves_an_agent_in_tmux_running(server, far_tmux, provider, home):
    (agent := home / "claude").write_text(f"#!{sys.executable} -IS\n{AGENT}")
    agent.chmod(0o755)
    tmux = (TMUX, "-u", "-L", far_tmux.name)
    window = server.login(*tmux, "new-session", "anna", "run", "--upstream", provider.url, agent)
    url = wait_until(lambda: re.search(r"http://127\S+", window.screen()), window.screen, seconds=90)[0]
    (conversation := Conversation(SimpleNamespace(url=url))).ask("Before the drop.")
    drop_link(window)
    wait_until(lambda: not far_tmux.tmux("list-clients"))
    conversation.ask("After the drop.")
    wait_for_turns(2)
    server.login("anna").shows("LIVE", "After the drop.")
    server.login(*tmux, "attach").shows(url)
