"""The interface while the store is slow, or fails."""

import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from anna_tui.demo import story
from anna_tui.errors import StoreError
from anna_tui.service.context import blocks, view
from anna_tui.service.history.queries import note_key_action
from anna_tui.service.steering import autopilot

pytestmark = pytest.mark.slow


async def test_keys_work_while_a_large_context_is_worked_out_again(player, screen, monkeypatch):
    began, may_finish, classify = threading.Event(), threading.Event(), view.classify

    def slowly(*arguments, **named):
        assert threading.current_thread() is not threading.main_thread()
        began.set()
        assert may_finish.wait(120)
        return classify(*arguments, **named)

    async with screen() as driver:
        await driver.press("2")
        await player.play(story.LIVE[0])
        monkeypatch.setattr(view, "MANY_BLOCKS", 0)
        monkeypatch.setattr(view, "classify", slowly)
        polling = asyncio.create_task(driver.app.poller.poll())
        try:
            await driver.until(began.is_set)
            await driver.type("j")
            assert driver.panes.zone.row.title.startswith("I'll start") and "turn 14" in driver.text("Header")
        finally:
            may_finish.set()
        await polling
        await driver.settle()
        assert "turn 15" in driver.text("Header") and driver.panes.zone.row.title.startswith("I'll start")


@pytest.mark.parametrize(("module", "name"), [(blocks, "versions_of"), (autopilot, "plan_for")])
async def test_a_store_error_in_the_background_is_shown_and_survived(demo, screen, monkeypatch, module, name):
    async def fail(*_):
        raise StoreError("The store is locked.")

    async with screen() as driver:
        monkeypatch.setattr(module, name, fail)
        await driver.press("[")
        await driver.until(
            lambda: "The store is locked." in "".join([driver.text("#detail"), *driver.toasts])
        )
        await driver.press("2")
        assert driver.app.is_running and driver.panes.zone.id == "middle"


async def test_reading_goes_on_while_a_write_waits_for_a_lock(demo, screen, workspace, monkeypatch):
    monkeypatch.setattr("anna_tui.service.workspace.INTERFACE_LOCK_TIMEOUT", 120)
    async with screen() as driver:
        with closing(sqlite3.connect(workspace.database.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            writing = asyncio.create_task(note_key_action(workspace, "pin"))
            await asyncio.sleep(0)
            await driver.type("[", "[")
            assert driver.app.context.view.turn == 13 and not writing.done()
        await writing
        assert await workspace.database.value("SELECT command FROM command_usage") == "pin"


async def test_a_decision_that_the_store_refuses_is_offered_again(demo, screen, workspace):
    async with screen() as driver:
        await driver.press(driver.app.keymap.key("decide"), *"Use tabs.", "enter")
        await workspace.database.rows("PRAGMA query_only = ON")
        await driver.press("enter")
        assert driver.app.screen.query_one("Input").value == "Use tabs."
        await workspace.database.rows("PRAGMA query_only = OFF")
        await driver.press("enter", "enter")
        assert await workspace.database.value("SELECT count(*) FROM decisions WHERE text = 'Use tabs.'") == 1


async def test_a_failure_behind_the_keys_is_shown_once(demo, screen, workspace):
    async with screen() as driver:
        await workspace.database.rows("PRAGMA query_only = ON")
        for key in "123":
            await driver.press(key)
            await driver.settle()
        assert sum("readonly" in toast for toast in driver.toasts) == 1


async def test_a_lock_that_lasts_is_shown_and_the_rule_is_kept(demo, screen, workspace, monkeypatch):
    monkeypatch.setattr("anna_tui.service.workspace.INTERFACE_LOCK_TIMEOUT", 0.05)
    async with screen() as driver:
        with closing(sqlite3.connect(workspace.database.path, timeout=60, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await driver.press("m")
            assert "To act on" in driver.app.overlay.pane.border_title
            await driver.press("q", "r", *"Use tabs.", "enter")
            await driver.until(
                lambda: driver.app.screen.query("Input") and "locked" in "".join(driver.toasts)
            )
        await driver.press("enter")
        await driver.until(lambda: "Use tabs." in driver.text("#primacy"))
