"""Actions that bring the user's data in, take it out, remove it and check it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from anna_tui.display import plural, printable
from anna_tui.machine.files import typed_path
from anna_tui.model.doctor import DiagnosisStatus
from anna_tui.model.findings import Line, Tone
from anna_tui.render.history import parse_time
from anna_tui.service.data import export, forget, restore
from anna_tui.service.imports.importer import import_paths
from anna_tui.ui.shared_actions.base import ScreenActions
from anna_tui.ui.widgets.dialogs import Prompt
from anna_tui.ui.widgets.line_pane import TextDialog

_TONES = {
    DiagnosisStatus.OK: Tone.GOOD,
    DiagnosisStatus.WARNING: Tone.WARNING,
    DiagnosisStatus.PROBLEM: Tone.BAD,
}


class DataActions(ScreenActions):
    async def action_import(self) -> None:
        async def import_from(path: Path) -> str:
            report = await import_paths(self._workspace, [path])
            return " ".join([f"Imported {plural(report.imported, 'file')}.", *report.failures[:3]])

        await self._with_file("Import a transcript, or a folder of them", import_from)

    async def action_export(self) -> None:
        async def export_to(path: Path) -> str:
            if export.is_for_markdown(path):
                await export.export_session(self._workspace, self._view.session, path)
                return f"Exported to {path}."
            await export.export_everything(self._workspace, path)
            return " ".join([f"Exported to {path}.", *await export.warnings_of(self._workspace)])

        async def to_file(name: str) -> None:
            job = partial(export_to, path := typed_path(name))
            if loss := export.loss_at(self._workspace, path, as_markdown=export.is_for_markdown(path)):
                await self._confirm(f"{loss} Replace it?", "replace", job)
            else:
                self._in_background(job)

        await self._ask(Prompt("Export everything as FILE.json, or this session as FILE.md"), to_file)

    async def action_restore(self) -> None:
        async def merge(path: Path) -> str:
            before = self._workspace.config
            merged = await restore.restore(self._workspace, path)
            warnings = restore.warnings_of(merged, before, self._workspace.config)
            return " ".join([restore.described(merged), *warnings])

        await self._with_file("Merge this export into the store", merge)

    async def action_forget(self) -> None:
        async def before(text: str) -> None:
            await self._offer_to_forget(forget.Target(before=parse_time(text, self._workspace.clock())))

        session, offer = self._view.session, partial(partial, self._offer_to_forget)
        options: list[tuple[Callable[[], Awaitable[None]], str, str]] = [
            (offer(forget.Target(session.id)), "this session", session.title or session.id)
        ]
        if id := session.project:
            options.append((offer(forget.Target(project=id)), "its project", session.project_folder or id))
        ask_for_date = partial(self._ask, Prompt("Forget all before: 2026-03-01 or 90d"), before)
        options.append((ask_for_date, "by date", "all sessions that ended before it"))
        await self._choose_option("Forget", options, lambda choose: choose())

    async def action_doctor(self) -> None:
        async def diagnose() -> None:
            lines = []
            for check in await asyncio.to_thread(self._host.diagnose):
                lines.append(Line(f"{check.status:9}{check.name}", _TONES[check.status]))
                lines += (
                    Line(f"{'':9}{text}") for text in (check.detail, *(check.remedy or "").splitlines())
                )
            dialog.show(lines)

        waiting = Line("Checking the store and this machine. A large store takes a while.", Tone.DIM)
        await self.screen.app.push_screen(dialog := TextDialog("Doctor", [waiting], self._host.palette))
        dialog.run_worker(self._attempt(diagnose))

    async def _offer_to_forget(self, target: forget.Target) -> None:
        async def remove() -> str:
            return f"Forgot {forget.described(await forget.forget(self._workspace, target), target)}."

        loss = await forget.loss_of(self._workspace, target)
        what = forget.described(loss, target)
        if loss.live:
            self._host.toast(forget.live_warning(loss), "warning")
        await self._confirm(f"Remove {what}, for good?", "forget", remove)

    async def _confirm(self, question: str, verb: str, job: Callable[[], Awaitable[str]]) -> None:
        options = [(False, "keep", "change nothing"), (True, verb, "there is no undo")]
        await self._choose_option(
            printable(question), options, lambda is_sure: self._in_background(job) if is_sure else None
        )

    async def _with_file(self, question: str, job: Callable[[Path], Awaitable[str]]) -> None:
        await self._ask(Prompt(question), lambda name: self._in_background(partial(job, typed_path(name))))

    def _in_background(self, job: Callable[[], Awaitable[str]]) -> None:
        """Runs a job while the keys go on working, and shows what it says at the end."""

        async def report() -> None:
            self._host.toast(await job())

        self.screen.app.run_worker(self._attempt(report))
