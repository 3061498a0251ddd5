"""Claude Code's background jobs, which outlast `anna run` and are restarted with the flags that it gave."""

import json
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from anna_tui import paths
from anna_tui.agents.claude_code import HOME
from anna_tui.jsonio import as_object, object_in


class SettingsLink(Struct, frozen=True):
    """The path that `--settings` names: anna's settings during the run, and the user's own afterwards."""

    path: str
    own_file: str | None
    own_text: str
    """What the user gave as `--settings`, unless it is a file that lasts."""

    def is_in_use(self) -> bool:
        """Whether a job that was started with it is running."""
        import psutil  # it would delay the interface's first frame

        workers = as_object(object_in(_read(HOME.path() / "daemon" / "roster.json")).get("workers"))
        pids = (
            as_object(each).get("pid") for each in workers.values() if self._is_named_in(json.dumps(each))
        )
        return any(isinstance(pid, int) and psutil.pid_exists(pid) for pid in pids)

    def release(self) -> None:
        """Gives the link back, so that a job that is started again runs as it would without anna."""
        link, draft = Path(self.path), Path(f"{self.path}.new")
        jobs = HOME.path().glob("jobs/*/state.json")
        with suppress(OSError):  # the agent has ended, and its exit code must not be lost over this
            if not any(self._is_named_in(_read(job)) for job in jobs):
                link.unlink()
                return
            if self.own_file:
                draft.symlink_to(self.own_file)
            else:
                draft.touch(0o600)
                draft.write_text(self.own_text)
            draft.replace(link)

    def _is_named_in(self, text: str) -> bool:
        return Path(self.path).name in text


def link_to(settings: Path) -> Path:
    """A new link in a folder that outlasts the run, and a restart of the machine."""
    link = paths.cache_folder() / "runs" / f"{settings.parent.name}.json"
    link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    link.symlink_to(settings)
    return link


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
