"""Each earlier release's store opens whole. releases/write.py adds the current one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from anna_tui import paths
from anna_tui.service.workspace import open_workspace
from tests.support.commands import anna_json
from tests.support.proxy import proxy_for

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.sql"))


@pytest.fixture(params=RELEASES, ids=lambda file: file.stem)
def kept(request):
    paths.store_file().parent.mkdir(parents=True)
    with closing(sqlite3.connect(paths.store_file())) as store:
        store.executescript(request.param.read_text())
    return json.loads(request.param.with_suffix(".json").read_text())


def test_it_answers_as_it_did(kept):
    for question, before in kept["answers"].items():
        now = anna_json(*question.split())
        assert [{name: new[name] for name in old} for old, new in zip(before, now, strict=True)] == before


def test_its_sessions_gain_what_later_releases_work_out(kept):
    [breakage] = anna_json("broke", "--session", "monday")
    assert (breakage["verdict"], breakage["suspects"][0]["file"]) == ("broke", "cart.py")


async def test_its_rewrites_are_replayed_as_they_were_sent(kept, provider):
    request = kept["request"]
    async with open_workspace() as workspace, proxy_for(workspace, provider) as proxy:
        headers = {"x-claude-code-session-id": request["session"]}
        await proxy.post("/v1/messages", request["sent"].encode(), headers)
    assert provider.received[-1].body == json.loads(request["received"]) != json.loads(request["sent"])
