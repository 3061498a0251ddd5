"""The tool calls in a piece of JavaScript, as far as their arguments are spelled out in it."""

import json
import re
from typing import Any

from anna_tui.regexes import Regex

_LITERAL = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|(?:String\.raw)?`(?:[^`\\]++|\\.)*+`?"""
_TOKEN = Regex(rf"//[^\n]*+|/\*\s.*?(?:\*/|\Z)|({_LITERAL}|[\w$.]++|\S)", re.DOTALL)
_TOOL = Regex(r"\Atools\.(.+)")
_ESCAPE = Regex(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)|\$\{(\w++)\}", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_DEEPEST = 8
_MOST_CHARACTERS = 2**23  # so that a string added to itself over and over cannot fill the memory


def tool_calls_in(source: str) -> list[tuple[str, Any]]:
    """Each `tools.NAME(ARGUMENT)`, in order. What cannot be known without running it is None."""
    return [(name.lower(), arguments[0]) for name, arguments in calls_in(source, _TOOL)]


def texts_of_field(source: str, name: str) -> list[str]:
    """Each string that is given for a field of this name, in whatever object."""
    reader, texts = _Reader(source), []
    while token := reader.take():
        if token.strip("\"'") == name and reader.skip(":") and isinstance(text := reader.value(), str):
            texts.append(text)
    return texts


def calls_in(source: str, names: Regex[str]) -> list[tuple[str, list[Any]]]:
    """Each call of a function that `names` finds: its first group, and at least one argument."""
    reader, calls = _Reader(source), []
    while token := reader.take():
        if (found := names.search(token)) and reader.skip("("):
            calls.append((found[1], reader.values()))
        elif token in ("const", "let", "var", ",") and (name := reader.assigned_name()):
            reader.constants[name] = reader.value()
    return calls


def without_escapes(literal: str) -> str:
    """Restore line breaks, tabs and quotes. Unlike a JSON parser, this takes any piece of a literal."""
    return literal.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')


def json_value(literal: str) -> Any:
    """The value of a JSON string or number, which may be cut off in the middle."""
    try:
        return json.loads(literal, strict=False)
    except ValueError:
        return without_escapes(literal.strip('"'))


class _Reader:
    def __init__(self, source: str) -> None:
        self.constants: dict[str, Any] = {}
        self._spare = _MOST_CHARACTERS
        self._tokens = [token for token in reversed(_TOKEN.findall(source)) if token]

    def take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def skip(self, *expected: str) -> bool:
        return all(self._next == token and self.take() for token in expected)

    def assigned_name(self) -> str:
        """Takes `NAME =`, if that is next."""
        if self._tokens[-2:-1] != ["="] or self._tokens[-3:-2] in (["="], [">"]):
            return ""
        name = self.take()
        self.take()
        return name

    def values(self, depth: int = 0) -> list[Any]:
        items = [self.value(depth)]
        while self.skip(",") and self._next not in ("]", ")"):
            items.append(self.value(depth))
        return items

    def value(self, depth: int = 0) -> Any:
        """Read a literal value, or give None. Anything else is left, so that a call within is found."""
        terms = [self._term(depth)]
        while isinstance(terms[0], str) and self.skip("+"):
            terms.append(self._term(depth))
        return self._joined(terms) if terms[1:] else terms[0]

    @property
    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _term(self, depth: int) -> Any:
        token = self._next
        if token.startswith(('"', "'", "`", "String.raw`")):
            return self._string(self.take())
        if token in self.constants:
            return self.constants[self.take()]
        if token.isdecimal() or token in ("true", "false", "null"):
            return self.take()
        if depth < _DEEPEST and self.skip("{"):
            return self._object(depth + 1)
        return self._array(depth + 1) if depth < _DEEPEST and self.skip("[") else None

    def _object(self, depth: int) -> dict[str, Any]:
        fields = {}
        while (name := self.take().strip("\"'")) not in ("}", ""):
            fields[name] = self.value(depth) if self.skip(":") else self.constants.get(name)
            if not self.skip(",") and self._next != "}":
                break
        return fields

    def _array(self, depth: int) -> list[Any] | str:
        items = self.values(depth)
        if self.skip("]", ".join", "(") and isinstance(separator := self.value(depth), str):
            return self._joined(items, separator[:10])
        return items

    def _joined(self, parts: list[Any], separator: str = "") -> str:
        return separator.join(map(self._spelled, parts))

    def _spelled(self, value: Any) -> str:
        if not isinstance(value, str) or len(value) > self._spare:
            return "$unknown"
        self._spare -= len(value)
        return value

    def _string(self, literal: str) -> str:
        is_raw, literal = literal.startswith("String.raw"), literal.removeprefix("String.raw")

        def resolved(found: re.Match[str]) -> str:
            code, name = found.groups()
            if code:
                return found[0] if is_raw else _unescaped(code)
            is_known = literal[0] == "`" and name in self.constants
            return self._spelled(self.constants[name]) if is_known else found[0]

        text = _ESCAPE.sub(resolved, literal[1:].removesuffix(literal[0]))
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(code: str) -> str:
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)
