"""Each earlier release's store opens whole. releases/write.py adds the current one."""

import gzip
import json
from pathlib import Path

import pytest

from anna_tui import paths
from anna_tui.config import Briefs, Config
from anna_tui.service.workspace import open_workspace
from tests.support.commands import anna_json
from tests.support.proxy import proxy_for
from tests.support.strictness import prompt_of

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.db.gz"))
# A block's share of the total, and the default budget, are worked out when asked for, and may be refined.
FROM_ESTIMATES = {"tokens", "original_tokens", "staleness", "why", "budget"}


@pytest.fixture(params=RELEASES, ids=lambda file: file.name)
def kept(request):
    paths.store_file().parent.mkdir(parents=True)
    paths.store_file().write_bytes(gzip.decompress(request.param.read_bytes()))
    return json.loads(Path(str(request.param).replace(".db.gz", ".json")).read_text())


def test_it_answers_as_it_did(kept):
    for question, before in kept["answers"].items():
        now = anna_json(*question.split())
        for old, new in zip(before, now, strict=True):
            stored = old.keys() - FROM_ESTIMATES
            assert {name: new[name] for name in stored} == {name: old[name] for name in stored}
            assert old.keys() <= new.keys()
            assert new.get("tokens", 0) == pytest.approx(old.get("tokens", 0), abs=2)


def test_its_sessions_gain_what_later_releases_work_out(kept):
    [breakage] = anna_json("broke", "--session", "monday")
    assert (breakage["verdict"], breakage["suspects"][0]["file"]) == ("broke", "cart.py")


async def test_its_rewrites_are_replayed_as_they_were_sent(kept, provider):
    request, config = kept["request"], Config(briefs=Briefs(start=False))  # that brief would be new
    async with open_workspace(config=config) as workspace, proxy_for(workspace, provider) as proxy:
        headers = {"x-claude-code-session-id": request["session"]}
        await proxy.post("/v1/messages", request["sent"].encode(), headers)
    received, sent = (prompt_of(json.loads(request[name])) for name in ("received", "sent"))
    assert prompt_of(provider.received[-1].body) == received != sent
