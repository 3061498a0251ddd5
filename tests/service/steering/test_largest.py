import pytest

from anna_tui.context.breakdown import breakdown_of
from anna_tui.errors import AnnaError
from anna_tui.model.directives import Position
from anna_tui.service.steering import changes, pins
from anna_tui.service.steering.largest import propose_largest
from tests.support.clients import noise
from tests.support.commands import anna, anna_json
from tests.support.transcripts import SESSION, ClaudeLog, entry_for

pytestmark = pytest.mark.slow


@pytest.fixture
def log(project):
    return ClaudeLog(project / "session.jsonl")


def read(log, file, lines, **extent):
    call = log.tool("Read", {"file_path": f"/srv/shop/{file}"} | extent, noise(file, lines))
    log.tokens += 17 * lines
    return call


async def test_files_add_up_their_reads_and_only_a_covered_read_is_a_repeat(workspace, log):
    first, second, _ = (read(log, "cart.py", 100) for _ in range(3))
    read(log, "tax.py", 30, offset=1, limit=30)
    read(log, "tax.py", 30, offset=31, limit=30)
    log.chat(1)
    view = await log.view(workspace)
    found = breakdown_of(view.entries)
    assert [(share.name, share.blocks) for share in found.by_file] == [("cart.py", 6), ("tax.py", 4)]
    [repeated] = found.repeated_reads
    copies = sum(entry_for(view, call).tokens for call in (first, second))
    assert (repeated.name, repeated.blocks, repeated.tokens) == ("cart.py", 2, copies)


async def test_the_largest_goes_first_by_its_earlier_copies_and_a_pin_stays(workspace, log):
    log.chat(1)
    pinned, early, late = read(log, "rules.md", 400), read(log, "cart.py", 100), read(log, "cart.py", 100)
    output = log.tool("Bash", {"command": "make"}, noise("built", 150))
    log.tokens += 2_500
    log.chat(1)
    view = await log.view(workspace)
    await pins.pin(workspace, [entry_for(view, pinned).block], Position.PRIMACY_BOTTOM)
    for call in (early, output, late):
        proposal = await propose_largest(workspace, SESSION)
        assert [each.block_id for each in proposal.directives] == [entry_for(view, call).block.id]
        await changes.commit(workspace, proposal)
    assert not breakdown_of((await log.view(workspace)).entries).repeated_reads
    with pytest.raises(AnnaError, match="large enough"):
        await propose_largest(workspace, SESSION)


def test_trim_prints_a_price_and_changes_nothing_until_it_is_applied(log):
    read(log, "cart.py", 100), read(log, "cart.py", 100)
    log.chat(1)
    anna("import", log.path)
    assert anna("trim", SESSION).startswith("Would drop 1 block")
    assert [each["name"] for each in anna_json("breakdown", SESSION)["repeated_reads"]] == ["cart.py"]
    assert anna_json("trim", SESSION, "--apply")["applied"]
    assert anna_json("breakdown", SESSION)["repeated_reads"] == []
