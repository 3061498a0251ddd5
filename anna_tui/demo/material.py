"""The made-up agent's prompts and tools, and the output of the programs that the demo does not run."""

SYSTEM_PROMPT = """You are a coding agent working in the user's repository.

Read before you edit. Keep each change small, and run the tests after it. Say what you did in a
sentence or two, and say so plainly when something did not work."""
PROJECT_RULES = """<system-reminder>
Project instructions: Python 3.12, unittest, no new dependencies. Queries go through src/db.py.
</system-reminder>"""

UNUSED_MATH = "src/order/coupons.py:1:8: F401 [*] `math` imported but unused\nFound 1 error."
REFUSED_COMMIT = """Exit code 1
ruff check...............................................................Failed
- hook id: ruff-check
- exit code: 1

src/order/page.py:5:15: F401 [*] `.coupons` imported but unused
Found 1 error."""
PUSHED_COMMIT = """ruff check...............................................................Passed
[faster-orders 4f2a9c1] Speed up login and the orders page
 4 files changed, 4 insertions(+), 5 deletions(-)
To example.com:shop/shop-api.git
   b81d0e7..4f2a9c1  faster-orders -> faster-orders"""
RED_CI = """Exit code 1
tests\tfail\t41s\thttps://example.com/shop/shop-api/actions/runs/7/job/2
lint\tpass\t12s\thttps://example.com/shop/shop-api/actions/runs/7/job/1"""


def _tool(name: str, description: str, *arguments: str) -> dict[str, object]:
    schema = {"type": "object", "properties": {each: {"type": "string"} for each in arguments}}
    return {"name": name, "description": description, "input_schema": schema}


TOOLS = [
    _tool("Read", "Read a file, with line numbers.", "file_path"),
    _tool("Edit", "Replace one piece of a file with another.", "file_path", "old_string", "new_string"),
    _tool("Bash", "Run a shell command in the project's folder.", "command"),
    _tool("Grep", "Search the project for a regular expression.", "pattern"),
]
