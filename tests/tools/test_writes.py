"""Which calls get snapshots."""

import pytest

from anna_tui.tools.writes import Reach, reach_of

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** End Patch"


def shell(command):
    return reach_of("Bash", {"command": command}, "/srv/shop")


@pytest.mark.parametrize(
    "command",
    [
        "ls -la && pwd",
        "cd src; cat a.py | head -20",
        "rg -n 'def add' . 2>/dev/null | sort | uniq -c",
        "sed -n '10,40p' a.py",
        "git -C sub log --oneline -5 && git status --short 2>&1",
        "find . -name '*.py' | xargs wc -l",
        "bash -lc 'grep -r add . >/dev/null'",
    ],
)
def test_a_command_that_only_reads(command):
    assert shell(command) is None


@pytest.mark.parametrize(
    "command",
    [
        "",
        "pytest -q",
        "./test",
        "cat a > b",
        "> empty",
        "ls 2> errors.txt",
        "ls &> all.txt",
        "ls >& all.txt",
        "cat <(make)",
        "echo $(make)",
        'echo "`make`"',
        "X=$(make)",
        "ls | tee list",
        "sed -i s/a/b/ a.py",
        "sed -n -i 1p a.py",
        "sed -n 'w copy' a.py",
        "sort -uo list list",
        "uniq list short",
        "find . -delete",
        "find . -exec rm {} +",
        "find . -delete -exec ls {} +",
        "fd -x rm",
        "ls | xargs rm",
        "git checkout main",
        "git diff --output=patch",
        "git -c alias.log=!make log",
        "uv run ls",
        "bash -c 'ls' > list",
        "(ls; pwd) > list",
        "{ ls; } > list",
        "for f in *; do cat $f; done > all",
    ],
)
def test_a_command_that_may_write(command):
    assert shell(command) == Reach()


@pytest.mark.parametrize("command", ["npm run dev &", "make serve > log 2>&1 & sleep 2", "(make watch &)"])
def test_a_command_that_outlasts_its_call(command):
    assert shell(command).detaches and not shell("make 2>&1 && curl 'localhost/?a&b'").detaches


@pytest.mark.parametrize(
    ("tool", "arguments", "reach"),
    [
        ("Read", {"file_path": "a.py"}, None),
        ("WebFetch", {"url": "https://example.com"}, None),
        ("Agent", {"prompt": "Edit it."}, None),
        ("mcp__anna__why", {}, None),
        ("exec", 'text(await tools.exec_command({cmd: "ls"}))', None),
        ("mcp__files__save", {"path": "a.py"}, Reach()),
        ("exec", 'await tools.exec_command({cmd: "ls"}); await tools.mcp__files__save({})', Reach()),
        ("exec", 'await tools.exec_command({cmd: "ls"}); await tools.exec_command({cmd: other})', Reach()),
        ("Edit", {"file_path": "src/a.py"}, Reach(("/srv/shop/src/a.py",))),
        ("Edit", {}, Reach()),
        ("apply_patch", PATCH, Reach(("/srv/shop/a.py", "/srv/shop/b.py"))),
        ("Bash", {"command": "make", "run_in_background": True}, Reach(detaches=True)),
    ],
)
def test_what_a_tool_may_change(tool, arguments, reach):
    assert reach_of(tool, arguments, "/srv/shop") == reach
