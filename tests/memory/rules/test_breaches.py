"""A rule goes by what a call does, and not by its text."""

import json

import pytest

from anna_tui.memory.rules.breaches import breach_by, lifts_rule
from anna_tui.memory.rules.globs import covers
from anna_tui.model.decisions import Enforcement
from anna_tui.service.enforcement.files import DiskFiles
from anna_tui.tools.call import read_call

PROTECTED = Enforcement(protect=("calc.py", "db/migrations/", "*.lock", "go.mod", "/dist/keep.js", ".env*"))
FILES = (
    "calc.py other.py .env db/migrations/001.sql db/seed.sql web/yarn.lock dist/keep.js docs/a.md"
    " docs/node_modules/x/yarn.lock"
)
MESSAGE = "git commit -m \"$(cat <<'EOF'\nDon't (ever) `rm calc.py`\nsed -i s/a/b/ calc.py\nEOF\n)\""


@pytest.fixture
def judge(project):
    for name in FILES.split():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    (project / "link.py").symlink_to("calc.py")
    files = DiskFiles([str(project), str(project / ".worktrees/fix")])

    def subject(arguments, enforcement=PROTECTED, tool="Bash"):
        given = {"command": arguments} if tool == "Bash" else arguments
        breach = breach_by(read_call(tool, given, str(project)), enforcement, files)
        return breach and breach.subject

    return subject


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("sed -i s/a/b/ calc.py", "calc.py"),
        ("sed -i s/a/b/ *.py", "calc.py"),
        ("sed -i s/a/b/ {other,calc}.py", "calc.py"),
        ("sed -i s/a/b/ link.py", "calc.py"),
        ("F=calc.py; perl -pi -e s/a/b/ $F", "calc.py"),
        ('for f in db/*/*.sql; do sed -i s/a/b/ "$f"; done', "db/migrations/001.sql"),
        ("cd db && echo x > migrations/002.sql", "db/migrations/002.sql"),
        ("make report > db/migrations/run.log", "db/migrations/run.log"),
        ("echo x | sudo tee -a ~/shop/calc.py", "calc.py"),
        ("bash -c 'rm calc.py'", "calc.py"),
        ("echo $(rm calc.py)", "calc.py"),
        ("python -c \"open('calc.py', 'w').write('')\"", "calc.py"),
        ("make 2> calc.py", "calc.py"),
        ("make >/dev/null 2>>calc.py", "calc.py"),
        ("(make; make test) 2> calc.py", "calc.py"),
        ("env -C docs make 2> calc.py", "calc.py"),
        ("for f in calc.py; do make 2> $f; done", "calc.py"),
        ("bash -c 'cd docs; make' > calc.py", "calc.py"),
        ("install -m 644 other.py calc.py", "calc.py"),
        ("sudo install -Dm644 -t db/migrations 2.sql", "db/migrations/2.sql"),
        ("install -d db/migrations/old", "db/migrations/old"),
        ("cp other.py calc.py", "calc.py"),
        ("mv calc.py old.py", "calc.py"),
        ("git mv db data", "db/migrations/001.sql"),
        ("git checkout HEAD~1 -- calc.py", "calc.py"),
        ("rm -rf db", "db/migrations/001.sql"),
        ("git rm -r db", "db/migrations/001.sql"),
        ("trash db", "db/migrations/001.sql"),
        ("rm -r web", "web/yarn.lock"),
        ("rm -rf dist", "dist/keep.js"),
        ("rm .e*", ".env"),
        ("truncate -s 0 calc.py", "calc.py"),
        ("curl -so calc.py localhost", "calc.py"),
        ("ruff format calc.py", "calc.py"),
        ("go mod tidy", "go.mod"),
        ("touch .worktrees/fix/db/migrations/2.sql", "db/migrations/2.sql"),
    ],
)
def test_a_change_to_a_protected_file_is_found(judge, command, file):
    assert judge(command) == file


@pytest.mark.parametrize("script", ["make {} calc.py", "exec {} calc.py", "sh -c 'make' {} 'calc.py' 2>&1"])
@pytest.mark.parametrize(
    "operator",
    [">&", "1>&", "&>", "&>>", ">|", "2>|", "3>>", "10>", "{fd}>", "<>", "1<>", ">>&", ">!", "&>|"],
)
def test_every_redirection_that_writes_a_protected_file_is_found(judge, script, operator):
    assert judge(script.format(operator)) == "calc.py"


@pytest.mark.parametrize(
    "command",
    [
        "cat >&2 calc.py; cat 2>&1 calc.py; cat <&3 calc.py; cat < calc.py",
        "cat calc.py; sed -n 1,5p calc.py; grep -r x db/migrations",
        "cp calc.py copy.py; echo 'sed -i s/a/b/ calc.py' > plan.txt",
        "sed s/a/b/ calc.py > new.py",
        "python calc.py 2> errors.txt; python calc.py 2>&1",
        "install -m 755 calc.py copy.py; pip install other.py calc.py; make install calc.py",
        "git add calc.py; git diff -- calc.py; git rm --cached calc.py; git restore --staged calc.py",
        MESSAGE,
        "python calc.py; pytest calc.py; ruff format --check calc.py",
        "ruff format .; git stash",
        "rm -rf docs docs/node_modules db/migrations/__pycache__",
        "rm db/seed.sql; mv notes db",
        "cd /tmp && rm calc.py",
        'cd "$(mktemp -d)" && echo 1 > calc.py; rm $SOMEWHERE/calc.py',
        "go mod tidy -diff",
        "rm -f db/*.sql web; rm d*; rmdir db; git rm db",
        "rm 'a\0b' 'c\0*' '[' '\ud800'",
    ],
)
def test_reading_and_naming_a_protected_file_are_allowed(judge, command):
    assert judge(command) is None


def test_the_agents_own_tools(judge, project):
    file = {"file_path": str(project / "calc.py")}
    patch = "*** Begin Patch\n*** Update File: other.py\n*** Move to: calc.py\n*** End Patch"
    assert judge(file | {"old_string": "a", "new_string": "b"}, tool="Edit") == "calc.py"
    assert judge(file | {"content": ""}, tool="Write") == "calc.py"
    assert judge(patch, tool="apply_patch") == "calc.py"
    assert judge(f"await tools.apply_patch({json.dumps(patch)})", tool="exec") == "calc.py"
    assert judge(file, tool="Read") is None
    assert judge({"file_path": "notes.md", "content": "rm calc.py"}, tool="Write") is None


def test_pip_leaves_the_requirements_alone_and_a_file_outside_needs_its_whole_path(judge, home):
    assert judge("pip install six", Enforcement(protect=("requirements.txt",))) is None
    assert judge("npm install --no-save left-pad", Enforcement(protect=("package.json",))) is None
    assert judge("echo x >> ~/.zshrc", Enforcement(protect=(".zshrc",))) is None
    assert judge("echo x >> $HOME/.zshrc", Enforcement(protect=(f"{home}/.zshrc",))) == f"{home}/.zshrc"


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("calc.py", "src/calc.py", "test_calc.py"),
        ("./calc.py", "calc.py", "src/calc.py"),
        ("migrations/", "app/migrations/a/1.sql", "migrations.md"),
        ("src/*.py", "src/a.py", "src/deep/a.py"),
        ("src/**/*.py", "src/deep/a.py", "lib/src/a.py"),
        ("app/[id].tsx", "app/[id].tsx", "app/x.tsx"),
        ("*", "a/b", "/tmp/b"),
    ],
)
def test_globs(glob, inside, outside):
    assert covers(glob, inside) and not covers(glob, outside)


@pytest.mark.parametrize(
    ("pattern", "refused", "allowed"),
    [
        ("rm", "true && rm -f junk.txt", "echo rm x; git rm x; pnpm rm x; docker run --rm image"),
        ("rm", "find . -name x -exec /bin/rm {} +", "which rm; command -v rm; rm --help"),
        ("rm", "ls | xargs rm", MESSAGE),
        ("rm", 'echo "gone: $(rm x)"', "echo '$(rm x) `rm x`'"),
        ("rm", "trap 'rm x' EXIT", "cat <<EOF\nrm x\nEOF"),
        ("rm", "ssh box 'cd a && rm x'", "grep -rn 'rm -rf' ."),
        ("rm", "bash <<EOF\nrm x\nEOF", "# rm x\nls"),
        ("rm -rf", "rm --force -R x", "rm -f x"),
        ("sudo", "A=1 sudo bash -c 'ls'", "man sudo"),
        ("git push", "git -C api --no-pager push origin", "git --no-pager stash push; git push --dry-run"),
        ("git push --force", "git push origin main -uf", "git push --force-with-lease"),
        ("git push * main", "git push -u origin main", "git push origin fix"),
        ("git commit --no-verify", "git commit -nm x", "git commit -m --no-verify; git commit -m '-n x'"),
        ("git commit --no-verify", "git commit -nmdone", 'git commit -uno -m"done"; git commit -amtune'),
        ("git commit -uno", "git commit -uno", "git commit -uall"),
        ("git push --force", "git push -oci -f", "git push -ofast"),
        ("git stash", "git stash -m list", "git stash list; git stash show -p"),
        ("git stash list", "git stash list", "git stash"),
        ("git", "git stash list", "echo git"),
        ("pip install", "uv run python3 -m pip install six", "uv pip install six; pip list"),
        ("kubectl delete", "kubectl -n prod delete pod x", "kubectl get delete"),
        ("npm run deploy", "npm --silent run deploy", "npm run build"),
        ("npm test", "npm run test", "npm run test:unit"),
        ("./deploy.sh", "bash scripts/deploy.sh", "cat deploy.sh; bash -n deploy.sh"),
        ("rails db:drop", "docker compose exec web bundle exec rails db:drop", "rails db:migrate"),
    ],
)
def test_forbidden_commands(judge, pattern, refused, allowed):
    rule = Enforcement(forbid=(pattern,))
    assert judge(refused, rule) and judge(allowed, rule) is None


def test_an_agent_may_read_a_rule_by_anna_and_not_lift_it():
    def lifts(command):
        return lifts_rule(read_call("Bash", {"command": command}, "/shop"), "d-abcdefghi")

    assert lifts("anna withdraw d-abc") and lifts("uv run anna decide Fine --supersedes=d-abcdefghi")
    assert lifts("anna confirm d-abcdefghi --no-enforce")
    assert not lifts("anna rules d-abcdefghi; anna withdraw d-other; echo anna withdraw d-abc")
