import pytest

from anna_tui.errors import AnnaError
from anna_tui.model.checks import CheckKind, Failure, Report, RunStatus
from anna_tui.tools.call import read_call
from anna_tui.tools.checks.reruns import rerun_of

FAILURE = Failure("tests/b/test_b.py::test_it", title="test_it", file="tests/b/test_b.py")


def rerun(script, runner="pytest", kind=CheckKind.TEST):
    call = read_call("Bash", {"command": script}, "/shop")
    return rerun_of(call, Report(runner, RunStatus.FAILED, kind=kind), FAILURE, "/shop", {"CARGO_TARGET_DIR"})


@pytest.mark.parametrize(
    ("script", "again"),
    [
        ("rm -rf data && pytest -q 2>&1 | tee log; git push", "pytest -q"),
        ("pip install -e . && DEBUG=1 uv run pytest tests/*.py > out", "DEBUG=1 uv run pytest tests/*.py"),
        ("source .venv/bin/activate; source deploy.sh; pytest", "source .venv/bin/activate; pytest"),
        ("export A=1; export B=$(curl x); C=2; T=tests; pytest $T", "export A=1; T=tests; pytest $T"),
        ("bash -lc 'export A=1; make clean; pytest -x'", "export A=1; pytest -x"),
        ("if pytest -k 'a and `b`'; then git push; fi", "pytest -k 'a and `b`'"),
        ("pytest tests/a; pytest tests/b; npm test", "pytest tests/b"),
        ("CARGO_TARGET_DIR=/shared cargo test", "cargo test"),
    ],
)
def test_only_the_check_and_its_variables_run_again(script, again):
    assert rerun(script).script == again


@pytest.mark.parametrize(
    ("script", "folder"),
    [("cd api && pytest", "/shop/api"), ("cd api && uv run --directory v2 pytest", "/shop/api")],
)
def test_it_starts_where_it_did(script, folder):
    assert rerun(script).folder == folder


def test_a_static_check_is_told_from_its_neighbours():
    assert rerun("ruff check . && mypy src && pytest", "mypy", CheckKind.TYPES).script == "mypy src"


def test_the_test_is_chosen_alone_only_where_nothing_else_chooses():
    assert [rerun(each).alone for each in ("pytest", "pytest -k it", "make test")] == [
        "pytest -k test_it",
        "",
        "",
    ]


@pytest.mark.parametrize(
    "script",
    [
        "pytest $(./deploy.sh)",
        'pytest "`./deploy.sh`"',
        "sudo pytest",
        "docker compose run web pytest",
        "ls | xargs pytest",
        "TOKEN=[REDACTED token] pytest",
        "echo done",
    ],
)
def test_what_would_run_more_or_elsewhere_is_refused(script):
    with pytest.raises(AnnaError):
        rerun(script)
