"""Memory's commands, run as a user would."""

import subprocess

import pytest

from tests.support.commands import anna, anna_json, complaint
from tests.support.work import BAD, GOOD, TOTAL, CodexWork, Work

pytestmark = pytest.mark.slow


@pytest.fixture
def work(home, project):
    subprocess.run(["git", "init", "-q"], check=True)
    work = Work(home, root=project)
    work.culprit = work.break_total()
    (project / "cart.py").write_text(f"def total(price, count):\n    {BAD}\n")
    anna("import", work.log.path)
    return work


def test_routine_breakages_are_counted_and_a_program_or_a_filter_gets_them_all(work):
    work.mend_total()
    work.create("tests/test_refund.py", "def test_refund():\n    assert refund(10) == -10\n")
    work.red("tests/test_refund.py::test_refund")
    work.create("refund.py", "def refund(amount):\n    return -amount\n")
    work.green()
    anna("import", work.log.path)
    listed = anna("broke")
    assert listed.startswith("Nothing calls for action")
    assert listed.endswith("2 past or routine breakages not shown: --all lists all.\n")
    listed = anna("broke", "--session", work.session)
    assert "test_total" in listed and "test_refund" not in listed
    assert listed.endswith("1 routine breakage not shown: --all lists all.\n")
    assert "New test: test_refund" in anna("broke", "--all") == anna("broke", "--kind", "test")
    assert [each["routine"] for each in anna_json("broke")] == [False, True]


def test_a_breakage_is_listed_while_it_is_open_and_when_it_recurs(work):
    assert "Broke: test_total" in anna("broke")
    work.mend_total()
    work.break_total()
    work.mend_total()
    anna("import", work.log.path)
    first, again = (each["id"] for each in anna_json("broke"))
    assert again in anna("broke") and first not in anna("broke")


def test_what_broke_and_why(work, project, monkeypatch):
    [breakage] = anna_json("broke")
    [suspect] = breakage["suspects"]
    assert (breakage["verdict"], breakage["tests"], breakage["status"]) == ("broke", [TOTAL], "open")
    assert (suspect["call_id"], suspect["file"]) == (work.culprit, "cart.py") and suspect["evidence"]
    assert (breakage["fixed_by"], breakage["green_call_id"]) == ([], None)
    assert [(run["status"], run["failed"]) for run in anna_json("tests")] == [
        ("passed", []),
        ("failed", [TOTAL]),
    ]
    assert anna_json("tests")[1]["call_id"] == breakage["red_call_id"]
    assert "Broke: test_total" in anna("broke", "--open") and f"+{BAD}" in anna("broke", breakage["id"])
    assert "first suspect for test_total" in anna("task") and "(0 of 1)" in anna("rates")
    assert "three cases" in anna("patterns") and "broke test_total" in anna("edits", "cart.py")

    (project / "docs").mkdir()
    monkeypatch.chdir(project / "docs")
    assert "Adding is cheaper" in anna("why", "../cart.py:2")
    assert anna_json("why", "../cart.py:1") == [] and anna_json("edits", ".") == []
    [edit] = anna_json("why", project / "cart.py")
    assert (edit["id"], edit["request"], edit["outcome"]) == (
        suspect["edit_id"],
        "Speed up the cart.",
        "broke",
    )
    assert "Adding is cheaper" not in str(anna_json("blocks", "--turn", 1)) and anna("show", edit["block_id"])


def test_show_takes_the_id_of_any_record(work):
    [edit], [breakage], run = anna_json("edits"), anna_json("broke"), anna_json("tests")[1]
    task, decision = anna_json("task")["task"], anna_json("decide", "Keep prices in cents.")
    for record in (edit, run, task, decision):
        assert anna_json("show", record["id"]) == record
    assert anna("show", edit["id"]) == anna("edits", "--diff")
    assert anna("show", breakage["id"]) == anna("broke", breakage["id"])
    assert anna("show", decision["id"][:-1]) == anna("decisions", decision["id"])
    assert TOTAL in anna("show", run["id"]) and anna("task").startswith(anna("show", task["id"]))
    assert "only for blocks" in complaint("show", edit["id"], "--raw")
    for letter in "bdeprstx":
        assert f" {letter}-0." in complaint("show", f"{letter}-0")


def test_another_project_has_to_be_named(work, home, project, monkeypatch):
    monkeypatch.chdir(home)
    assert anna_json("broke") == anna_json("tried", "speed up the cart") == []
    assert anna_json("broke", "--project", project) == anna_json("broke", "--session", "mon") != []
    assert anna_json("tests", "--project", project) and anna_json("why", "cart.py:2", "--project", project)


def test_tried_finds_other_words_for_the_same_thing(work, home, project):
    codex = CodexWork(home, "tuesday", hours=24, root=project)
    codex.ask("Logins are slow.")
    codex.edit("db/schema.py", "pass", "create(column='email', unique=True)", "I indexed the email column.")
    codex.green()
    codex.ask("Greet the users by name.")
    codex.edit("views.py", "hello", "hello_by_name")
    anna("import", codex.log.path)
    [match] = anna_json("tried", "add an index on users.email")
    assert (match["task"]["request"], match["edits"][0]["outcome"]) == ("Logins are slow.", "passed")
    assert anna_json("tried", "price + count")[0]["edits"][0]["outcome"] == "broke"
    assert anna_json("tried", '"NEAR(* OR -') == [] and "Nothing like that" in anna("tried", "kubernetes")
    assert [edit["file"] for edit in anna_json("edits", "--agent", "claude")] == ["cart.py"]


def test_corrections_survive_a_rebuild_and_new_traffic(work):
    work.green()
    work.edit("tax.py", "rate = 1", "rate = 2")
    work.edit("cart.py", GOOD, "return 0")
    work.red()
    anna("import", work.log.path)
    breakage, (_, tax, _) = anna_json("broke")[-1], anna_json("edits")
    assert breakage["suspects"][0]["file"] == "cart.py"
    anna("correct", breakage["id"], "--suspect", tax["id"])
    anna("correct", breakage["id"], "--lesson", "The rate feeds the total.")
    work.red()
    anna("import", work.log.path)
    anna("rebuild")
    corrected = anna_json("broke")[-1]
    assert (corrected["suspects"][0]["file"], corrected["lesson"]) == ("tax.py", "The rate feeds the total.")
    assert anna_json("edits", "tax.py")[0]["outcome"] == "broke"
    assert anna_json("correct", breakage["id"], "--verdict", "flaky", "--close")["suspects"] == []
    assert anna_json("broke", "--open") == []
    assert anna_json("correct", breakage["id"], "--reset")["suspects"] == breakage["suspects"]


def test_bad_input_gets_a_clear_error(work):
    [breakage] = anna_json("broke")
    assert "no breakage b-nope" in complaint("broke", "b-nope")
    assert "no edit e-nope" in complaint("correct", breakage["id"], "--suspect", "e-nope")
    assert "Say what to correct" in complaint("correct", breakage["id"])
    assert "it has 2 lines" in complaint("why", "cart.py:9")
    assert "Cannot read" in complaint("why", "gone.py:1")
    assert "not in the project" in complaint("why", "/etc/hosts")
    assert "not a folder" in complaint("broke", "--project", "/no/such/place")
    assert "These have: claude-code" in complaint("edits", "--agent", "aider")
