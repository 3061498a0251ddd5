from anna_tui.store import blocks
from tests.support.transcripts import ClaudeLog


async def test_blocks_are_found_in_batches_and_equal_texts_are_stored_once(workspace, project):
    log = ClaudeLog(project / "a.jsonl")
    for _ in range(1500):
        log.user("Again.")
    ids = [entry.block.id for entry in (await log.view(workspace)).entries]
    assert len(await blocks.by_ids(workspace.database, [*ids, "unknown"])) == 1500
    assert await workspace.database.value("SELECT count(*) FROM contents WHERE text = 'Again.'") == 1


async def test_ids_stay_unique_when_their_hashes_clash(workspace, project, monkeypatch):
    monkeypatch.setattr("anna_tui.service.recording.block_ids.ID_BYTES", 1)
    ids = []
    for name in "ab":
        (log := ClaudeLog(project / f"{name}.jsonl", session=name)).chat(30)
        ids += [entry.block.id for entry in (await log.view(workspace)).entries]
    assert len(set(ids)) == len(ids) == 122
