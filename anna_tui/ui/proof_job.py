"""The one proof that the interface may have running. It goes on while the user changes screens."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual.app import App
from textual.notifications import SeverityLevel
from textual.worker import Worker, WorkerError

from anna_tui.display import one_line, printable
from anna_tui.errors import AnnaError, cause_of
from anna_tui.service.workspace import Workspace

if TYPE_CHECKING:  # the first frame does without proofs
    from anna_tui.service.proofs.plans import Plan

_RESULT_SECONDS = 15
_LONGEST_NAME = 24


class ProofJob:
    def __init__(self, app: App[None], workspace: Workspace, on_status: Callable[[str], None]) -> None:
        self._app, self._workspace, self._on_status = app, workspace, on_status
        self._worker: Worker[None] | None = None
        self.subject = ""
        """What failed, while its proof runs."""
        self.status = ""

    def start(self, plan: "Plan", cancel_key: str) -> None:
        from anna_tui.memory.text.phrases import what_failed

        self.subject = what_failed(plan.breakage)
        lead = f"Proving {one_line(self.subject, _LONGEST_NAME)} ({cancel_key} cancels)."
        self._show(lead)
        self._worker = self._app.run_worker(partial(self._prove, plan, lead))

    async def cancel(self) -> None:
        """Returns once the check is killed and its copy is removed."""
        if worker := self._worker:
            if not worker.is_cancelled:  # a second time would cut its cleaning short
                worker.cancel()
            with suppress(WorkerError):
                await worker.wait()
            self._end()

    async def _prove(self, plan: "Plan", lead: str) -> None:
        from anna_tui.render.proofs import conclusion, progress
        from anna_tui.service.derive.registry import derive
        from anna_tui.service.proofs.runs import prove

        tell = partial(self._app.notify, timeout=_RESULT_SECONDS, markup=False)
        try:
            proof = await prove(self._workspace, plan, lambda now: self._show(f"{lead} {progress(now)}"))
        except (AnnaError, OSError) as error:
            tell(printable(f"The proof of {self.subject} failed: {cause_of(error)}"), severity="error")
        else:
            severity: SeverityLevel = "information" if proof.is_conclusive else "warning"
            tell(printable(f"{self.subject}: {conclusion(proof)}"), severity=severity)
            with suppress(AnnaError):  # whoever derives next brings the later breakages up to date
                await derive(self._workspace, project=plan.project)
        self._end()

    def _end(self) -> None:
        self._worker, self.subject = None, ""
        self._show("")

    def _show(self, status: str) -> None:
        self.status = status
        self._on_status(status)
