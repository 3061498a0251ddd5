"""Which actions the user takes. They are stored later, so that no key waits for the store."""

from anna_tui.service.workspace import Workspace

# Holding a key would fill the table, and say nothing of how anna is used.
_UNCOUNTED = {
    *("down", "up", "page_down", "page_up", "top", "bottom", "earlier", "later", "select", "back"),
    *("next_pane", "previous_pane", "next_tab", "previous_tab", "helpful"),
}


class KeyLog:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._unstored: list[tuple[str, float, bool]] = []

    def begin(self, action_id: str) -> None:
        if action_id not in _UNCOUNTED:
            self._unstored.append((action_id, self._workspace.clock(), False))

    def fail(self) -> None:
        self._unstored[-1:] = [(action_id, began, True) for action_id, began, _ in self._unstored[-1:]]

    async def store(self) -> None:
        """Stores the actions taken. Call it with no dialog open, when their directives are known."""
        while self._unstored:
            from anna_tui.service.history.queries import note_key_action

            action_id, began, failed = self._unstored.pop(0)
            await note_key_action(self._workspace, action_id, failed=failed, since=began)
