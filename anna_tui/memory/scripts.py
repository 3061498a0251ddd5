"""The tool calls in a piece of JavaScript, as far as their arguments are spelled out in it."""

import re
from typing import Any

_LITERAL = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|(?:String\.raw)?`(?:[^`\\]++|\\.)*+`?"""
_TOKEN = re.compile(rf"//[^\n]*+|({_LITERAL}|[\w$.]++|\S)", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_DEEPEST = 8
_LONGEST = 2**20  # so that a string added to itself over and over cannot fill the memory


def tool_calls_in(source: str) -> list[tuple[str, Any]]:
    """Each `tools.NAME(ARGUMENT)`, in order. What cannot be known without running it is None."""
    reader, calls = _Reader(source), []
    while token := reader.take():
        if token.startswith("tools.") and reader.skip("("):
            calls.append((token.removeprefix("tools.").lower(), reader.value()))
        elif token in ("const", "let", "var") and (name := reader.take()) and reader.skip("="):
            reader.constants[name] = reader.value()
    return calls


class _Reader:
    def __init__(self, source: str) -> None:
        self.constants: dict[str, Any] = {}
        self._tokens = [token for token in reversed(_TOKEN.findall(source)) if token]

    def take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def skip(self, *expected: str) -> bool:
        return all(self._next == token and self.take() for token in expected)

    def value(self, depth: int = 0) -> Any:
        """Takes nothing that is not part of a literal, so that a call within is still found."""
        value = self._term(depth)
        while isinstance(value, str) and self.skip("+"):
            more = self._term(depth)
            value = (value + (more if isinstance(more, str) else "$unknown"))[:_LONGEST]
        return value

    @property
    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _term(self, depth: int) -> Any:
        token = self._next
        if token.startswith(('"', "'", "`", "String.raw`")):
            return _string(self.take())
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
        items = [self.value(depth)]
        while self.skip(",") and self._next != "]":
            items.append(self.value(depth))
        if self.skip("]", ".join", "(") and isinstance(separator := self.value(depth), str):
            return separator[:10].join(str(item)[:10_000] for item in items)
        return items


def _string(literal: str) -> str:
    if literal.startswith("String.raw"):
        return literal.removeprefix("String.raw`").removesuffix("`")
    text = _ESCAPE.sub(_unescaped, literal[1:].removesuffix(literal[0]))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)
