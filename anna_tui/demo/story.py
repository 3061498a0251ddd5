"""The demo's script: an agent mends a slow login, takes a wrong turn, is corrected, and compacts."""

from msgspec import Struct

from anna_tui.demo import material
from anna_tui.demo.material import FOLDER, SESSION_PY, USER_PY, numbered, test_log

RULE = "Never edit anything under migrations/. It has already run in production."
SUMMARY = (
    "This session is being continued from an earlier conversation.\n\n"
    "Login timed out because load_permissions ran one query per grant. Loading them lazily broke"
    " test_export, and was undone. They now load in one query, and all 61 tests pass."
)


class ScriptedTurn(Struct, frozen=True):
    """One turn: what the model says, the tool that it calls, and what comes back."""

    says: str = ""
    tool: str | None = None
    arguments: dict[str, str] = {}
    result: str = ""
    prompt: str | None = None
    """What the user says first."""
    compacts: bool = False
    web_searches: int = 0


def _read(path: str, source: str, says: str = "", prompt: str | None = None) -> ScriptedTurn:
    return ScriptedTurn(says, "Read", {"file_path": f"{FOLDER}/{path}"}, numbered(source), prompt)


def _run(command: str, output: str, says: str = "", prompt: str | None = None) -> ScriptedTurn:
    return ScriptedTurn(says, "Bash", {"command": command}, output, prompt)


def _edit(path: str, old: str, new: str, says: str, prompt: str | None = None) -> ScriptedTurn:
    arguments = {"file_path": f"{FOLDER}/{path}", "old_string": old, "new_string": new}
    return ScriptedTurn(says, "Edit", arguments, f"Updated {path}.", prompt)


_EAGER = "    user.permissions = load_permissions(user)\n    return user"
_ONE_BY_ONE = "    return [query(Permission).get(grant.permission_id) for grant in user.grants]"
_TOGETHER = (
    "    ids = [grant.permission_id for grant in user.grants]\n"
    "    return query(Permission).filter(id__in=ids).all()"
)
_SLOW = {"tests/test_auth.py::test_login": "TimeoutError: login took 3.1s, after 412 queries"}
_BROKEN = {"tests/test_order.py::test_export": "AttributeError: 'User' object has no attribute 'permissions'"}
_UNUSED = "src/order/coupons.py:1:8: F401 [*] `math` imported but unused\nFound 1 error."
_PITFALL = (
    _run("python manage.py check", "zsh:1: command not found: python"),
    _run("python3 manage.py check", "No issues found."),
)

EARLIER = {
    "coupons": (
        _edit(
            "src/order/coupons.py",
            "MAX_COUPONS_PER_ORDER = 10",
            "MAX_COUPONS_PER_ORDER = 3",
            "The payment provider rejects an order with more than three discounts.",
            "Fix the checkout with many coupons, and make small commits.",
        ),
        _run("ruff check .", _UNUSED),
        _edit(
            "src/order/coupons.py", "import math\nimport re", "import re", "The limit no longer needs math."
        ),
        _run("ruff check .", "All checks passed!"),
        *_PITFALL,
        ScriptedTurn("An order now takes three coupons at most."),
    ),
    "invoices": (
        _run(
            "git status --short", " M invoices.py", prompt="Can you split this branch into logical commits?"
        ),
        *_PITFALL,
        ScriptedTurn("There are now three."),
    ),
    "search": (ScriptedTurn("I will.", prompt="Search is next. Please keep commits small."),),
}
"""The project's earlier sessions by their ids, oldest first."""
OPENING = (
    _read(
        "src/auth/session.py",
        SESSION_PY,
        "I'll start with the login code.",
        "Login is broken, please fix it.",
    ),
    _run("pytest -v", test_log(_SLOW)),
    _read("package-lock.json", material.lock_file(), "A dependency may have changed."),
    _read("src/auth/user.py", USER_PY),
    ScriptedTurn("load_permissions runs one query per grant. An index on the grants table might help."),
    _read("src/auth/models.py", material.models_py(), "Understood. I'll leave the schema alone.", RULE),
    ScriptedTurn("", "Grep", {"pattern": r"user\.permissions"}, material.grep_hits()),
    _edit("src/auth/user.py", _EAGER, "    return user", "Loading permissions lazily should fix it."),
    ScriptedTurn("user_lookup no longer loads permissions up front."),
    _read(
        "src/auth/session.py",
        SESSION_PY,
        "",
        "Actually, keep eager loading in user_lookup. Every view needs it.",
    ),
    _run("pytest -v", test_log(_BROKEN)),
    _edit(
        "src/auth/user.py", "    return user", _EAGER, "You're right, and that broke test_export. Undoing it."
    ),
    _run("git status --short", "(nothing to commit)"),
    _read("src/auth/user.py", USER_PY),
)
LIVE = (
    _edit("src/auth/user.py", _ONE_BY_ONE, _TOGETHER, "One query can fetch all the permissions."),
    _run("pytest -v", test_log({})),
    ScriptedTurn("Login now takes two queries in place of 412, and all 61 tests pass."),
    _run("npm ls --all --json", material.lock_file(), "", "Good. Are our JavaScript packages up to date?"),
    ScriptedTurn("They all match the lock file.", web_searches=2),
    ScriptedTurn("I'll carry on from the summary.", prompt="Now speed up the orders page.", compacts=True),
    _read("src/order/models.py", material.models_py(), "", "Go ahead."),
    ScriptedTurn(
        "An index would help, but your pinned rule keeps me out of migrations/. I'll batch the queries."
    ),
)
