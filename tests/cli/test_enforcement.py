"""Enforced rules at the command line."""

import shlex

import pytest

from tests.support.commands import anna, anna_json, complaint, run
from tests.support.work import JUST_NOW, Work

pytestmark = pytest.mark.slow
NOTHING = {"protect": [], "forbid": [], "require": []}


@pytest.fixture
def history(home, project):
    work = Work(home, hours=JUST_NOW, root=project)
    work.ask("Never edit the files under migrations/.")
    work.shell("cat migrations/1.sql && echo 'rm x'", "")
    work.shell("cd migrations && rm 1.sql", "")
    work.say("It is gone.")
    anna("import", work.log.path)


def test_a_preview_lists_what_would_have_been_refused_and_records_nothing(history):
    asked = "decide", "Careful.", "--forbid", "rm", "--protect", "gone.py", "--require", "pytest", "--dry-run"
    found = anna_json(*asked)
    assert [(each["clause"], each["subject"]) for each in found["refused"]] == [
        ("require", "has not run since the last edit"),
        ("forbid", "rm 1.sql"),
    ]
    shown = anna(*asked)
    assert all(words in shown for words in ("1 of 2 calls", "1 of 1 turn with", "No file matches gone.py"))
    assert not anna_json("decisions", "--type", "rule", "--state", "active")


def test_an_offer_is_taken_added_to_reworded_and_ended(history, project):
    [proposal] = anna_json("rules")
    assert (proposal["enforced"], proposal["offered"]) == (None, NOTHING | {"protect": ["migrations/"]})
    assert "Can be enforced: protect `migrations/`" in anna("rules")
    assert "change migrations/1.sql" in anna("confirm", proposal["id"], "--enforce")
    [rule] = anna_json("rules")
    rule = anna_json("confirm", rule["id"], "--protect", f"{project}/a.py")
    rule = anna_json("decide", "Hands off.", "--supersedes", rule["id"])
    rule = anna_json("decide", "Hands off.", "--forbid", "rm")
    assert rule["enforced"] == NOTHING | {"protect": ["migrations/", "/a.py"], "forbid": ["rm"]}
    assert [each["id"] for each in anna_json("rules")] == [rule["id"]] and rule["details"] is None
    assert "does not plainly say" in complaint("confirm", rule["id"], "--enforce")
    assert anna_json("confirm", rule["id"], "--no-enforce")["enforced"] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--forbid", "make && make test"), "is not one command"),
        (("--forbid=--force",), "is not one command"),
        (("--protect", " "), "one line"),
        (("--protect", "../other"), "no `!` or `..`"),
        (("--forbid", "make", "--require", "make"), "both forbidden and required"),
        (("--forbid", "rm", "--type", "note"), "Only a rule"),
        (("--require", f"deploy --token ghp_{'a1B2' * 9}"), "cannot hold a secret"),
        (("--dry-run",), "previews an enforcement"),
    ],
)
def test_bad_terms(project, options, words):
    assert words in complaint("decide", "Careful.", *options)


def test_it_outlasts_its_session_and_is_restored_only_with_the_users_say(history, project, tmp_path):
    [proposal] = anna_json("rules")
    enforced = anna_json("confirm", proposal["id"], "--enforce", "--scope", "project")["enforced"]
    anna("forget", "--session", proposal["session_id"], "--yes")
    assert [each["enforced"] for each in anna_json("rules")] == [enforced]
    anna("export", tmp_path / "all")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANNA_HOME", str(tmp_path / "new"))
        anna("restore", tmp_path / "all")
        [rule] = anna_json("rules")
        assert rule["enforced"] is None
        assert anna_json("restore", tmp_path / "all")["unenforced"] == {rule["id"]: enforced}
        anna(*shlex.split(run("restore", tmp_path / "all").stderr.partition("does: anna ")[2]))
        assert anna_json("restore", tmp_path / "all")["unenforced"] == {}
        assert [each["enforced"] for each in anna_json("rules")] == [enforced]
    assert anna_json("restore", tmp_path / "all")["unenforced"] == {}
    assert [each["enforced"] for each in anna_json("rules")] == [enforced]
    anna("forget", "--project", project, "--yes")
    assert anna_json("rules") == []


def test_forgetting_by_age_counts_a_rule_that_goes_with_its_session(history):
    [proposal] = anna_json("rules")
    anna("confirm", proposal["id"], "--enforce", "--scope", "project")
    stored = len(anna_json("decisions", "--all"))
    assert anna_json("forget", "--before", "2999-01-01", "--yes")["decisions"] == stored
