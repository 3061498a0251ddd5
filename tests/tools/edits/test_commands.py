"""Shell commands, read from their text and from output as their programs word it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_tui.tools.call import read_call
from anna_tui.tools.edits.detect import changes_of, commits, intended_changes
from anna_tui.tools.outcome import ToolResult


def bash(script):
    return read_call("Bash", {"command": script}, "/shop")


def brief(changes):
    return ", ".join(f"{c.way} {c.file.removeprefix('/shop').lstrip('/') or '.'}" for c in changes)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cd api && rm -f a.py ../b.py", "delete api/a.py, delete b.py"),
        ("git -C api mv a.py b.py", "move api/a.py, move api/b.py"),
        ("cp a.py b.py lib", "write lib/a.py, write lib/b.py"),
        ("mv a.py.bak a.py", "write a.py"),
        ("jq . a.json > b.json", "write b.json"),
        ("pip freeze > requirements.txt", "write requirements.txt"),
        ("> a.py", "write a.py"),
        ("for f in *.py; do sed -i s/a/b/ $f; done", "modify ."),
        ("grep -rl a . | xargs -n 1 sed -i s/a/b/", "modify ."),
        (r"find . -name '*.py' -exec perl -pi -e s/a/b/ {} \;", "modify ."),
        ("git checkout -- Makefile", "restore Makefile"),
        ("git checkout HEAD~1 a.py b.py", "restore a.py, restore b.py"),
        ("git checkout .", "restore ."),
        ("git restore --source main -SW a.py", "restore a.py"),
        ("git revert --no-edit HEAD", "restore ."),
        ("git reset --hard", "restore ."),
        ("git stash -u", "stash ."),
        ("git stash push -m try a.py", "stash a.py"),
        ("git stash pop", "unstash ."),
        ("git stash && pytest; git stash pop; git stash", "stash ."),
        ("git apply fix.patch", "modify ."),
        ("go mod tidy", "dependency go.mod"),
        ("pnpm -C web update", "dependency web/package.json"),
        ("dotnet add Shop.csproj package Dapper", "dependency Shop.csproj"),
        ("gofmt -s -w a.go b.go", "format a.go, format b.go"),
        ("go fmt ./...", "format ."),
        ("uv run --with ruff ruff check --select I --fix src", "format src"),
        ("python3 -m black .", "format ."),
        ("npx -y prettier@3 --write 'src/*.ts'", "format src/*.ts"),
        ("cargo fmt --all", "format ."),
        ("npm run format", "format ."),
        ("echo a > a.go; sed -i s/a/b/ a.go; gofmt -w a.go", "write a.go"),
        ("gofmt -w a.go; sed -i s/a/b/ a.go", "modify a.go"),
    ],
)
def test_files_and_ways(script, expected):
    assert brief(intended_changes(bash(script))) == expected


@pytest.mark.parametrize(
    "script",
    [
        "sed -n '1,20p' a.py; perl -ne print a.py",
        "echo 'rm a.py > b.py'",
        "go mod tidy -diff; go mod edit -json; cargo update -n",
        "cat <<E\nrm a.py\nE",
        "make >/dev/null 2>errors.py",
        "pytest > out.log; pytest | tee results.txt; go test -json > r.json; git diff > x.patch",
        "rm -rf node_modules dist/ .pytest_cache src/__pycache__ a.pyc .git/index.lock",
        "cp a.py a.py.bak",
        "git checkout main; git checkout -b fix/a.py; git checkout v1.2; git checkout release/2.x",
        "git restore --staged a.py; git reset HEAD a.py; git rm --cached a.py; git stash list",
        "git apply --check fix.patch",
        "git stash && pytest; git stash pop",
        "npm install; npm i -g tsx; pip install -r requirements.txt -e .; uv sync; go mod download",
        "gofmt -l .; ruff check; ruff format --check",
        "black --diff .; cargo fmt -- --check; npm run format:check",
        "python -c 'print(open(\"a.py\").read())'",
        "python -c 'import sys; sys.stdout.write(\"a\")'",
    ],
)
def test_no_edit(script):
    assert intended_changes(bash(script)) == []


@pytest.mark.parametrize(
    ("script", "diff"),
    [
        ("sed -i '' -e 's/a/b/g' -e 's|c/d|e|' f", "-a\n+b\n@@\n-c/d\n+e"),
        (r"sed -i.bak -E 's/^f\(x\.y\)$/g(x)/' f", "-f(x.y)\n+g(x)"),
        ("sed -i .bak '/import os/d' f", "-import os"),
        ("sed --in-place '3a import re' f", "+import re"),
        ("sed -i 3,5d f", "$ sed -i 3,5d f"),
        (r"perl -0pi -e 's/a\n\Qb\E/c/s' f", "-a\n-b\n+c"),
        ("perl -i -pe 's{a/b}{c}g' f", "-a/b\n+c"),
        ("go get example.com/a@v2", "+example.com/a@v2"),
        ("npm i -D a b && npm rm c", "+a\n+b\n@@\n-c"),
        ("uv add --group dev pytest", "+pytest"),
        ("python -m pip uninstall -y six", "-six"),
        ("cargo add serde -F derive", "+serde"),
        ("echo a >> f.go && gofmt -w f.go", "+a"),
        ("awk '\n+1' a > f.py", "$ awk ' +1' a"),
        ("""node -e "require('fs').writeFileSync('f', 'a')" """, "+a"),
        (
            """node -e "const p='f'; let s=fs.readFileSync(p); fs.writeFileSync(p, s.replace('a','b'))" """,
            "-a\n+b",
        ),
        ("git apply -R <<E\n--- a/f\n+++ b/f\n@@ -1 +1 @@ def f():\n-a\n+b\nE", "@@ def f():\n+a\n-b"),
    ],
)
def test_diffs(script, diff):
    assert [change.diff for change in intended_changes(bash(script))] == [diff]


@pytest.mark.parametrize(
    ("script", "output", "expected"),
    [
        ("sed -i '' s/a/b/ a.py; ls", 'sed: 1: "a.py": command a expects \\ followed by text', ""),
        ("echo a > x/a.py; echo b > b.py; ls", "(eval):1: no such file or directory: x/a.py", "write b.py"),
        ("rm a.py src/*.js && rm b.py; ls", "(eval):1: no matches found: src/*.js", ""),
        ("cd x && rm a.py; ls", "(eval):cd:1: no such file or directory: x", ""),
        ("black . ; ls", "zsh: command not found: black", ""),
        ("npm i nope; ls", "npm error code E404", ""),
        ("git stash; ls", "No local changes to save", ""),
        ("ruff check --fix", "Found 2 errors (1 fixed, 1 remaining).", "format ."),
        ("git stash pop", "CONFLICT (content): Merge conflict in a.py", "unstash ."),
    ],
)
def test_after_an_error(script, output, expected):
    assert brief(changes_of(bash(script), ToolResult(output, 1))) == expected


@pytest.mark.parametrize(
    ("script", "output", "code", "expected"),
    [
        ("git add . && git commit -m x", "[main (root-commit) 1a2b3c4] x", 0, True),
        ("git commit -m x && git push", "[main 1a2b3c4] x\nfatal: no remote", 128, True),
        ("git -c user.name=a commit -qm x", "", None, True),
        ("git commit -qm x && pytest", "1 failed", 1, True),
        ("pytest && git commit -qm x", "1 failed", 1, False),
        ("git commit -m x | tail", "nothing to commit, working tree clean", 0, False),
        ("git commit -m x", "the hook failed", 1, False),
        ("git commit --dry-run; git log --grep commit", "", 0, False),
    ],
)
def test_commits(script, output, code, expected):
    assert commits(bash(script), ToolResult(output, code)) is expected


PROGRAMS = [
    *("sed -i", "sed", "perl -pi -e", "python -c", "python", "node -e", "patch", "apply_patch", "cd", ""),
    *("git", "git stash", "git checkout", "git apply", "cp", "mv", "rm", "tee", "echo", "printf", "cat"),
    *("npm add", "dotnet add", "uv run", "find -exec", "mise exec", "ruff", "make"),
]
PIECES = [
    *" ;|'\"\\\n\0\ud800/-.${}()>",
    *("", " ''", " --", " -C", " -t", " -e", " a.py", " s/a/b/", "%s", " <<E\n", "\nE\n", " && "),
    *("*** Update File: ", "--- a\n+++ b\n@@", "open('a','w')", ".write(", "writeFileSync("),
]
OUTPUTS = ["", "sed: x", '  File "<stdin>", line 0, in <module>', '  File "<string>", line 1, in <module>']
COMMANDS = st.tuples(st.sampled_from(PROGRAMS), st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
VALUES = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner), max_leaves=4)
FIELDS = st.dictionaries(st.sampled_from(["file_path", "old_string", "new_string", "edits", "input"]), VALUES)


@given(st.lists(COMMANDS.map(" ".join), max_size=8).map("\n".join), st.sampled_from(OUTPUTS), st.booleans())
def test_any_script_gives_well_formed_changes(script, output, failed):
    invocation, result = bash(script), ToolResult(output, failed=failed)
    commits(invocation, result)
    for changes in intended_changes(invocation), changes_of(invocation, result):
        assert len({change.file for change in changes}) == len(changes)
        assert all(line[:1] in "+- @$" for change in changes for line in change.diff.split("\n"))


@given(st.sampled_from(["Edit", "Write", "NotebookEdit", "apply_patch"]), FIELDS | st.text(), st.text())
def test_any_arguments_are_taken(tool, arguments, output):
    changes_of(read_call(tool, arguments, ""), ToolResult(output))


@pytest.mark.parametrize(
    "source",
    [
        "s = 'a'\n" + "s = s + s\n" * 100,
        "s = 'aa'\n" + "s = s.replace('a', s)\n" * 100,
        "s = ['a']\n" + "s = [s, s]\n" * 100,
        "def f():\n  f()\n  f()\nf()\n",
        "s = " + "(" * 5_000,
        "s = " + "1 + " * 50_000 + "1\n",
        "s = [1, 2, 3]\n"
        + "".join(" " * depth + "for a in s:\n" for depth in range(50))
        + " " * 50
        + "pass\n",
    ],
    ids=["sum", "replace", "lists", "recursion", "brackets", "depth", "loops"],
)
def test_a_script_that_explodes_is_given_up(source):
    changes = intended_changes(bash(f"python <<E\n{source}open('a', 'w').write(s)\nE"))
    assert sum(len(change.diff) for change in changes) < 1_000
