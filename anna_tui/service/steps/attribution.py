"""Which of the calls that ran between two snapshots may have made the difference."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from anna_tui.model.steps import Actor, Call, CallSpan, Step


def attributed(step: Step, ran: Sequence[CallSpan]) -> Step:
    """The step as the work of those calls that can have made it. With none, it stays outside the agent."""
    if not (authors := _possible_authors(ran, step)):
        return step
    calls: dict[tuple[str, str], Call] = {}
    for span in authors:
        key = span.call.session_id, span.call.id
        calls.setdefault(key, Call(*key, is_background=_is_job(span, step)))
    is_missed = any(_misses_a_snapshot(span, step) for span in authors)
    return replace(
        step,
        by=Actor.AGENT,
        session_id=authors[0].call.session_id,
        calls=tuple(calls.values()),
        is_uncertain=is_missed or all(call.is_background for call in calls.values()),
        precedes_session=False,
    )


def _possible_authors(spans: Sequence[CallSpan], step: Step) -> list[CallSpan]:
    """The calls that can have changed these files. Those that have just ended come first, and jobs last."""
    changed = _folded(step.paths)
    able = [span for span in spans if span.files is None or changed & _folded(span.files)]
    editors = [span for span in able if span.files and span.after]
    if changed <= _folded([file for span in editors for file in span.files or ()]):
        return editors
    return sorted(able, key=lambda span: (_is_job(span, step), not span.after))


def _is_job(span: CallSpan, step: Step) -> bool:
    """Whether the call had returned before the step ended, so that only its job was still running."""
    return span.call.is_background and not (span.after and span.ended == step.at)


def _misses_a_snapshot(span: CallSpan, step: Step) -> bool:
    misses_end = span.ended is not None and not span.after and not span.call.is_background
    return misses_end or (span.began > step.began and not span.before)


def _folded(paths: Collection[str]) -> set[str]:
    """On some file systems, a call may spell a name in another case."""
    return {path.casefold() for path in paths}
