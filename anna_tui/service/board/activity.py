"""Which sessions are live, and what each is doing now."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.memory.state.status import GRACE_SECONDS, StatusEvidence, activity_from, with_subagents
from anna_tui.model.board import LiveActivity, LiveStatus
from anna_tui.model.parts import Role
from anna_tui.model.sessions import Session
from anna_tui.model.signals import Cue, LaunchFacts, Presence, Signal
from anna_tui.presence.files import stamp_of
from anna_tui.presence.registry import presences
from anna_tui.service.recording.privacy import is_excluded, keeps_text
from anna_tui.service.recording.signals import line_of
from anna_tui.service.sessions import configured
from anna_tui.service.workspace import Workspace
from anna_tui.store import directives, leases, sessions, signals, states

_ENDING_BLOCKS = 24


class _Survey(Struct, frozen=True):
    """All that is known of the running agents at one moment, by the ids of their sessions."""

    leased: set[str]
    present: dict[str, Presence]
    launches: dict[str, LaunchFacts]
    signals: list[Signal]

    @property
    def live(self) -> set[str]:
        left = {each.session_id for each in self.signals if each.cue is Cue.LEFT}
        return (self.leased - left) | self.present.keys()


async def live_sessions(workspace: Workspace) -> list[Session]:
    """The main sessions whose agents are running, newest first.

    `Session.live` is narrower: it says that the agent runs through anna, and so can be steered.
    """
    found = await _stored(workspace, (await _survey(workspace)).live)
    return sorted((each for each in found if not each.parent_id), key=lambda each: -each.last_active)


async def live_count(workspace: Workspace) -> int:
    """How many sessions the board will have, once it has read the transcripts of those that are new to it."""
    survey = await _survey(workspace)
    stored = await _stored(workspace, survey.live)
    begun = {id for id, each in survey.present.items() if stamp_of(each.transcript)}
    return sum(not each.parent_id for each in stored) + len(begun - {each.id for each in stored})


async def activities(workspace: Workspace, asked: Iterable[Session]) -> dict[str, LiveActivity]:
    """What the sessions are doing, by their ids. Those that are not live are left out."""
    survey, found = await _survey(workspace), {}
    live = {each.id: each for each in await _stored(workspace, survey.live)}
    for session in (live[each.id] for each in asked if each.id in live):
        activity = await _with_subagents(workspace, survey, session, list(live.values()))
        presence, launch = survey.present.get(session.id), survey.launches.get(session.id)
        is_private = not keeps_text(workspace) or is_excluded(workspace, session.folder)
        found[session.id] = replace(
            activity,
            doing="" if is_private else activity.doing,
            pane=presence.pane if presence else launch.pane if launch else None,
        )
    return found


async def import_running(workspace: Workspace) -> None:
    """Reads what agents that run without anna have written, for a command that follows no transcripts."""
    survey = await _survey(workspace)
    outside = (each.transcript for id, each in survey.present.items() if id not in survey.leased)
    if files := [file for file in outside if file and stamp_of(file)]:
        from anna_tui.service.imports.importer import import_paths  # slow to load, and seldom needed

        await import_paths(workspace, files)


class ActivityWatch:
    """Tells when to ask again. It is cheap enough to poll, and the leases' heartbeats do not set it off."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._launches: dict[str, LaunchFacts] = {}
        self._seen: object = None
        self._due: float | None = None
        """When a status that was given time to pass has to be looked at once more."""

    async def has_changed(self) -> bool:
        """Whether a session has begun, ended, moved on or changed its status. The first answer is yes."""
        database, now = self._workspace.database, self._workspace.clock()
        present = presences(each.homes for each in self._launches.values())
        before, self._seen = self._seen, (present, await signals.outline(database, present, now))
        if self._seen != before:
            self._launches, self._due = await signals.launches(database, now), now + GRACE_SECONDS
        elif self._due and now >= self._due:
            self._due = None
        else:
            return False
        return True


async def _survey(workspace: Workspace) -> _Survey:
    database, now = workspace.database, workspace.clock()
    launches = await signals.launches(database, now)
    present = presences(each.homes for each in launches.values())
    return _Survey(
        await leases.live_sessions(database, now), present, launches, await signals.every(database)
    )


async def _stored(workspace: Workspace, ids: Iterable[str]) -> list[Session]:
    found = [await sessions.get(workspace.database, id, workspace.clock()) for id in sorted(ids)]
    return [configured(workspace, each) for each in found if each]


async def _with_subagents(
    workspace: Workspace, survey: _Survey, session: Session, live: list[Session]
) -> LiveActivity:
    own, others = await _activity(workspace, survey, session), [each for each in live if each is not session]
    children = [each for each in others if each.parent_id == session.id]
    subagents = [await _with_subagents(workspace, survey, each, others) for each in children]
    is_reported = _is_reported(survey, session.id) and not any(each.id in survey.present for each in children)
    return with_subagents(own, subagents, is_reported=is_reported)


async def _activity(workspace: Workspace, survey: _Survey, session: Session) -> LiveActivity:
    database, now = workspace.database, workspace.clock()
    controls = await directives.controls(database, session.id)
    if controls.is_holding(now):
        return LiveActivity(LiveStatus.HELD, controls.held_at or now, "A request waits for you to send it.")
    presence, main_id = survey.present.get(session.id), session.parent_id or session.id
    report, launch = presence and presence.report, survey.launches.get(main_id)
    parent = survey.present.get(session.parent_id or "")
    if not presence and parent and parent.report and parent.report.status is LiveStatus.DONE:
        return LiveActivity(LiveStatus.DONE, session.last_active, "")  # also one that was stopped in a call
    spans = session.head.spans[-_ENDING_BLOCKS:]
    numbers = [n for start, stop in spans for n in range(start, stop)[-_ENDING_BLOCKS:]][-_ENDING_BLOCKS:]
    by_number = {each.number: each for each in await states.numbered_blocks(database, session.id, numbers)}
    prompts = [] if report else await states.latest_messages(database, session.id, Role.USER, 1)
    evidence = StatusEvidence(
        profile_of(session.agent).title,
        session.last_active,
        prompts[0].at if prompts else session.started,
        [by_number[number] for number in numbers if number in by_number],
        {each.cue: each for each in survey.signals if each.session_id == session.id},
        replace(report, text=line_of(workspace, report.text)) if report else None,
        tells_prompts=bool(launch and launch.has_hooks) or (not presence and _is_reported(survey, main_id)),
    )
    activity = activity_from(evidence, now)
    is_mere_report = session.parent_id and activity.status is LiveStatus.QUESTION  # it asks its parent
    return replace(activity, status=LiveStatus.DONE) if is_mere_report else activity


def _is_reported(survey: _Survey, session_id: str) -> bool:
    return session_id in survey.present and survey.present[session_id].report is not None
