"""An export's projects in a store that has other folders, or other repositories in the same ones."""

import shutil

import pytest

from tests.support.commands import anna, anna_json
from tests.support.repositories import RULE, clone, init, worked

pytestmark = pytest.mark.slow

LESSON = "A total is a product."


@pytest.fixture
def exported(home, monkeypatch):
    """A clone's session, rule and correction. Afterwards, anna has a new store."""
    origin = init(home / "origin")
    top = clone(origin, home / "cart")
    work = worked(top, home, "monday")
    work.mend_total()
    anna("import", work.log.path)
    anna("decide", RULE, "--project", top)
    anna("correct", anna_json("broke", "--project", top)[0]["id"], "--lesson", LESSON)
    memory = memory_of(top)
    anna("export", home / "all.json")
    monkeypatch.setenv("ANNA_HOME", str(home / "second"))
    return origin, top, memory


def memory_of(folder):
    lessons = [(each["id"], each["lesson"]) for each in anna_json("broke", "--project", folder)]
    decisions = anna_json("decisions", "--all", "--project", folder)
    return lessons, sorted((each["id"], each["text"]) for each in decisions if each["text"] != "Use tabs.")


@pytest.mark.parametrize("name", ["cart", "basket"])
@pytest.mark.parametrize("is_known", [False, True])
def test_a_clone_on_another_machine_gets_all_of_it(exported, home, name, is_known):
    origin, top, memory = exported
    shutil.rmtree(top)
    there = clone(origin, home / name)
    if is_known:
        anna("decide", "Use tabs.", "--project", there)
    anna("restore", home / "all.json")
    assert memory_of(there) == memory and memory[0][0][1] == LESSON
    assert "all of it already" in anna("restore", home / "all.json")


def test_another_repository_in_the_same_folder_gets_none_of_it(exported, home):
    _, top, memory = exported
    moved = top.rename(home / "basket")
    anna("decide", "Use tabs.", "--project", init(top))
    anna("restore", home / "all.json")
    assert [each["text"] for each in anna_json("decisions", "--project", top)] == ["Use tabs."]
    assert memory_of(top) == ([], [])
    assert memory_of(moved) == memory
    assert "all of it already" in anna("restore", home / "all.json")


def test_it_tells_a_store_where_the_project_of_its_transcripts_has_gone(exported, home):
    _, top, memory = exported
    moved = top.rename(home / "basket")
    anna("import", home / "monday.jsonl")
    anna("restore", home / "all.json")
    assert memory_of(moved)[1] == memory[1]
    assert anna_json("sessions")[0]["project"] == str(moved)
