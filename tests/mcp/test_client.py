"""The official client, against the program that `anna run` gives an agent."""

import os
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from anna_tui.launch.integration import mcp_server, private_socket
from anna_tui.mcp.server import answering
from tests.support.work import Work

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
async def breakage(workspace, home, project):
    work = Work(home, root=project)
    work.break_total()
    await work.store(workspace)


@pytest.fixture
def listener(tmp_path_factory):
    with private_socket(tmp_path_factory.mktemp("run") / "mcp") as listener:
        yield listener


@asynccontextmanager
async def agent(listener, folder, **variables):
    server = mcp_server(listener.getsockname(), os.environ)
    process = StdioServerParameters(
        command=server.command, args=server.arguments, env=os.environ | variables, cwd=folder
    )
    async with Client(process, read_timeout_seconds=120) as client:
        yield client


async def what_broke(client):
    result = await client.call_tool("what_broke", {})
    assert not result.is_error, result.content
    return result.content[0].text


async def test_the_runs_server_answers_for_the_agents_folder(workspace, listener, project, tmp_path):
    empty_store = {"ANNA_HOME": str(tmp_path / "other")}  # so that `anna mcp` could not know the answer
    async with answering(workspace, listener):
        async with agent(listener, project, **empty_store) as client:
            assert "test_total" in await what_broke(client)
        async with agent(listener, tmp_path, **empty_store) as client:
            assert "test_total" not in await what_broke(client)


async def test_an_agent_that_outlives_the_run_gets_the_same_answer(workspace, listener, project):
    async with AsyncExitStack() as run:
        await run.enter_async_context(answering(workspace, listener))
        async with agent(listener, project) as client:
            during = await what_broke(client)
            await run.aclose()
            assert await what_broke(client) == during
    assert "test_total" in during
