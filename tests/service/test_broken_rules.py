"""A review finds the enforced rules that no hook held."""

from msgspec.structs import replace

from anna_tui.model.decisions import Decider, Enforcement
from anna_tui.model.reviews import FindingKind
from anna_tui.service.decisions import manual
from anna_tui.service.reviews.queries import review_of
from anna_tui.service.sessions import get_session
from tests.support.work import ROOT, Work


async def rule_at(workspace, at, text="Hands off.", **given):
    then = replace(workspace, clock=lambda: at)
    return (await manual.record(then, ROOT, text, author=Decider.USER, **given)).decision


async def test_only_what_ran_after_the_rule_was_made_breaks_it(workspace, project):
    (work := Work(project)).ask("Tidy up.")
    work.shell("echo 1 >> early.py && git push origin early", "")
    await work.store(workspace)
    made = (await get_session(workspace, "monday")).last_active + 0.001
    rule = await rule_at(workspace, made, enforcement=Enforcement(("*.py",), ("git push",)))
    work.shell("echo 1 >> a.py; echo 1 >> b.py; echo 1 >> notes.md", "")
    work.shell("git push origin late", "")
    work.shell("git push origin refused", "anna refused this call, and none of it ran")
    await work.store(workspace)
    rule = await rule_at(workspace, made + 10**6, "Leave it.", supersedes=rule.id)

    async def broken():
        review = await review_of(workspace, await get_session(workspace, "monday"))
        return [(each.text, each.step) for each in review.findings if each.kind is FindingKind.RULE_BROKEN]

    assert await broken() == [
        ("a.py, b.py changed, against “Leave it.”", 2),
        ("`git push origin late` ran, against “Leave it.”", None),
    ]
    await manual.withdraw(workspace, rule.id)
    assert await broken() == []
