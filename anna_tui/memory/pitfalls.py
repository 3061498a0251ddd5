"""Sums a project's mistakes up as pitfalls, and says what each is in anna's own words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from anna_tui.model.pitfalls import Cause, Pitfall, Standing, Stumble
from anna_tui.tools.mistakes.remedies import LEAVING_SANDBOX

_LEAST_SESSIONS = 2
_SESSIONS_TO_CLEAR = 3
_SPARED_IF_RARE = 15  # sessions
_MOST_NAMED = 2
_CAUSES = {
    Cause.PROGRAM: "`{command}` is missing: command not found",
    Cause.INNER_PROGRAM: "`{command}` fails: a program that it runs is not found",
    Cause.NOT_EXECUTABLE: "`{command}` is not executable: permission denied",
    Cause.FORBIDDEN: "`{command}` is not permitted in {agents}'s sandbox",
    Cause.PASSWORD: "`{command}` fails: it needs a password, and there is no terminal",
    Cause.MODULE: "`{command}` is missing a module: no module named `{word}`",
    Cause.SUBCOMMAND: "`{command}` fails: no such command",
    Cause.SCRIPT: "`{command}` fails: no such script or task",
    Cause.OPTION: "`{command} {word}` fails: unknown option",
    Cause.FIELD: "`{command}` has no field `{word}`",
    Cause.VALUE: "`{command}` fails on `{word}`: unrecognized type or value",
    Cause.ARGUMENTS: "`{command}` fails on too many names: unexpected argument",
    Cause.PATHS: "`{command}` takes no paths after `--`",
    Cause.LIBRARY: "`{command} {word}` fails: no library target",
    Cause.MANIFEST: "`{command}` fails outside the folder with its build file",
    Cause.SUBFOLDER: "The shell stays in a sub-folder after `cd`, where paths from the root are not found",
    Cause.IGNORED: "`{command}` fails on `{word}`: git ignores it",
    Cause.MANAGED_PYTHON: "`{command}` fails: this Python is externally managed",
    Cause.BSD_SED: "`sed -i` fails without a suffix: this is BSD sed",
    Cause.TERMINAL: "`{command}` fails: it needs a terminal",
    Cause.GLOB: "zsh aborts at an unquoted glob: no matches found",
    Cause.EQUALS: "zsh aborts at an unquoted word that starts with `=`, as in `echo ===`",
    Cause.VARIABLE: "`{word}` is a read-only variable in zsh",
    Cause.BACKTICKS: "Backticks inside double quotes are run as commands",
    Cause.SUBSTITUTION: "The shell lacks some of bash's `${{…}}` forms: bad substitution",
    Cause.POWERSHELL: "This PowerShell has no `&&`, `||` or here-documents",
    Cause.NETWORK: "No network, as in a sandbox: {commands} could not resolve hosts",
    Cause.LISTEN: "Listening on a port is not permitted in {agents}'s sandbox, which stopped {commands}",
    Cause.GIT_WRITE: "Writing to .git is not permitted in {agents}'s sandbox, which stopped {commands}",
    Cause.CACHE_WRITE: "{commands} may not write to the user's cache in {agents}'s sandbox",
    Cause.DENIED: "`{command}` has been denied by a hook or a permission rule",
}


def pitfall_of(
    stumbles: Sequence[Stumble],
    parents: Mapping[str, str],
    successes: Mapping[int, Sequence[float]],
    starts: Sequence[tuple[float, str]],
    told_at: float | None,
    *,
    is_dismissed: bool,
) -> Pitfall:
    """Sums up one pitfall's stumbles, oldest first.

    `successes` has when each signature worked, and `starts` when each session began, and with which agent.
    """
    latest = stumbles[-1]
    sessions = {parents.get(each.origin.session_id, each.origin.session_id) for each in stumbles}
    if is_dismissed:
        standing = Standing.DISMISSED
    elif all(_is_cleared(each, stumbles[0], successes) for each in to_clear(stumbles)):
        standing = Standing.LAPSED
    else:
        standing = Standing.ACTIVE if len(sessions) >= _LEAST_SESSIONS else Standing.ONCE
    after = [each for each in stumbles[1:] if told_at is not None and each.origin.at > told_at]
    commands = _commands_of(stumbles, parents)
    named = list(commands)[:_MOST_NAMED]
    agents = tuple(sorted({each.origin.agent for each in stumbles}))
    untold = [agent for at, agent in starts if latest.origin.at < at < (told_at or math.inf)]
    return Pitfall(
        id=latest.pitfall_id,
        mistake=replace(latest.mistake, command=named[0]),
        commands=commands,
        instead=_remedy_of(stumbles, named),
        standing=standing,
        sessions=len(sessions),
        failures=len(stumbles),
        agents=agents,
        latest=latest.origin,
        told_at=told_at,
        repeats_before=len(stumbles) - 1 - len(after),
        repeats_after=len(after),
        spared=sum(agent in agents or not latest.mistake.cause.is_of_agent for agent in untold),
    )


def _remedy_of(stumbles: Sequence[Stumble], named: Sequence[str]) -> str | None:
    """A sandbox stops many commands. Leaving it suits them all; another remedy may suit only its own."""
    own = [each for each in stumbles if each.mistake.command in named or each.mistake.cause.is_of_shell]
    general = [each.instead for each in stumbles if each.instead == LEAVING_SANDBOX]
    return _usual([each.instead for each in own if each.instead] or general)


def _commands_of(stumbles: Sequence[Stumble], parents: Mapping[str, str]) -> dict[str, int]:
    failures = Counter(each.mistake.command for each in stumbles)
    met = {(each.mistake.command, parents.get(id := each.origin.session_id, id)) for each in stumbles}
    sessions = Counter(command for command, _ in met)
    ranked = sorted(failures, key=lambda command: (-sessions[command], -failures[command]))
    return {command: sessions[command] for command in ranked}


def to_clear(stumbles: Sequence[Stumble]) -> list[Stumble]:
    """The failures whose commands must have worked since, for a pitfall to lapse."""
    if not stumbles[-1].mistake.cause.is_conditional:
        return [stumbles[-1]]
    last_of_each = {each.origin.session_id: each for each in stumbles}
    return sorted(last_of_each.values(), key=lambda each: each.origin)[-_SESSIONS_TO_CLEAR:]


def _is_cleared(stumble: Stumble, first: Stumble, successes: Mapping[int, Sequence[float]]) -> bool:
    """Whether its command has worked since: in several sessions, if the cause has come back before."""
    times = successes.get(stumble.mistake.signature, ())
    if stumble.mistake.cause is Cause.SCRIPT and times and not stumble.instead:
        return True  # the script is there, in another folder or package
    has_returned = any(first.origin.at < at < stumble.origin.at for at in times)
    needed = _SESSIONS_TO_CLEAR if has_returned and stumble.mistake.cause.is_conditional else 1
    return sum(at > stumble.origin.at for at in times) >= needed


def concerns(pitfall: Pitfall, agent: str) -> bool:
    """Whether the agent can meet it. An agent that is not named can meet any."""
    return not (agent and pitfall.mistake.cause.is_of_agent) or agent in pitfall.agents


def is_notable(pitfall: Pitfall) -> bool:
    """Whether a person would act on it. A new session is told of the other active ones too."""
    if pitfall.standing is not Standing.ACTIVE or _is_probe(pitfall):
        return False
    if pitfall.sessions > _LEAST_SESSIONS:
        return True
    is_remedy_obvious = pitfall.mistake.cause.explains_itself or pitfall.instead == LEAVING_SANDBOX
    return bool(pitfall.instead) and not is_remedy_obvious and pitfall.spared < _SPARED_IF_RARE


def _is_probe(pitfall: Pitfall) -> bool:
    """A glob that quoting has never helped was meant as one, and looked for files that were not there."""
    return pitfall.mistake.cause is Cause.GLOB and not pitfall.instead


def is_one_off(pitfall: Pitfall) -> bool:
    """Whether just two sessions met it, with different commands, and neither found a remedy."""
    return not pitfall.instead and pitfall.sessions <= _LEAST_SESSIONS and max(pitfall.commands.values()) == 1


def costliest_first(pitfalls: Sequence[Pitfall]) -> list[Pitfall]:
    return sorted(pitfalls, key=lambda each: (each.sessions, each.failures, each.latest), reverse=True)


def cause_of(pitfall: Pitfall) -> str:
    mistake = pitfall.mistake
    agents = " and ".join(pitfall.agents)
    named = [f"`{command}`" for command in pitfall.commands][:_MOST_NAMED]
    commands = f"{', '.join(named)} and others" if len(pitfall.commands) > len(named) else " and ".join(named)
    return _CAUSES[mistake.cause].format(
        command=mistake.command, commands=commands, word=mistake.word, agents=agents
    )


def sentence(pitfall: Pitfall) -> str:
    """The cause, and the remedy if the record shows one."""
    return f"{cause_of(pitfall)}. Worked: {pitfall.instead}." if pitfall.instead else f"{cause_of(pitfall)}."


def _usual(values: Sequence[str]) -> str | None:
    """The commonest, and the latest of those."""
    return Counter(reversed(values)).most_common(1)[0][0] if values else None
