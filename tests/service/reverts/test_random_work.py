"""Random steps, outside edits and reverts. Every line is unique, so that a lost one shows."""

import random
from itertools import count

import pytest

from anna_tui.errors import AnnaError
from anna_tui.service.reverts.apply import apply_revert
from anna_tui.service.reverts.plans import plan_revert, plan_rollback
from anna_tui.service.steps.queries import steps_of
from tests.support.reverts import disk, undo
from tests.support.steps import LiveWork, write_files

pytestmark = pytest.mark.slow
NAMES = ("a.txt", "b.txt", "src/c.txt", "src/deep/d.txt", "e.bin", "data.db", ".env")
LEFT_OUT = ("data.db", ".env")


def lines_in(files):
    return {line for content, _ in files.values() for line in content.splitlines()}


class Story:
    def __init__(self, seed):
        self.chance, self.numbers = random.Random(seed), count()
        self.added = {}
        """The lines that each step of the agent or of anna brought, as the disk showed them."""
        self.reverts = 0

    def line(self, author, name):
        ending = b"\0\n" if name.endswith(".bin") else self.chance.choice([b"\n", b"\r\n", b"\xe9\n"])
        return f"{author} {next(self.numbers)}".encode() + ending

    def text(self, author, name):
        return b"".join(self.line(author, name) for _ in range(24))

    def change(self, author):
        name, other = self.chance.sample(NAMES, 2)
        file, target = self.work.folder / name, self.work.folder / other
        kind = self.chance.choice(["insert", "replace", "cut"] * 3 + ["delete", "rename", "mode"])
        if not file.exists():
            write_files(self.work.folder, {name: self.text(author, name)})
        elif kind == "delete":
            file.unlink()
        elif kind == "rename" and not target.exists() and {name, other}.isdisjoint(LEFT_OUT):
            target.parent.mkdir(parents=True, exist_ok=True)
            file.rename(target)
        elif kind == "mode":
            file.chmod(file.stat().st_mode ^ 0o111)
        else:
            lines = file.read_bytes().splitlines(keepends=True)
            at = self.chance.randrange(len(lines))
            lines[at : at + (kind != "insert")] = [] if kind == "cut" else [self.line(author, name)]
            file.write_bytes(b"".join(lines))

    async def step(self):
        call = await self.work.begin("Bash", {"command": "sh generate.sh"})
        before = disk(self.work.folder)
        for _ in range(self.chance.randint(1, 2)):
            self.change("agent")
        await self.work.end(call)
        for step in await steps_of(self.work.workspace, self.work.session):
            if step.call_id == call:
                self.added[step.id] = lines_in(disk(self.work.folder)) - lines_in(before)

    async def revert(self):
        workspace, folder = self.work.workspace, self.work.folder
        name = self.chance.choice(list(self.added)[-6:])
        if self.chance.random() < 0.25:
            plan = await plan_rollback(workspace, name, keeps_step=False)
        else:
            plan = await plan_revert(workspace, name)
        if self.chance.random() < 0.2:
            self.change("user")
        before = disk(folder)
        try:
            outcome = await apply_revert(workspace, plan)
        except AnnaError:
            assert disk(folder) == before
            return
        after, self.reverts = disk(folder), self.reverts + 1
        assert lines_in(before) - lines_in(after) <= set().union(
            *(self.added[step.id] for step in plan.steps)
        )
        changed = {name for name in before | after if before.get(name) != after.get(name)}
        assert changed == {file.path for file in plan.files} and changed.isdisjoint(LEFT_OUT)
        self.added[outcome.step.id] = lines_in(after) - lines_in(before)
        if self.chance.random() < 0.4:
            self.added[(await undo(self.work, outcome)).step.id] = lines_in(before) - lines_in(after)
            assert disk(folder) == before


@pytest.mark.parametrize("seed", range(4))
async def test_a_revert_removes_only_what_its_steps_added_and_can_be_undone_exactly(workspace, project, seed):
    story = Story(seed)
    files = {name: story.text("user", name) for name in NAMES[:3]}
    story.work = await LiveWork.start(workspace, project, files | {".gitignore": "*.db\n"})
    for _ in range(14):
        await story.step()
        for _ in range(story.chance.randint(0, 2)):
            story.change("user")
        if story.added:
            await story.revert()
    assert story.reverts >= 3
