"""What anna needs to know about a kind of transcript."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from anna_tui.agents.profile import Profile
from anna_tui.display import plural
from anna_tui.jsonio import Json
from anna_tui.model.turns import ContextDelta

MAX_RECORD_BYTES = 64 * 2**20
_LEAST_LIKENESS = 0.75


class File(Struct):
    """A transcript that is being read, and what has been found wrong with it."""

    path: Path
    wants: Callable[[str, float], bool] | None = None
    """Where a file's sessions can be read singly, whether to read one that last changed at that time."""
    modified: float = 0.0
    offset: int = 0
    """The bytes read so far, once unpacked."""
    skipped: int = 0
    torn: bool = False
    """It ends in an unfinished record, which is read once it is whole."""
    lacks_start: bool = False
    """Its earlier history is in another file, which was not found and may yet turn up."""
    warnings: dict[str, str] = field(default_factory=dict)
    """The first warning of each kind."""

    def warn_of_unknown(self, field: str, value: object) -> None:
        """Warns that a record with part of the conversation was left out. Bookkeeping needs no warning."""
        self.warnings.setdefault(
            field, f"Records with the unknown {field} {str(value or '')[:40]!r} in {self.path} were left out."
        )


class Records(Protocol):
    def read(self) -> Iterator[list[Json]]:
        """What was added since the last call, a little at a time."""

    def can_resume(self) -> bool:
        """Whether reading on will bring the file's changes, without starting again."""


class TranscriptReader(Protocol):
    def feed(self, record: Json) -> None: ...

    def drain(self, *, settle: bool) -> list[ContextDelta]: ...


class SearchPath(Struct, frozen=True):
    """A file, or a folder with transcripts at any depth."""

    path: Path
    pattern: str | None = None
    """A glob for how the transcripts' paths end once unpacked, or None if any file may be one."""
    others: str = ""
    """A regular expression for the paths there, from a `/` on, that are known to be no transcripts."""


class Retention(Struct, frozen=True):
    """How long an agent keeps its transcripts."""

    agent: Profile
    days: int
    setting: str
    is_default: bool

    @property
    def note(self) -> str:
        return (
            f"{self.agent.title} deletes its transcripts after {plural(self.days, 'day')}, and anna keeps"
            f" those that it has imported. {self.setting} sets the period."
        )


class TranscriptFormat(Struct, frozen=True):
    agent: Profile
    recognises: Callable[[Json], bool]
    reader: Callable[[File], TranscriptReader]
    places: Callable[[Iterable[Path]], list[SearchPath]] = lambda projects: []
    """Where its agent keeps it, given the folders that the user works in."""
    opens: Callable[[bytes], bool] = lambda head: False
    """For a format that is not JSON, whether a file that begins so is for its `records`."""
    records: Callable[[File], Records] | None = None
    rereads_sessions: bool = False
    """Its `records` give a session that has changed again from its start."""
    compaction_mark: bytes | None = None
    """Bytes in the record of a compaction, for an agent that runs anna's hooks."""
    retention: Callable[[], Retention | None] = lambda: None


@lru_cache
def is_misspelled(word: str, known: tuple[str, ...]) -> bool:
    plain = unicodedata.normalize("NFKC", word[:40]).strip().lower()
    return word not in known and bool(get_close_matches(plain, known, 1, _LEAST_LIKENESS))


def provider_of(model: str) -> str:
    """Guesses a model's provider, for agents that work with any. Most others speak OpenAI's API."""
    return "anthropic" if "claude" in model else "google" if "gemini" in model else "openai"
