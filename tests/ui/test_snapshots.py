"""Each screen at both sizes. After a change, run with --snapshot-update and look at the pictures."""

from pathlib import Path

import pytest
from pytest_textual_snapshot import SVGImageExtension

from anna_tui.demo import story
from anna_tui.memory.text.ids import short_id
from anna_tui.service.steps import journal
from anna_tui.ui.context import loader
from tests.support.offices import Office
from tests.support.work import BAD, GOOD

pytestmark = pytest.mark.slow

SIZES = {"wide": (120, 36), "narrow": (80, 24)}
SCENES = {
    # The keys to press, and what must then be on the screen.
    "context": ("2 j j j j j j", "Loading users"),
    "selection": ("2 j j j v j j", ">*"),
    "diff": ("2 G k enter .", "-    user.permissions = load_permissions(user)"),
    "why": ("2 j j enter . .", "The file was read again at turn 10"),
    "raw": ("2 j j j enter ,", '"type": "tool_use"'),
    "filter": ("2 / u s e r . p y", "/user.py"),
    "sorted": ("2 o", "package-lock.json"),
    "unfolded": ("x", "call  Bash git status"),
    "earlier_turn": ("[ [ [ [ [ [ [", "AS SENT at turn 8 of 14"),
    "breakdown": ("b +", "Read again"),
    "largest": ("b X", "package-lock.json"),
    "price": ("2 j j j j j d", "package-lock.json"),
    "changed": ("2 j j j c enter j j d f j j j d enter k k k k k", "(was 1."),
    "editor": ("2 e", "Login is broken"),
    "hold": ("i", "HOLD is on"),
    "receipt": ("$", "list-price equivalents"),
    "allowances": ("h , , ,", "elsewhere"),
    "positions": ("P", "recency-bottom"),
    "rule": ("r U s e space t a b s", "git status"),
    "help": ("?", "Steer the session"),
    "palette": (": t u r n", "Show what the model saw a turn earlier"),
}
MEMORY_SCENES = {
    "glance": ("4", "BROKE  test_total"),
    "dashboard": ("m", "BROKE  test_total"),
    "consequences": ("m 2", "Broke (2)"),
    "chain": ("m enter", "Suspect 1"),
    "correction": ("m V", "already-failing"),
    "tried": ("m / c a r t enter", "reverted after"),
    "state": ("4 . +", "TESTS RED"),
    "decision": ("m 5 a enter", "Audit trail"),
    "brief": ("m I enter", "<anna-memory>"),
    "history": ("h j j", "Outcome"),
    "success": ("h . .", "Success"),
    "cost": ("h , , , ,", "By project"),
    "search": ("S c a r t", "Speed up the cart."),
    "settings": ("O", "recent_turns"),
}


class InSnapshotsFolder(SVGImageExtension):
    @classmethod
    def dirname(cls, *, test_location):
        return str(Path(__file__).parents[2] / "snapshots" / test_location.basename)


@pytest.fixture
def looks_like(snapshot):
    async def compare(driver):
        driver.app.clear_notifications()
        await driver.settle()
        assert driver.app.export_screenshot() == snapshot.use_extension(InSnapshotsFolder)

    return compare


def everything_shown(driver):
    lines = driver.app.context.query("LineWidget")
    return driver.text() + "\n".join(
        each.render_line(y).text for each in lines for y in range(each.size.height)
    )


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("scene", SCENES)
async def test_scene(demo, screen, looks_like, scene, size):
    keys, expected = SCENES[scene]
    async with screen(size=SIZES[size]) as driver:
        await driver.press(*keys.split())
        assert expected in everything_shown(driver)
        await looks_like(driver)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("turns", "keys"),
    [(5, "2"), (8, "1 G"), (8, "t +"), (8, "C")],
    ids=["crowded", "compacted", "timeline", "audit"],
)
async def test_later(player, screen, looks_like, turns, keys, size):
    for scripted in story.LIVE[:turns]:
        await player.play(scripted)
    async with screen(size=SIZES[size]) as driver:
        await driver.press(*keys.split())
        assert f"turn {14 + turns}" in everything_shown(driver)
        await looks_like(driver)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("scene", MEMORY_SCENES)
async def test_memory(week, screen, looks_like, scene, size):
    keys, expected = MEMORY_SCENES[scene]
    async with screen("thursday", SIZES[size]) as driver:
        await driver.press(*keys.split())
        assert expected in driver.text()
        await looks_like(driver)


@pytest.mark.parametrize("size", SIZES)
async def test_to_act_on(workspace, playing_demo, screen, looks_like, size):
    async with playing_demo(workspace, with_earlier=True), screen(size=SIZES[size]) as driver:
        await driver.press("m")
        assert "Pitfalls" in driver.text() and "Rules to confirm" in driver.text()
        assert "lint" not in driver.text("#decisions")  # it was gone by the next run
        await looks_like(driver)


@pytest.mark.parametrize("size", [*SIZES, "large"])
async def test_board(workspace, home, screen, looks_like, size):
    office = Office(workspace, home)
    login = office.begin("login", "Fix the slow login.", minutes_ago=3, branch="fix/login")
    login.green()
    login.edit("cart.py", GOOD, BAD)
    login.red()
    login.say("Login is fast now, and all tests pass.")
    await office.go_live(login)
    coupons = office.begin("coupons", "Add coupons to the checkout.", minutes_ago=2, branch="fix/login")
    coupons.edit("cart.py", "count = 0", "count = 1")
    coupons.say("Should a discount round up or down?")
    await office.go_live(coupons)
    await office.live("guide", "Bring the guide up to date.", "Updated it.", root="/srv/docs", minutes_ago=9)
    batch = office.begin("batch", "Batch the ref updates.", minutes_ago=1_500)
    batch.create("refs.py", "def update(refs):\n    return list(refs)\n")
    batch.green()
    batch.say("They go out in one request now.")
    batch.log.user("Find where totals are computed.", isSidechain=True, parentUuid=None)
    await batch.store(workspace)
    for number, verdict in enumerate(("The refund skips the tax.", "Nothing is wrong.")):
        request, age = "Review the code changes against the base branch.", 1_600 + 50 * number
        await office.ended(f"review{number}", request, verdict, branch=f"pr-{74 + number}", minutes_ago=age)
    async with screen(None, SIZES.get(size, (200, 50)), on_board=True) as driver:
        assert "3 live, 1 needs you" in driver.text() and "└ Find where" in driver.text()
        await looks_like(driver)


@pytest.mark.parametrize("size", SIZES)
async def test_empty(screen, looks_like, monkeypatch, home, size):
    statement = loader.storage_statement
    monkeypatch.setattr(loader, "storage_statement", lambda w: statement(w).replace(str(home), "/home/dev"))
    async with screen(None, SIZES[size]) as driver:
        assert "anna run claude" in driver.text()
        await looks_like(driver)


@pytest.mark.parametrize("theme", ["light", "high-contrast", "terminal"])
async def test_theme(demo, screen, looks_like, theme):
    async with screen(theme=theme) as driver:
        await driver.press(*SCENES["context"][0].split())
        assert driver.app.theme == f"anna-{theme}"
        await looks_like(driver)


async def test_review(workspace, playing_demo, screen, looks_like, monkeypatch):
    # A step's id ends with its time, which depends on how often the clock was read.
    monkeypatch.setattr(journal, "short_id", lambda *parts: short_id(*parts[:-1]))
    async with playing_demo(workspace, with_earlier=True) as playback:
        for act in playback.acts:
            await playback.play(act)
        async with screen() as driver:
            await driver.press("V", "2", "g", *"jjjj")
            assert "proved to break" in driver.text("#steps") and "Took back step 5" in driver.text("#steps")
            await looks_like(driver)
