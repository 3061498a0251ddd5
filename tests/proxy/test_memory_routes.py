import asyncio
from urllib.parse import quote

import pytest
from yarl import URL

from anna_tui.proxy.access import token
from tests.support.clients import ClaudeCode
from tests.support.commands import anna, anna_json
from tests.support.work import GOOD, TOTAL, CodexWork, Work

pytestmark = pytest.mark.slow

ROUTES = [
    "/agent-memory/file/cart.py/recent-edits",
    "/agent-memory/file/cart.py/my-edits",
    "/agent-memory/related-failures",
    "/memory/e-unknown",
]


@pytest.fixture
def get(proxy):
    async def get(path, status=200, method="GET", **headers):
        headers = {"authorization": f"Bearer {token()}"} | headers
        async with proxy.client.request(method, URL(proxy.url + path, encoded=True), headers=headers) as got:
            body = await got.json()
        assert got.status == status, body
        return body if status == 200 else body["error"]["message"]

    yield get
    assert not [each for each in proxy.provider.received if "memory" in each.path]


@pytest.fixture(autouse=True)
async def work(workspace, home, project):
    claude, codex = Work(home, root=project), CodexWork(home, "tuesday", hours=24, root=project)
    claude.break_total()
    claude.edit("docs/über uns.md", "old", "new")
    codex.ask("Mend the cart.")
    codex.mend_total()
    for each in (claude, codex):
        await each.store(workspace)


async def test_recent_edits_are_everyones_and_my_edits_one_sessions(get, project):
    async def sessions(path):
        return [edit["session_id"] for edit in await get(f"/agent-memory/file/{path}")]

    assert await sessions("cart.py/recent-edits") == ["tuesday", "monday"]
    assert await sessions("cart.py/recent-edits?limit=1&session=monday") == ["tuesday"]
    assert await sessions(f"{quote(str(project / 'cart.py'), '')}/recent-edits") == ["tuesday", "monday"]
    assert await sessions("cart.py/my-edits") == ["tuesday"]
    assert await sessions("cart.py/my-edits?session=mon") == ["monday"]
    assert await sessions("cart.py/my-edits?agent=claude") == ["monday"]
    for spelling in (quote("docs/über uns.md"), quote("docs/über uns.md", ""), "docs"):
        assert await sessions(f"{spelling}/recent-edits") == ["monday"]
    assert await sessions("untouched.py/recent-edits") == []


async def test_related_failures_go_by_file_and_by_text(get):
    for query in ("", "?file=cart.py", "?file=tests", "?text=test_total", "?text=assert+7&file=cart.py"):
        [failure] = await get(f"/agent-memory/related-failures{query}")
        assert (failure["tests"], failure["status"]) == ([TOTAL], "reverted")
    for query in ("?file=cart", "?file=other.py", "?text=timeout"):
        assert await get(f"/agent-memory/related-failures{query}") == []


async def test_any_record_is_found_by_its_id(get):
    [failure] = await get("/agent-memory/related-failures")
    breakage = await get(f"/memory/{failure['id']}")
    assert (breakage["record"], breakage["request"]) == ("breakage", "Speed up the cart.")
    edit = await get(f"/memory/{failure['suspects'][0]['edit_id']}")
    assert (edit["record"], edit["outcome"]) == ("edit", "broke")
    block = await get(f"/memory/{edit['block_id']}")
    assert (block["record"], block["tool"]) == ("block", "Edit") and GOOD in block["text"]
    rule = await asyncio.to_thread(anna_json, "decide", "Never edit migrations/")
    decision = await get(f"/memory/{rule['id']}")
    assert (decision["record"], decision["text"]) == ("decision", "Never edit migrations/")
    for command, kind, field in (("tests", "run", -1), ("task", "task", "task")):
        record = (await asyncio.to_thread(anna_json, command, "monday"))[field]
        assert await get(f"/memory/{record['id']}") == {"record": kind} | record


async def test_what_has_just_passed_through_is_there(get, proxy):
    client = ClaudeCode(proxy)
    [call] = await client.work("Only just seen.")
    assert (await get(f"/memory/{(await client.result_block(call)).id}"))["text"] == "Only just seen."


async def test_a_named_project_shows_nothing_of_another(get, home):
    [failure] = await get("/agent-memory/related-failures")
    (home / "blog").mkdir()
    scope = f"?project={quote(str(home / 'blog'))}"
    assert await get(f"/agent-memory/related-failures{scope}") == []
    assert await get(f"/agent-memory/file/cart.py/recent-edits{scope}") == []
    assert "in this project" in await get(f"/memory/{failure['id']}{scope}", 404)


async def test_every_route_needs_the_token_and_refuses_web_pages(get):
    for route in (*ROUTES, "/memory", "/agent-memory/typo"):
        for wrong in ("", "Bearer", "Bearer wrong", "Bearer é", f"Basic {token()}", f"Bearer {token()[:-1]}"):
            assert "anna token" in await get(route, 401, authorization=wrong)
        await get(route, 403, origin="http://page.invalid")
        await get(route, 403, host="page.invalid")


async def test_nobody_gets_in_before_there_is_a_token(proxy):
    async with proxy.client.get(proxy.url + ROUTES[0], headers={"authorization": "Bearer "}) as response:
        assert response.status == 401


async def test_the_token_is_private_lasts_and_can_be_renewed(get, workspace):
    first, again = await asyncio.gather(*(asyncio.to_thread(anna, "token") for _ in range(2)))
    assert first == again and len(first) > 40
    await get(ROUTES[0], authorization=f"Bearer {first.strip()}")
    renewed = await asyncio.to_thread(anna, "token", "--renew")
    await get(ROUTES[0], 401, authorization=f"Bearer {first.strip()}")
    await get(ROUTES[0], authorization=f"Bearer {renewed.strip()}")
    [file] = workspace.database.path.parent.glob("*token*")
    assert file.stat().st_mode & 0o777 == 0o600


async def test_a_damaged_store_gets_503(get, home, workspace):
    store = workspace.database.path
    store.parent.rename(home / "as it was")
    store.parent.mkdir()
    store.write_text("This is no database. " * 100)
    assert "Cannot use the store" in await get(ROUTES[0], 503)


async def test_bad_arguments_get_a_clear_4xx(get):
    edits = ROUTES[0]
    for path, status, words in [
        (f"{edits}?limit=0", 400, ">= 1"),
        (f"{edits}?limit=many", 400, "limit"),
        (f"{edits}?limt=3", 400, "unknown field `limt`"),
        (f"{edits}?session=friday", 400, "no session friday"),
        (f"{edits}?agent=nobody", 400, "These have"),
        (f"{edits}?project=/no/where%00", 400, "not a folder"),
        (f"{edits}?project={'x' * 1_000}", 400, "not a folder"),
        ("/agent-memory/file/..%2F..%2Fother/recent-edits", 400, "not in the project"),
        ("/agent-memory/file//recent-edits", 404, "The routes are"),
        ("/agent-memory/failures", 404, "The routes are"),
        ("/v1/agent-memory/related-failures", 404, "The routes are"),
        ("/memory/", 404, "The routes are"),
        ("/memory/%00%FF'%20OR%201", 404, "no record"),
    ]:
        assert words in await get(path, status)
    assert "Use GET" in await get(edits, 405, "POST")
