import pytest

pytestmark = pytest.mark.slow


async def test_the_demo_ends_with_a_breakage_to_prove_and_take_back(workspace, playing_demo, screen):
    async with playing_demo(workspace, with_earlier=True) as playback:
        for act in playback.acts:
            await playback.play(act)
        async with screen(size=(80, 24)) as driver:
            await driver.press("4")
            assert "FIXED  test_total, by the edit made by anna" in driver.text("#memory")
            await driver.press("m", "2")
            assert "fix: data/taxes.json, by anna" in driver.text("#consequences")
            await driver.press("q", "V", "j")
            assert "step 9  test_coupon failed" in driver.text("#findings")
            assert "Took back step 5" in driver.text("#steps")
            await driver.press("Q", "enter")
            assert "Proved: " in driver.toasts[-1]
            await driver.press("U", "enter")
        assert "from . import coupons\n" in (playback.stage.project / "src/order/page.py").read_text()
