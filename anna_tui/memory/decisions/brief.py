"""A decision as an agent is told it: whole, or in a few words."""

import posixpath

from anna_tui.display import day
from anna_tui.memory.text.phrases import listed, quoted
from anna_tui.model.briefs import Item
from anna_tui.model.decisions import Decider, Decision, ErrorDetails, RoutingDetails, TaskDetails, TaskOutcome

OUTCOMES = {
    TaskOutcome.PASSED: "tests passed",
    TaskOutcome.FAILED: "tests still failed",
    TaskOutcome.UNTESTED: "not tested",
    TaskOutcome.ANSWERED: "answered",
    TaskOutcome.INTERRUPTED: "interrupted",
}
_SUMMARY = 70
_AUTHORS = {Decider.USER: " from the user", Decider.AGENT: " from an agent", Decider.ANNA: ""}


def item_of(decision: Decision) -> Item:
    return _item(decision, " ".join([_sentence(_said(decision)), *map(_sentence, _particulars(decision))]))


def summary_of(decision: Decision) -> Item:
    details = decision.details
    if isinstance(details, TaskDetails):
        changed = f"changed {listed(map(posixpath.basename, details.files))}; " if details.files else ""
        text = f"{quoted(details.request, _SUMMARY - 20)}: {changed}{OUTCOMES[details.outcome]}"
    elif isinstance(details, RoutingDetails) and details.steps:
        text = f"a {details.choice}, starting {quoted(details.steps[0], _SUMMARY - 10)}"
    elif isinstance(details, RoutingDetails):
        text = decision.text.partition(" for “")[0]
    else:
        text = quoted(decision.text, _SUMMARY)
    return _item(decision, text)


def _item(decision: Decision, text: str) -> Item:
    lead = f"[{decision.id}] {day(decision.at)}, {decision.type}{_AUTHORS[decision.author]}:"
    return Item(decision.id, f"{lead} {text}", decision.id)


def _said(decision: Decision) -> str:
    """The decision's text, quoted unless it is anna's own, whose quotations are already marked."""
    is_annas = decision.details and not decision.enforced
    return decision.text if is_annas else quoted(decision.text, len(decision.text))


def _particulars(decision: Decision) -> list[str]:
    match details := decision.details:
        case RoutingDetails():
            facts = {
                "Steps": "; ".join(quoted(step, 80) for step in details.steps[:8]),
                "Considered": listed((quoted(each, 100) for each in details.alternatives), 2),
            }
        case TaskDetails():
            facts = {
                "Approach": details.approach and quoted(details.approach, 200),
                "Tests written": listed(details.tests_written, 2),
            }
        case ErrorDetails():
            steps = list(dict.fromkeys(reversed(details.recovery_steps)))[: 1 if details.resolution else 2]
            label = "Ended by" if details.resolution else "Tried in vain"
            facts = {"Likely cause": details.root_cause or "", label: "; ".join(reversed(steps))}
        case _:
            facts = {}
    return [f"{label}: {text}" for label, text in facts.items() if text]


def _sentence(text: str) -> str:
    return text if text.endswith((".", ".”")) else f"{text}."
