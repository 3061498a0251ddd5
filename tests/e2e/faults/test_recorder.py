"""The installed anna's shared recorder: who shares it, what it holds, and its death and end."""

import os
import random
import shutil
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import anna_tui
from anna_tui import paths
from anna_tui.store.data.health import health_of
from tests.e2e.faults.processes import Conversation, query, wait_for_turns
from tests.support.clients import noise
from tests.support.commands import anna, wait_until

pytestmark = pytest.mark.slow

PIN = "Never touch vendor/."


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path_factory.mktemp("t")))
    return folder


def annas(job=None):
    """This test's processes, or those of them with one job."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = process.cmdline()
            if "anna_tui" in " ".join(words) and process.environ()["HOME"] == os.environ["HOME"]:
                found += [process] if job is None or job in words else []
    return found


def assert_nothing_is_left(temporary):
    wait_until(lambda: not annas(), lambda: [each.cmdline() for each in annas()])
    assert not [*temporary.iterdir(), *paths.store_file().parent.glob("*recorder*")]


def test_runs_share_one_which_has_what_is_heavy_and_none_of_their_keys(
    children, provider, home, monkeypatch, temporary
):
    for name in ("ANTHROPIC_API_KEY", "LANGSMITH_API_KEY", "USER_TOKEN"):
        monkeypatch.setenv(name, "swordfish")
    anna("decide", PIN)
    proxies = [children.proxy(command, provider, home) for command in ("run", "run", "serve")]
    for number, proxy in enumerate(proxies):
        Conversation(proxy, f"session{number}").ask("Hello.")
    wait_for_turns(3)
    [recorder] = annas("record")
    assert "swordfish" not in str(recorder.environ())

    def is_heavy(process):
        return any(name in each.path for each in process.memory_maps() for name in ("tiktoken", "pydantic"))

    assert [each for each in (*annas(), proxies[2].server()) if is_heavy(each)] == [recorder]
    for proxy in proxies[:2]:
        proxy.stop()
    Conversation(proxies[2], "later").ask("Hello.")
    wait_for_turns(4)
    assert annas("record") == [recorder]
    proxies[2].stop()
    assert_nothing_is_left(temporary)


def test_it_ends_when_its_last_client_is_killed(children, provider, home, temporary):
    Conversation(proxy := children.proxy("serve", provider, home)).ask("Hello.")
    wait_for_turns(1)
    proxy.process.kill()
    assert_nothing_is_left(temporary)


def test_runs_with_other_folders_do_not_share_one(children, provider, home, monkeypatch):
    first = children.proxy("run", provider, home)
    monkeypatch.setenv("CODEX_HOME", str(home / "work"))
    for number, proxy in enumerate((first, children.proxy("run", provider, home))):
        Conversation(proxy, f"session{number}").ask("Hello.")
    wait_for_turns(2)
    assert {each.environ().get("CODEX_HOME") for each in annas("record")} == {None, str(home / "work")}


def test_a_run_does_not_get_the_limits_of_another(children, provider, home):
    Conversation(children.proxy("run", provider, home, prefix=("nice", "-n", "3")), "slow").ask("Hello.")
    Conversation(children.proxy("run", provider, home), "usual").ask("Hello.")
    wait_for_turns(2)
    assert sorted(each.nice() - os.nice(0) for each in annas("record")) == [0, 3]


def test_a_run_on_a_new_store_does_not_record_in_the_one_that_was_moved_aside(children, provider, home):
    Conversation(children.proxy("run", provider, home), "before").ask("Hello.")
    wait_for_turns(1)
    for ending in ("", "-wal", "-shm"):
        Path(f"{paths.store_file()}{ending}").rename(home / f"old.db{ending}")
    Conversation(proxy := children.proxy("run", provider, home), "after").ask("Hello.")
    proxy.stop()
    assert query("SELECT session_id FROM turns") == [("after",)]


def test_it_has_its_runs_store_with_a_relative_xdg_folder(children, provider, home, monkeypatch):
    monkeypatch.delenv("ANNA_HOME", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", "data")
    Conversation(proxy := children.proxy("run", provider, home)).ask("Hello.")
    proxy.stop()
    assert query("SELECT count(*) FROM turns") == [(1,)]
    assert list(home.rglob("context.db")) == [paths.store_file().absolute()]


def test_ctrl_c_as_a_run_ends_leaves_nothing_behind(children, provider, home, temporary):
    Conversation(proxy := children.proxy("run", provider, home, prefix=("setsid",))).ask("Hello.")
    wait_for_turns(1)
    proxy.process.stdin.close()
    while proxy.process.poll() is None:
        if annas("end"):
            os.killpg(proxy.process.pid, signal.SIGINT)
    assert "Traceback" not in proxy.stop()
    assert_nothing_is_left(temporary)


def test_kills_at_random_moments_lose_no_turn_and_no_pin(children, provider, home, temporary):
    proxies = [children.proxy("run", provider, home) for _ in range(2)]
    conversations = [Conversation(proxy, f"session{number}") for number, proxy in enumerate(proxies)]
    for conversation in conversations:
        conversation.ask("Hello.")
    wait_for_turns(2)
    anna("pin", "--session", "session0", "--text", PIN)
    chance, kills = random.Random(1), 0

    def converse():
        while kills < 8:
            for conversation in conversations:
                conversation.ask(noise(len(conversation.history), 5))
            time.sleep(0.1)

    (talk := threading.Thread(target=converse)).start()
    try:
        for _ in range(8):
            stored = query("SELECT count(*) FROM turns")
            wait_until(lambda stored=stored: query("SELECT count(*) FROM turns") != stored, seconds=90)
            time.sleep(chance.uniform(0, 0.1))
            [recorder] = annas("record")
            recorder.kill()
            wait_until(lambda recorder=recorder: set(annas("record")) - {recorder}, seconds=90)
            kills += 1
    finally:
        kills = 8
        talk.join()
    assert "not recorded" not in "".join(proxy.stop() for proxy in proxies)
    counts = query("SELECT count(*) FROM turns GROUP BY session_id ORDER BY session_id")
    assert counts == [(len(each.history) // 2,) for each in conversations]
    assert sum(each.count(PIN) for each in provider.received) == counts[0][0] - 1
    assert not provider.refusals and not health_of(paths.store_file()).faults
    assert_nothing_is_left(temporary)


def test_requests_flow_while_it_is_stopped_and_no_text_waits_on_disk(children, provider, home, temporary):
    (conversation := Conversation(proxy := children.proxy("run", provider, home))).ask("Hello.")
    wait_for_turns(1)
    [recorder] = annas("record")
    recorder.suspend()
    conversation.ask("A sentence that is on its way.")
    files = [each for folder in (home, temporary) for each in folder.rglob("*") if each.is_file()]
    assert not any(b"that is on its way" in file.read_bytes() for file in files)
    recorder.kill()
    proxy.stop()
    assert query("SELECT count(*) FROM turns") == [(2,)]


def test_a_new_session_gets_its_rules_while_it_is_stopped(children, provider, home):
    proxy = children.proxy("run", provider, home)
    [recorder] = wait_until(lambda: annas("record"))
    recorder.suspend()
    anna("decide", PIN)
    Conversation(proxy).ask("Hello.")
    assert provider.received[-1].count(PIN) == 1
    assert query("SELECT count(*) FROM blocks") == [(1,)]  # so the request did not wait to be recorded
    recorder.kill()
    proxy.stop()
    assert query("SELECT count(*) FROM turns") == [(1,)]


def test_an_upgrade_under_a_running_agent(children, provider, home, monkeypatch, temporary):
    installed = shutil.copytree(Path(anna_tui.__file__).parent, home / "site" / "anna_tui")
    monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}:{installed.parent}")
    (before := Conversation(children.proxy("run", provider, home), "before")).ask("Hello.")
    wait_for_turns(1)
    [old] = annas("record")

    (installed / "version.py").write_text('VERSION = "99"\n')
    (after := Conversation(children.proxy("run", provider, home), "after")).ask("Hello.")
    before.ask("Go on.")
    wait_for_turns(3)
    [new] = set(annas("record")) - {old}

    old.kill()  # one that started now would be of the new version
    for conversation in (before, after):
        conversation.ask("And on.")
    wait_for_turns(5)
    assert annas("record") == [new]
    assert "not recorded" not in before.proxy.stop() + after.proxy.stop()
    assert_nothing_is_left(temporary)
