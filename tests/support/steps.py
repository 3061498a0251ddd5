"""An agent at work in a real repository: its calls really run, between real snapshots."""

import asyncio
import os
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

from anna_tui.model.steps import Call
from anna_tui.service.imports.importer import import_paths
from anna_tui.service.memory.queries import what_broke
from anna_tui.service.sessions import project_at
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps.queries import gaps_of, steps_of
from anna_tui.service.steps.tracker import Scene, Tracker
from anna_tui.tools.writes import reach_of
from tests.support.repositories import git, init
from tests.support.transcripts import ClaudeLog, tool_use

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider 2>&1 | tail -20"
GOOD, BAD = "return a + b", "return a - b"
CALC = {
    "calc.py": f"def add(a, b):\n    {GOOD}\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
}


def write_files(folder, files):
    for name, content in files.items():
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def repository(folder, files=CALC):
    """A repository with these files committed."""
    write_files(init(folder, "-b", "main", commits=0), {".gitignore": "__pycache__/\n"} | files)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


class _LiveLog(ClaudeLog):
    def write(self, record):
        super().write(record | {"timestamp": datetime.now(UTC).isoformat()})


class LiveWork:
    """Claude Code under `anna run`. Each method that calls a tool returns the call's id."""

    def __init__(self, workspace, folder, name="monday"):
        self.workspace, self.folder, self.session = workspace, folder, name
        self.log = _LiveLog(Path.home() / "transcripts" / f"{name}.jsonl", name, cwd=str(folder))
        self.tracker, self.scene = Tracker(workspace, str(folder)), Scene(name, str(folder))
        self._reaches = {}

    @classmethod
    async def start(cls, workspace, folder, files=CALC, name="monday"):
        """Makes the repository, and waits for its first snapshot."""
        work = cls(workspace, repository(folder, files), name)
        work.project = await project_at(workspace, str(folder))
        await asyncio.to_thread(object_store(workspace, work.project).take, folder)
        return work

    def next_session(self, name="tuesday"):
        """Another session in the same worktree, as if in another process."""
        work = LiveWork(self.workspace, self.folder, name)
        work.project = self.project
        return work

    def ask(self, request):
        self.log.user(request)

    def say(self, words):
        self.log.reply(words)

    def outside(self, file, content):
        """Writes a file as the user would, in an editor."""
        write_files(self.folder, {file: content})

    def read(self, file):
        text = (self.folder / file).read_text()
        return self.log.tool("Read", {"file_path": str(self.folder / file)}, text)

    async def run(self, command):
        call_id = await self.begin("Bash", {"command": command})
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        status = f"Exit code {done.returncode}\n" if done.returncode else ""
        return await self.end(call_id, status + done.stdout.decode(errors="replace"), failed=bool(status))

    async def test(self):
        return await self.run(PYTEST)

    async def change(self, file, old, new):
        path = self.folder / file
        call_id = await self.begin("Edit", {"file_path": str(path), "old_string": old, "new_string": new})
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        return await self.end(call_id, "Updated.")

    async def write(self, file, content):
        call_id = await self.begin("Write", {"file_path": str(self.folder / file), "content": content})
        write_files(self.folder, {file: content})
        return await self.end(call_id, f"File created successfully at: {file}")

    async def begin(self, tool, arguments):
        """Starts a call, for a test that makes its changes itself or lets calls overlap."""
        call_id = f"toolu_{uuid.uuid4().hex[:20]}"
        self.log.reply(tool_use(call_id, tool, arguments))
        reach = self._reaches[call_id] = reach_of(tool, arguments, str(self.folder))
        if reach:
            await self.tracker.begin(self.scene, Call(self.session, call_id), reach)
            await self.tracker.settled()
        return call_id

    async def end(self, call_id, output="", *, failed=False, leaves_job=False):
        if reach := self._reaches[call_id]:
            await self.tracker.end(self.scene, [Call(self.session, call_id, leaves_job)], reach)
            await self.tracker.settled()
        return self.result(call_id, output, failed=failed)

    def result(self, call_id, output, *, failed=False):
        """Gives a call its result in the transcript alone, as when no hook follows it."""
        self.log.user(
            [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}]
        )
        return call_id

    async def store(self):
        report = await import_paths(self.workspace, [self.log.path])
        assert not report.failures

    async def steps(self):
        await self.store()
        return await steps_of(self.workspace, self.session)

    async def step_of(self, call_id):
        [step] = [step for step in await self.steps() if step.call_id == call_id]
        return step

    async def gaps(self):
        return await gaps_of(self.workspace, self.session)

    async def breakages(self):
        """Of the whole project, oldest first."""
        await self.store()
        return (await what_broke(self.workspace, self.project))[::-1]
