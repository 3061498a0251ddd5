"""The interface while the store is slow, or fails."""

import threading

import pytest

from anna_tui.demo import story
from anna_tui.service import planning, reading, viewing
from anna_tui.store.database import StoreError


async def test_keys_work_while_a_large_context_is_worked_out_again(demo, screen, monkeypatch):
    began, may_finish, classify = threading.Event(), threading.Event(), viewing.classify

    def slowly(*arguments, **named):
        assert threading.current_thread() is not threading.main_thread()
        began.set()
        assert may_finish.wait(120)
        return classify(*arguments, **named)

    async with screen() as driver:
        await driver.press("2")
        await driver.app.context._loading.acquire()  # the demo's own turn is not to be slowed
        await demo.play(story.LIVE[0])
        monkeypatch.setattr(viewing, "_MANY_BLOCKS", 0)
        monkeypatch.setattr(viewing, "classify", slowly)
        driver.app.context._loading.release()
        try:
            await driver.until(began.is_set)
            await driver.pilot.press("j")
            assert driver.board.zone.row.title.startswith("I'll start") and "turn 14" in driver.text("Header")
        finally:
            may_finish.set()
        await driver.until(lambda: "turn 15" in driver.text("Header"))
        assert driver.board.zone.row.title.startswith("I'll start")


@pytest.mark.parametrize(("module", "name"), [(reading, "versions_of"), (planning, "plan_for")])
async def test_a_store_error_in_the_background_is_told_and_survived(demo, screen, monkeypatch, module, name):
    async def fail(*_):
        raise StoreError("The store is locked.")

    async with screen() as driver:
        monkeypatch.setattr(module, name, fail)
        await driver.press("[")
        await driver.until(lambda: "The store is locked." in driver.toasts)
        await driver.press("2")
        assert driver.app.is_running and driver.board.zone.id == "middle"
