"""What the parts of the interface may ask of the application, which they cannot import."""

from collections.abc import Callable
from typing import Protocol

from textual.notifications import SeverityLevel

from anna_tui.model.doctor import Diagnosis
from anna_tui.model.memory import Origin
from anna_tui.model.views import ContextView
from anna_tui.service.workspace import Workspace
from anna_tui.ui.keymap import Keymap
from anna_tui.ui.proof_job import ProofJob
from anna_tui.ui.themes import Palette
from anna_tui.ui.usage import KeyLog


class Host(Protocol):
    workspace: Workspace
    keymap: Keymap
    palette: Palette
    key_log: KeyLog
    proof_job: ProofJob
    project: str
    """The working folder's project."""
    diagnose: Callable[[], list[Diagnosis]]

    @property
    def view(self) -> ContextView | None:
        """What the context screen shows, also while another screen covers it."""

    @property
    def has_context(self) -> bool:
        """Whether there is a context screen to return to. One that begins on the board has none yet."""

    def toast(self, message: str, severity: SeverityLevel = "information", seconds: float = 5) -> None: ...

    def use_theme(self, name: str) -> None: ...

    async def open_screen(self, name: str) -> None: ...

    async def return_to_context(self) -> None: ...

    async def go_back(self) -> None:
        """Leaves a screen for the board if it was opened from there, and else for the context."""

    async def reload_context(self) -> None: ...

    async def show_session(self, session_id: str) -> None: ...

    async def show_review(self, session_id: str, finding_id: str | None = None) -> None:
        """Opens the review of any session. The context screen keeps its own."""

    async def show_origin(self, origin: Origin) -> None: ...

    async def show_block(self, block_id: str) -> None: ...

    async def show_record(self, record_id: str, project: str | None = None) -> None: ...
