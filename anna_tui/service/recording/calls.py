"""What a session's earlier tool calls mean for its later blocks."""

from msgspec.structs import replace

from anna_tui.agents.registry import profile_of
from anna_tui.context.features import MOST_FILES
from anna_tui.model.blocks import Block, BlockFeatures, Content, Exposure
from anna_tui.model.parts import Kind, Part
from anna_tui.regexes import Regex
from anna_tui.tools.call import read_call
from anna_tui.tools.classify import files_in
from anna_tui.tools.edits.detect import changes_of, folder_after, intended_changes
from anna_tui.tools.outcome import applied_in, read_stored_result
from anna_tui.tools.paths import absolute, from_root
from anna_tui.wire.stored_json import arguments_in, raw_json

_MOVE = Regex(r"d (?:(?<=\bcd )|(?<=\bpushd ))")


class EarlierCalls:
    """Follows one session's calls and results, which it reads just as memory does."""

    def __init__(self, agent: str = "") -> None:
        self.exposures: dict[str | None, Exposure | None] = {}
        """What each call read, by its id. Its result is redacted accordingly."""
        self.shell_folder = ""
        self._shell_stays = not profile_of(agent).resets_shell_folder
        self._waiting: dict[str | None, tuple[str | None, BlockFeatures, Content]] = {}

    def note(self, block: Block | Part, features: BlockFeatures, content: Content | None) -> None:
        """Takes in the next block. A call needs its content only if its result is still to come."""
        if block.kind is Kind.TOOL_CALL:
            is_new = block.call_id not in self.exposures
            if content and is_new and (features.edited or _MOVE.search(content.text)):
                self._waiting[block.call_id] = block.tool, features, content
            self.exposures[block.call_id] = features.exposure
        self.shell_folder = features.shell_folder or self.shell_folder

    def with_effects(self, part: Part, features: BlockFeatures, root: str) -> BlockFeatures:
        """A result's features, with the files that its call changed and where it left the shell."""
        if not (waiting := self._waiting.pop(part.call_id, None)):
            applied = files_in(applied_in(part.raw), root)[:MOST_FILES]
            return replace(features, changed=applied) if applied else features
        tool, asked, content = waiting
        call = read_call(tool, arguments_in(raw_json(content)), absolute(asked.shell_folder, root))
        result = read_stored_result(part.text, part.raw)
        # Of a patch that a script puts together as it runs, only the names of its files are known.
        changes = changes_of(call, result) if asked.edited or result.applied else []
        if changes or (asked.edited and intended_changes(call)):
            features = replace(features, changed=files_in(changes, root)[:MOST_FILES])
        if self._shell_stays and (folder := folder_after(call, result, call.folder)) != call.folder:
            features = replace(features, shell_folder=from_root(folder, root))
        return features
