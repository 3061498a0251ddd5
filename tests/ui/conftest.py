import itertools
import time
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from anna_tui.config import Config
from anna_tui.demo.material import FOLDER
from anna_tui.demo.player import SESSION_ID, Player
from anna_tui.service.live import briefs
from anna_tui.service.live.pipeline import open_traffic
from anna_tui.service.workspace import Settings, open_workspace
from anna_tui.ui.app import AnnaApp
from anna_tui.ui.widgets.pane import Lines
from tests.support.work import CodexWork, Work


class Driver:
    """Presses keys, and reads the screen as text."""

    def __init__(self, pilot, toasts):
        self.pilot = pilot
        self.toasts = toasts
        self.app = pilot.app
        self.board = pilot.app.context.board

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def settle(self):
        await self.pilot.pause()
        await self.app.poll()
        while any(not worker.is_finished for worker in self.app.workers if worker.group != "polling"):
            await self.pilot.pause(0.01)
        await self.pilot.pause()

    async def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting\n{self.text()}"
            await self.pilot.pause(0.01)

    def text(self, selector=Lines):
        shown = (widget for widget in self.app.screen.query(selector) if widget.size.area)
        return "\n".join(widget.render_line(y).text for widget in shown for y in range(widget.size.height))


def record_toasts(app):
    """On a busy machine, a toast would fade before the test reads it."""
    toasts, show = [], app.notify

    def notify(message, **options):
        toasts.append(message)
        show(message, **options)

    app.notify = notify
    return toasts


@pytest.fixture
async def workspace(home):
    """With a clock that barely moves, so that screens come out the same."""
    ticks = itertools.count()
    async with open_workspace(clock=lambda: 1_796_200_000 + next(ticks) / 400_000) as opened:
        yield opened


@pytest.fixture
async def demo(workspace, monkeypatch):
    monkeypatch.setattr(briefs, "BRIEF_TIMEOUT", 60)  # so that a busy machine does not cost it its brief
    async with open_traffic(workspace, folder=FOLDER) as pipeline:
        await (player := Player(workspace, pipeline)).play_opening()
        yield player


@pytest.fixture
async def ended_demo(workspace):
    """For tests that lock the store: a recorder's heartbeat would hold up the connection that they share."""
    async with open_traffic(workspace, folder=FOLDER) as pipeline:
        await Player(workspace, pipeline).play_opening()


@pytest.fixture
async def week(workspace, project):
    """Two agents make one mistake three times, and it is still open."""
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


@pytest.fixture
def screen(workspace):
    @asynccontextmanager
    async def open_screen(session=SESSION_ID, size=(120, 36), **settings):
        app = AnnaApp(replace(workspace, settings=Settings(Config(**settings))), "/srv/shop", session)
        toasts = record_toasts(app)
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = Driver(pilot, toasts)
            await driver.settle()
            yield driver

    return open_screen
