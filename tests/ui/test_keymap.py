import pytest
from textual.events import Key

from anna_tui.errors import AnnaError
from anna_tui.ui.keymap import ACTIONS, HINTS, SCREENS, Keymap


@pytest.mark.parametrize("name", SCREENS)
async def test_a_screens_table_and_its_methods_agree(screen, name):
    async with screen(None) as driver:
        if name != "context":
            await driver.press(driver.app.keymap.key("sessions" if name == "board" else name))
        assert name == driver.app.screen.NAME
        methods = {each for each in dir(driver.app.screen_actions) if each.startswith("action_")}
        places = {*SCREENS, *driver.app.screen.keyed_panes}
    assert methods - {f"action_{place}" for place in places} == {
        f"action_{action.id}" for action in SCREENS[name] if action.id not in places
    }


@pytest.mark.parametrize("name", SCREENS)
def test_a_key_has_one_action_on_a_screen_and_an_action_the_same_keys_on_all(name):
    keys = [key for action in SCREENS[name] for key in action.keys]
    assert len(keys) == len(set(keys))
    assert {(each.id, each.keys) for each in SCREENS[name]} <= {(each.id, each.keys) for each in ACTIONS}


@pytest.mark.parametrize("name", SCREENS)
def test_a_footer_offers_only_its_screens_actions(name):
    assert {each for hints in HINTS[name].values() for each in hints} <= {each.id for each in SCREENS[name]}


def test_a_remapped_key_is_taken_only_from_actions_on_the_same_screen():
    assert Keymap({"pin": "y"}).displaced == ["copy"]
    keymap = Keymap({"pin": "w", "narrow": "w"})
    for name, action in {"context": "pin", "memory": "show_turn", "history": "narrow"}.items():
        assert keymap.action_for(name, Key("w", "w")) == action
    assert keymap.displaced == []


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"pinn": "x"}, "no action 'pinn'"),
        ({"pin": "contrl+x"}, "is not a key"),
        ({"pin": "w", "copy": "w"}, "both pin and copy"),
        ({"pin": "ctrl+c"}, "both quit and pin"),
    ],
)
def test_a_bad_keymap_is_reported(keys, problem):
    with pytest.raises(AnnaError, match=problem):
        Keymap(keys)


async def test_keys_typed_ahead_go_to_the_dialog_that_an_earlier_one_opens(demo, screen):
    async with screen() as driver:
        for key in "rdq":
            driver.app.post_message(Key(key, key))
        await driver.settle()
        assert driver.app.screen.query_one("Input").value == "dq"
