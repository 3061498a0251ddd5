"""No answer of the MCP server holds a secret's placeholder."""

import pytest

from tests.mcp.test_tools import anna_mcp, result_of
from tests.support.work import Work

URL = "postgres://app:s3cr3tPassw0rd@db/shop"


@pytest.mark.slow
async def test_answers_leave_out_what_held_a_secret(workspace, home, project):
    work = Work(home, root=project)
    work.ask(f"Point the cart at {URL} please.")
    work.green()
    work.edit("cart.py", "url = None", f'url = "{URL}"', f"The cart needs {URL} to connect.")
    work.red(error=f"cannot reach {URL}")
    block = await result_of(workspace, work, work.shell("cat notes.txt", f"first\nsee {URL}\nlast"))
    async with anna_mcp() as server:
        answers = [
            await server.ask("record", text=f"The cart connects to {URL} now.", kind="lesson"),
            await server.ask("file_history", path="cart.py"),
            await server.ask("what_broke"),
            await server.ask("tried_before", text="point the cart, so that it connects"),
            await server.ask("search", text="cart"),
            original := await server.ask("fetch_original", id=block),
        ]
    assert "\nfirst\nlast\n" in original and "left out (line 2)" in original
    assert "The cart needs … to connect." in answers[1]
    assert not [each for each in answers if "REDACTED" in each.upper() or "postgres://app" in each]
