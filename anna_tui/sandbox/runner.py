"""A scratch folder in which commands run, each on a new copy of a snapshot."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from anna_tui.errors import AnnaError
from anna_tui.model.proofs import Limits
from anna_tui.model.snapshots import LeftOut
from anna_tui.sandbox import bubblewrap, environment, landlock, processes
from anna_tui.sandbox.copies import Copy
from anna_tui.sandbox.processes import Execution
from anna_tui.snapshots.git import private_git
from anna_tui.snapshots.store import ObjectStore

_STARTUP = Path(__file__).with_name("python_startup.py")
_IDENTITY = ("-c", "user.name=anna", "-c", "user.email=anna@example.invalid")


class CheckSite(Struct, frozen=True):
    """Where a check ran, and how it may run again."""

    store: ObjectStore
    worktree: Path
    folder: str
    """From the worktree's root."""
    left_out: Sequence[LeftOut]
    """The same for every run, so that runs differ only by their snapshots."""
    limits: Limits
    is_isolated: bool


class Sandbox:
    def __init__(self, site: CheckSite, scratch: Path) -> None:
        self._site, self._scratch = site, scratch
        for name in ("caches", "python"):
            (scratch / name).mkdir()
        shutil.copy(_STARTUP, scratch / "python" / "sitecustomize.py")

    async def run(self, tree: str, script: str) -> Execution:
        """Runs a script on a tree. Its output reads as if it had run in the worktree."""
        site = self._site
        async with _temporary_folder(self._scratch, "run-") as own:
            copy = Copy(own / site.worktree.name, site.worktree, is_mounted=site.is_isolated)
            await _to_the_end(lambda: self._fill(copy, tree))
            if not (copy.folder / site.folder).is_dir():
                return Execution(f"there is no folder {site.folder}", None, 0)
            temporary = Path(tempfile.mkdtemp(dir=own, prefix="t"))
            variables = environment.variables(self._scratch / "caches", temporary)
            if site.is_isolated:
                words = [*self._bubblewrap(copy, temporary), "bash", "-c", script]
            else:
                script, variables = self._redirected(script, variables, copy)
                guard = landlock.command([site.worktree, *copy.lent.values()]) if landlock.is_usable() else []
                words = [*guard, "bash", "-c", script]
            outcome = await processes.run(words, copy.folder / site.folder, variables, site.limits.seconds)
        return replace(outcome, output=outcome.output.replace(str(copy.folder), str(site.worktree)))

    def _fill(self, copy: Copy, tree: str) -> None:
        self._site.store.lay_out(tree, copy.folder)
        # Tests may want a repository. They get a copy, so git never runs here with settings that they wrote.
        repository = self._scratch / "git"
        git = private_git(repository).with_index(repository / "index", copy.folder)
        git.run("init", "--template=", "--initial-branch=main")
        git.run("config", "--unset", "core.worktree", accepted=(0, 5))
        git.run("add", "--all", "--force")
        git.run(*_IDENTITY, "commit", "--allow-empty", "--quiet", "--message=Snapshot")
        shutil.copytree(repository, copy.folder / ".git")
        copy.complete(self._site.left_out)

    def _bubblewrap(self, copy: Copy, temporary: Path) -> list[str]:
        caches = self._scratch / "caches"
        return bubblewrap.command(
            protected=[Path.home().resolve(), self._scratch],
            writable={caches: caches, temporary: temporary, copy.root: copy.folder},
            lent=copy.lent,
            folder=copy.root / self._site.folder,
            has_network=self._site.limits.has_network,
        )

    def _redirected(self, script: str, variables: dict[str, str], copy: Copy) -> tuple[str, dict[str, str]]:
        """The script and the variables, with the copy in place of the worktree."""
        startup = self._scratch / "python"
        moved = partial(with_folder, old=str(copy.worktree), new=str(copy.folder))
        variables = {name: moved(value) for name, value in variables.items()}
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, (str(startup), variables.get("PYTHONPATH"))))
        folders = copy.worktree, copy.folder, *copy.lent.values()
        variables["ANNA_PROOF_FOLDERS"] = "\n".join(map(str, folders))
        return moved(script).replace("PYTHONPATH=", f"PYTHONPATH={startup}{os.pathsep}"), variables


def with_folder(text: str, old: str, new: str) -> str:
    """The text with one folder in the place of another, but not of one whose name only begins alike."""
    return re.sub(re.escape(old) + r"(?![\w.-])", lambda _: new, text)


@asynccontextmanager
async def open_sandbox(site: CheckSite) -> AsyncIterator[Sandbox]:
    # Within the project, a copy would join its workspace and find its settings.
    places = (Path(each).resolve() for each in (tempfile.gettempdir(), "/tmp", "/var/tmp"))
    if not (outside := next((each for each in places if not each.is_relative_to(site.worktree)), None)):
        raise AnnaError("There is no temporary folder outside the project. Set TMPDIR to one.")
    async with _temporary_folder(outside, "anna-proof-") as scratch:
        yield Sandbox(site, scratch)


@asynccontextmanager
async def _temporary_folder(parent: Path, prefix: str) -> AsyncIterator[Path]:
    folder = tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    try:
        yield Path(folder.name)
    finally:
        await _to_the_end(folder.cleanup)


async def _to_the_end(work: Callable[[], None]) -> None:
    """Works in a thread. A cancellation waits, or it would write into a folder that is being removed."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise
