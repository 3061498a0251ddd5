"""The enforced rules that were broken all the same: by a script, past a late hook, or with no hooks."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from anna_tui.display import one_line
from anna_tui.memory.reviews.files import own_files
from anna_tui.memory.rules.breaches import is_protected
from anna_tui.memory.text.phrases import listed, quoted
from anna_tui.model.decisions import Decision, DecisionState
from anna_tui.model.enforcement import Clause
from anna_tui.model.memory import Origin
from anna_tui.model.reviews import Finding, FindingKind, NetFile, ReviewStep
from anna_tui.model.steps import Actor


class RuleTerm(Struct, frozen=True):
    """One glob or command of a rule in force."""

    rule: Decision
    clause: Clause
    pattern: str
    since: float


class ForbiddenCall(Struct, frozen=True):
    term: RuleTerm
    command: str
    origin: Origin


def terms_in_force(rules: Sequence[Decision]) -> list[RuleTerm]:
    """Given the oldest first, with the superseded: a rule in new words has held since the old ones."""
    since: dict[tuple[str, str], float] = {}
    terms = []
    for rule in rules:
        for clause, patterns in asdict(rule.enforced).items() if rule.enforced else ():
            for pattern in patterns:
                first = since.setdefault((clause, pattern), rule.at)
                if rule.state is DecisionState.ACTIVE:
                    terms.append(RuleTerm(rule, Clause(clause), pattern, first))
    return terms


def broken_rules(
    terms: Sequence[RuleTerm],
    calls: Sequence[ForbiddenCall],
    steps: Sequence[ReviewStep],
    files: Sequence[NetFile],
) -> Iterator[Finding]:
    """A finding for each step whose change to a protected file stands, and for each forbidden command."""
    reverted = _reverted(steps)
    yield from _protected_files(terms, [each for each in steps if each.id not in reverted], files)
    by_call = {(each.origin.session_id, each.origin.call_id): each for each in steps if each.origin}
    by_call |= {(call.session_id, call.id): each for each in steps if each.step for call in each.step.calls}
    for call in {each.command: each for each in calls}.values():
        step = by_call.get((call.origin.session_id, call.origin.call_id))
        if not (step and step.id in reverted):
            text = f"`{one_line(call.command, 80)}` ran, against {quoted(call.term.rule.text, 100)}"
            yield Finding(FindingKind.RULE_BROKEN, text, call.origin, step.number if step else None)


def _protected_files(
    terms: Sequence[RuleTerm], steps: Sequence[ReviewStep], files: Sequence[NetFile]
) -> Iterator[Finding]:
    globs, changed = [term for term in terms if term.clause is Clause.PROTECT], {file.path for file in files}
    latest: dict[str, tuple[ReviewStep, RuleTerm]] = {}
    for step, file in own_files(steps) if globs else ():
        if step.by is Actor.AGENT and file.path in changed:
            broken = (
                each for each in globs if each.since <= step.at and is_protected(file.path, each.pattern)
            )
            if term := next(broken, None):
                latest[file.path] = step, term
    groups: dict[tuple[int, str], list[str]] = {}
    for path, (step, term) in latest.items():
        groups.setdefault((step.number, term.rule.id), []).append(path)
    for paths in groups.values():
        step, term = latest[paths[0]]
        text = f"{listed(paths, 2)} changed, against {quoted(term.rule.text, 100)}"
        yield Finding(FindingKind.RULE_BROKEN, text, step.origin, step.number, paths[0])


def _reverted(steps: Sequence[ReviewStep]) -> set[str]:
    """The ids of the steps that anna took back, unless it took that back in turn."""
    ids: set[str] = set()
    for each in reversed(steps):
        if each.step and each.id not in ids:
            ids.update(each.step.reverts)
    return ids
