"""Follows a Python script, without running it, from the files that it reads to those that it writes."""

import ast
import posixpath
import sys
import warnings
from contextlib import suppress

from msgspec import Struct

from anna_tui.model.changes import Change, ChangeKind
from anna_tui.tools.edits import diffs
from anna_tui.tools.edits.substitutions import substituted
from anna_tui.tools.options import arguments_of
from anna_tui.tools.shell import Command

_SIGNS_OF_WRITING = ("write", "dump", "open(", "unlink", "remove", "shutil", "rename")
_MOST_STEPS = 20_000  # loops and calls multiply the work
_MOST_CHARACTERS = 2**23  # so that a string added to itself over and over cannot fill the memory
_MODULES = {"os", "path", "pathlib", "Path", "re", "shutil", "io", "codecs", "textwrap"}


class _Text(Struct, frozen=True):
    """Text that is known only by what the script did to it."""

    diff: str = ""


class _File(Struct, frozen=True):
    name: str


_Value = str | _Text | _File | list["_Value"] | None


class _Stopped(Exception):
    """The script got no further, or is not worth following further."""


def source_of(command: Command) -> str:
    return arguments_of(command.words[1:], "-c -W -X").value("-c") or command.stdin or ""


def python(command: Command, last_line: int = sys.maxsize) -> list[Change]:
    """The files that the script writes. `last_line` is where it died, if it did."""
    source = source_of(command)
    if not any(sign in source for sign in _SIGNS_OF_WRITING):
        return []
    script = _Script(last_line)
    with warnings.catch_warnings(), suppress(SyntaxError, ValueError, RecursionError, MemoryError, _Stopped):
        warnings.simplefilter("ignore")
        script.run(ast.parse(source).body)
    changes, typed = [], diffs.typed(command)
    for name, way, diff in script.changes:
        is_rewritten = way is ChangeKind.WRITE and name in script.read
        changes.append(Change(command.path(name), ChangeKind.MODIFY if is_rewritten else way, diff or typed))
    return changes


class _Script:
    def __init__(self, last_line: int) -> None:
        self.changes: list[tuple[str, ChangeKind, str]] = []
        self.read: set[str] = set()
        self._last_line = last_line
        self._names: dict[str, _Value] = {}
        self._functions: dict[str, ast.FunctionDef] = {}
        self._steps = self._characters = 0

    def run(self, statements: list[ast.stmt]) -> _Value:
        """Follow the statements down every branch, and give the value that is returned."""
        result: _Value = None
        for statement in statements:
            match statement:
                case ast.FunctionDef(name):
                    self._functions[name] = statement
                case _ if statement.lineno >= self._last_line:
                    raise _Stopped
                case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self._assign(target, self._value(value))
                case ast.AugAssign(target, ast.Add(), value):
                    self._assign(target, self._spent(_sum(self._value(target), self._value(value))))
                case ast.With(items, body):
                    for item in items:
                        self._assign(item.optional_vars, self._value(item.context_expr))
                    result = self.run(body) or result
                case ast.For(target, source, body):
                    values = self._value(source)
                    for each in values if isinstance(values, list) and values else [values]:
                        self._assign(target, each)
                        self.run(body)
                case ast.If(_, body, other) | ast.While(_, body, other) | ast.Try(body, _, other):
                    result = self.run(body + other) or result
                case ast.Return(ast.expr() as value):
                    result = self._value(value)
                case ast.Expr(value):
                    self._value(value)
            self._spent(None)
        return result

    def _assign(self, target: ast.expr | None, value: _Value) -> None:
        match target:
            case ast.Name(name):
                self._names[name] = value
            case ast.Tuple(targets):
                values = value if isinstance(value, list) else [value]
                for index, inner in enumerate(targets):
                    self._assign(inner, values[index] if index < len(values) else None)
            case ast.Subscript(ast.Name(name)) if isinstance(lines := self._names.get(name), _Text):
                self._names[name] = self._spent(_sum(lines, value))
        self._spent(None)

    def _value(self, node: ast.expr) -> _Value:
        return self._spent(self._evaluated(node))

    def _spent(self, value: _Value) -> _Value:
        self._steps += len(value) if isinstance(value, list) else 1
        self._characters += len(value if isinstance(value, str) else _diff_of(value))
        if self._steps > _MOST_STEPS or self._characters > _MOST_CHARACTERS:
            raise _Stopped
        return value

    def _evaluated(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name):
                return self._names.get(name)
            case ast.List(items) | ast.Tuple(items):
                return [self._value(item) for item in items]
            case ast.Dict(keys, values):
                return [[self._value(k), self._value(v)] for k, v in zip(keys, values, strict=True) if k]
            case ast.JoinedStr(parts):
                return "".join(_spelled(self._value(part)) for part in parts)
            case ast.FormattedValue(value):
                return self._value(value)
            case ast.Subscript(value):
                return whole if isinstance(whole := self._value(value), _Text) else None
            case ast.BinOp(left, ast.Add(), right):
                return _sum(self._value(left), self._value(right))
            case ast.BinOp(left, ast.Div(), right):
                return posixpath.join(_spelled(self._value(left)), _spelled(self._value(right)))
            case ast.Call(ast.Name(name)) if name in self._functions:
                return self._called(self._functions[name], node)
            case ast.Call(ast.Name(name)):
                return self._function(name, self._arguments(node))
            case ast.Call(ast.Attribute(owner, name)):
                return self._method(owner, name, self._arguments(node))
        return None

    def _arguments(self, call: ast.Call) -> list[_Value]:
        named = [keyword.value for keyword in call.keywords if keyword.arg in ("mode", "file", "data")]
        return [self._value(argument) for argument in call.args + named]

    def _called(self, function: ast.FunctionDef, call: ast.Call) -> _Value:
        given = {p.arg: self._value(node) for p, node in zip(function.args.args, call.args, strict=False)}
        given |= {keyword.arg: self._value(keyword.value) for keyword in call.keywords if keyword.arg}
        self._names.update(given)
        last_line, self._last_line = self._last_line, sys.maxsize  # the line is that of the outermost call
        result = self.run(function.body)
        self._last_line = last_line
        return result

    def _method(self, owner: ast.expr, name: str, arguments: list[_Value]) -> _Value:
        subject = self._value(owner)
        if subject is None and _last_name(owner) in _MODULES:
            return self._function(name, arguments)
        match name, subject, arguments:
            case "open" | "unlink" | "sub" | "subn", _, _:
                return self._function(name, [subject, *arguments])
            case ("read" | "readlines", _File(file), _) | ("read_text" | "read_bytes", str(file), _):
                self.read.add(file)
                return _Text()
            case "write" | "writelines", _File(file), [text]:
                self.changes.append((file, ChangeKind.WRITE, _written(text)))
            case "write_text" | "write_bytes", str(file), [text, *_]:
                self.changes.append((file, ChangeKind.WRITE, _written(text)))
            case "replace", str(text), [str(old), str(new), *_] if len(text) * len(new) < _MOST_CHARACTERS:
                return text.replace(old, new)
            case "replace", _, [old, new, *_]:
                return _Text(diffs.joined([_diff_of(subject), _replacement(old, new)]))
            case "append", [*items], [item] if items:
                self._assign(owner, [*items, item])
            case "append" | "insert" | "extend", _Text() | [], [*_, lines]:
                self._assign(owner, _sum(_Text(_diff_of(subject)), lines))
            case "join", str(separator), [list(lines)]:
                return separator[:10].join(map(_spelled, lines))
            case "join", _, [lines]:
                return lines
            case _:
                return subject  # `strip`, `resolve`, `items` and their kind keep what matters here
        return None

    def _function(self, name: str, arguments: list[_Value]) -> _Value:
        match name, arguments:
            case "open", [str(file), *rest]:
                mode = rest[0] if rest and isinstance(rest[0], str) else "r"
                if "w" not in mode and "x" not in mode:
                    self.read.add(file)
                if set(mode) & set("wxa"):
                    self.changes.append((file, ChangeKind.WRITE, ""))
                return _File(file)
            case "Path" | "join", [_, *_]:
                return posixpath.join(*map(_spelled, arguments))
            case "cwd" | "getcwd", []:
                return "."
            case "str" | "dedent" | "compile" | "expanduser" | "abspath" | "list", [value, *_]:
                return value
            case "sub" | "subn", [pattern, new, text, *_]:
                hunk = substituted(pattern, new) if isinstance(pattern, str) and isinstance(new, str) else ""
                return _Text(diffs.joined([_diff_of(text), hunk]))
            case "print", [text, _File(file)]:
                self.changes.append((file, ChangeKind.WRITE, _written(text)))
            case "remove" | "unlink" | "rmtree", [str(file), *_]:
                self.changes.append((file, ChangeKind.DELETE, ""))
            case "copy" | "copy2" | "copyfile", [_, str(file)]:
                self.changes.append((file, ChangeKind.WRITE, ""))
            case "move" | "rename" | "replace", [str(old), str(new)]:
                self.changes += [(old, ChangeKind.MOVE, ""), (new, ChangeKind.MOVE, "")]
        return None


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _spelled(value: _Value) -> str:
    return value if isinstance(value, str) else "$unknown"


def _diff_of(value: _Value) -> str:
    return value.diff if isinstance(value, _Text) else ""


def _sum(left: _Value, right: _Value) -> _Value:
    if isinstance(left, str) and isinstance(right, str):
        return left + right
    return _Text(diffs.joined([_written(left), _written(right)]))


def _written(value: _Value) -> str:
    """The diff of writing the value into a file."""
    if isinstance(value, list):
        return "\n".join(diffs.added(line) for line in value if isinstance(line, str) and line)
    return diffs.added(value) if isinstance(value, str) else _diff_of(value)


def _replacement(old: _Value, new: _Value) -> str:
    if not isinstance(old, str):
        return _written(new)
    if isinstance(new, str):
        return diffs.replaced(old, new)
    return diffs.joined([diffs.removed(old), _written(new)])
