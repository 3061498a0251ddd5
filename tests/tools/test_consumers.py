"""One table of commands, against everything that reads a call: context, memory, working state and history."""

import json
from dataclasses import dataclass

import pytest

from anna_tui.model.actions import ActionFilter
from anna_tui.model.entries import BlockFlag
from anna_tui.model.sessions import Waiting
from anna_tui.service.history.queries import history_page, whole_command
from anna_tui.service.memory.queries import latest_edits, runs_of
from anna_tui.service.state.queries import state_of
from anna_tui.service.workspace import open_workspace
from tests.support.transcripts import START, entry_for
from tests.support.work import ROOT, TOTAL, CodexWork, Work, pytest_output

FILES = ("cart.py", "tax.py", "web/app.ts")
GREEN, RED = pytest_output(), pytest_output({TOTAL: "assert 7 == 10"})
SED = "sed -i 's/10/20/' cart.py"
PYTHON_EDIT = "python3 - <<'E'\nassert False\nopen('cart.py', 'w').write('A = 1')\nE"
CRASH = 'Traceback (most recent call last):\n  File "<stdin>", line 1, in <module>\nAssertionError'


@dataclass(frozen=True)
class Case:
    command: str
    name: str
    activity: str = "shell"
    edits: str = ""
    """The files in memory's edits, separated by spaces."""
    outdates: str | None = None
    """The files whose reads are outdated, if they are not just those."""
    leaves_files: bool = True
    """The working state lists files to work on, so neither one that is gone nor the whole tree."""
    output: str = ""
    run: str | None = None
    outcome: str = "success"


def edit(command, name, files="cart.py", **rest):
    return Case(command, name, "edit", files, **rest)


def green(command, name="pytest"):
    return Case(command, name, output=GREEN, run="passed")


WRAPPERS = [
    "uv run --frozen",
    "uv run --with pytest-cov --python 3.12",
    "uvx",
    "pixi run",
    "pixi run -e dev",
    "poetry run",
    "pdm run",
    "conda run -n shop",
    "npx -y",
    "pnpm exec",
    "mise exec python@3.12 --",
    "nix develop -c",
    "CI=1 env -u HOME A=2",
    "timeout -s KILL 60",
    "sudo -u dev",
    "/usr/bin/time -p nice -n 5",
    "sudo env A=1 timeout 5m uv run --no-sync",
]
CASES = [
    *(edit(f"{wrapper} {SED}", "sed") for wrapper in WRAPPERS),
    *(Case(f"{wrapper} ruff format tax.py", "ruff format", edits="tax.py") for wrapper in WRAPPERS),
    *(green(f"{wrapper} pytest -q") for wrapper in WRAPPERS),
    edit(SED, "sed"),
    edit(f"{SED} tax.py", "sed", "cart.py tax.py"),
    edit("sed -i s/10/20/ *.py", "sed", "*.py", outdates="cart.py tax.py"),
    edit(f'bash -c "{SED}"', "sed"),
    edit(f'uv run bash -lc "{SED}"', "sed"),
    edit("cd web && perl -pi -e 's/a/b/' app.ts ../tax.py", "perl", "tax.py web/app.ts"),
    edit("mkdir -p web\ncat > web/app.ts <<'E'\nlet a\nE", "cat", "web/app.ts"),
    edit("echo 'A = 1' | tee -a cart.py", "tee"),
    edit("python3 - <<'E'\nopen('cart.py', 'w').write('A = 1')\nE", "python3"),
    edit("mv cart.py basket.py", "mv", "basket.py cart.py", outdates="cart.py"),
    edit("rm -r web", "rm", "web", outdates="web/app.ts", leaves_files=False),
    edit(
        "apply_patch <<'E'\n*** Begin Patch\n*** Add File: tax.py\n+a\n*** End Patch\nE",
        "apply_patch",
        "tax.py",
    ),
    edit(SED, "sed", "", output="sed: -e expression #1, char 3: unterminated `s' command", outcome="failure"),
    Case(f"{SED} && pytest", "pytest", edits="cart.py", output=RED, run="failed", outcome="failure"),
    Case(f"{SED}; ls", "sed", output="sed: can't read cart.py: No such file or directory\ntax.py"),
    Case(
        f"{SED} tax.py; ls",
        "sed",
        edits="tax.py",
        output="sed: can't read cart.py: No such file or directory",
    ),
    Case(
        f"cd api && {SED} && ls", "sed", output="bash: cd: api: No such file or directory", outcome="failure"
    ),
    Case(f"{PYTHON_EDIT}\npytest", "pytest", output=f"{CRASH}\n{RED}", run="failed", outcome="failure"),
    Case("ruff check --fix tax.py", "ruff check", edits="tax.py", output="Found 1 error.", outcome="failure"),
    Case("git checkout -- cart.py", "git checkout", edits="cart.py", leaves_files=False),
    Case("yarn prettier --write web/app.ts", "yarn prettier", edits="web/app.ts"),
    Case("uv run --directory web prettier -w app.ts", "prettier", edits="web/app.ts"),
    Case("python -m black .", "black", edits=".", outdates="", leaves_files=False),
    Case("ruff format --check cart.py", "ruff format"),
    Case(f"docker exec shop {SED}", "docker exec"),
    Case(f"ssh build {SED}", "ssh"),
    green("CI=1 timeout 60 .venv/bin/python -m pytest -q"),
    green("coverage run -m pytest"),
    green("git status && pytest 2>&1 | tail -20"),
    green("pixi run test", "pixi run test"),
    green("make -C . test", "make test"),
    Case("pip show pytest", "pip show"),
    Case("command -v pytest", "command"),
    Case("mise task info test", "mise task"),
    Case("cat cart.py", "cat", "read"),
    Case("cd web && sed -n '1,20p' app.ts", "sed", "read"),
    Case("timeout 5 nl -ba tax.py | head -20", "nl", "read"),
    Case("rg -n 'sed -i' cart.py", "rg", "search"),
    Case("# where?\nLC_ALL=C grep -rn pytest .", "grep", "search"),
    Case(r"find . -name '*.py' -exec wc -l {} \;", "find", "search"),
    Case("npm ls --all | head", "npm ls"),
    Case("cd web && npm run build", "npm run build"),
    Case("git -C web --no-pager diff HEAD", "git diff"),
    Case("uv run mypy src", "mypy"),
    Case("echo hunter", "echo"),
]
STOPS = [
    ("The user doesn't want to proceed with this tool use.", "cancelled", True),
    ("[Request interrupted by user for tool use]", "cancelled", True),
    ("[Operation Cancelled] Reason: User denied execution.", "cancelled", True),
    ("Error: The user rejected permission to use this specific tool call.", "cancelled", True),
    ("Tool execution aborted", "cancelled", True),
    ("exec command rejected by user", "cancelled", True),
    ("<tool_use_error>Cancelled: parallel tool call errored</tool_use_error>", "cancelled", False),
    ("<tool_use_error>Sibling tool call errored</tool_use_error>", "cancelled", False),
    ("Permission to use Bash has been denied.", "failure", False),
    ("Hook PreToolUse:Bash denied this tool", "failure", False),
    ("One part of this command requires approval", "failure", False),
    ('exec_command failed for `sed`: CreateProcess { message: "Rejected" }', "failure", False),
    ("bash: -c: line 1: syntax error near unexpected token", "failure", False),
]


@pytest.fixture
async def workspace(clock):
    clock.now = START.timestamp() + 300
    async with open_workspace(clock=clock) as opened:
        yield opened


@dataclass(frozen=True)
class Seen:
    outdated: list
    features: object
    is_error: bool
    edits: list
    runs: list
    state: object
    action: object


async def seen_after(workspace, work, call):
    """What each consumer makes of a call that comes after a read of every file."""
    work.ask("Raise the limit.")
    reads = {file: work.shell(f"cat {file}", "LIMIT = 10\n" * 50) for file in FILES}
    call_id = call()
    view = await work.log.view(workspace)
    return Seen(
        [file for file, id in reads.items() if BlockFlag.OUTDATED in entry_for(view, id).flags],
        entry_for(view, call_id).subject,
        entry_for(view, call_id).block.features.error,
        sorted(each.edit.change.file for each in await latest_edits(workspace, ROOT)),
        [run.report.status for run in await runs_of(workspace, view.session)],
        (await state_of(workspace, work.session)).state,
        (await history_page(workspace, ActionFilter())).actions[0],
    )


@pytest.mark.parametrize(
    ("agent", "case"),
    [(Work, case) for case in CASES] + [(CodexWork, case) for case in CASES[3 * len(WRAPPERS) :]],
    ids=lambda value: getattr(value, "command", None),
)
async def test_every_consumer_reads_a_command_alike(workspace, tmp_path, agent, case):
    work, failed = agent(tmp_path), case.outcome == "failure"
    seen = await seen_after(workspace, work, lambda: work.shell(case.command, case.output, failed))
    assert seen.outdated == (case.edits if case.outdates is None else case.outdates).split()
    assert (seen.features.activity, seen.is_error) == (case.activity, failed)
    assert (seen.edits, seen.runs) == (case.edits.split(), [case.run] if case.run else [])
    assert sorted(seen.state.edited) == (case.edits.split() if case.leaves_files else [])
    assert (seen.state.actions[-1].failed, bool(seen.state.test_command)) == (failed, bool(case.run))
    assert (seen.action.name, seen.action.type, seen.action.outcome) == (
        case.name,
        case.activity,
        case.outcome,
    )


@pytest.mark.parametrize("tool", ["Bash", "Edit"])
@pytest.mark.parametrize(("output", "outcome", "is_the_users_move"), STOPS)
async def test_a_call_that_was_stopped_did_nothing(
    workspace, tmp_path, tool, output, outcome, is_the_users_move
):
    work = Work(tmp_path)
    arguments = {
        "Bash": {"command": f"{SED}; pytest"},
        "Edit": {"file_path": f"{ROOT}/cart.py", "old_string": "10", "new_string": "20"},
    }[tool]
    seen = await seen_after(workspace, work, lambda: work.log.tool(tool, arguments, output, True))
    assert (seen.outdated, seen.edits, seen.runs, seen.state.edited) == ([], [], [], ())
    assert (seen.action.outcome, seen.is_error) == (outcome, not is_the_users_move)
    assert seen.state.actions[-1].failed and (seen.state.waiting is Waiting.PROMPT) == is_the_users_move


async def test_a_command_that_ran_may_print_a_refusal(workspace, tmp_path):
    work = CodexWork(tmp_path)
    seen = await seen_after(workspace, work, lambda: work.shell(f"{SED}; cat notes", STOPS[0][0]))
    assert (seen.outdated, seen.edits, seen.action.outcome) == (["cart.py"], ["cart.py"], "success")


async def test_a_patch_outdates_every_file_in_it(workspace, tmp_path):
    work = CodexWork(tmp_path)
    patch = "*** Begin Patch\n" + "".join(f"*** Update File: {file}\n@@\n-a\n+b\n" for file in FILES)
    seen = await seen_after(
        workspace, work, lambda: work.script(f"tools.apply_patch({json.dumps(patch)})", "")
    )
    assert seen.outdated == seen.edits == list(seen.action.items) == list(FILES)


async def test_a_wrapper_that_moves_leaves_the_shell_where_it_is(workspace, tmp_path):
    work = Work(tmp_path)
    work.shell("uv run --directory web pytest", GREEN)
    work.shell("bash -c 'cd web && ls'")
    seen = await seen_after(workspace, work, lambda: work.shell(SED))
    assert seen.edits == ["cart.py"]
    assert (seen.state.test_command.text, seen.state.test_command.folder) == (
        "uv run --directory web pytest",
        "",
    )


@pytest.mark.parametrize("stored_midway", [False, True])
@pytest.mark.parametrize(
    ("earlier", "output", "failed", "name", "edited"),
    [
        (["cd web && ls"], "", False, "app.ts", "web/app.ts"),
        (["cd web"], "", False, "../tax.py", "tax.py"),
        (["cd web", "ls", "cd .."], "", False, "cart.py", "cart.py"),
        (["cd web && make && cd .."], "", False, "cart.py", "cart.py"),
        (["cd web && make"], "Exit code 2", True, "cart.py", "cart.py"),
        (["cd web && make"], "Command running in background with ID: b1.", False, "cart.py", "cart.py"),
        (["cd api; ls"], "(eval):cd:1: no such file or directory: api", False, "cart.py", "cart.py"),
        (["cd api"], "bash: cd: api: No such file or directory", True, "cart.py", "cart.py"),
        (["cd web && ls"], STOPS[0][0], True, "cart.py", "cart.py"),
        (["cd /opt && ls"], f"Shell cwd was reset to {ROOT}", False, "cart.py", "cart.py"),
    ],
)
async def test_a_relative_path_starts_where_earlier_calls_left_the_shell(
    workspace, tmp_path, stored_midway, earlier, output, failed, name, edited
):
    work = Work(tmp_path)
    work.ask("Raise the limit.")
    reads = {file: work.shell(f"cat {file}", "LIMIT = 10\n" * 50) for file in FILES}
    for command in earlier:
        call = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        work.log.reply(call)
        if stored_midway:
            await work.store(workspace)
        work.log.user(
            [{"type": "tool_result", "tool_use_id": command, "content": output, "is_error": failed}]
        )
        if stored_midway:
            await work.store(workspace)
    work.shell(f"sed -i s/10/20/ {name}")
    view = await work.log.view(workspace)
    assert [file for file, id in reads.items() if BlockFlag.OUTDATED in entry_for(view, id).flags] == [edited]
    assert [each.edit.change.file for each in await latest_edits(workspace, ROOT)] == [edited]


async def test_the_history_has_the_whole_of_a_command_that_edits(workspace, tmp_path):
    work, command = Work(tmp_path), "cat > cart.py <<'E'\n" + "LIMIT = 20\n" * 30 + "E"
    seen = await seen_after(workspace, work, lambda: work.shell(command))
    assert await whole_command(workspace, seen.action) == command
