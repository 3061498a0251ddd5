"""Whatever is wrong with the store, requests flow, the user is told, and no file is overwritten."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from anna_tui import paths
from anna_tui.errors import AnnaError
from anna_tui.machine.files import write_new_file
from anna_tui.service.workspace import open_workspace
from anna_tui.store.data.health import health_of
from tests.e2e.faults.processes import Conversation, query, wait_for_turns
from tests.support.commands import anna, complaint, run, terminal, wait_until
from tests.support.transcripts import ClaudeLog
from tests.support.work import Work

pytestmark = pytest.mark.slow

COMMANDS = ("run", "serve")
PIN = "Never touch vendor/."
# An offset in the file, and what to put there. Permissions would not stop root, nor a file that is open.
DAMAGE = {
    "not a database": (0, b"Dear diary, " * 400),
    "malformed": (100, b"\xff" * 4000),
    "readonly": (18, b"\x03"),  # a format that this SQLite may read and not write
}
NO_ROOM = (
    *(sys.executable, "-IS", "-c"),
    "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0));"
    "os.execvp(sys.argv[1], sys.argv[1:])",
)


@pytest.fixture
async def store():
    async with open_workspace():
        return paths.store_file()


def both(children, provider, home, prefix=()):
    return [children.proxy(command, provider, home, prefix) for command in COMMANDS]


def assert_passes_untouched(proxy, provider):
    for text in ("One.", "Two."):
        (conversation := Conversation(proxy)).ask(text)
        assert provider.received[-1].raw == conversation.sent


def pinned_conversation(proxy, provider):
    (conversation := Conversation(proxy)).ask("Hello.")
    wait_for_turns(1)
    anna("pin", "--session", conversation.id, "--text", PIN)
    conversation.ask("Go on.")
    wait_for_turns(2)
    assert provider.received[-1].count(PIN) == 1
    return conversation


def spoil(store, cause):
    offset, data = DAMAGE[cause]
    with store.open("r+b") as file:
        file.seek(offset)
        file.write(data)
    return store.read_bytes()


@contextmanager
def between_transactions(proxy):
    """Stopped, with everything in the main file, and with nothing cached that it may still believe."""

    writers = proxy.writers()

    def resume():
        for each in writers:
            each.resume()

    def is_caught():
        for each in writers:
            each.suspend()
        wait_until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in writers))
        try:
            with closing(sqlite3.connect(paths.store_file(), timeout=0, isolation_level=None)) as other:
                other.execute("REPLACE INTO leases VALUES ('test', random(), 0)")
                if not other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return True
        except sqlite3.OperationalError:
            pass
        return resume()

    wait_until(is_caught)
    yield
    resume()


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_store_that_is_bad_at_the_start(children, provider, home, store, cause):
    before = spoil(store, cause)
    proxies = both(children, provider, home)
    for proxy in proxies:
        assert_passes_untouched(proxy, provider)
        assert cause in (said := proxy.stop()) and str(store) in said
    assert cause in complaint("decide", PIN)
    assert store.read_bytes() == before


def test_a_store_that_is_locked_at_the_start(children, provider, home, store):
    before = store.read_bytes()
    with closing(sqlite3.connect(store, isolation_level=None)) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        for proxy in both(children, provider, home):
            assert_passes_untouched(proxy, provider)
            assert "is locked" in (said := proxy.stop()) and "pass through untouched" in said
    assert store.read_bytes() == before


def test_no_room_for_any_file_at_the_start(children, provider, home, store):
    before = store.read_bytes()
    for proxy in both(children, provider, home, NO_ROOM):
        assert_passes_untouched(proxy, provider)
        assert str(store) in proxy.stop()
    assert store.read_bytes() == before and not health_of(store).faults


@pytest.mark.parametrize(("cause", "command"), zip(DAMAGE, ("run", "serve", "run"), strict=True))
def test_a_store_that_goes_bad_under_the_proxy(children, provider, home, store, cause, command):
    conversation = pinned_conversation(proxy := children.proxy(command, provider, home), provider)
    with between_transactions(proxy):
        before = spoil(store, cause)
    for text in ("Three.", "Four."):
        conversation.ask(text)
        assert provider.received[-1].count(PIN) == 1 and provider.received[-1].extends(provider.received[-2])
    assert "A request was not recorded" in proxy.stop()
    checked = slice(100, 4096) if cause == "malformed" else slice(None)  # its sound tables still take rows
    assert store.read_bytes()[checked] == before[checked]


def test_a_proxy_that_dies_over_a_bad_store_comes_back_and_relays(children, provider, home, store):
    assert_passes_untouched(proxy := children.proxy("run", provider, home), provider)
    with between_transactions(proxy):
        before = spoil(store, "not a database")
    proxy.server().kill()
    assert_passes_untouched(proxy, provider)
    assert "pass through untouched" in proxy.stop() and store.read_bytes() == before


def test_turns_wait_out_a_lock_and_requests_do_not(children, provider, home, store):
    conversation = pinned_conversation(proxy := children.proxy("serve", provider, home), provider)
    with closing(sqlite3.connect(store, timeout=60, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        for text in ("Three.", "Four."):
            conversation.ask(text)
            assert provider.received[-1].count(PIN) == 1
        proxy.says("has locked the store")
    wait_for_turns(4)
    proxy.stop()
    assert "has locked the store" in anna("notices")


def test_a_lock_that_never_ends_holds_up_neither_a_new_session_nor_the_exit(children, provider, home, store):
    anna("decide", PIN)
    proxy = children.proxy("run", provider, home)
    assert proxy.url
    with closing(sqlite3.connect(store, timeout=60, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        conversation = Conversation(proxy)
        for number in range(12):
            conversation.ask(f"Request {number}.")
        assert "A request was not recorded" in proxy.stop()
    assert not health_of(store).faults


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="cannot limit a running process here")
def test_recording_resumes_when_there_is_room_again(children, provider, home, store):
    conversation = pinned_conversation(proxy := children.proxy("serve", provider, home), provider)
    for each in proxy.writers():
        each.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
    conversation.ask("Three.")
    proxy.says("A request was not recorded")
    for each in proxy.writers():
        each.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    conversation.ask("Four.")
    proxy.stop()
    assert [each.count(PIN) for each in provider.received] == [0, 1, 1, 1]
    assert "Three." in anna("blocks", conversation.id) and "was not recorded" in anna("notices")
    assert not health_of(store).faults


@pytest.fixture
def small_disk(home, monkeypatch):
    """It has the store and the temporary files, as the one disk of a laptop does."""
    (disk := home / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "anna-test", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here; .ci/isolated allows it")
    monkeypatch.setenv("ANNA_HOME", str(disk / "anna"))
    monkeypatch.setenv("TMPDIR", str(disk))
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with pytest.raises(OSError, match="No space"), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def test_a_disk_that_fills_up(small_disk, children, provider, home):
    conversation = pinned_conversation(proxy := children.proxy("run", provider, home), provider)
    fill(small_disk)
    for number in range(3):
        conversation.ask(os.urandom(100_000).hex() + str(number))
        assert provider.received[-1].count(PIN) == 1
    assert "disk is full" in proxy.stop()
    (small_disk / "filler").unlink()
    assert not health_of(paths.store_file()).faults and PIN in anna("pins", conversation.id)
    assert query("SELECT count(*) FROM turns") == [(2,)]


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_first_run_on_a_disk_that_takes_nothing(small_disk, children, provider, home, monkeypatch, fault):
    monkeypatch.setenv("XDG_CACHE_HOME", str(small_disk))
    if fault == "full":
        fill(small_disk)
    else:
        subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    for proxy in both(children, provider, home):
        assert_passes_untouched(proxy, provider)
        assert "pass through untouched" in proxy.stop()
    assert str(small_disk) in complaint("decide", PIN)


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_sound_store_on_a_bad_disk_is_not_called_damaged(small_disk, fault):
    anna("decide", PIN)
    if fault == "full":
        fill(small_disk)
    else:
        subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert fault in complaint("decide", "Another rule.")
    report = run("doctor", "--json").stdout
    assert fault in report and "aside" not in report and "chmod" not in report


def test_saving_to_a_full_disk_leaves_no_file(small_disk):
    fill(small_disk)
    with pytest.raises(AnnaError, match="No space"):
        write_new_file(small_disk / "saved.txt", PIN)
    assert not (small_disk / "saved.txt").exists()


def test_the_interface_goes_on_over_a_full_disk(small_disk, project):
    Work(project, hours=-24 * 100).break_total()
    anna("import", project)
    with terminal("anna", "open", "monday") as window:
        window.shows("Primacy", "test_total")
        fill(small_disk)
        window.press("1", "2", "3", "m")
        window.shows("Consequences", "Decisions")
        window.press("q", "r", PIN, "Enter")
        window.shows("disk is full", "Pin a rule", PIN)
        (small_disk / "filler").unlink()
        window.press("Enter")
        wait_until(lambda: PIN in anna("pins", "monday"), window.screen)


def test_the_interface_is_browsed_and_left_under_a_lock(project):
    (log := ClaudeLog(project / "a.jsonl")).chat(9)
    anna("import", log.path)
    with (
        terminal("anna", "open", log.path) as window,
        closing(sqlite3.connect(paths.store_file(), timeout=60, isolation_level=None)) as other,
    ):
        window.shows("Primacy")
        other.execute("BEGIN IMMEDIATE")
        window.press("1", "2", "3", "[")
        window.shows("turn 9 of 9")
        window.press("C-c")
        window.shows("exited with 0")


def test_the_interface_names_a_store_that_it_cannot_open_a_session_from(project):
    Work(project).break_total()
    anna("import", project)
    with closing(sqlite3.connect(paths.store_file())) as store:
        [(page, size)] = store.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'notices'"
        )
    with paths.store_file().open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with terminal("anna", "open", "monday", size=(250, 40)) as window:
        window.shows("exited with 1", "Cannot use the store", "malformed")
        assert "bug" not in window.screen()


def test_the_doctor_examines_a_store_whose_log_a_crash_left_behind():
    anna("sessions")
    crash = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('VACUUM'); os._exit(0)"
    subprocess.run([sys.executable, "-c", crash, paths.store_file()], check=True)
    assert paths.store_file().with_suffix(".db-wal").exists()
    assert "is sound" in " ".join(anna("doctor").split())
