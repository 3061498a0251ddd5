"""The command that lists rules, run as a user would."""

import pytest

from tests.support.commands import anna, anna_json, complaint
from tests.support.work import Work

pytestmark = pytest.mark.slow

SAID = ("Add coupons in a new branch.", "create a feature branch first", "Do it on a separate branch")
LINE = "- Use a new branch for each piece of work."


def test_from_three_quotes_to_a_line_for_agents_md(home, project):
    for day, prompt in enumerate(SAID):
        work = Work(home, f"day-{day}", hours=24 * day, root=project)
        work.ask(prompt)
        work.say(f"Done, on day {day}.")
        anna("import", work.log.path)
    listed, [proposal] = anna("rules"), anna_json("rules")
    assert all(prompt in listed for prompt in SAID) and "3 sessions" in listed
    assert anna("rules", proposal["id"], "--markdown").strip() == proposal["markdown"] == LINE
    assert LINE not in anna("rules", "--markdown")
    assert proposal["id"] not in anna("decisions") and proposal["id"] in anna("decisions", "--type", "rule")

    anna("confirm", proposal["id"])
    [rule] = anna_json("rules")
    assert (rule["state"], rule["quotes"]) == ("active", proposal["quotes"])
    assert anna("rules", "--markdown").strip() == LINE
    assert "not a rule" in complaint("rules", anna_json("decide", "Sums are wrong.", "--type", "note")["id"])
