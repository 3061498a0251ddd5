"""Finds every regular expression in anna, and makes the lines on which each is likely to be slowest."""

import ast
import gc
import importlib
import inspect
import pkgutil
import random
import re
import signal
import string
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from re import _compiler, _parser
from types import FunctionType, ModuleType

import anna_tui
from anna_tui.regexes import Regex

ANCHORED = {"match", "fullmatch"}
METHODS = ANCHORED | {"search", "findall", "finditer", "split", "sub", "subn"}
MATCHED_BY_HELPERS = ("tools.checks.", "tools.classify:", "tools.mistakes.wordings:_PATTERNS")
"""Where a pattern that is handed to a function or kept in a table is only ever tried at the start."""
CHARACTERS = "a1 A_./-\t:\n" + string.punctuation + string.ascii_letters + string.digits + "\x1b\r\0é"


@dataclass(frozen=True)
class Use:
    place: str
    pattern: re.Pattern
    methods: frozenset[str]
    """`search` stands for all that scan a text, and for a use that the source does not show."""

    def run(self, line):
        if self.place.startswith("tools.checks.") and "checks.commands" not in self.place:
            line = line.replace("\n", "")  # they read output line by line
        text = line if isinstance(self.pattern.pattern, str) else line.encode()
        for method in self.methods:
            if method in ANCHORED:
                getattr(self.pattern, method)(text)
            elif method == "search":
                self.pattern.search(text)
            else:
                self.pattern.findall(text)


@cache
def all_uses():
    names = [each.name for each in pkgutil.walk_packages(anna_tui.__path__, "anna_tui.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    places, methods = {}, defaultdict(set)
    for module in modules:
        tree = ast.parse(Path(module.__file__).read_text())
        for place, pattern, method in [*_held_by(module, tree), *_spelled_in(tree)]:
            places.setdefault(pattern, f"{module.__name__.removeprefix('anna_tui.')}:{place}")
            methods[pattern] |= {method} - {None}
    return [Use(place, each, frozenset(methods[each] or {_unseen(place)})) for each, place in places.items()]


def _unseen(place):
    return "match" if place.startswith(MATCHED_BY_HELPERS) else "search"


def _held_by(module, tree):
    """The patterns in a module's variables, however deep in tables, and the methods called on them."""
    for name, value in vars(module).items():
        if isinstance(value, Regex):
            yield name, value.compiled, None
        elif hasattr(value, "cache_info"):  # what it holds now would depend on the tests that ran before
            is_table = value.__module__ == module.__name__ and not inspect.signature(value).parameters
            yield from ((name, pattern, None) for pattern in _within(value() if is_table else None, set()))
        elif not name.startswith("__"):
            yield from ((name, pattern, None) for pattern in _within(value, set()))
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=method) if method in METHODS:
                if isinstance(pattern := vars(module).get(name), Regex):
                    yield name, pattern.compiled, method


def _within(value, seen):
    if isinstance(value, Regex):
        yield value.compiled
    elif id(value) not in seen and not isinstance(value, ModuleType | FunctionType | type):
        seen.add(id(value))
        if type(value).__module__.startswith(("builtins", "anna_tui", "functools")) and not hasattr(
            value, "cache_info"
        ):
            for inner in gc.get_referents(value):
                yield from _within(inner, seen)


def _spelled_in(tree):
    """Those given straight to a function of `re`. What is filled in at run time is taken to be a word."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), method), [first, *_]) if method in METHODS:
                pieces = first.values if isinstance(first, ast.JoinedStr) else [first]
                source = "".join(each.value if isinstance(each, ast.Constant) else "name" for each in pieces)
                yield node.lineno, re.compile(source), method


@dataclass(frozen=True)
class Line:
    start: str
    unit: str
    end: str

    def of_length(self, length):
        return self.start + self.unit * (length // len(self.unit)) + self.end


def hostile_lines(pattern, walks):
    """Lines that begin as a match does, repeat a part of it, and then fail to match."""
    chance, found = random.Random(0), {}
    tree = _parser.parse(pattern.pattern, pattern.flags)
    for _ in range(walks):
        text, repeats = _walk(tree, chance, "")
        units = [(start, unit) for start, unit in repeats if unit]
        units += [("", start + unit) for start, unit in units] + [("", text[:-1]), ("", text)]
        units += [(start, text[len(start) :][: chance.randint(1, 12)]) for start, _ in repeats]
        found |= dict.fromkeys(
            Line(start, unit, chance.choice(["\0", "\n\0"])) for start, unit in units if unit
        )
    return list(found)


def _walk(tree, chance, text):
    """Adds a random match to the text. Also gives each repeated part, after what led up to it."""
    repeats = []
    for node in tree:
        kind, detail = str(node[0]), node[1]
        if kind.endswith("_REPEAT"):
            least, most, inner = detail
            longer, nested = _walk(inner, chance, text)
            unit = longer[len(text) :]
            repeats += nested + [(text, unit)] * (most > 1)
            text += unit * max(least, chance.randint(0, 1))
        elif kind in ("BRANCH", "SUBPATTERN", "ATOMIC_GROUP"):
            inner = detail if kind == "ATOMIC_GROUP" else detail[-1]
            text, nested = _walk(chance.choice(inner) if kind == "BRANCH" else inner, chance, text)
            repeats += nested
        elif kind.startswith("ASSERT"):
            repeats += _walk(detail[1], chance, text)[1]
        elif kind == "LITERAL":
            text += chr(detail)
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            fitting = _fitting(node[0], tuple(detail) if kind == "IN" else detail)
            text += chance.choice(fitting[: chance.choice([3, 10, 100])] or "\0")
    return text, repeats


@cache
def _fitting(kind, detail):
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [(kind, detail)]), re.UNICODE)
    return "".join(filter(one.match, CHARACTERS))


def cpu_seconds(action, most):
    """It is stopped at `most`, since a pattern that backtracks may never end."""

    def stop(*_):
        raise TimeoutError

    handler, started = signal.signal(signal.SIGVTALRM, stop), time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, most)
        action()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except TimeoutError:
        return most
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    return time.thread_time() - started
