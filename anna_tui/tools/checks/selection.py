"""Whether a run's folder, targets and filters take in a given test."""

import posixpath
import re
from fnmatch import fnmatchcase

from anna_tui.model.checks import Failure, Report
from anna_tui.regexes import Regex
from anna_tui.tools.checks.commands import OPERAND
from anna_tui.tools.checks.registry import usage_of
from anna_tui.tools.checks.runner import Operands, spellings

_PLAIN_TASK = Regex("|t|tests?|spec|check|ci|all|verify|build|install|package")
_GROUP = Regex(r"\((?:\?:)?([^()]*+)\)")
_SEPARATOR = Regex(r" [>›] ")  # noqa: RUF001
_PROPERTY = Regex(r"(?:FullyQualifiedName|DisplayName|Name|ClassName)[~=]")
_MOST_ALTERNATIVES = 200


def is_within(path: str, folder: str) -> bool:
    if folder in ("", "."):
        return not path.startswith(("/", "~", ".."))
    return f"{path}/".startswith(f"{folder}/")


def ends_alike(a: str, b: str) -> bool:
    """Whether one path is the other, seen from a folder further up."""
    a, b = a.lstrip("./"), b.lstrip("./")
    return a == b or a.endswith(f"/{b}") or b.endswith(f"/{a}")


def is_targeted(report: Report, failure: Failure, origin: Report) -> bool:
    """Whether the run's targets take in a failure that was seen in `origin`."""
    asked, asked_before = _scope(report), _scope(origin)
    if all(any(_includes(target, before, report) for target in asked) for before in asked_before):
        return True
    return any(_holds(target, failure, report) for target in asked)


def runs_the_same_suite(report: Report, origin: Report) -> bool:
    """Whether both runs are of one suite. A task such as `test:e2e` has tests of its own."""
    if report.task == origin.task:
        return True
    return _has_plain_task(report) and (_has_plain_task(origin) or bool(report.targets))


def is_selected(report: Report, failure: Failure, origin: Report) -> bool:
    """Whether the run's filters admit a failure that was seen in `origin`.

    A filter that cannot be worked out from the test's name admits it only if the origin had it too.
    """
    chosen, chosen_before = _by_option(report), _by_option(origin)
    usage = usage_of(report.runner)
    extras = spellings(usage.extras)
    may_have_extras = not _has_plain_task(report) or report.task == origin.task != ""
    for option in extras & chosen_before.keys():
        if not may_have_extras and not chosen_before[option] <= chosen.get(option, set()):
            return False
    for option, values in chosen.items():
        before = chosen_before.get(option, set())
        if option in spellings(usage.skips):
            if any(_matches(value, failure) or value in failure.file for value in values - before):
                return False
        elif option not in extras - spellings(usage.subsets) and not (before and before <= values):
            by_name = option == OPERAND or option in spellings(usage.names)
            if not any(
                _admits(option, value, failure) if by_name else value == failure.group != ""
                for value in values
            ):
                return False
    return True


def _has_plain_task(report: Report) -> bool:
    return bool(_PLAIN_TASK.fullmatch(report.task))


def _by_package(report: Report) -> bool:
    return usage_of(report.runner).operands is Operands.PACKAGES


def _scope(report: Report) -> tuple[str, ...]:
    if report.targets or not _by_package(report):
        return report.targets or (report.folder or ".",)
    return (posixpath.join(report.folder, "...") if report.task else report.folder or ".",)


def _includes(outer: str, inner: str, report: Report) -> bool:
    if _by_package(report) and not outer.endswith("..."):  # a package does not include those under it
        return outer == inner
    inner = inner.removesuffix("...").partition("::")[0] if outer != inner else inner
    return outer == inner or is_within(inner, outer.removesuffix("...").rstrip("/"))


def _holds(target: str, failure: Failure, report: Report) -> bool:
    if _by_package(report):
        return _holds_package(target, failure.group, report.folder)
    path, _, inside = target.partition(":")
    given = posixpath.basename(path)
    if inside.startswith(":"):
        node, asked = (f"{id}::".replace("[", "::[") for id in (failure.name.partition("::")[2], inside[1:]))
        return (not failure.name or node.startswith(asked)) and ends_alike(path, failure.file)
    if inside and failure.name:
        return bool(re.search(rf"{re.escape(given)}:{re.escape(inside)}\b", failure.text))
    if failure.group and f"{failure.group}.{failure.title}.".startswith(f"{given}."):
        return True
    if not failure.file:
        return False
    is_fragment = usage_of(report.runner).operands is Operands.FRAGMENTS and bool(report.targets)
    fragment = path.removeprefix(f"{report.folder}/")
    return (
        is_within(failure.file, path)
        or ends_alike(path, failure.file)
        or fnmatchcase(failure.file, path.replace("**/", "*"))
        or (is_fragment and fragment in failure.file and is_within(failure.file, report.folder))
    )


def _holds_package(target: str, package: str, folder: str) -> bool:
    """Whether the target names the package, whose import path starts at a root that is not known."""
    path = target.removesuffix("...").rstrip("/")
    tails = {path, path.removeprefix(f"{folder}/"), path.partition("/")[2] if path == folder else path}
    if not target.endswith("..."):
        return any(tail and ends_alike(package, tail) for tail in tails)
    return any(tail and f"/{tail}/" in f"/{package}/" for tail in tails)


def _by_option(report: Report) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for option, _, value in (choice.partition("=") for choice in report.filters):
        values.setdefault(option, set()).update(value.split(",") if "tags" in option else [value])
    return values


def _admits(option: str, value: str, failure: Failure) -> bool:
    if option == "-k":
        return any(_has_keywords(clause, failure) for clause in value.split(" or ")) and "(" not in value
    if option.endswith("-run"):  # go matches each level of a name on its own
        return any(
            len(levels := alternative.split("/")) <= failure.name.count("/") + 1
            and all(map(_fits, levels, failure.name.split("/")))
            for alternative in _alternatives(value)
        )
    return _matches(_PROPERTY.sub("", value).replace("#", ".").replace(",", "|"), failure)


def _has_keywords(clause: str, failure: Failure) -> bool:
    name = f"{failure.name} {failure.group}".lower()
    terms = [term.strip() for term in clause.lower().split(" and ")]
    return all((term.removeprefix("not ") in name) != term.startswith("not ") for term in terms)


def _matches(pattern: str, failure: Failure) -> bool:
    names = (_SEPARATOR.sub(" ", failure.name), failure.title, f"{failure.group}.{failure.title}")
    return any(_fits(alternative, name) for alternative in _alternatives(pattern) for name in names)


def _alternatives(pattern: str) -> list[str]:
    done: list[str] = []
    waiting = [pattern[:2000]]
    for _ in range(_MOST_ALTERNATIVES):
        if not waiting:
            break
        if group := _GROUP.search(text := waiting.pop()):
            before, after = text[: group.start()], text[group.end() :]
            waiting += [before + choice + after for choice in group[1].split("|")]
        else:
            done += text.split("|")
    return done


def _fits(pattern: str, name: str) -> bool:
    """Whether the name matches. The pattern is read as a glob: as a regex it could take for ever."""
    glob = pattern.removeprefix("^").removesuffix("$").replace(".*", "*").replace("\\", "").replace(".", "?")
    before, after = "" if pattern.startswith("^") else "*", "" if pattern.endswith("$") else "*"
    return fnmatchcase(name, before + glob + after)
