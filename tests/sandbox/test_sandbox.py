"""A command in the sandbox sees the snapshot, and leaves the project as it is."""

import asyncio
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid

import psutil
import pytest

from anna_tui.model.proofs import Limits
from anna_tui.sandbox import bubblewrap, copies, landlock
from anna_tui.sandbox.runner import CheckSite, open_sandbox
from anna_tui.snapshots.store import ObjectStore
from tests.support.steps import repository, write_files

pytestmark = pytest.mark.slow
needs_bubblewrap = pytest.mark.skipif(not bubblewrap.is_usable(), reason="There is no working bubblewrap.")
HOOK = """import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""


class Project:
    def __init__(self, tmp_path):
        ignored = ".venv/\nnode_modules/\ntarget/\n__pycache__/\n.env\ngenerated/\n"
        self.folder = repository(tmp_path / "shop", {".gitignore": ignored, "src/shop.py": "AGE = 'old'\n"})
        self.store = ObjectStore(tmp_path / "snapshots")

    def write(self, files):
        write_files(self.folder, files)

    def take(self):
        return self.store.take(self.folder, 60).tree

    def sandbox(self, isolate, limits=Limits(120)):  # noqa: B008
        left_out = self.store.take(self.folder, 60).left_out
        return open_sandbox(CheckSite(self.store, self.folder, ".", left_out, limits, isolate))

    async def output(self, tree, script, isolate, limits=Limits(120)):  # noqa: B008
        before = self.contents()
        async with self.sandbox(isolate, limits) as sandbox:
            outcome = await sandbox.run(tree, script)
        assert self.contents() == before
        return outcome.output.strip()

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def install(self, files):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.folder / ".venv"], check=True)
        write_files(next(self.folder.glob(".venv/lib/*/site-packages")), files | {"library.py": ""})


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("by", ["path", "hook"])
async def test_an_editable_install_imports_the_snapshot_and_nothing_newer(project, isolate, by):
    source = project.folder / "src"
    mapping = {name: str(source / f"{name}.py") for name in ("shop", "later")}
    hook = {"shop.pth": "import hook\n", "hook.py": f"MAPPING = {mapping}\n{HOOK}"}
    project.install({"shop.pth": f"{source}\n"} if by == "path" else hook)
    old = project.take()
    project.write({"src/shop.py": "AGE = 'new'\n", "src/later.py": ""})
    script = "PYTHONPATH=. .venv/bin/python -uc 'import library, shop; print(shop.AGE); import later'"
    lines = (await project.output(old, script, isolate)).split("\n")
    assert lines[0] == "old" and lines[-1].startswith(("ModuleNotFoundError", "FileNotFoundError"))


@pytest.mark.skipif(not shutil.which("node"), reason="There is no Node.")
async def test_a_workspace_package_is_the_snapshots_and_caches_can_be_written(project, isolate):
    project.write({"packages/core/index.js": "module.exports = 'old'", "node_modules/.vite/stale": ""})
    project.write({"node_modules/left/index.js": "module.exports = require('right')"})
    project.write({"node_modules/right/index.js": "module.exports = 'right'", "node_modules/.tmp/stale": ""})
    (project.folder / "node_modules/@shop").mkdir()
    (project.folder / "node_modules/@shop/core").symlink_to("../../packages/core")
    old = project.take()
    project.write({"packages/core/index.js": "module.exports = 'new'"})
    script = """mkdir node_modules/.{vite,tmp} && node -p "require('@shop/core') + ' ' + require('left')" """
    assert await project.output(old, script, isolate) == "old right"


async def test_a_built_extension_is_beside_the_snapshots_sources(project, isolate):
    project.write({"src/.gitignore": "*.so\n", "src/fast.so": "built"})
    assert await project.output(project.take(), "cat src/fast.so", isolate) == "built"


async def test_an_install_that_empties_node_modules_leaves_the_real_one(project, isolate):
    project.write({"node_modules/left/index.js": "", "node_modules/.modules.yaml": "old"})
    script = "echo new > node_modules/.modules.yaml; rm -r node_modules/* && echo done"
    assert await project.output(project.take(), script, isolate) == "done"


async def test_full_paths_and_links_into_the_project_lead_to_the_copy(project, isolate):
    (project.folder / "link").symlink_to(project.folder / "src")
    old = project.take()
    project.write({"src/shop.py": "AGE = 'new'\n"})
    script = f"cat {project.folder}/src/shop.py link/shop.py; rm -r link/shop.py {project.folder}/src; pwd"
    assert await project.output(old, script, isolate) == f"AGE = 'old'\nAGE = 'old'\n{project.folder}"


async def test_ignored_files_are_copied_and_caches_are_not(project, isolate):
    project.write(
        {".env": "MODE=dev\n", "generated/version.py": "", "target/binary": "", "src/__pycache__/a": ""}
    )
    script = "cat .env; ls -d generated/* target src/__pycache__ 2>/dev/null; echo x > .env; rm -r generated"
    assert await project.output(project.take(), script, isolate) == "MODE=dev\ngenerated/version.py"


async def test_large_data_can_be_read_and_the_real_one_is_never_changed(project, isolate, monkeypatch):
    monkeypatch.setattr(copies, "SMALL", (10, 10))
    project.write({"generated/rows.csv": "rows " * 5})
    script = "wc -w < generated/rows.csv; (echo x > generated/rows.csv; rm -r generated/) 2>/dev/null"
    assert await project.output(project.take(), script, isolate) == "5"


async def test_without_bubblewrap_data_that_is_too_large_to_copy_is_absent(project, monkeypatch):
    monkeypatch.setattr(copies, "COPIABLE", (10, 10))
    project.write({"generated/rows.csv": "rows " * 5, "generated/python/pyvenv.cfg": "", ".env": ""})
    assert await project.output(project.take(), "echo .e* generated/*", False) == ".env generated/python"


async def test_an_ignored_file_that_cannot_be_read_is_passed_over(project, monkeypatch):
    def copy(source, place, copy=shutil.copy2):  # a mode would not keep root out
        if source.name == "closed":
            raise PermissionError
        return copy(source, place)

    project.write({"generated/a": "", "generated/closed": "", "generated/z": ""})
    monkeypatch.setattr(shutil, "copy2", copy)
    assert await project.output(project.take(), "echo generated/*", False) == "generated/a generated/z"


async def test_the_copy_has_a_repository_of_its_own(project, isolate):
    script = "git status --short; git log --format=%s; git ls-files src; git tag mine"
    assert await project.output(project.take(), script, isolate) == "Snapshot\nsrc/shop.py"


async def test_states_of_the_same_size_and_second_share_no_bytecode(project, isolate):
    old = project.take()
    project.write({"src/shop.py": "AGE = 'new'\n"})
    script = f"cd src; touch -t 202001010000 shop.py; {sys.executable} -Sc 'import shop; print(shop.AGE)'"
    async with project.sandbox(isolate) as sandbox:
        assert [(await sandbox.run(tree, script)).output for tree in (old, project.take())] == [
            "old\n",
            "new\n",
        ]


async def test_runners_install_nothing_and_build_in_a_private_folder(project, isolate, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(project.folder / "target"))
    built = "$CARGO_TARGET_DIR/binary"
    tree = project.take()
    async with project.sandbox(isolate) as sandbox:
        await sandbox.run(tree, f"mkdir $CARGO_TARGET_DIR; touch {built}; sleep 0.05")
        script = f"test -e {built} && find src/shop.py -newer {built}; echo $UV_NO_SYNC $CARGO_NET_OFFLINE"
        assert (await sandbox.run(tree, script)).output == "src/shop.py\n1 true\n"
    assert not (project.folder / "target").exists()


async def test_the_copy_is_never_within_the_project(project, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(project.folder / "src"))
    assert await project.output(project.take(), "ls ../../../../src/shop.py 2>/dev/null", False) == ""


@needs_bubblewrap
async def test_dependencies_and_the_home_are_read_only(project):
    project.install({})
    project.write({"node_modules/left/index.js": ""})
    script = "touch .venv/a; touch node_modules/left/a; touch ~/a; touch $TMPDIR/a"
    assert (await project.output(project.take(), script, True)).count("Read-only file system") == 3


@pytest.mark.skipif(not landlock.is_usable(), reason="There is no Landlock.")
async def test_without_bubblewrap_the_project_and_what_it_lends_are_still_read_only(project, tmp_path):
    project.install({})
    project.write({"where": str(project.folder)})
    write_files(tmp_path, {"packages/left/index.js": "left", "beside/notes.txt": ""})
    (project.folder / "node_modules").symlink_to(tmp_path / "packages")
    (project.folder / ".git/info/exclude").write_text("node_modules\n")
    (tmp_path / "shortcut").symlink_to(project.folder)
    refused = ["touch .venv/a", "rm .venv/pyvenv.cfg", "mv .venv/pyvenv.cfg .", ": > node_modules/left/*.js"]
    refused += ["echo > $(cat where)/src/shop.py", f"mkdir {tmp_path}/shortcut/a"]
    allowed = f"mv src/shop.py $TMPDIR && rm {tmp_path}/beside/* && yes done | head -1 >>/dev/stdout"
    lines = (await project.output(project.take(), "; ".join([*refused, allowed]), False)).split("\n")
    assert [line.rpartition(": ")[2] for line in lines] == ["Permission denied"] * len(refused) + ["done"]
    assert (tmp_path / "packages/left/index.js").read_text() == "left"


@needs_bubblewrap
@pytest.mark.parametrize("has_network", [False, True])
async def test_there_is_no_network_unless_asked_for(project, has_network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"(: </dev/tcp/127.0.0.1/{server.getsockname()[1]}) 2>/dev/null && echo reached"
        output = await project.output(project.take(), script, True, Limits(60, has_network))
    assert (output == "reached") == has_network


@pytest.mark.parametrize("is_cancelled", [False, True])
async def test_no_process_outlives_the_time_limit_or_a_cancellation(project, isolate, is_cancelled):
    name = uuid.uuid4().hex

    async def until(is_running):
        async with asyncio.timeout(30):
            while (
                any(name in (p.info["cmdline"] or ())[:1] for p in psutil.process_iter(["cmdline"]))
                != is_running
            ):
                await asyncio.sleep(0.02)

    limits = Limits(60 if is_cancelled else 2)
    task = asyncio.create_task(
        project.output(project.take(), f"exec -a {name} sleep 99 & wait", isolate, limits)
    )
    await until(True)
    if is_cancelled:
        task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() if is_cancelled else task.result() == "it took more than 2 s"
    await until(False)
