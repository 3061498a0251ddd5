import asyncio
import itertools
import re
import sqlite3
import time
import unicodedata
from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

import pytest
import xxhash
from msgspec.structs import replace
from textual import events

from anna_tui.config import Config
from anna_tui.demo.playback import SESSION_ID, open_playback
from anna_tui.memory.text import ids
from anna_tui.service.live import briefs
from anna_tui.service.workspace import Settings, open_workspace
from anna_tui.ui.app import AnnaApp
from anna_tui.ui.poller import Poller
from anna_tui.ui.widgets.pane import LineWidget
from tests.support.work import CodexWork, Work

DEADLINE = 120
BUILT_AT = 1_796_200_000


class Driver:
    """Presses keys, and reads the screen as text.

    It waits for what the app has to do, never for a time: `Pilot.press` and `Pilot.pause` sleep until the
    process looks idle, which is slow, and on a loaded machine too soon. It also polls in the app's place.
    """

    def __init__(self, app):
        self.app = app
        self.panes = app.context.panes
        self.pilot = None
        self.toasts = record_toasts(app)
        self._messages = 0

    def count_message(self, message):
        if not isinstance(message, events.Callback):  # the pilot waits by means of these
            self._messages += 1

    async def press(self, *keys):
        await self.type(*keys)
        await self.settle()

    async def type(self, *keys):
        """Presses keys without waiting for the work that they start in the background."""
        for key in keys:
            character = " " if key == "space" else key if len(key) == 1 else None
            if character and not character.isalnum():
                key = unicodedata.name(character).lower().replace(" ", "_")
            self.app.post_message(events.Key(key, character))
            await self.drain()

    async def drain(self):
        """Waits until every message has been handled, and those that it led to."""
        deadline, quiet_rounds = time.monotonic() + DEADLINE, 0
        while quiet_rounds < 2:
            assert time.monotonic() < deadline, "the messages never end"
            before = self._messages
            await self.pilot.pause(0)
            for screen in self.app.screen_stack:  # the pilot draws none that is behind a dialog
                screen._on_timer_update()
            quiet_rounds = quiet_rounds + 1 if self._messages == before else 0

    async def settle(self):
        """Waits for the work in the background, and then for the screen to show what the store has."""
        await self._finish_work()
        await self.app.poller.poll()
        await self._finish_work()

    async def _finish_work(self):
        await self.drain()
        while not self._is_idle():
            await self.until(self._is_idle)

    def _is_idle(self):
        return all(worker.is_finished for worker in self.app.workers)

    async def until(self, condition):
        deadline = time.monotonic() + DEADLINE
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting\n{self.text()}"
            await asyncio.sleep(0.005)
        await self.drain()

    async def press_until(self, key, condition):
        for _ in range(100):
            if condition():
                return
            await self.press(key)
        pytest.fail(f"{key} never got there\n{self.text()}")

    def text(self, selector=LineWidget):
        shown = (widget for widget in self.app.screen.query(selector) if widget.size.area)
        return "\n".join(widget.render_line(y).text for widget in shown for y in range(widget.size.height))


async def do_nothing(_):
    pass


def record_toasts(app):
    """On a busy machine, a toast would fade before the test reads it."""
    toasts, show = [], app.notify

    def notify(message, **options):
        toasts.append(message)
        show(message, **options)

    app.notify = notify
    return toasts


def slow_clock(start):
    """A clock that barely moves, so that screens come out the same."""
    ticks = itertools.count()
    return lambda: start + next(ticks) / 400_000


@pytest.fixture
async def workspace(home):
    async with open_workspace(clock=slow_clock(BUILT_AT + 0.5)) as opened:
        yield opened


@pytest.fixture(scope="session")
def built_stores(tmp_path_factory):
    return tmp_path_factory.mktemp("stores")


def copy_store(source, target):
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)


async def fill(workspace, folder, build):
    """Gives the workspace a copy of the store that `build` makes, which takes longer than most tests."""
    if not (built := folder / "built.db").exists():
        folder.mkdir(exist_ok=True)
        async with open_workspace(folder / "context.db", clock=slow_clock(BUILT_AT)) as own, build(own):
            copy_store(own.database.path, built)
    copy_store(built, workspace.database.path)


def digest_without_folder(data):
    """Ids are made from the project's folder, which differs between runs, and they change a brief's size."""
    return xxhash.xxh3_64_digest(re.sub(rb"/[^\0]*/shop-api", b"shop-api", data))


@pytest.fixture
def playing_demo(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(briefs, "BRIEF_TIMEOUT", DEADLINE)  # a busy machine must not cost it its brief
    monkeypatch.setattr(ids, "xxhash", SimpleNamespace(xxh3_64_digest=digest_without_folder))

    def play(workspace, with_earlier=False):
        return open_playback(workspace, tmp_path_factory.mktemp("demo"), with_earlier=with_earlier)

    return play


@pytest.fixture
async def demo(workspace, built_stores, playing_demo):
    """The demo's opening. Its session shows as live, but nothing is recording it."""
    await fill(workspace, built_stores / "demo", playing_demo)


@pytest.fixture
async def player(workspace, playing_demo):
    """The demo's opening, for a test that plays on from there."""
    async with playing_demo(workspace) as playback:
        yield playback.player


@pytest.fixture
async def week(workspace, built_stores):
    await fill(workspace, built_stores / "week", working_week)


@asynccontextmanager
async def working_week(workspace):
    """Two agents make one mistake three times, and it is still open."""
    project = workspace.database.path.parent
    monday, wednesday = Work(project, hours=-72), CodexWork(project, "wednesday", hours=-24)
    monday.break_total()
    monday.edit("cart.py", "count = 0", "count = 1", "The count starts too low. This should fix it.")
    monday.red()
    monday.mend_total()
    monday.ask("Add refunds.")
    monday.create("tests/test_refund.py", "def test_refund():\n    assert refund(10) == -10\n")
    monday.red("tests/test_refund.py::test_refund", "NameError: name 'refund' is not defined")
    monday.create("refund.py", "def refund(amount):\n    return -amount\n")
    monday.green()
    monday.red("tests/test_mail.py::test_send", "TimeoutError: no answer in 2 s")
    monday.green()
    wednesday.break_total("Make the cart's total faster.")
    wednesday.mend_total()
    thursday = Work(project, "thursday")
    thursday.break_total()
    thursday.edit("cart.py", "round(total)", "round(total, 2)")
    thursday.say("It was rounding. The test should pass now.")
    for work in (monday, wednesday, thursday):
        await work.store(workspace)
    yield


@pytest.fixture
def screen(workspace, monkeypatch):
    monkeypatch.setattr(Poller, "run", do_nothing)

    @asynccontextmanager
    async def open_screen(session=SESSION_ID, size=(120, 36), on_board=False, **settings):
        app = AnnaApp(
            replace(workspace, settings=Settings(Config(**settings))), "/srv/shop", session, on_board=on_board
        )
        driver = Driver(app)
        async with app.run_test(size=size, notifications=True, message_hook=driver.count_message) as pilot:
            driver.pilot = pilot
            await driver.settle()
            yield driver

    return open_screen
