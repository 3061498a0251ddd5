"""Tells whether a command that succeeded did what a mistaken one was meant to, and names the difference."""

import re
from difflib import SequenceMatcher

from anna_tui.model.pitfalls import Cause, Mistake
from anna_tui.regexes import Regex
from anna_tui.tools.call import ToolCall
from anna_tui.tools.mistakes.names import (
    BUILTINS,
    SOURCING,
    TEXT_TOOLS,
    is_plain,
    name_of,
    operands_of,
    options_of,
    shown_start,
    start_of,
    starts_of,
    verbs_of,
)
from anna_tui.tools.mistakes.signatures import changes_path, interpreter_of, modules_of
from anna_tui.tools.shell import Command

LEAVING_SANDBOX = "asking to leave the sandbox"
_SETTING = Regex(r"([A-Z][A-Z_]{2,24})=")
_PLACE = Regex(r"CACHE|HOME|DIR")
_QUERY = Regex(r"\?[\w-]{1,40}=")
_ASKS_FOR_HELP = {"--help", "-h", "--version", "help"}
_MOST_OPTIONS = 2
_LIKE = 0.6


def remedy(mistake: Mistake, failed: Command, call: ToolCall, worked: Command) -> str | None:
    """What worked in place of the failed command, in anna's words. None if the two are unrelated."""
    cause = mistake.cause
    if _ASKS_FOR_HELP.intersection(worked.words).difference(failed.words):
        return None
    if cause is Cause.SUBFOLDER:
        is_above = failed.folder.startswith(f"{worked.folder}/") and name_of(worked) == name_of(failed)
        return "going back up with `cd` first" if is_above else None
    if cause is Cause.MODULE and _only_moved(mistake.word, failed, worked):
        return _other_folder(failed, worked)
    if cause in (Cause.PROGRAM, Cause.MODULE):
        return _other_start(mistake, failed, call, worked)
    if cause is Cause.NOT_EXECUTABLE:
        is_same_file = worked.program in ("sh", "bash", "zsh") and worked.words[1:2] == failed.words[:1]
        return f"starting it with `{worked.program}`" if is_same_file else None
    if cause in (Cause.SCRIPT, Cause.SUBCOMMAND):
        return _other_verb(failed, worked)
    if cause is Cause.FIELD:
        return _other_source(mistake.word, failed, worked)
    is_same_cache = cause is Cause.CACHE_WRITE and worked.program == failed.program
    if is_same_cache and (moved := next(filter(_PLACE.search, _new_settings(failed, worked)), None)):
        return f"setting `{moved}`"
    if name_of(worked) != name_of(failed):
        return None
    if cause.is_of_sandbox or cause is Cause.FORBIDDEN:
        return _other_surroundings(failed, call, worked)
    if cause is Cause.GLOB:
        bare = [word for word in failed.typed if word in failed.words and re.search(r"[*?\[]", word)]
        return next(
            (_quoting(word) for word in bare if word in worked.words and word not in worked.typed), None
        )
    if cause is Cause.BSD_SED:
        return "`sed -i ''`" if "" in worked.words else None
    if cause is Cause.PATHS:
        return None if "--" in worked.words else "leaving them out"
    if cause is Cause.MANIFEST:
        return _other_folder(failed, worked) if worked.folder != failed.folder else None
    if cause in (Cause.OPTION, Cause.LIBRARY, Cause.VALUE, Cause.ARGUMENTS, Cause.TERMINAL):
        return _other_arguments(mistake, failed, worked)
    return None


def _quoting(glob: str) -> str:
    """Says what was quoted, since quotes do nothing for a glob that is meant to find files and finds none."""
    option = glob.partition("=")[0]
    if option.startswith("--") and is_plain(option):
        return f"quoting an option's pattern, as in `{option}='…'`"
    return "quoting a URL with `?`" if _QUERY.search(glob) else "quoting it, if it is not meant to expand"


def _other_start(mistake: Mistake, failed: Command, call: ToolCall, worked: Command) -> str | None:
    if mistake.cause is Cause.MODULE:
        is_same_job = mistake.word in (*modules_of(worked), worked.program)
        start, before = interpreter_of(worked), interpreter_of(failed)
    else:
        before, program = mistake.command, mistake.command.rpartition(" ")[2]
        if program != failed.words[0] and worked.words == failed.words and program not in starts_of(worked):
            return "leaving it out" if len(worked.wrappers) < len(failed.wrappers) else None
        if failed.program in SOURCING:
            is_like = worked.program in SOURCING and worked.words[-1].endswith(program.rpartition("/")[2])
            return _started(worked.words[-1], before, call) if is_like else None
        # The same program, in another version or by another way.
        for other, start in starts_of(worked).items():
            if _bare(other) == _bare(program):
                return _started(start, before, call)
        start, operands = start_of(worked), operands_of(failed)
        is_peer = worked.program not in BUILTINS and (worked.program in TEXT_TOOLS) == (program in TEXT_TOOLS)
        is_same_job = is_peer and bool(operands) and operands_of(worked) == operands
    return _started(start, before, call) if is_same_job else None


def _only_moved(module: str, failed: Command, worked: Command) -> bool:
    is_same_job = module in modules_of(worked) and interpreter_of(worked) == interpreter_of(failed)
    return is_same_job and worked.folder != failed.folder


def _other_folder(failed: Command, worked: Command) -> str:
    below = worked.folder.removeprefix(f"{failed.folder}/")
    return f"running it in `{below}`" if is_plain(below) else "running it in another folder"


def _bare(program: str) -> str:
    return program.rpartition("/")[2].rstrip("0123456789.")


def _started(start: str, before: str, call: ToolCall) -> str | None:
    if start == before:
        return "setting up PATH first" if changes_path(call) else None
    return f"`{shown}`" if (shown := shown_start(start)) else None


def _other_verb(failed: Command, worked: Command) -> str | None:
    wanted, used = verbs_of(failed)[-1:], verbs_of(worked)[-1:]
    if worked.program == failed.program and wanted and used:
        if wanted == used and worked.folder != failed.folder:
            return _other_folder(failed, worked)
        is_like = SequenceMatcher(None, wanted[0], used[0]).ratio() >= _LIKE
        return _with_new_options(failed, worked) if is_like else None
    is_same_job = bool(wanted) and wanted in (used, [worked.program]) and worked.program not in BUILTINS
    shown = shown_start(" ".join([start_of(worked), *verbs_of(worked)]))
    return f"`{shown}`" if is_same_job and shown else None


def _other_surroundings(failed: Command, call: ToolCall, worked: Command) -> str | None:
    if operands_of(worked) != operands_of(failed):
        return None
    if call.is_escalated:
        return LEAVING_SANDBOX
    return next((f"setting `{each}`" for each in _new_settings(failed, worked)), None)


def _new_settings(failed: Command, worked: Command) -> list[str]:
    settings = (_SETTING.match(word) for word in worked.typed if word not in (*failed.typed, *worked.words))
    return [each[1] for each in settings if each and is_plain(each[1])]


def _other_source(field: str, failed: Command, worked: Command) -> str | None:
    """The sub-command that has the field. Leaving a field out is no remedy, since its data was wanted."""
    is_other = worked.program == failed.program and name_of(worked) != name_of(failed)
    is_asked = re.search(rf"(?<![\w.-]){re.escape(field)}\b", " ".join(worked.words))
    shown = shown_start(name_of(worked))
    return f"`{shown}`" if is_other and is_asked and shown else None


def _other_arguments(mistake: Mistake, failed: Command, worked: Command) -> str | None:
    before, after = operands_of(failed), operands_of(worked)
    is_same_job = not before or any(each in " ".join(before) for each in after if each)
    is_repeated = mistake.word and mistake.word in re.split(r"[ ,=]", " ".join(worked.words))
    if is_repeated or not is_same_job:
        return None
    if mistake.cause is Cause.ARGUMENTS:
        if len(after) < len(before):
            return "one at a time"
        return "putting them after `--`" if "--" in worked.words and "--" not in failed.words else None
    if changed := _with_new_options(failed, worked):
        return changed
    return "leaving it out" if mistake.word else None


def _with_new_options(failed: Command, worked: Command) -> str | None:
    added = [each for each in options_of(worked) if each not in options_of(failed) and is_plain(each)]
    shown = shown_start(" ".join([name_of(worked), *added[:_MOST_OPTIONS]]))
    return f"`{shown}`" if shown and shown != name_of(failed) else None
