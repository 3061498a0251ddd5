"""What fills a context: by kind of block, by tool and by file, and the reads that were repeated."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from anna_tui.context.explain import kind_name
from anna_tui.model.entries import BlockFlag, BlockState, Entry
from anna_tui.model.parts import Kind


class Share(Struct, frozen=True):
    name: str
    blocks: int
    tokens: int


class Breakdown(Struct, frozen=True):
    """Each list has the largest first."""

    by_kind: list[Share]
    by_tool: list[Share]
    """A tool's definition, its calls and their results together."""
    by_file: list[Share]
    """The calls that read or edit a file, and their results."""
    repeated_reads: list[Share]
    """A file's earlier copies: those that the context holds although a later read repeats them."""

    @property
    def groups(self) -> dict[str, list[Share]]:
        """The lists by their headings."""
        return {
            "kind": self.by_kind,
            "tool": self.by_tool,
            "file": self.by_file,
            "read again": self.repeated_reads,
        }


def breakdown_of(entries: Iterable[Entry]) -> Breakdown:
    sent = [entry for entry in entries if BlockFlag.ABSENT not in entry.flags]
    return Breakdown(
        _shares((kind_name(entry), entry) for entry in sent),
        _shares((entry.tool, entry) for entry in sent),
        _shares((file_of(entry), entry) for entry in sent),
        _shares((file_of(entry), entry) for entry in sent if is_earlier_copy(entry)),
    )


def file_of(entry: Entry) -> str | None:
    """The one file that a block is about. A patch of several files belongs to none of them."""
    return entry.subject.path if len(entry.subject.edited_files) <= 1 else None


def is_earlier_copy(entry: Entry) -> bool:
    is_held = entry.block.kind is Kind.TOOL_RESULT and entry.state is not BlockState.DROPPED
    return is_held and BlockFlag.SUPERSEDED in entry.flags


def _shares(named: Iterable[tuple[str | None, Entry]]) -> list[Share]:
    blocks: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    for name, entry in named:
        if name:
            blocks[name] += 1
            tokens[name] += entry.tokens
    return [Share(name, blocks[name], count) for name, count in tokens.most_common()]
