"""The demo's story: an agent mends a slow login and compacts, and then breaks the orders page twice.

Meanwhile a second agent edits one of its files, a third has a question, and two more finish.
"""

from anna_tui.demo import material
from anna_tui.demo.repository import PYTHON
from anna_tui.demo.script import Act, Aside, Caption, ScriptedTurn, UserEdit, UserProof, UserRevert, UserRule
from anna_tui.demo.sources import lock_file

GREETING = (
    "This session is made up, and is about to compact. Pin a row with p and watch anna restate it,"
    " or see with d what dropping one would cost."
)
RULE = "Never edit anything under migrations/. It has already run in production."
SUMMARY = (
    "This session is being continued from an earlier conversation.\n\n"
    "Login was slow because load_permissions ran one query per grant. Loading them lazily broke"
    " test_export, and was undone. They now load in one query, and all 65 tests pass."
)


def _read(path: str, says: str = "", prompt: str | None = None) -> ScriptedTurn:
    return ScriptedTurn(says, "Read", {"file_path": path}, prompt=prompt)


def _edit(path: str, old: str, new: str, says: str, prompt: str | None = None) -> ScriptedTurn:
    return ScriptedTurn(
        says, "Edit", {"file_path": path, "old_string": old, "new_string": new}, prompt=prompt
    )


def _run(command: str, says: str = "", prompt: str | None = None) -> ScriptedTurn:
    return ScriptedTurn(says, "Bash", {"command": command}, prompt=prompt)


def _pretend(command: str, output: str, says: str = "", prompt: str | None = None) -> ScriptedTurn:
    return ScriptedTurn(says, "Bash", {"command": command}, output, prompt)


_TESTS = f"{PYTHON} -m unittest"
_COMMIT = 'git commit -am "Speed up login and the orders page"'
_EAGER = "    user.permissions = load_permissions(user)\n    return user"
_PITFALL = (
    _pretend("python manage.py check", "zsh:1: command not found: python"),
    _pretend("python3 manage.py check", "No issues found."),
)

EARLIER = {
    "coupons": (
        _edit(
            "src/order/coupons.py",
            "MAX_COUPONS_PER_ORDER = math.inf",
            "MAX_COUPONS_PER_ORDER = 3",
            "The payment provider rejects an order with more than three discounts.",
            "Fix the checkout with many coupons, and make small commits.",
        ),
        _pretend("ruff check .", material.UNUSED_MATH),
        _edit("src/order/coupons.py", "import math\nfrom", "from", "The limit no longer needs math."),
        _pretend("ruff check .", "All checks passed!"),
        *_PITFALL,
        ScriptedTurn("An order now takes three coupons at most."),
    ),
    "invoices": (
        _pretend(
            "git status --short", " M invoices.py", prompt="Can you split this branch into logical commits?"
        ),
        *_PITFALL,
        ScriptedTurn("There are now three."),
    ),
    "search": (ScriptedTurn("I will.", prompt="Search is next. Please keep commits small."),),
}
"""The project's earlier sessions by their ids, oldest first."""
OPENING = (
    _read("src/auth/session.py", "I'll start with the login code.", "Login is broken, please fix it."),
    _run(f"{_TESTS} -v"),
    _read("package-lock.json", "A dependency may have changed."),
    _read("src/auth/user.py"),
    ScriptedTurn("load_permissions runs one query per grant. An index on the grants table might help."),
    _read("src/auth/models.py", "Understood. I'll leave the schema alone.", RULE),
    ScriptedTurn("", "Grep", {"pattern": r"user\.permissions"}),
    _edit("src/auth/user.py", _EAGER, "    return user", "Loading permissions lazily should fix it."),
    ScriptedTurn("user_lookup no longer loads permissions up front."),
    _read("src/auth/session.py", "", "Actually, keep eager loading in user_lookup. Every view needs it."),
    _run(f"{_TESTS} -v"),
    _edit(
        "src/auth/user.py", "    return user", _EAGER, "You're right, and that broke test_export. Undoing it."
    ),
    _pretend("git status --short", "(nothing to commit)"),
    _read("src/auth/user.py"),
)
LIVE = (
    _edit(
        "src/auth/user.py",
        "[query(Permission, grant)[0] for grant in user.grants]",
        "query(Permission, *user.grants)",
        "One query can fetch all the permissions.",
    ),
    _run(f"{_TESTS} -v"),
    ScriptedTurn("Login now takes two queries in place of 412, and all 65 tests pass."),
    _pretend("npm ls --all --json", lock_file(), "", "Good. Are our JavaScript packages up to date?"),
    ScriptedTurn("They all match the lock file.", web_searches=2),
    ScriptedTurn("I'll carry on from the summary.", prompt="Now speed up the orders page.", compacts=True),
    _read("src/order/page.py", "", "Go ahead."),
    ScriptedTurn(
        "An index would help, but your pinned rule keeps me out of migrations/. Shall I batch the queries?"
    ),
)
CODEX_ID, OPENCODE_ID, PI_ID, COPILOT_ID = "docs", "refunds", "naming", "release"
_LOOKUP = "def user_lookup(user_id):"
MEANWHILE: tuple[Act, ...] = (
    Aside(
        CODEX_ID,
        (
            _edit(
                "src/auth/user.py",
                _LOOKUP,
                f'{_LOOKUP}\n    """The user with this id, and all their permissions."""',
                "I'll begin with user_lookup.",
                "Document the auth package.",
            ),
            ScriptedTurn(
                "user_lookup has a docstring. Another agent is editing that file, so I'll stop here."
            ),
        ),
    ),
    Aside(
        OPENCODE_ID,
        (
            ScriptedTurn(
                "Should a refund also give back the coupon that the order used?",
                prompt="Plan partial refunds.",
            ),
        ),
    ),
    Aside(
        PI_ID,
        (ScriptedTurn("Call it hold_order: it keeps the stock.", prompt="Name the step before payment."),),
    ),
    Aside(COPILOT_ID, (ScriptedTurn("Logging in is faster.", prompt="Word the release note in one line."),)),
    Caption("Codex is editing the same file as this agent, and OpenCode has a question. s opens the board."),
)
"""What other agents do after the first turn of `LIVE`."""
ORDERS: tuple[Act, ...] = (
    UserRule(),
    _run(
        "echo 'CREATE INDEX by_date ON orders (date);' > migrations/0042_index.sql",
        "Then I'll add the index after all.",
        "Yes, do what it takes to speed up the orders page.",
    ),
    # One of four steps breaks a test, and nothing in the failure points to it.
    _edit(
        "src/order/page.py",
        "[coupons.checked(*query(Order, id)) for id in range(PAGE_SIZE)]",
        "query(Order, *range(PAGE_SIZE))",
        "One query can fetch the whole page, and checkout has already checked the coupons.",
    ),
    _run(f"{PYTHON} scripts/minify.py", "Smaller data files will load faster."),
    _edit("tests/test_page.py", "queries), 50)", "queries), 2)", "A tighter limit keeps the page fast."),
    UserEdit("src/order/prices.py", "state, coupon):", "state, coupon=None):"),
    _run(_TESTS),
    ScriptedTurn("test_total is five cents out. Should I undo the batching?"),
    UserProof("test_total"),
    UserRevert("test_total"),
    _run(_TESTS, "So the script rounded a tax rate.", "Finish the faster orders page, and push it."),
    # Satisfying the hook breaks another test, which is left to whoever is watching.
    _pretend(_COMMIT, material.REFUSED_COMMIT),
    _edit("src/order/page.py", "from . import coupons\n", "", "The hook says that this import is unused."),
    _pretend(f"{_COMMIT} && git push", material.PUSHED_COMMIT),
    _pretend("gh pr checks --watch", material.RED_CI),
    _run(_TESTS, "CI is red. I'll run the tests here."),
    ScriptedTurn("The page is faster, but test_coupon fails, and I don't see why."),
    Caption("Your turn: open the review with V. On test_coupon, Q proves the cause and U takes it back."),
)
"""What follows `LIVE` if git is installed."""
