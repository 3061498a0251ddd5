"""What an agent and its user are told when a rule is enforced."""

from collections.abc import Sequence

from anna_tui.display import one_line
from anna_tui.model.decisions import Decision
from anna_tui.model.enforcement import Breach, Clause, RuleRefusal

REFUSED = "anna refused this call"
"""How each refusal opens, by which a result shows that its call never ran."""
_ADVICE = "Do not look for another way to do it. If the task needs it, tell the user."


def refusal_of_call(rule: Decision, breach: Breach) -> RuleRefusal:
    subject = one_line(breach.subject, 200)
    act = f"change {subject}" if breach.clause is Clause.PROTECT else f"run `{subject}`"
    reason = f"{REFUSED}, and none of it ran: it would {act}. The user's rule: {rule.text}\n{_ADVICE}"
    return RuleRefusal((rule,), reason, f"anna refused a call that would {act} (rule {rule.id}).")


def refusal_to_lift(rule: Decision) -> RuleRefusal:
    reason = f"{REFUSED}, and none of it ran: only the user can lift or change this rule: {rule.text}"
    return RuleRefusal((rule,), reason, f"anna refused a call that would lift or change rule {rule.id}.")


def refusal_to_stop(unmet: Sequence[tuple[Decision, Breach]], *, is_final: bool) -> RuleRefusal:
    rules = tuple({rule.id: rule for rule, _ in unmet}.values())
    facts = "; ".join(dict.fromkeys(f"`{breach.pattern}` {breach.subject}" for _, breach in unmet))
    ids = ", ".join(rule.id for rule in rules)
    if is_final:
        return RuleRefusal((), "", f"anna: the agent has stopped, but {facts} (rule {ids}).")
    lines = [
        f"You have changed files in this turn, and {facts}.",
        *(f"The user's rule: {rule.text}" for rule in rules),
        "Get a passing run before you stop, or tell the user why you cannot.",
    ]
    return RuleRefusal(rules, "\n".join(lines), f"anna sent the agent back: {facts} (rule {ids}).")
