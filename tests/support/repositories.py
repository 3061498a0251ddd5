"""Real git repositories, and work done in them."""

import subprocess
import time
import uuid
from datetime import UTC, datetime

from anna_tui.model.decisions import Decider
from anna_tui.service.decisions.manual import record
from anna_tui.service.decisions.rules import rules_of
from anna_tui.service.memory.queries import open_memory
from anna_tui.service.projects.identity import place_of
from tests.support.work import Work

RULE = "Never push to main."
_TICK = 0.02  # a file's time is coarser than the clock


def git(folder, *arguments):
    settings = ["-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "commit", "--allow-empty", "-m", uuid.uuid4())


def init(folder, *options, commits=1):
    folder.mkdir(parents=True, exist_ok=True)
    time.sleep(_TICK)
    git(folder, "init", *options)
    for _ in range(commits):
        commit(folder)
    return folder


def clone(origin, folder, *options):
    time.sleep(_TICK)
    git(origin, "clone", *options, origin.as_uri(), folder)
    return folder


def work_in(folder, home, name="monday"):
    """A session whose records are dated as they are written."""
    work = Work(home, name, root=folder)
    write = work.log.write
    work.log.write = lambda record: write(record | {"timestamp": datetime.now(UTC).isoformat()})
    return work


def worked(folder, home, name):
    work = work_in(folder, home, name)
    work.break_total()
    return work


async def decide(workspace, folder, text=RULE):
    project, _ = await open_memory(workspace, str(folder))
    await record(workspace, project, text, author=Decider.USER)


async def rules_in(workspace, folder):
    """As a new session there would be given them."""
    place = await place_of(workspace.database, str(folder))
    return [rule.text for rule in await rules_of(workspace, place.project.id)]
