"""Each release's store, snapshots and export open whole. releases/write.py adds the current one."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from anna_tui import paths
from anna_tui.config import Briefs, Config
from anna_tui.service.snapshots import object_store
from anna_tui.service.steps.queries import steps_of
from anna_tui.service.workspace import open_workspace
from anna_tui.snapshots.folders import root_beside
from anna_tui.store.data.tables import EXPORTED
from tests.support.commands import anna, anna_json
from tests.support.proxy import proxy_for
from tests.support.strictness import prompt_of
from tests.support.traces import dump

pytestmark = pytest.mark.slow
FOLDER = Path(__file__).with_name("releases")
# A block's share of the total, and the default budget, are worked out when asked for, and may be refined.
FROM_ESTIMATES = {"tokens", "original_tokens", "staleness", "why", "budget"}


def releases_with(suffix):
    return sorted(file.name.removesuffix(suffix) for file in FOLDER.glob(f"*{suffix}"))


def unpack(release, store):
    store.parent.mkdir(0o700, parents=True, exist_ok=True)
    store.touch(0o600)
    store.write_bytes(gzip.decompress((FOLDER / f"{release}.db.gz").read_bytes()))
    return store


@pytest.fixture(
    params=[file.name for each in ("*.db.gz", "*.export.*") for file in sorted(FOLDER.glob(each))]
)
def kept(request):
    """What a release answered, once its store is in place or its export is restored."""
    release = request.param.partition(".")[0]
    if "export" in request.param:
        anna("restore", FOLDER / request.param)
    else:
        unpack(release, paths.store_file())
    return json.loads((FOLDER / f"{release}.json").read_text()) | {"release": release}


def test_no_record_is_lost_and_the_store_is_sound(kept, tmp_path):
    anna("doctor")
    before, now = dump(unpack(kept["release"], tmp_path / "old.db"), ()), dump(paths.store_file(), ())
    assert [each.name for each in EXPORTED if len(now[each.name]) < len(before.get(each.name, ()))] == []


@pytest.mark.parametrize("release", releases_with(".snapshots.tar.gz"))
async def test_its_snapshots_still_show_each_step(release):
    store = unpack(release, paths.store_file())
    shutil.unpack_archive(FOLDER / f"{release}.snapshots.tar.gz", root_beside(store), filter="data")
    async with open_workspace() as workspace:
        steps = await steps_of(workspace, "demo")
        snapshots = object_store(workspace, steps[0].project)
        for step in steps:
            diffs = snapshots.diffs(snapshots.changes(step.before, step.after))
            assert diffs == {file.path: file.diff for file in step.files}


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
