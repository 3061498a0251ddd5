"""The files and logs of shop-api, a project that does not exist."""

import hashlib
import json

FOLDER = "/home/dev/shop-api"
SYSTEM_PROMPT = f"""You are a coding agent working in the user's repository.

Read before you edit. Keep each change small, and run the tests after it. Say what you did in a
sentence or two, and say so plainly when something did not work.

Working directory: {FOLDER}"""
PROJECT_RULES = """<system-reminder>
Project instructions: Python 3.12, pytest, no new dependencies. Queries go through src/db.py.
</system-reminder>"""

USER_PY = '''"""Loading users, and what they are allowed to do."""

from .db import query
from .models import Permission, User


def user_lookup(user_id: int) -> User:
    user = query(User).get(user_id)
    user.permissions = load_permissions(user)
    return user


def load_permissions(user: User) -> list[Permission]:
    return [query(Permission).get(grant.permission_id) for grant in user.grants]
'''
SESSION_PY = '''"""Signing in and out."""

from .tokens import issue, verify
from .user import user_lookup

LOGIN_TIMEOUT_SECONDS = 2


def login(user_id: int, password: str) -> str:
    user = user_lookup(user_id)
    if not verify(password, user.password_hash):
        raise PermissionError("wrong password")
    return issue(user, scopes=[permission.name for permission in user.permissions])
'''
_THINGS = "cart order invoice coupon address refund shipment review wishlist payment".split()  # noqa: SIM905
_VERBS = ("create", "load", "update", "cancel", "export", "archive")


def tool(name: str, description: str, *arguments: str) -> dict[str, object]:
    schema = {"type": "object", "properties": {each: {"type": "string"} for each in arguments}}
    return {"name": name, "description": description, "input_schema": schema}


TOOLS = [
    tool("Read", "Read a file, with line numbers.", "file_path"),
    tool("Edit", "Replace one piece of a file with another.", "file_path", "old_string", "new_string"),
    tool("Bash", "Run a shell command in the project's folder.", "command"),
    tool("Grep", "Search the project for a regular expression.", "pattern"),
]


def numbered(source: str) -> str:
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(source.splitlines(), 1))


def models_py() -> str:
    fields = "    id: int\n    user_id: int\n    created_at: datetime\n    total_cents: int = 0\n"
    methods = "".join(
        f"\n    def {verb}(self) -> None:\n        audit({verb!r}, self.id)\n" for verb in _VERBS
    )
    return "\n\n".join(f"@table\nclass {thing.title()}:\n{fields}{methods}" for thing in _THINGS)


def lock_file() -> str:
    names = [f"{thing}-{verb}" for thing in _THINGS for verb in _VERBS]
    packages = {
        f"node_modules/@shop/{name}": {
            "version": f"{len(name) % 7}.{index % 13}.0",
            "integrity": "sha256-" + hashlib.sha256(name.encode()).hexdigest(),
        }
        for index, name in enumerate(names)
    }
    return json.dumps({"name": "shop-api", "lockfileVersion": 3, "packages": packages}, indent=2)


def test_log(failures: dict[str, str]) -> str:
    """pytest's output. `failures` has the error of each test that fails."""
    tests = [f"tests/test_{thing}.py::test_{verb}" for thing in _THINGS for verb in _VERBS]
    tests.append("tests/test_auth.py::test_login")
    lines = [f"{test} {'FAILED' if test in failures else 'PASSED'}" for test in tests]
    if not failures:
        return "\n".join([*lines, f"===== {len(tests)} passed in 1.9s ====="])
    lines += ["", "===== FAILURES ====="]
    for test, error in failures.items():
        lines += [
            f"_____ {test.rpartition(':')[2]} _____",
            "src/auth/session.py:10: in login",
            f"E   {error}",
        ]
    summary = f"===== {len(failures)} failed, {len(tests) - len(failures)} passed in 4.2s ====="
    return "\n".join(["Exit code 1", *lines, summary])


def grep_hits() -> str:
    return "\n".join(
        f"src/{thing}/views.py:{17 * (index + 1)}:    require(user.permissions, '{thing}.{verb}')"
        for thing in _THINGS
        for index, verb in enumerate(_VERBS)
    )
