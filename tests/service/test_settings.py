import msgspec
import pytest

from anna_tui import paths
from anna_tui.config import DESCRIPTIONS, Config
from anna_tui.errors import AnnaError
from anna_tui.model.habits import SetBy
from anna_tui.service import settings
from anna_tui.service.recording.privacy import is_excluded
from anna_tui.service.workspace import open_workspace, second_workspace
from anna_tui.settings import as_text


async def in_force(name):
    async with open_workspace() as workspace:
        setting = await settings.get_setting(workspace, name)
        assert getattr(workspace.config, name) == setting.value
        return setting.value, setting.origin


def test_every_setting_is_described():
    defaults = msgspec.to_builtins(Config())
    inner = {
        f"{table}.{name}" for table, names in defaults.items() if isinstance(names, dict) for name in names
    }
    assert {
        name for name, value in defaults.items() if not isinstance(value, dict)
    } | inner == DESCRIPTIONS.keys() | {"notify_command"}


async def test_the_order_of_precedence(workspace):
    assert await in_force("recent_turns") == (5, "default")
    setting = await settings.get_setting(workspace, "recent_turns")
    await settings.store_preference(workspace, setting, 6, SetBy.LEARNING)
    assert await in_force("recent_turns") == (6, "learning")
    paths.config_file().parent.mkdir(parents=True, exist_ok=True)
    paths.config_file().write_text("recent_turns = 5")
    assert await in_force("recent_turns") == (5, "config.toml")
    await settings.set_preference(workspace, "recent_turns", "8")
    await settings.store_preference(workspace, setting, 9, SetBy.LEARNING)
    assert await in_force("recent_turns") == (8, "user")
    await settings.reset_preference(workspace, "recent_turns")
    assert await in_force("recent_turns") == (5, "config.toml")


async def test_every_value_can_be_typed_as_it_is_shown(workspace):
    for setting in await settings.all_settings(workspace):
        assert (
            await settings.set_preference(workspace, setting.name, as_text(setting.value))
        ).value == setting.value
    assert (await settings.set_preference(workspace, "always_compress", "npm ls, Grep")).value == [
        "npm ls",
        "Grep",
    ]
    await settings.set_preference(workspace, "briefs.red", "off")
    briefs = workspace.config.briefs
    assert (briefs.red, briefs.start) == (False, True)


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [("budget", "90K", "90000"), ("privacy", "Metadata", "metadata"), ("hold_seconds", "60", "60")],
)
async def test_a_value_is_taken_as_people_type_it(workspace, name, text, shown):
    assert as_text((await settings.set_preference(workspace, name, text)).value) == shown


async def test_a_folder_that_is_typed_is_excluded_from_where_the_user_is(workspace, project, home):
    await settings.set_preference(workspace, "excluded_projects", "., ~/secret")
    assert workspace.config.excluded_projects == [str(project), "~/secret"]
    assert is_excluded(workspace, str(project)) and not is_excluded(workspace, str(home / "other"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("recent_turn", "3", "Did you mean recent_turns"),
        ("recent_turns", "three", "a whole number"),
        ("excluded_projects", "[1]", "expected str"),
        ("recent_turns", "0", ">= 1"),
        ("hold_seconds", "nan", "a number"),
        ("hold_seconds", "900", "<= 280"),
        ("autopilot", "maybe", "true or false"),
        ("privacy", "meta", "one of full, metadata"),
        ("theme", "drak", "one of dark"),
        ("always_compress", "[1]", "expected str"),
        ("always_compress", "\udcff", "UTF-8"),
        ("keys.pin", "x", "config.toml"),
    ],
    ids=range(12),
)
async def test_a_mistyped_preference_is_refused_and_changes_nothing(workspace, name, text, cause):
    before = await settings.all_settings(workspace)
    with pytest.raises(AnnaError, match=cause):
        await settings.set_preference(workspace, name, text)
    assert await settings.all_settings(workspace) == before


async def test_a_stored_preference_that_is_wrong_is_reported_and_can_be_reset(workspace, capsys):
    await workspace.database.run("INSERT INTO user_preferences VALUES ('budget', 'lots', '', '', 0, 'user')")
    assert await in_force("budget") == (None, "default")
    assert "anna prefs reset budget" in capsys.readouterr().err
    assert await settings.reset_preference(workspace, "budget") == ["budget"]


async def test_every_workspace_of_a_process_has_a_change_as_soon_as_one_has_it(workspace):
    await settings.set_preference(workspace, "autopilot", "true")
    async with open_workspace() as first, second_workspace(first, lock_timeout=1) as second:
        assert second.config.autopilot
        await settings.reset_preference(workspace, "autopilot")
        await second.refresh_settings()
        assert not first.config.autopilot and not second.config.autopilot


async def test_the_last_good_settings_stand_while_the_file_is_half_edited(workspace):
    paths.config_file().parent.mkdir(parents=True, exist_ok=True)
    for text, in_force in (("recent_turns = 7", 7), ("recent_turns = ", 7), ("recent_turns = 8", 8), ("", 5)):
        paths.config_file().write_text(text)
        await workspace.refresh_settings()
        assert workspace.config.recent_turns == in_force


async def test_no_preference_is_set_while_the_file_keeps_it_from_taking_effect(workspace):
    paths.config_file().parent.mkdir(parents=True, exist_ok=True)
    paths.config_file().write_text("recent_trns = 7")
    with pytest.raises(AnnaError, match="recent_trns"):
        await settings.set_preference(workspace, "privacy", "metadata")
    paths.config_file().write_text("")
    assert await in_force("privacy") == ("full", "default")
