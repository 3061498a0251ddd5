"""What later blocks say about earlier ones: references, re-reads, fixes and corrections."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import accumulate, takewhile

from anna_tui.model.blocks import Activity, Block, BlockFeatures
from anna_tui.model.entries import BlockFlag, FileChanges, Relations, TreeHistory
from anna_tui.model.parts import Kind, Role
from anna_tui.model.tools import Stop
from anna_tui.regexes import Regex

_PREAMBLE = (Kind.SYSTEM, Kind.TOOL_DEFINITION, Kind.UNSEEN)
_CORRECTION_REACH = 30  # blocks
_NOTHING = Relations()
_INSTRUCTIONS = Relations(frozenset({BlockFlag.INSTRUCTIONS}))
_COMMAND_END = Regex(r"[|;&]| \d?>")

_Verdict = tuple[BlockFlag | None, int | None]
"""A flag, and the turn at which a later block earned it."""


def calls_of(blocks: Sequence[Block]) -> list[Block]:
    """Each block itself, but for a tool result its call, if that is in the context."""
    calls: dict[str | None, Block] = {}
    found = []
    for block in blocks:
        if block.kind is Kind.TOOL_CALL:
            calls[block.call_id] = block
        found.append(calls.get(block.call_id, block) if block.kind is Kind.TOOL_RESULT else block)
    return found


def opening_reminders(blocks: Iterable[Block]) -> list[Block]:
    """The reminders before the model's first reply."""
    opening = takewhile(lambda block: block.role is not Role.ASSISTANT, blocks)
    return [block for block in opening if block.kind is Kind.REMINDER]


def relate(
    blocks: Sequence[Block],
    calls: Sequence[Block],
    turns: Sequence[int],
    whole: Sequence[bool],
    instructing: Collection[str],
    tree: TreeHistory,
) -> list[Relations]:
    """Each block's relations, found in one pass from the newest back.

    A read that is no longer `whole` supersedes nothing. `instructing` has the ids of the reminders that
    count as instructions.
    """
    later, corrected = _Later(tree.idle_calls), _corrections(blocks, turns)
    changed = _changed_after(blocks, tree.changes)
    found = [_NOTHING] * len(blocks)
    for index in reversed(range(len(blocks))):
        block, call, turn = blocks[index], calls[index], turns[index]
        if files := changed.get(index):
            later.note_changes(files, turns[min(index + 1, len(turns) - 1)])
        if block.kind in _PREAMBLE or block.id in instructing:
            found[index] = _INSTRUCTIONS
            continue
        flag, overtaken_at = later.verdict_on(block, call)
        if index in corrected:
            flag, overtaken_at = BlockFlag.CORRECTED, corrected[index]
        references, term = later.references_to(block, call)
        if flag or references:
            found[index] = Relations(frozenset({flag} if flag else ()), overtaken_at, references, term)
        if whole[index] or call.features.activity is not Activity.READ:
            later.note(block, call, turn)
    return found


def _changed_after(blocks: Sequence[Block], changes: Sequence[FileChanges]) -> dict[int, list[str]]:
    """The files that steps changed, by the index of the last block that came before."""
    if not changes:
        return {}
    results = {block.call_id: i for i, block in enumerate(blocks) if block.kind is Kind.TOOL_RESULT}
    # Only results are compared. The system prompt comes first, however late it was changed.
    times = list(accumulate((b.since if b.kind is Kind.TOOL_RESULT else 0 for b in blocks), max))
    found: dict[int, list[str]] = {}
    for each in changes:
        following = results.get(each.call_id or "") or bisect_right(times, each.at)
        found.setdefault(following - 1, []).extend(each.files)
    return found


class _Later:
    """What is known about the blocks after the one at hand."""

    def __init__(self, idle_calls: Collection[str]) -> None:
        self._idle_calls = idle_calls
        self._mentions: dict[str, int] = {}
        self._reads: dict[tuple[str | None, str], tuple[int, int]] = {}
        """The turn and the size of the next read of each extent."""
        self._edits: dict[str, int] = {}
        """The turn of the next edit of each file or folder."""
        self._pattern_edits: dict[str, int] = {}
        self._verdicts: dict[str, _Verdict] = {}
        self._jobs: set[tuple[str | None, ...]] = set()
        self._names: set[str | None] = set()

    def note(self, block: Block, call: Block, turn: int) -> None:
        if block.kind is not Kind.TOOL_RESULT:
            for term in block.features.terms:
                self._mentions[term] = self._mentions.get(term, 0) + 1
            return
        self._jobs.add(_job(call))
        self._names.add(call.features.command_name)
        if block.features.stop not in (None, Stop.INTERRUPTED):
            return
        if call.features.activity is Activity.READ and not block.features.error:
            self._reads[_extent(call.features)] = turn, block.size.characters
        if block.call_id in self._idle_calls:
            return
        if (changed := block.features.changed) is None:
            changed = () if block.features.error else call.features.edited_files
        for file in changed:
            (self._pattern_edits if "*" in file else self._edits)[file] = turn

    def note_changes(self, files: Sequence[str], turn: int) -> None:
        self._edits |= dict.fromkeys(files, turn)

    def verdict_on(self, block: Block, call: Block) -> _Verdict:
        """The block's flag. A call shares its result's, so that the two stay in one zone."""
        if block.kind is Kind.TOOL_CALL:
            return self._verdicts.pop(block.id, (None, None))
        self._verdicts[call.id] = verdict = self._judge(block, call)
        return verdict

    def _judge(self, block: Block, call: Block) -> _Verdict:
        subject = call.features
        if block.features.error and subject.activity is not Activity.SEARCH:
            # A later run of the same job settles it: as a success, or as the newer error.
            job = _job(call)
            settled = any(job[:length] in self._jobs for length in range(2, len(job) + 1))
            # A script that edits and then tests has the edit for its label, and the tests for its name.
            if subject.edited and subject.activity is Activity.SHELL:
                settled |= subject.command_name in self._names
            return None if settled else BlockFlag.ERROR, None
        if block.kind is Kind.TOOL_RESULT and subject.activity is Activity.READ:
            again = self._reads.get(_extent(subject)) or self._reads.get((subject.path, ""))
            if again and again[1] >= block.size.characters / 2:  # not a mere "unchanged since the last read"
                return BlockFlag.SUPERSEDED, again[0]
            if subject.path and (turns := self._turns_that_edit(subject.path)):
                return BlockFlag.OUTDATED, min(turns)
        return None, None

    def _turns_that_edit(self, file: str) -> list[int]:
        turns = [turn for pattern, turn in self._pattern_edits.items() if _fits(file, pattern)]
        while file:  # a folder that is removed or moved takes its files with it
            if file in self._edits:
                turns.append(self._edits[file])
            file = file.rpartition("/")[0]
        return turns

    def references_to(self, block: Block, call: Block) -> tuple[int, str | None]:
        most, by = 0, None
        for term in block.features.terms if call is block else call.features.terms + block.features.terms:
            if (count := self._mentions.get(term, 0)) > most:
                most, by = count, term
        return most, by


def _fits(file: str, pattern: str) -> bool:
    """Whether a shell would expand the pattern to the file. One `*` stays within a folder."""
    return ("**" in pattern or file.count("/") == pattern.count("/")) and fnmatchcase(file, pattern)


def _extent(read: BlockFeatures) -> tuple[str | None, str]:
    return read.path, read.label if read.partial else ""


def _job(call: Block) -> tuple[str | None, ...]:
    """What a retry would have in common with the call: its file, or its command without options."""
    if call.features.activity is not Activity.SHELL:
        return call.features.activity, call.features.path or call.tool or call.id
    words = _COMMAND_END.split(call.features.label, maxsplit=1)[0].split()
    return Activity.SHELL, *(word for word in words if word[0] != "-" and "=" not in word)


def _corrections(blocks: Sequence[Block], turns: Sequence[int]) -> dict[int, int]:
    """The turn at which each corrected block was taken back, by the block's index.

    A correction points at the nearest edit or statement that shares its terms, else at the nearest.
    """
    corrected = {}
    for index, block in enumerate(blocks):
        if block.features.correction:
            reach = range(index - 1, max(-1, index - _CORRECTION_REACH), -1)
            candidates = [i for i in reach if _can_be_corrected(blocks[i], block)]
            terms = set(block.features.terms)
            related = [i for i in candidates if terms.intersection(blocks[i].features.terms)]
            edits = [i for i in related if blocks[i].kind is Kind.TOOL_CALL]
            if candidates:
                corrected[(edits or related or candidates)[0]] = turns[index]
    return corrected


def _can_be_corrected(block: Block, correction: Block) -> bool:
    if block.kind is Kind.MESSAGE:
        return block.role is Role.ASSISTANT or correction.role is Role.USER
    return block.features.activity is Activity.EDIT
