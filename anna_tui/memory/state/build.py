"""Puts a working state together from the end of a session."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from posixpath import basename, dirname

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.agents.markers import request_behind, typed_in
from anna_tui.memory.state import entities, tests
from anna_tui.memory.state.dialogue import (
    Use,
    interrupts,
    loop_in,
    pause_at,
    reports_completion,
    ships,
    uses_in,
)
from anna_tui.memory.state.entities import distinct
from anna_tui.memory.state.plans import Planning, planning_in
from anna_tui.memory.state.requests import UserMessage, has_moved_on, is_machine_made, task_among
from anna_tui.memory.text import phrases
from anna_tui.memory.text.diffs import is_same_file
from anna_tui.memory.text.intents import Intent, intent_of
from anna_tui.memory.text.statements import is_prompt, request_in, shortened, words_of_user
from anna_tui.model.blocks import Activity, StoredBlock
from anna_tui.model.changes import WHOLE_TREE
from anna_tui.model.checks import Failure
from anna_tui.model.memory import SuiteRun
from anna_tui.model.sessions import Session, Waiting
from anna_tui.model.states import (
    AgentPlan,
    Entities,
    RecentCall,
    Remark,
    Slots,
    StateFlag,
    SuiteCommand,
    WorkingState,
)

LAST_FEW = 3
_ACTIONS, _ENTITIES, _CONSTRAINTS, _EDITED = 6, 8, 5, 20
_LONG_REQUEST = 300
_NEARLY_FULL = 0.75


class SessionTail(Struct, frozen=True):
    """The end of a session. Each list has the oldest first, but for the edits."""

    latest: list[StoredBlock]
    ending: list[StoredBlock]
    """The last blocks of the context, in its order. After a rewind they are not the latest."""
    prompts: list[StoredBlock]
    commands: list[StoredBlock]
    """The slash commands that opened the session, one of which may have set its goal."""
    preceding: list[StoredBlock]
    """The last message, call or result before each prompt."""
    replies: list[StoredBlock]
    planning: list[StoredBlock]
    shipping: list[StoredBlock]
    """The latest calls that may have committed or published work, with their results."""
    edits: list[tuple[str, int]]
    runs: list[SuiteRun]
    run_calls: list[StoredBlock]


def state_from(tail: SessionTail, session: Session, user: str | None, limit: int) -> WorkingState:
    prompts = [_as_typed(each) for each in tail.prompts if is_prompt(each.content.text, session)]
    asking = sorted([*map(_as_request, tail.commands), *prompts], key=lambda each: each.number)
    requests = list(_requests(asking, tail.preceding))
    completions = (each.number for each in tail.preceding + tail.replies if reports_completion(each))
    planning = planning_in(
        uses_in(tail.planning), [each.number for each in requests], max(completions, default=0)
    )
    openers = _outside_plan(requests, planning)
    task = _task(openers, tail.edits)
    request, since = (task.text, task.number) if task else ("", 0)
    asked, intent = (
        next((each for each in asking if task and each.number == since), None),
        intent_of(request),
    )
    runs = tests.of_the_code(tail.runs)
    uses, red, pause = uses_in(tail.latest), tests.still_red(runs), pause_at(tail.ending)
    folders = {WHOLE_TREE, *(dirname(file) for file, _ in tail.edits)}  # as a formatter is given
    edits = [(file, number) for file, number in tail.edits if file not in folders]
    edited = distinct((file for file, _ in edits), _EDITED)
    said = [each.content.text for each in reversed(prompts)]
    limits = (
        entities.constraints_in(words_of_user(each.content.text, session), is_current=each.number >= since)
        for each in reversed(prompts)
    )
    # A runner spells a test's path from wherever it was started.
    failing = distinct({phrases.short_name(each.name): each.name for each in red}.values(), _ENTITIES)
    changed = [file for file, number in edits if number > since]
    last_edit = max((number for _, number in edits), default=0)
    last_shipped = max((use.call.number for use in uses_in(tail.shipping) if ships(use)), default=-1)
    uncommitted = distinct((file for file, number in edits if number > last_shipped), _EDITED)
    if intent is Intent.UNKNOWN and asked and changed:
        intent = Intent.CHANGE
    is_red = bool(red) or bool(runs and runs[-1].report.is_red)
    spoken_to = tail.prompts[-1].number if tail.prompts else 0
    fullness = session.context_tokens / limit if limit else 0
    flags = {
        StateFlag.AWAITING_CONFIRMATION: not session.parent_id and pause.question,
        StateFlag.TESTS_RED: is_red
        and (phrases.listed(map(phrases.short_name, failing), 3) or "the last run, which named no test"),
        StateFlag.LOOPING: pause.cut_short
        and (
            loop_in([use for use in uses if use.call.number > spoken_to][-12:])
            or tests.stuck_in([run for run in tests.decided(tail.runs) if run.origin.number > spoken_to])
        ),
        StateFlag.NEAR_COMPACTION: fullness >= _NEARLY_FULL
        and f"The context is at {fullness:.0%} of its limit.",
    }
    return WorkingState(
        user=user,
        last_active=session.last_active,
        request=Remark(asked.id, asked.at, request) if asked else None,
        intent=None if intent is Intent.UNKNOWN else intent.value,
        entities=_entities(said[:LAST_FEW], uses, edited, red, failing, session.folder),
        plan=_plan(planning, edits, last_shipped) if planning else None,
        slots=Slots(
            _target(request, changed),
            _command(tail, tail.runs[-1] if tail.runs else None),
            distinct(chain.from_iterable(limits), _CONSTRAINTS),
        ),
        messages=_last_few(prompts),
        replies=_last_few(tail.replies),
        actions=tuple(_action(use, tail.runs) for use in uses[-_ACTIONS:]),
        waiting=None if session.parent_id else pause.waiting,
        flags={flag: evidence for flag, evidence in flags.items() if evidence},
        edited=edited,
        failing=failing,
        cut_short=pause.cut_short and bool(changed),
        test_command=_command(tail, tests.widest(tests.decided(tail.runs)), must_place=True),
        shipped=last_shipped >= last_edit,
        requests_since=sum(each.number > since for each in requests),
        moved_on=has_moved_on([each for each in openers if each.number > since]),
        uncommitted=uncommitted if changed else (),
        edited_since_tests=bool(tail.runs) and tail.runs[-1].origin.number < last_edit,
    )


def _plan(planning: Planning, edits: list[tuple[str, int]], last_shipped: int) -> AgentPlan:
    edits_since = sum(number > planning.last for _, number in edits)
    return replace(planning.plan, edits_since=edits_since, shipped_since=last_shipped > planning.last)


def _as_typed(prompt: StoredBlock) -> StoredBlock:
    return replace(prompt, content=replace(prompt.content, text=typed_in(prompt.content.text)))


def _as_request(command: StoredBlock) -> StoredBlock:
    return replace(command, content=replace(command.content, text=request_behind(command.content.text)))


def _requests(prompts: list[StoredBlock], preceding: list[StoredBlock]) -> Iterator[UserMessage]:
    for prompt in prompts:
        if (text := request_in(prompt.content.text)) and not is_machine_made(text):
            before = [each for each in preceding if each.number < prompt.number][-1:]
            is_at_work = any(interrupts(prompt, each) for each in before)
            yield UserMessage(prompt.number, text, is_at_work, pause_at(before).waiting is Waiting.ANSWER)


def _outside_plan(requests: list[UserMessage], planning: Planning | None) -> list[UserMessage]:
    """Those that may set a task. Whatever is said while the agent works through a plan belongs to it."""
    if planning and planning.plan.remaining:
        return [each for each in requests if not planning.first < each.number < planning.last] or requests
    return requests


def _task(requests: list[UserMessage], edits: list[tuple[str, int]]) -> UserMessage | None:
    index = task_among(requests, [number for _, number in edits])
    return None if index is None else requests[index]


def _target(request: str, edited: list[str]) -> tuple[str, ...]:
    """What the user named, or else what the agent has chosen to change. A long request names much else."""
    changed = {basename(file): file for file in reversed(edited)}
    files = [changed.get(basename(file), file) for file in entities.files_in(request)]
    if edited and len(request) > _LONG_REQUEST:
        files = [file for file in files if file in edited]
    return distinct(files + entities.tests_in(request) or edited or entities.symbols_in(request), 4)


def _command(tail: SessionTail, run: SuiteRun | None, *, must_place: bool = False) -> SuiteCommand | None:
    call = next((each for each in tail.run_calls if run and each.number == run.origin.number), None)
    return tests.command_of(run, call, must_place=must_place) if run and call else None


def _action(use: Use, runs: list[SuiteRun]) -> RecentCall:
    """A call as a recent action. A red run counts as failed, even if a pipe hid its exit code."""
    call = use.call
    is_red = any(run.report.is_red for run in runs if run.origin.number == call.number)
    return RecentCall(call.id, call.at, call.tool or "tool", call.features.label, is_red or use.failed)


def _last_few(messages: list[StoredBlock]) -> tuple[Remark, ...]:
    texts = ((each, request_in(each.content.text) or each.content.text) for each in messages[-LAST_FEW:])
    return tuple(Remark(each.id, each.at, shortened(text, 300)) for each, text in texts if text)


def _entities(
    said: list[str],
    uses: list[Use],
    edited: Sequence[str],
    red: list[Failure],
    failing: Sequence[str],
    folder: str | None,
) -> Entities:
    def named(find: Callable[[str], list[str]], texts: Iterable[str] = said) -> Iterator[str]:
        return chain.from_iterable(map(find, texts))

    latest = uses[::-1]
    read = [use.call.features.path or "" for use in latest if use.call.features.activity is Activity.READ]
    files = distinct([*edited[:5], *read, *edited], _ENTITIES)
    spelled = (file.removeprefix(f"{folder}/") for file in named(entities.files_in))
    unseen = [name for name in spelled if not any(is_same_file(file, name) for file in files)]
    changes = (use.call.content.text for use in latest if use.call.features.activity is Activity.EDIT)
    fetched = (use.call.features.label for use in latest if use.call.features.activity is Activity.OTHER)
    failed = (use.output for use in latest[:_ACTIONS] if use.failed)
    return Entities(
        files=distinct([*files, *unseen], _ENTITIES + 2),
        symbols=distinct([*named(entities.symbols_in), *named(entities.defined_in, changes)], _ENTITIES),
        tests=distinct([*failing, *named(entities.tests_in)], _ENTITIES),
        errors=distinct(
            [*map(phrases.symptom_of, red), *named(entities.errors_in, chain(failed, said[:1]))], LAST_FEW
        ),
        urls=distinct(named(entities.urls_in, chain(said, fetched)), _ENTITIES),
    )
