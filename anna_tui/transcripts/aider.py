"""Aider's chat history: `.aider.chat.history.md` in the project, with a session for each start of Aider.

It leaves out the files and the repository's map, and current versions leave out commands' output too.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from anna_tui import paths
from anna_tui.agents.aider import PROFILE
from anna_tui.jsonio import Json, as_name, as_text
from anna_tui.model.parts import Role
from anna_tui.model.sessions import SessionFacts
from anna_tui.model.turns import ContextDelta, ModelCall, Usage
from anna_tui.regexes import Regex
from anna_tui.transcripts.aider_chunks import Chunk, Splitter, Voice, is_heading
from anna_tui.transcripts.builder import SessionBuilder
from anna_tui.transcripts.format import File, SearchPath, TranscriptFormat, provider_of
from anna_tui.transcripts.lines import LineReader
from anna_tui.wire import parts
from anna_tui.wire.aider import message_id

_FILE_NAME = ".aider.chat.history.md"
_ID_LENGTH = 20
_MODEL = Regex(r"(?:Main model|Models?): (\S+?),?(?: |$)")
_REPOSITORY = Regex(r"Git repo: ((?:/|\w:\\).*)[/\\]\.git with ")
_TEST_OPTION = Regex(r" --test-cmd[ =](.+?)(?: --| -m |$)")
_COMMAND = Regex(r"(?:/(?:run|test) |!)\s*(.+)", re.DOTALL)
_COUNT = Regex(r"(\d[\d,]{0,12}(?:\.\d)?)([kM]?) ([a-z]+(?: hit| write)?)")
_USAGE = Regex(r"Tokens: \d|\d+ prompt tokens, ")
_REPORT = Regex(r"The LLM did not conform|Test Script: |# Fix any errors below")
_OUTCOME = Regex(r"Applied edit to |(?:Commit|Removed:) [0-9a-f]{7} ")
_CHATTER = Regex(r"(?:Attempt to fix|Add|Allow|Create) .*\? |Only \d+ reflections|\^C |Cost: ")


def recognises(record: Json) -> bool:
    return is_heading(as_text(record.get("aider_line")))


class AiderReader:
    def __init__(self, file: File) -> None:
        self._file = file
        self._splitter = Splitter()
        self._chat: _Chat | None = None
        self._deltas: list[ContextDelta] = []

    def feed(self, record: Json) -> None:
        self._take(self._splitter.feed(as_text(record.get("aider_line"))))

    def drain(self, *, settle: bool) -> list[ContextDelta]:
        if settle:
            self._take(self._splitter.take())
        deltas, self._deltas = self._deltas, []
        return deltas + (self._chat.drain(settle) if self._chat else [])

    def _take(self, chunk: Chunk | None) -> None:
        if chunk and chunk.voice is Voice.START:
            self._deltas += self._chat.drain(settle=True) if self._chat else []
            self._chat = _Chat(chunk.text, self._file)
        elif chunk and self._chat:
            self._chat.feed(chunk)


class _Chat:
    def __init__(self, started: str, file: File) -> None:
        facts = SessionFacts("", PROFILE.name, "openai", folder=_folder_of(file.path))
        self._builder = SessionBuilder(facts, file)
        self._builder.note_time(started, zone=None)
        self._started = "".join(filter(str.isdecimal, started))
        self._turns: set[str] = set()
        self._usage: Usage | None = None
        """The usage for the next reply. Early versions note it before the reply, and later ones after."""
        self._report: list[str] = []
        self._test_command = self._command = ""
        """`_command` is the command whose output may be noted next."""

    def feed(self, chunk: Chunk) -> None:
        if chunk.voice is Voice.NOTE:
            return self._note(chunk.text)
        self._end_report()
        self._builder.tick()
        return self._prompt(chunk.text) if chunk.voice is Voice.PROMPT else self._reply(chunk.text)

    def drain(self, settle: bool) -> list[ContextDelta]:
        if settle:
            self._end_report()
        return self._builder.drain(settle=settle) if self._builder.facts.id else []

    def _prompt(self, text: str) -> None:
        builder, word = self._builder, text.partition(" ")[0].strip()
        self._assign_id(text)
        if ran := _COMMAND.match(text.strip()):
            self._command = ran[1]
        else:
            self._command = self._test_command if word == "/test" else ""
        if word in ("/clear", "/reset"):
            builder.restart([])
        elif not text.startswith(("/", "!")) and text != "<blank>":  # `/ask` logs its question again
            builder.add(parts.content_parts(Role.USER, text))

    def _reply(self, text: str) -> None:
        builder, id = self._builder, message_id(text)
        self._assign_id(text)
        if id in self._turns:  # as the wire's repeats are told apart
            id += f"/{len(self._turns) + 1}"
        self._turns.add(id)
        builder.begin_call(ModelCall(id, builder.facts.model or "unknown", self._usage, is_abridged=True))
        raw = {"type": "text", "text": text, "logged": True}
        builder.add_reply([parts.text_part(Role.ASSISTANT, text, raw)])
        self._usage, self._command = None, self._test_command

    def _assign_id(self, first_words: str) -> None:
        if not (facts := self._builder.facts).id:
            name = parts.digest(self._started, facts.folder or "", *first_words.split())
            self._builder.learn(id=name[:_ID_LENGTH])

    def _note(self, text: str) -> None:
        builder = self._builder
        if _USAGE.match(text):
            self._end_report()
            if not text.startswith("Tokens"):
                self._usage = _usage(text)
            elif builder.call and not builder.call.usage:
                builder.revise_call(usage=_usage(text))
        elif _REPORT.match(text) or _OUTCOME.match(text):
            if not (text.startswith("Applied") and self._report and self._report[0].startswith("Applied")):
                self._end_report()
            self._report.append(text)
        elif self._report and _REPORT.match(self._report[0]) and not _CHATTER.match(text):
            self._report.append(text)
        else:
            self._end_report()
            self._other_note(text)

    def _other_note(self, text: str) -> None:
        builder = self._builder
        is_starting = not builder.facts.id  # later, a command may print the same lines
        if model := _MODEL.match(text):
            builder.learn(model=as_name(model[1]), provider=provider_of(model[1]))
        elif is_starting and (repository := _REPOSITORY.match(text)):
            builder.learn(folder=as_name(repository[1]))
        elif is_starting and (option := _TEST_OPTION.search(text)):
            self._test_command = option[1]
        elif self._command and "\n" in text:
            self._report = [f"I ran this command:\n\n{self._command}\n\nAnd got this output:\n\n{text}"]
            self._command = ""
            self._end_report()

    def _end_report(self) -> None:
        if self._report and self._builder.facts.id:
            text = "\n".join(self._report)
            self._builder.tick()
            self._builder.add([parts.result_part(None, text, {"type": "tool_result", "content": text})])
        self._report = []


def _usage(note: str) -> Usage | None:
    counts = {
        name: round(float(number.replace(",", "")) * {"k": 1e3, "M": 1e6}.get(unit, 1))
        for number, unit, name in _COUNT.findall(note.partition("Cost:")[0])
    }
    read, written = counts.get("cache hit", 0), counts.get("cache write", 0)
    sent = counts.get("sent") or counts.get("prompt", 0)
    prompt = sent + read if read + written > sent else sent  # Anthropic's count leaves out what was cached
    output = counts.get("received") or counts.get("completion", 0)
    return Usage(max(prompt, read + written), output, read, written) if prompt else None


def _folder_of(path: Path) -> str | None:
    """The project that a history lies in. A copy that lies elsewhere does not say where it was made."""
    is_at_home = path.name.startswith(_FILE_NAME) or (path.parent / ".git").exists()
    return as_name(os.fspath(path.parent)) if is_at_home else None


def _line(line: bytes) -> tuple[list[Json], bool]:
    text = line.decode(errors="replace")
    lines = [text.rstrip("\r\n")] if text.endswith("\n") else text.split("\r")  # if CR alone ends them
    return [{"aider_line": each} for each in lines], True


def _opens(head: bytes) -> bool:
    return any(is_heading(line.decode(errors="replace")) for line in head.splitlines())


def _places(projects: Iterable[Path]) -> list[SearchPath]:
    named = paths.from_environment("AIDER_CHAT_HISTORY_FILE")
    return [SearchPath(named or folder / _FILE_NAME) for folder in projects]


FORMAT = TranscriptFormat(
    PROFILE, recognises, AiderReader, _places, _opens, lambda file: LineReader(file, _line)
)
