import gzip
import threading

import pytest

from anna_tui.demo import story
from anna_tui.model.doctor import Diagnosis, DiagnosisStatus
from anna_tui.service.history.habits import learn
from anna_tui.service.history.statistics import statistics
from anna_tui.service.settings import get_setting
from anna_tui.ui.keymap import HISTORY_ACTIONS
from tests.support.transcripts import ClaudeLog
from tests.support.work import CodexWork, Work

pytestmark = pytest.mark.slow


async def test_filters_narrow_the_history_and_enter_goes_to_the_block(week, screen):
    async with screen("thursday") as driver:
        await driver.press("h")
        assert all(word in driver.text("#history") for word in ("Outcome", "Duration", "success", "codex"))
        await driver.press("f", *"codex", "enter", "/", *"pytest", "enter", "f", *"failure", "enter")
        [action] = driver.app.overlay.table.actions
        await driver.press("enter")
        assert (driver.app.screen, driver.app.context.view.session.id) == (driver.app.context, "wednesday")
        assert action.block_id in [entry.block.id for entry in driver.panes.zone.row.members]


async def test_a_line_names_its_project_and_a_pin_is_the_users(week, screen):
    async with screen("thursday") as driver:
        await driver.press("r", *"Tabs", "enter", "h")
        heading, *lines = driver.text("#history").splitlines()
        assert heading.split()[2:4] == ["Project", "By"]
        assert [line.split()[2:4] for line in lines if "directive" in line] == [["shop", "you"]]
        assert lines[1].split()[2:4] == ["shop", "claude-code"]


async def test_the_filters_and_the_cursor_are_kept_for_the_next_visit(week, screen):
    async with screen("thursday") as driver:
        await driver.press("h", "/", *"pytest", "enter", "j", "j")
        before = driver.app.overlay.table.current, driver.app.overlay.table.actions
        await driver.press("enter")
        assert driver.app.screen is driver.app.context
        await driver.press("h")
        table = driver.app.overlay.table
        assert (table.current, table.actions) == before and table.cursor == 2
        await driver.press("escape")
        assert len(table.actions) > len(before[1])


async def test_keys_work_while_the_doctor_does(demo, screen):
    finished = threading.Event()

    def examine():
        assert finished.wait(120)
        return [Diagnosis("size", DiagnosisStatus.WARNING, "The disk is nearly full.", "Free some.")]

    async with screen() as driver:
        driver.app.diagnose = examine
        try:
            await driver.type(":", *"doctor", "enter")
            await driver.until(lambda: "Checking the store" in driver.text())
            await driver.type("escape")
            await driver.until(lambda: driver.app.screen is driver.app.context)
            await driver.type("2")
            await driver.until(lambda: driver.panes.zone.id == "middle")
        finally:
            finished.set()
        await driver.press(":", *"doctor", "enter")
        await driver.until(lambda: "nearly full" in driver.text() and "Free some." in driver.text())


async def test_dates_filter_and_a_bad_one_is_refused(week, screen):
    async with screen("thursday") as driver:
        await driver.press("h", "f", *"before", "enter", *"soon", "enter")
        assert "is not a time" in driver.toasts[-1]
        await driver.press("f", *"before", "enter", *"2026-11-29", "enter")
        assert {action.session_id for action in driver.app.overlay.table.actions} == {"monday"}
        await driver.press("escape")
        assert len({action.session_id for action in driver.app.overlay.table.actions}) == 3


async def test_older_pages_load_and_new_actions_leave_the_cursor_alone(workspace, project, screen):
    work = Work(project)
    for number in range(450):
        work.shell(f"echo {number}")
    await work.store(workspace)
    async with screen("monday") as driver:
        await driver.press("h", "G")
        await driver.press("G")
        await driver.press("G")
        table = driver.app.overlay.table
        work.shell("echo '[/b]\x1b'")
        await work.store(workspace)
        await driver.settle()
        assert (table.current.command, len(table.actions)) == ("echo 0", 451)
        await driver.press("g")
        assert "echo '[/b]" in driver.text("#history") and "\x1b" not in driver.text()


async def test_pane_5_shows_directives_and_keys_are_counted(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("2", "j", "j", "j", "c", "enter")
        assert "compress" in driver.text("#actions").split("\n")[0]
    uses = {each.command: each for each in (await statistics(workspace)).commands}
    assert (uses["compress"].count, uses["compress"].led_to_action) == (1, 1) and "down" not in uses


async def test_a_setting_is_changed_and_a_bad_value_refused(workspace, demo, screen):
    async with screen() as driver:
        await driver.press("O", *"theme", "enter", *"light", "enter")
        assert driver.app.theme == "anna-light"
        await driver.press(*"recent_turns", "enter", *"many", "enter")
        assert "recent_turns" in driver.toasts[-1]
    assert [(await get_setting(workspace, name)).value for name in ("theme", "recent_turns")] == ["light", 5]


async def test_search_finds_another_sessions_block(week, screen):
    async with screen("thursday") as driver:
        await driver.press("S", *'"TimeoutError')
        assert "no answer in 2 s" in driver.text()
        await driver.press("enter")
        assert driver.app.context.view.session.id == "monday" and "TimeoutError" in driver.text("#detail")


async def test_a_session_is_exported_forgotten_and_restored(week, screen, project):
    async with screen("thursday") as driver:
        await driver.press(":", *"export everything", "enter", *"all.json", "enter")
        await driver.press(":", *"forget", "enter", "enter", "down", "enter")
        await driver.settle()
        assert "Forgot 1 session" in driver.toasts[-1] and driver.app.context.view.session.id != "thursday"
        await driver.press(":", *"restore", "enter", *"all.json", "enter")
        assert "Restored 1 session" in driver.toasts[-1]


async def test_a_gzipped_markdown_export_holds_the_one_session(week, screen, project):
    async with screen("thursday") as driver:
        await driver.press(":", *"export everything", "enter", *"a.md.gz", "enter")
    text = gzip.decompress((project / "a.md.gz").read_bytes()).decode()
    assert text.startswith("# ") and "refund" not in text


async def test_an_export_asks_before_it_replaces_a_file(week, screen, project):
    (file := project / "notes.md").write_text("Precious.")
    exporting = (":", *"export everything", "enter", *"notes.md", "enter")
    async with screen("thursday") as driver:
        await driver.press(*exporting, "enter")
        assert file.read_text() == "Precious."
        await driver.press(*exporting, "down", "enter")
        assert file.read_text().startswith("# ")


async def test_a_restore_that_adds_nothing_says_so(week, screen):
    async with screen("thursday") as driver:
        await driver.press(":", *"export everything", "enter", *"a.json", "enter")
        await driver.press(":", *"restore", "enter", *"a.json", "enter")
        assert driver.toasts[-1] == "The store has all of it already."


async def test_a_filter_that_a_chart_ignores_opens_the_actions(week, screen):
    async with screen("thursday") as driver:
        await driver.press("h", ".", "f", *"is open", "enter")
        assert driver.app.overlay.tab == "Commonest"
        await driver.press("/", *"pytest", "enter")
        assert driver.app.overlay.tab == "Actions" and "pytest" in driver.text("#history")


async def test_a_routine_habit_is_a_key_away_and_offers_nothing_to_accept(workspace, project, screen):
    work = Work(project)
    for _ in range(4):
        work.shell("make build", "Error: stale objects", failed=True)
        work.shell("git clean -fdx")
    await work.store(workspace)
    await learn(workspace)
    async with screen("monday") as driver:
        await driver.press("h", ",")
        assert "git clean" not in driver.text("#habits") and "`a` lists all" in driver.text("#habits")
        await driver.press("a")
        assert "go on with `git clean` (4 of 4 times). [67%, could be chance]" in driver.text("#habits")
        await driver.press("enter")
        assert "put it into effect" not in driver.text()
        await driver.press("enter")
        assert driver.toasts[-1] == "Confirmed."


@pytest.mark.parametrize("agent", [Work, CodexWork])
async def test_a_long_command_is_copied_whole(workspace, project, screen, agent):
    (work := agent(project)).shell(command := f'make {"--flag " * 30}\\\n  "all of it"')
    await work.store(workspace)
    async with screen("monday") as driver:
        await driver.press("h", "y")
        assert driver.app.clipboard == command


async def test_text_is_saved_to_a_new_file_only(demo, screen, project):
    async with screen() as driver:
        await driver.press("2", "Y", *"a.txt", "enter", "j", "Y", *"a.txt", "enter")
        assert "File exists" in driver.toasts[-1]
    assert (project / "a.txt").read_text() == "Login is broken, please fix it."


@pytest.mark.parametrize("size", [(120, 36), (20, 6)])
async def test_every_action_can_be_taken_with_no_history(screen, size):
    async with screen(None, size) as driver:
        for action in (*HISTORY_ACTIONS, *[HISTORY_ACTIONS[3]] * 7):
            if not driver.app.overlay:
                await driver.press("h")
            await driver.app.screen_actions.perform(action.id)
            await driver.drain()
            if driver.app.screen not in (driver.app.overlay, driver.app.context):
                await driver.press("escape")
        assert driver.app.is_running


async def test_the_cost_bars_plot_dollars_and_narrow_to_the_project(week, workspace, screen, tmp_path):
    log = ClaudeLog(tmp_path / "blog.jsonl", "blog", cwd="/srv/blog")
    log.tokens = 900_000  # the most tokens, and all of them cheap
    log.user("Tidy the blog.")
    log.reply("Done.", model="claude-haiku-4-5")
    await log.view(workspace)
    async with screen("thursday") as driver:
        await driver.press("h", *",,,,")
        rows = {row.split()[0]: row for row in driver.text("#chart").splitlines() if "▆" in row}
        assert "900.4k" in rows["claude-haiku-4-5"]
        assert rows["claude-haiku-4-5"].count("▆") < rows["claude-opus-4-6"].count("▆")
        await driver.press("f", *"project", "enter")
        assert "shop" in driver.text("#chart") and "blog" not in driver.text("#chart")


async def test_the_header_has_the_fullest_allowance_and_the_tab_its_shares(player, screen):
    async with screen() as driver:
        assert "5h 62%" in driver.text("Header")
        await player.play(story.LIVE[0])
        await driver.settle()
        assert "5h 63%" in driver.text("Header")
        await driver.press("h", *",,,")
        assert all(
            words in driver.text("#chart") for words in ("Claude 7d", "resets", "Login is", "elsewhere")
        )
